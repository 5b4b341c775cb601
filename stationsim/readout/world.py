"""One world's tables, read from the device once, when first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stationsim.station.rows import NONE, Floats, Ints, Mask, Table
from stationsim.station.station import Station

if TYPE_CHECKING:
    from stationsim.engine.engine import Engine


@dataclass(frozen=True)
class World:
    engine: "Engine"
    number: int

    def read(self, name: str, count: int | None = None) -> Table:
        return self.engine.memory.read(name, self.number, count=count)

    @property
    def station(self) -> Station:
        return self.engine.schedule.station

    @property
    def travellers(self) -> Table:
        return self.engine.populations[self.number].people

    @cached_property
    def clock(self) -> np.void:
        clock: np.void = self.read("clock")[0]
        return clock

    @cached_property
    def people(self) -> Table:
        return self.read("people", len(self.travellers))

    @cached_property
    def minds(self) -> Table:
        return self.read("minds", len(self.travellers))

    @property
    def warm_up_s(self) -> float:
        """None is left out of a run that has not got past it."""
        return self.engine.schedule.scenario.warm_up_s if self.engine.logs[self.number].has_warmed_up else 0.0

    @property
    def has_alarm(self) -> bool:
        alarm_s = self.engine.schedule.alarm_s
        return alarm_s is not None and bool(1000 * alarm_s <= self.clock["now_ms"])

    @property
    def sample_ms(self) -> Ints:
        times_ms = np.array(self.engine.logs[self.number].sample_ms, dtype=int)
        return times_ms[times_ms <= self.simulated_ms]

    @cached_property
    def inside(self) -> Mask:
        inside: Mask = (self.people["in_ms"] != NONE) & (self.people["out_ms"] == NONE)
        return inside

    @property
    def bodies(self) -> tuple[Table, Ints]:
        """Everybody inside, by id, and their regimes."""
        return self._by_id[0], self.filings["regime"]

    @property
    def filings(self) -> Table:
        return self._by_id[1]

    @cached_property
    def _by_id(self) -> tuple[Table, Table]:
        moved, filings = (self.read(name, self.clock["listed"]) for name in ("moved", "filings"))
        order = np.flatnonzero(filings["regime"] != NONE)
        order = order[np.argsort(moved["person"][order])]
        return moved.take(order), filings.take(order)

    @cached_property
    def is_empty(self) -> bool:
        """Nobody is left or due."""
        return not self.inside.any() and not self.engine.still_due()[self.number]

    @cached_property
    def simulated_ms(self) -> int:
        """A run that empties ends with its last exit."""
        if self.is_empty:
            alarm_ms = round(1000 * (self.engine.schedule.alarm_s or 0))
            return min(int(self.people["out_ms"].max(initial=alarm_ms)), int(self.clock["now_ms"]))
        return int(self.clock["now_ms"])


def bodies_in_all_worlds(engine: "Engine") -> tuple[Table, Ints]:
    """Everybody inside any world at the engine's time, and the world that each is in: `World.bodies` in one read."""
    clocks = engine.memory.read_all("clock")[:, 0]
    most = int(clocks["listed"].max())
    inside = (np.arange(most) < clocks["listed"][:, None]) & (engine.memory.read_all("filings", most)["regime"] != NONE)
    bodies, worlds = engine.memory.read_all("moved", most)[inside], np.nonzero(inside)[0]
    if (past_ms := clocks["now_ms"] - engine.now_ms).any():
        bodies["position"] -= bodies["velocity"] * (past_ms[worlds, None] / 1000)
    return bodies, worlds


def named(names: list[str], numbers: Ints) -> "pd.api.extensions.ExtensionArray":
    """The name of each number; empty for none."""
    return pd.Index([*names, ""], dtype=str).array[numbers]


def seconds(milliseconds: Ints) -> Floats:
    """Times in seconds; NaN for what has not happened."""
    return np.where(milliseconds == NONE, np.nan, milliseconds / 1000)
