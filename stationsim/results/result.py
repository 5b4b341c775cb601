"""The outcome of one run."""

import html
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from stationsim.inputs.errors import InputError, did_you_mean
from stationsim.results.narrative import describe_result
from stationsim.results.overload import Overload, compute_overloads
from stationsim.results.period import Period, find_service_period
from stationsim.results.places import Gazetteer
from stationsim.results.tables import COLUMNS, conform_table
from stationsim.results.verdict import worst_outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT = 3
"""The newest layout of a results folder that this release reads, and the one it writes."""

STATUS_FINISHED = 0
STATUS_PEOPLE_STRANDED = 3


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """A run's summary, tables and plan. `docs/results.md` gives every key and column."""

    summary: dict[str, Any]
    journeys: pd.DataFrame
    """A row a person. `duration_s` is worked out here, from `t_in` and `t_out`."""
    crossings: pd.DataFrame
    trains: pd.DataFrame
    actions: pd.DataFrame
    occupancy: pd.DataFrame
    queues: pd.DataFrame
    capacities: pd.DataFrame
    density: pd.DataFrame
    crowding: pd.DataFrame
    zones: pd.DataFrame
    waits: pd.DataFrame
    plan: dict[str, Any]
    """GeoJSON of what is walkable and of the named features, in the same metres as `density`."""
    trajectories: Path | None = None
    replay: Path | None = None
    verdict: pd.DataFrame | None = None
    """A row a criterion, once it has been judged."""

    def __post_init__(self) -> None:
        for name in COLUMNS:
            object.__setattr__(self, name, conform_table(getattr(self, name), name))
        self.journeys["duration_s"] = (self.journeys["t_out"] - self.journeys["t_in"]).round(6)

    def __repr__(self) -> str:
        return f"<Result of {self.summary['title']!r}, seed {self.summary['seed']}: {len(self.journeys):,} people>"

    def note_verdict(self, verdict: pd.DataFrame) -> None:
        object.__setattr__(self, "verdict", verdict)
        self.summary["verdict"] = worst_outcome(verdict["outcome"])

    @cached_property
    def after_warm_up(self) -> "Result":
        """The same with only the rows that figures count. Journeys are those that were due after the warm-up."""
        if not (warm_up_s := self.summary["warm_up_s"]):
            return self
        timed = {"journeys": "t_due"} | dict.fromkeys(("crossings", "trains", "occupancy", "queues"), "t")
        kept = {name: getattr(self, name).query(f"{column} >= {warm_up_s}") for name, column in timed.items()}
        return replace(self, **kept)

    @cached_property
    def service(self) -> Period | None:
        """The period that criteria of service judge."""
        return find_service_period(self)

    @cached_property
    def overloads(self) -> dict[str, Overload]:
        return compute_overloads(self, self.service) if self.service else {}

    @cached_property
    def places(self) -> Gazetteer:
        return Gazetteer(self.plan)

    @cached_property
    def ways_in(self) -> list[str]:
        """The entrances and platform edges."""
        features = zip(self.capacities["feature"], self.capacities["kind"], strict=True)
        return [name for name, kind in features if kind in ("entrance", "platform_edge")]

    @cached_property
    def headways_s(self) -> dict[str, float]:
        """The usual one of each platform edge that had a train."""
        if self.trains.empty:
            return {}
        return {str(name): gap_s for name, gap_s in self.trains.groupby("platform")["headway_s"].median().items()}

    @property
    def is_migrated(self) -> bool:
        """It was stored in an earlier format, and lacks the waits and local densities that criteria read."""
        return "migrated_from" in self.summary

    @property
    def measured_s(self) -> float:
        return float(self.summary["simulated_s"] - self.summary["warm_up_s"])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.describe())}</pre>"

    def plot(self, name: str = "occupancy") -> "Figure":
        """One of the report's figures: "occupancy", "journeys", "evacuation", or a map such as "service-level0"."""
        from stationsim.report.pictures import list_pictures

        if name not in (pictures := list_pictures(self)):
            raise InputError(f'plot: this result has no "{name}".{did_you_mean(name, pictures)}')
        return pictures[name]()

    @property
    def status(self) -> int:
        """The command's exit status: 3 if anybody is trapped or stuck or an evacuation was cut off, otherwise 0."""
        people, evacuation = self.summary["people"], self.summary["evacuation"]
        stranded = people["trapped"] or people["stuck"] or (evacuation and evacuation["cut_off"])
        return STATUS_PEOPLE_STRANDED if stranded else STATUS_FINISHED

    def describe(self) -> str:
        """A few lines for a terminal."""
        return describe_result(self)
