"""What the tests share: a way to run a scene, a few plans, and a few measurements."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, SupportsFloat

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from stationsim.comparison.scenes import Drawn, Scene, box, line, open_end
from stationsim.inputs.model import DEFAULT_MODEL, Model, read_model
from stationsim.readout.frames import as_arrow, frame_of
from stationsim.results.result import Result
from stationsim.simulation import Simulation
from stationsim.station.rows import Floats

SEEDS = 5
_LONGEST_S = 1500  # a jam should fail its test soon

Finding = tuple[bool | np.bool_, str]  # whether the criterion holds, and the figures that decide it


class UnfinishedError(Exception):
    """Somebody was still inside at the end of a scene that everybody should leave."""


@dataclass(frozen=True)
class Bench:
    model: str = DEFAULT_MODEL
    regime: str = "hybrid"
    device: str = "auto"
    overrides: Mapping[str, object] = field(default_factory=dict)

    @property
    def parameters(self) -> Model:
        return read_model(self.model, self.overrides)

    def setting(self, values: Mapping[str, object]) -> "Bench":
        return replace(self, overrides={**self.overrides, **values})

    def start(self, scene: Scene, seeds: int = 1) -> Simulation:
        overrides = {f"model.{key}": value for key, value in self.overrides.items()}
        options: dict[str, Any] = {"model": self.model, "regime": self.regime, "device": self.device}
        return Simulation(
            scene.layout, {"end": _LONGEST_S} | scene.scenario, seeds=seeds, overrides=overrides, **options
        )

    def run(self, scene: Scene, seeds: int = SEEDS) -> list[Result]:
        simulation = self.start(scene, seeds)
        simulation.step(simulation.end_s)
        results = [simulation.result(index) for index in range(seeds)]
        if left := max(int(result.journeys["t_out"].isna().sum()) for result in results):
            raise UnfinishedError(f"{left} people had not left after {simulation.end_s:,.0f} s")
        return results

    def watch(self, scene: Scene, every_s: float, seeds: int = 1) -> pd.DataFrame:
        """Everybody's positions until the scene ends, with a column `seed`, sorted by seed, person and time."""
        simulation = self.start(scene, seeds)
        frames: list[dict[str, Any]] = []
        while not simulation.finished:
            frames += [frame_of(simulation.world(index)) for index in range(seeds)]
            simulation.step(every_s)
        if "end" not in scene.scenario and (left := max(len(simulation.positions(index)) for index in range(seeds))):
            raise UnfinishedError(f"{left} people had not left after {simulation.end_s:,.0f} s")
        seed = np.repeat(np.arange(len(frames)) % seeds, [len(frame["id"]) for frame in frames])
        tracks: pd.DataFrame = as_arrow(frames).to_pandas().assign(seed=seed)
        return tracks.sort_values(["seed", "id", "t"], ignore_index=True)

    def egress_s(self, scene: Scene, seeds: int = SEEDS) -> float:
        return float(np.mean([result.summary["last_exit_s"] for result in self.run(scene, seeds)]))

    def flow_per_s(self, scene: Scene, feature: str, seeds: int = SEEDS) -> float:
        return float(np.mean([steady_flow(crossed_s(result, feature)) for result in self.run(scene, seeds)]))


@dataclass(frozen=True)
class Check:
    name: str
    criterion: str
    departure: str  # from the source
    judge: Callable[[Bench], Finding]


def check(name: str, criterion: str, departure: str = "") -> Callable[[Callable[[Bench], Finding]], Check]:
    return lambda judge: Check(name, criterion, departure, judge)


def crossed_s(result: Result, feature: str) -> Floats:
    """When people passed a count line or a flight, or left by an entrance."""
    crossings, journeys = result.crossings, result.journeys
    times_s = crossings.loc[crossings["feature"] == feature, "t"], journeys.loc[journeys["exit"] == feature, "t_out"]
    return np.sort(np.concatenate(times_s))


def steady_flow(times_s: ArrayLike) -> float:
    """Persons a second, leaving out the first and last tenth."""
    ordered = np.sort(np.asarray(times_s))
    trimmed = ordered[len(ordered) // 10 : len(ordered) - len(ordered) // 10]
    return float((len(trimmed) - 1) / (trimmed[-1] - trimmed[0]))


def rises(values: Iterable[float], by: float = 0.0) -> bool:
    """Whether each value exceeds the one before by this share."""
    return all(later > earlier * (1 + by) for earlier, later in pairwise(values))


def listed(values: Iterable[SupportsFloat], form: str = ".0f") -> str:
    return ", ".join(format(value, form) for value in values)


def crowd(count: int, zone: str = "room", **keys: Any) -> dict[str, Any]:
    return {"crowd": [{"zone": zone, "count": count, **keys}]}


def corridor(length_m: float, width_m: float) -> list[Drawn]:
    """Along x, with a zone "room" over all of it and the way "out" at its far end."""
    return [
        box("floor", 0, 0, length_m, width_m),
        box("zone", 0, 0, length_m, width_m, name="room"),
        open_end((length_m, 0), (length_m, width_m), "out"),
    ]


def room(depth_m: float, width_m: float, door_m: float = 1.0) -> list[Drawn]:
    """West of the origin, where its metered "door" is."""
    return [*_bare_room(depth_m, width_m), line("entrance", (0, -door_m / 2), (0, door_m / 2), name="door")]


def room_with_neck(
    depth_m: float, width_m: float, neck_m: float = 1.0, length_m: float = 0.2, beyond_m: float = 6.0
) -> list[Drawn]:
    """The same room with a plain opening, whose count line is "neck", and an open end beyond it."""
    end_m = length_m + beyond_m
    return [
        *_bare_room(depth_m, width_m),
        box("floor", -1, -neck_m / 2, end_m, neck_m / 2),
        box("floor", length_m, -width_m / 2, end_m, width_m / 2),
        line("count_line", (0.1, neck_m), (0.1, -neck_m), name="neck"),
        open_end((end_m, -width_m / 2), (end_m, width_m / 2), "out"),
    ]


def _bare_room(depth_m: float, width_m: float) -> list[Drawn]:
    return [
        box(kind, -depth_m, -width_m / 2, 0, width_m / 2, name=name)
        for kind, name in (("floor", "hall"), ("zone", "room"))
    ]
