"""Several seeds of one scenario, side by side."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import pandas as pd
from scipy.special import stdtrit

from stationsim.inputs.criteria import Criterion
from stationsim.results.figures import compute_headline, count_stranded
from stationsim.results.narrative import DEFAULT_SCENARIO_NOTICE, list_findings
from stationsim.results.result import FORMAT, Result
from stationsim.results.verdict import ALWAYS_SET, FAIL, OUTCOMES, PASS, UNDECIDED, judge, worst_outcome

FIGURE_LABELS = {
    "entered": "People entered",
    "left": "People left",
    "inside": "Inside at the end",
    "waiting_outside": "Outside at the end",
    "trapped": "Trapped",
    "stuck": "Stuck",
    "peak_inside": "Most inside at once",
    "mean_journey_s": "Mean journey (s)",
    "p95_journey_s": "95th percentile journey (s)",
    "longest_wait_outside_s": "Longest wait to get in (s)",
    "longest_queue": "Longest queue",
    "left_behind": "Left behind by trains",
    "last_exit_s": "Last exit (s)",
    "evacuation_s": "Evacuation (s)",
    "unaided_s": "Evacuation, unaided (s)",
    "needing_help": "Needing help",
}
_SHARED_KEYS = ("title", "version", "regime", "device", "start_clock_s", "default_scenario")
_OF_THOSE_WHO_ARRIVED = ("mean_journey_s", "p95_journey_s", "last_exit_s")
_MOST_TOLD = 3  # findings on one subject, or failed seeds
_worked_out: "WeakKeyDictionary[Result, dict[tuple[Any, ...], Any]]" = WeakKeyDictionary()

_Value = TypeVar("_Value")


class SeedResults(list[Result]):
    """The results of the seeds that ran to their end. `summary` also tells of those that failed."""

    def __init__(self, results: Sequence[Result], summary: dict[str, Any]) -> None:
        super().__init__(results)
        self.summary = summary

    @property
    def table(self) -> pd.DataFrame:
        """For each figure: `mean`, `min`, `max`, `sd`, the 95% interval from `low` to `high`, and its `runs`."""
        spreads, intervals = self.summary["statistics"], self.summary["intervals"]
        table = pd.DataFrame.from_dict({name: spreads[name] | intervals[name] for name in spreads}, "index", float)
        return table.assign(runs=len(self)).rename_axis("figure")


def once(compute: Callable[..., _Value], result: Result, *arguments: Hashable) -> _Value:
    """The summary, the terminal and the report ask the same of each seed, which for small runs outweighs stepping."""
    known = _worked_out.setdefault(result, {})
    if (compute, *arguments) not in known:
        known[compute, *arguments] = compute(result, *arguments)
    value: _Value = known[compute, *arguments]
    return value


def compute_comparable(result: Result) -> dict[str, float | None]:
    """The headline, less the times of a run that stranded people or was cut off: they are of the lucky ones only."""
    evacuation = result.summary["evacuation"]
    is_broken = count_stranded(result) or (evacuation and evacuation["cut_off"])
    return compute_headline(result) | dict.fromkeys(_OF_THOSE_WHO_ARRIVED if is_broken else ())


def summarise_seeds(results: Sequence[Result]) -> dict[str, Any]:
    """The summary at the top of a folder of seeds: each seed's headline figures, and their spread."""
    headlines = [once(compute_comparable, result) for result in results]
    spreads = {name: compute_spread([headline[name] for headline in headlines]) for name in FIGURE_LABELS}
    return {
        "format": FORMAT,
        **{key: results[0].summary[key] for key in _SHARED_KEYS},
        "seeds": [result.summary["seed"] for result in results],
        "status": max(result.status for result in results),
        "runs": [
            {"seed": result.summary["seed"], "status": result.status, **headline}
            for result, headline in zip(results, headlines, strict=True)
        ],
        "statistics": spreads,
        "intervals": {name: compute_bounds(spread, len(results)) for name, spread in spreads.items()},
        "criteria": [],
        "failed": [],
        "precision": None,
    }


