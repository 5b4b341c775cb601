"""`stationsim headroom`: how much demand a station takes, what gives way, and what would help."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from stationsim.inputs.criteria import Criteria
from stationsim.inputs.errors import InputError
from stationsim.inputs.records import Given
from stationsim.options import (
    HEADROOM_MOST_PERCENT,
    HEADROOM_SEEDS,
    HEADROOM_TOLERANCE_PERCENT,
    MOST_SEEDS,
    check_range,
)
from stationsim.results.narrative import DEFAULT_SCENARIO_NOTICE
from stationsim.results.tables import write_table
from stationsim.simulation import consecutive_seeds
from stationsim.studies import wording
from stationsim.studies.limits import QUEUES, Limit, find_limits, find_undecided, first_of
from stationsim.studies.remedies import rank_remedies
from stationsim.studies.study import Case, Study, open_study, worst_status
from stationsim.studies.variant import Variant

LEAST_PERCENT = 10
ELEMENTS_TOLD = 3
_STEP = 1.5  # from one demand to the next, until the limits are bracketed
_LATER_TOLERANCE = 4  # times the first limit's: each limit costs runs of its own
_MOST_DEMANDS = 60


def headroom(
    layout: Given,
    scenario: Given | None = None,
    *,
    most: float | None = None,
    tolerance: float = HEADROOM_TOLERANCE_PERCENT,
    remedies: bool = True,
    seeds: int = HEADROOM_SEEDS,
    seed: int | None = None,
    regime: str = "hybrid",
    model: str | Path | None = None,
    overrides: Mapping[str, object] | None = None,
    criteria: Criteria = (),
    device: str = "auto",
    scheduler: str | None = None,
    out: str | Path | None = None,
    report: bool = True,
    progress: bool = False,
) -> pd.DataFrame:
    """Scale all demand, up to `most` percent, to find where each criterion first fails and each queue runs away.

    Without `most`, the search ends at 300, or half as high again as the first runaway queue.
    The table has a row for each, lowest first: its `percent` of the scenario's demand with an interval from `low` to
    `high`, and the `element` that gives way. `table.attrs` has the "answer" in words, the demand that the station
    "copes" with, unless that is undecided, and the "remedies". Files are written, and runs stored, only if `out`
    names a folder.
    """
    check_range("most", 100 if most is None else most, 100, 10_000)
    check_range("tolerance", tolerance, 0.5, 50)
    check_range("seeds", seeds, 2, MOST_SEEDS)

    def variant_with(changes: Mapping[str, object]) -> Variant:
        own = {"regime": regime} | dict(overrides or {}) | dict(changes)
        return Variant.of(layout, scenario, seed=seed, model=model, overrides=own)

    usual = variant_with({})
    story = usual.read().scenario
    if not (usual.is_default or story.flows or story.timetable or any(crowd.zone for crowd in story.crowds)):
        raise InputError(f'{usual.sources[1]}: its people all stand "at" given points, so there is no demand to scale.')
    chosen = consecutive_seeds(usual.first_seed, seeds)
    with open_study(
        "headroom", chosen, out=out, criteria=criteria, device=device, scheduler=scheduler, progress=progress
    ) as study:
        search = _Search(study, lambda percent: variant_with(_scaled(usual, percent)), most, tolerance / 100)
        limits = search.run()
        table, ranked = _tabulate(limits), None
        undecided = find_undecided(search.cases, limits) if limits else None
        answer = wording.tell_headroom(limits, undecided, list(search.cases), search.refusals, ELEMENTS_TOLD)
        if any(train.load for train in story.trains):
            answer.append(wording.tell_scaling(usual.scenario.get("through_growth")))
        answer += [DEFAULT_SCENARIO_NOTICE] * usual.is_default
        if limits and not undecided:
            first = first_of(limits)
            table.attrs["copes"] = dict(zip(("percent", "low", "high"), (first.percent, *first.interval), strict=True))
        if remedies and limits:
            percent = search.demand_for_remedies(limits)
            ranked = rank_remedies(
                study, search.cases[percent], lambda own: variant_with({**_scaled(usual, percent), **own})
            )
            answer += wording.tell_remedies(ranked, percent)
            table.attrs |= {"remedies": ranked.to_dict("records"), "remedies_percent": percent}
        study.conclude(
            table, answer, [case for case in study.cases if not case.refusal], worst_status([search.cases[100]])
        )
        if study.folder and ranked is not None:
            write_table(ranked, study.folder / "remedies.csv")
        if study.folder and report:
            from stationsim.studies.page import write_headroom  # matplotlib is slow to load

            write_headroom(study, table, search.cases, limits)
    return table


def _scaled(usual: Variant, percent: float) -> dict[str, object]:
    if usual.is_default:
        return {"model.people.default_density": usual.model["people"]["default_density"] * percent / 100}
    return {"growth": float(usual.scenario.get("growth", 1)) * percent / 100}


class _Search:
    """Every seed runs at every demand, and each run serves all limits."""

    def __init__(
        self, study: Study, variant_at: Callable[[float], Variant], most: float | None, tolerance: float
    ) -> None:
        self._study, self._variant_at, self._most, self._tolerance = study, variant_at, most, tolerance
        self.cases: dict[float, Case] = {}
        self.refusals: dict[float, str] = {}  # such as of a crowd that outgrows its zone

    def run(self) -> list[Limit]:
        self._try(100)
        if self.refusals:
            raise InputError(self.refusals[100])
        while (limits := find_limits(self.cases)) and (percents := self._next_demands(limits)):
            self._try(*percents)
        return limits

    def demand_for_remedies(self, limits: list[Limit]) -> float:
        """Today's, or the lowest tried at which every seed fails something."""
        first = first_of(limits)
        failing = max(each.above for each in first.brackets.values()) if first.failing else 100
        return min(max(failing, 100), max(self.cases))

    def _try(self, *percents: float) -> None:
        variants = {}
        for percent in percents:
            try:
                variants[percent] = self._variant_at(percent)
            except InputError as error:
                self.refusals[percent] = str(error)
        cases = self._study.run({f"{percent:g}%": variant for percent, variant in variants.items()})
        for percent, case in zip(variants, cases, strict=True):
            if case.refusal:
                self.refusals[percent] = case.refusal
            else:
                self.cases[percent] = case

    def _next_demands(self, limits: list[Limit]) -> list[float]:
        """Those of one round do not depend on each other, so a cluster can run them at once."""
        failing, highest = [limit for limit in limits if limit.failing], max(self.cases)
        elements = list(dict.fromkeys(limit.element for limit in failing if limit.element))
        queues = [limit for limit in failing if limit.test.set == QUEUES]
        told = [limit for limit in failing if limit.test.set != QUEUES or limit.element in elements[:ELEMENTS_TOLD]]
        gaps = [limit.gap_to_split(self._tolerance, LEAST_PERCENT) for limit in (first_of(limits), *queues[:1])]
        gaps += [limit.gap_to_split(_LATER_TOLERANCE * self._tolerance, LEAST_PERCENT) for limit in told]
        percents: list[float] = [
            round((below + above) / 2) if below else max(round(above / _STEP), LEAST_PERCENT)
            for below, above in filter(None, gaps)
        ]
        # No demand can be counted on to fail the criteria that every run has, such as that nobody is stuck.
        is_open = len(elements) < ELEMENTS_TOLD or any(
            len(limit.failing) < len(limit.brackets) for limit in limits if limit.test.set not in (QUEUES, "Always")
        )
        is_open &= self._most is not None or not queues or highest < _STEP * queues[0].percent
        most = self._most or HEADROOM_MOST_PERCENT
        ceiling = min((percent for percent in self.refusals if percent > highest), default=math.inf)
        if is_open and ceiling > highest * (1 + _LATER_TOLERANCE * self._tolerance):
            percents.append(min(round(highest * _STEP), most, round(min(highest + ceiling, 1e9) / 2)))
        tried = self.cases.keys() | self.refusals.keys()
        return sorted(set(percents) - tried) if len(tried) < _MOST_DEMANDS else []


def _tabulate(limits: list[Limit]) -> pd.DataFrame:
    """Every criterion, and the queues that ran away."""
    rows: list[dict[str, Any]] = []
    for limit in limits:
        low, high = limit.interval
        if limit.failing or limit.test.set != QUEUES:
            rows.append(
                {
                    "set": limit.test.set,
                    "criterion": wording.name_test(limit.test),
                    "element": limit.element,
                    "percent": limit.percent if limit.failing else math.nan,
                    "low": low,
                    "high": high,
                    "earliest": limit.earliest,
                    "failing_seeds": len(limit.failing),
                    "seeds": len(limit.brackets),
                    "place": limit.place,
                }
            )
    columns = ["set", "criterion", "element", "percent", "low", "high", "earliest", "failing_seeds", "seeds", "place"]
    return pd.DataFrame(rows, columns=columns)
