"""The little that a study keeps of a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from stationsim.inputs.criteria import Criterion
from stationsim.recording import Recording
from stationsim.results.figures import SECONDS_PER_MINUTE, compute_feature_use, count_stranded
from stationsim.results.places import Place
from stationsim.results.result import Result
from stationsim.results.seeds import FIGURE_LABELS, compute_comparable
from stationsim.results.verdict import FAIL, UNDECIDED, judge
from stationsim.studies.batches import Progress, start_batch
from stationsim.studies.variant import Job

LABELS = {
    "mean_time_s": "Mean time taken (s)",
    "p95_time_s": "95th percentile time taken (s)",
    "delay_person_min": "Delay (person-minutes)",
    "people": "People due",
    "unfinished": "Unfinished journeys",
    "stranded": "Stuck, trapped or turned back",
    "criteria_failed": "Criteria failed",
    "criteria_undecided": "Criteria undecided",
} | FIGURE_LABELS
SQUARE_KEYS = ["level", "flight", "x", "y"]


@dataclass(frozen=True)
class Outcome:
    """Plain data, as JSON holds it."""

    status: int
    figures: dict[str, float | None]  # None where it does not apply, or the run did not get that far
    is_evacuation: bool
    verdict: list[dict[str, Any]]
    features: dict[str, dict[str, Any]]
    squares: dict[str, list[Any]] = field(default_factory=dict)  # the columns of a table, for maps
    plan: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Harvest:
    """The task of a study's runs, and so a part of their keys."""

    criteria: Sequence[tuple[str, Criterion]]
    device: str
    has_maps: bool = False

    def __call__(self, batch: list[Job], progress: Progress) -> list[Outcome]:
        simulation = start_batch(batch, self.device)
        return [self.outcome_of(result, simulation.end_s) for result in Recording().run(simulation, progress)]

    def outcome_of(self, result: Result, end_s: float) -> Outcome:
        verdict, use = judge(result, self.criteria), compute_feature_use(result)
        figures, outcomes = _count_everybody(result, end_s), verdict["outcome"].tolist()
        figures |= {"criteria_failed": outcomes.count(FAIL), "criteria_undecided": outcomes.count(UNDECIDED)}
        figures |= compute_comparable(result)
        use["overload"] = pd.Series({name: each.ratio for name, each in result.overloads.items()}, dtype=float)
        use = use[["kind", "people", "peak_use", "longest", "person_minutes", "overload"]].fillna(0)
        heads = [
            result.overloads[name].place if name in result.overloads else Place(element=name) for name in use.index
        ]
        use = use.assign(queue_place=[each.text for each in heads], queue_element=[each.element for each in heads])
        return Outcome(
            result.status,
            figures,
            bool(result.summary["evacuation"]),
            [{str(key): value for key, value in row.items()} for row in verdict.to_dict("records")],
            {str(name): {str(key): value for key, value in row.items()} for name, row in use.to_dict("index").items()},
            _squares(result) if self.has_maps else {},
            result.plan if self.has_maps else {},
        )


def _count_everybody(result: Result, end_s: float) -> dict[str, float | None]:
    """Figures that cannot gain from leaving people out: whoever has not arrived counts until the run's end."""
    summary, journeys = result.summary, result.after_warm_up.journeys
    due_s, in_s, out_s, diverted = (journeys[name].to_numpy(float) for name in ("t_due", "t_in", "t_out", "diverted"))
    until_s = np.full(len(due_s), float(summary["simulated_s"]))
    unfinished = summary["people"]["inside"] + summary["people"]["waiting_outside"]
    if (evacuation := summary["evacuation"]) and not evacuation["cut_off"]:
        # Those in the street at the alarm stay there, and those in a place of safety have arrived.
        unfinished = summary["needing_help"]
        safe_s = np.maximum(evacuation["start_s"] + evacuation["unaided_s"] * np.isfinite(in_s), due_s)
        until_s = np.where(np.isfinite(in_s) & bool(unfinished), until_s, safe_s)
    times_s = np.where(diverted == 1, end_s, np.where(np.isnan(out_s), until_s, out_s)) - due_s
    outside_s = (np.where(np.isnan(in_s), until_s, in_s) - due_s).clip(0)
    return {
        "mean_time_s": float(times_s.mean()) if len(times_s) else None,
        "p95_time_s": float(np.quantile(times_s, 0.95)) if len(times_s) else None,
        "delay_person_min": float(journeys["delay_s"].sum() + outside_s.sum()) / SECONDS_PER_MINUTE,
        "people": len(times_s),
        "unfinished": unfinished + int(result.journeys["diverted"].sum()),
        "stranded": count_stranded(result),
    }


def _squares(result: Result) -> dict[str, list[Any]]:
    """Time spent, and not mean density, which would be lower for an evacuation that takes longer."""
    density = result.density
    minutes = density["mean_density"] * density["area_m2"] * result.measured_s / SECONDS_PER_MINUTE
    by_square = density.assign(minutes=minutes).groupby(SQUARE_KEYS)
    squares = by_square.agg(minutes=("minutes", "sum"), peak_density=("peak_density", "max")).reset_index()
    return {str(name): values for name, values in squares.round(3).to_dict("list").items()}
