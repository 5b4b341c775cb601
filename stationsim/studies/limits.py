"""The demand at which each criterion first fails and each queue runs away, from runs at several demands."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from stationsim.results.causes import AT_CAPACITY
from stationsim.results.seeds import compute_interval
from stationsim.results.verdict import FAIL, PASS, UNDECIDED
from stationsim.studies.outcome import Outcome
from stationsim.studies.study import Case

QUEUES = "Queues"


class Test(NamedTuple):
    """A criterion; or, in the set `QUEUES`, that the queue of the feature of this name stays bounded."""

    set: str
    name: str


class Finding(NamedTuple):
    """How one run fared in one test."""

    outcome: str
    value: float
    limit: float
    place: str
    element: str  # the feature that is there, or else words for the floor


class Bracket(NamedTuple):
    """One seed passes at `below` percent and all that was tried under it, and fails at `above`."""

    below: float
    above: float  # infinite if it never failed
    estimate: float
    failing: Finding | None


@dataclass(frozen=True)
class Limit:
    test: Test
    brackets: dict[int, Bracket]  # by seed
    earliest: float = math.nan  # the lowest demand that any seed failed at, if only by chance

    @property
    def percent(self) -> float:
        """The mean over seeds. One that never failed counts at the highest demand tried, which errs low."""
        return statistics.fmean(each.estimate for each in self.brackets.values())

    @property
    def interval(self) -> tuple[float, float]:
        """The mean bracket, widened by Student's 95% interval."""
        below, above, estimates, _ = zip(*self.brackets.values(), strict=True)
        half = compute_interval(statistics.stdev(estimates), len(below)) if len(below) > 1 else 0.0
        return max(statistics.fmean(below) - (half or 0), 0), statistics.fmean(above) + (half or 0)

    @property
    def failing(self) -> list[Bracket]:
        return [each for each in self.brackets.values() if each.failing]

    @property
    def element(self) -> str:
        return _commonest(each.failing.element for each in self.failing if each.failing)

    @property
    def place(self) -> str:
        return _commonest(
            each.failing.place for each in self.failing if each.failing and each.failing.element == self.element
        )

    def gap_to_split(self, tolerance: float, least: float) -> tuple[float, float] | None:
        """The bracket that adds most to the mean width, while that is over this share of the demand."""
        widths: dict[tuple[float, float], float] = {}
        for below, above, *_ in self.failing:
            if above > least and above - below > 1:
                widths[below, above] = widths.get((below, above), 0) + (above - below) / above
        return max(widths, key=widths.__getitem__) if sum(widths.values()) > tolerance * len(self.brackets) else None


def find_limits(cases: Mapping[float, Case]) -> list[Limit]:
    """From cases by percent of demand, lowest limit first. A failed run tells nothing, so it narrows no bracket."""
    findings: dict[int, dict[float, dict[Test, Finding]]] = {}
    for percent in sorted(cases):
        for seed, outcome in cases[percent].outcomes.items():
            findings.setdefault(seed, {})[percent] = _read(outcome)
    tests = dict.fromkeys(test for by_percent in findings.values() for each in by_percent.values() for test in each)
    limits = [
        _limit(test, {seed: {percent: run.get(test) for percent, run in own.items()} for seed, own in findings.items()})
        for test in tests
    ]
    return sorted(limits, key=lambda limit: (not limit.failing, limit.percent))


def lead_of(limits: list[Limit]) -> Limit:
    """What a planner would name: of the limits that may be the first, a queue that runs away before its symptoms."""
    first = limits[0]
    high = statistics.fmean(each.above for each in first.failing)
    queues = [each for each in limits if each.test.set == QUEUES and len(each.failing) >= len(first.failing)]
    return next((each for each in queues if each.interval[0] <= high), first)


def find_undecided(cases: Mapping[float, Case], limits: list[Limit]) -> tuple[float, dict[str, Any]] | None:
    """A demand, and a row of its verdict, that keeps the highest demand without a failure from passing."""
    for seed, bracket in first_of(limits).brackets.items():
        tried = [percent for percent in cases if percent < bracket.above and seed in cases[percent].outcomes]
        for row in cases[max(tried)].outcomes[seed].verdict if tried else ():
            if row["outcome"] == UNDECIDED:
                return max(tried), row
    return None


def first_of(limits: list[Limit]) -> Limit:
    """In each seed, whichever comes first."""
    brackets = {}
    for seed in limits[0].brackets:
        own = [limit.brackets[seed] for limit in limits]
        brackets[seed] = min(own, key=lambda each: (each.above, each.estimate))
    return Limit(Test("", ""), brackets)


def _limit(test: Test, by_seed: dict[int, dict[float, Finding | None]]) -> Limit:
    """A failure below a demand that every seed passed is chance, and no limit. What does not apply is not failed."""
    percents = sorted({percent for own in by_seed.values() for percent in own})
    outcomes = {
        percent: {found.outcome if (found := own[percent]) else PASS for own in by_seed.values() if percent in own}
        for percent in percents
    }
    passed = max((percent for percent in percents if outcomes[percent] == {PASS}), default=0)
    brackets = {
        seed: _bracket({percent: found for percent, found in own.items() if percent >= passed}, passed)
        for seed, own in by_seed.items()
    }
    return Limit(test, brackets, next((percent for percent in percents if FAIL in outcomes[percent]), math.nan))


def _bracket(by_percent: dict[float, Finding | None], below: float) -> Bracket:
    passing = None
    for percent, found in by_percent.items():
        if found and found.outcome == FAIL:
            share = 0.5 if below else 1.0
            # A count that is at its limit says nothing of how near it is to the next whole number.
            if passing and passing.outcome == PASS and passing.value < found.limit:
                share = (found.limit - passing.value) / (found.value - passing.value)
            return Bracket(below, percent, below + share * (percent - below), found)
        below, passing = percent, found
    return Bracket(below, math.inf, below, None)


def _read(outcome: Outcome) -> dict[Test, Finding]:
    findings: dict[Test, Finding] = {}
    for row in outcome.verdict:
        test = Test(row["set"], row["criterion"])
        is_split = row["measure"] == "runaway_queues"  # into a test for each feature, below
        if not is_split and (test not in findings or findings[test].outcome != FAIL):  # two may have one name
            findings[test] = Finding(*(row[key] for key in Finding._fields))
    for name, use in outcome.features.items():
        if use["queue_element"] != name:
            cause = use["queue_place"]
        elif use["kind"] == "platform_edge":
            cause = "its trains do not clear it"
        else:
            cause = "it passes less than its nominal capacity" if use["peak_use"] < AT_CAPACITY else ""
        fared = FAIL if use["overload"] > 1 else PASS
        findings[Test(QUEUES, name)] = Finding(fared, use["overload"], 1, cause, use["queue_element"])
    return findings


def _commonest(names: Iterable[str]) -> str:
    return next((name for name, _ in Counter(names).most_common(1)), "")