def judge_seeds(results: SeedResults, criteria: Sequence[tuple[str, Criterion]]) -> pd.DataFrame:
    """Judge each, and note that in the summaries. A criterion has the row of its worst seed, and the counts of seeds.

    So it passes only if it passes in every seed. A seed that could not be run leaves the verdict undecided.
    """
    by_criterion = defaultdict(list)
    for result, run in zip(results, results.summary["runs"], strict=True):
        result.note_verdict(verdict := once(judge, result, tuple(criteria)))
        run["verdict"] = result.summary["verdict"]
        for row in verdict.to_dict("records"):
            by_criterion[row["set"], row["criterion"], row["measure"], row["limit"]].append(row | {"seed": run["seed"]})
    rows = [
        max(own, key=lambda row: (OUTCOMES.index(row["outcome"]), row["value"]))
        | {"failing_seeds": outcomes.count(FAIL), "undecided_seeds": outcomes.count(UNDECIDED)}
        for own in by_criterion.values()
        for outcomes in [[row["outcome"] for row in own]]
    ]
    rows.sort(key=lambda row: row["set"] != ALWAYS_SET)
    keys = ("set", "criterion", "failing_seeds", "undecided_seeds", "place", "reason")
    results.summary["criteria"] = [{key: row[key] for key in keys} for row in rows]
    lost = UNDECIDED if results.summary["failed"] else PASS
    results.summary["verdict"] = worst_outcome([lost, *(run["verdict"] for run in results.summary["runs"])])
    return pd.DataFrame(rows)


def describe_seeds(results: Sequence[Result]) -> str:
    """The spread over seeds, and what went wrong in them, for a terminal."""
    summary = results.summary if isinstance(results, SeedResults) else summarise_seeds(results)
    seeds = summary["seeds"]
    lines = [f"{summary['title']}, {len(seeds)} {'seed' if len(seeds) == 1 else 'seeds'} from {seeds[0]}"]
    lines += [DEFAULT_SCENARIO_NOTICE] if summary["default_scenario"] else []
    lines.append(f"  {'':28}" + "".join(f"{heading:>11}" for heading in ("mean", "min", "max", "sd", "95% ±")))
    for name, spread in summary["statistics"].items():
        if any(run[name] for run in summary["runs"]):
            cells = [*spread.values(), compute_interval(spread["sd"], len(seeds))]
            figures = "".join(f"{'-' if value is None else format(value, ',.1f'):>11}" for value in cells)
            lacking = f"    lacking in {sum(run[name] is None for run in summary['runs'])} of {len(seeds)} seeds"
            lines.append(f"  {FIGURE_LABELS[name]:28}{lacking if spread['mean'] is None else figures}")
    for each in summary["criteria"]:
        counts = {"Fails": each["failing_seeds"], "Undecided": each["undecided_seeds"]}
        fares = ", ".join(f"{word} in {count} of {len(seeds)}" for word, count in counts.items() if count)
        why = f" {each['reason']}" if each["reason"] else f" Worst: {each['place']}." if fares and each["place"] else ""
        lines.append(f"  {(fares.capitalize() or 'Always passes') + ':':24} {each['criterion']}.{why}")
    if "verdict" in summary:
        passing = sum(run.get("verdict", summary["verdict"]) == PASS for run in summary["runs"])
        lines.append(f"  {'Verdict:':24} {summary['verdict'].capitalize()}. {passing} of {len(seeds)} seeds pass.")
    told = defaultdict(list)
    for result in results:
        for finding in once(list_findings, result):
            told[finding.subject].append(f"  Seed {result.summary['seed']}. {finding.subject}: {finding.detail}")
    for each in summary["failed"]:
        told["Failed"].append(f"  Seed {each['seed']}. Failed, and is in no figure: {each['error']}")
    for subject, own in told.items():
        lines += own[:_MOST_TOLD] + [f"  {subject}: {len(own) - _MOST_TOLD} more."] * (len(own) > _MOST_TOLD)
    lines += [f"  {summary['precision']['sentence']}"] if summary["precision"] else []
    return "\n".join(lines)


def compute_bounds(spread: dict[str, float | None], seeds: int) -> dict[str, float | None]:
    """The 95% interval of a mean."""
    mean, half = spread["mean"], compute_interval(spread["sd"], seeds)
    return {"low": None, "high": None} if mean is None or half is None else {"low": mean - half, "high": mean + half}


def compute_interval(sd: float | None, seeds: int) -> float | None:
    """Half the width of the 95% interval of a mean."""
    return None if sd is None else float(stdtrit(seeds - 1, 0.975)) * sd / seeds**0.5


def compute_spread(values: list[float | None]) -> dict[str, float | None]:
    known = [value for value in values if value is not None]
    if len(known) < len(values) or not known:
        # Averaging only the seeds that finished would flatter the station.
        return dict.fromkeys(("mean", "min", "max", "sd"))
    sd = statistics.stdev(known) if len(known) > 1 else None
    return {"mean": statistics.fmean(known), "min": min(known), "max": max(known), "sd": sd}
