"""Local density over time: each patch's busiest 5 minutes, and the most crowded place on each of Fruin's scales."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from stationsim.engine.memory import Memory
from stationsim.options import PEAK_S
from stationsim.station.rows import Floats, Ints, Mask
from stationsim.station.station import Station
from stationsim.station.tables import CROWDED

STEP_S = 15  # by which the window moves on
_BRIEF_STEPS = 2


@dataclass(frozen=True)
class Worst:
    """Each has a row for each patch and a column for each world."""

    density: Floats  # over PEAK_S
    walking: Floats  # the same, less the time that people queued or stood
    brief: Floats  # over half a minute
    crowded_s: Floats


@dataclass(frozen=True)
class Window:
    """The most crowded patch, by scale (walkway, stair, queue) and world, in the PEAK_S up to a time."""

    end_ms: int
    patches: Ints
    densities: Floats


class Crowding:
    """A window always lasts PEAK_S, and time outside the run counts as empty. So quiet time changes nothing."""

    def __init__(self, memory: Memory, station: Station) -> None:
        self._memory, self._smoothing = memory, station.smoothing
        uses = station.uses
        self._patches = [
            np.flatnonzero(each)
            for each in (uses == "walkway", uses == "stair", np.isin(uses, ("walkway", "queue", "platform")))
        ]
        stairs = station.tables["patches"][self._patches[1]]
        self._flight = np.unique(stairs["space"], return_inverse=True)[1]
        # The density on the steps: a landing holds fewer people for its area, as they cross it faster.
        steps, model = station.steps_share[self._patches[1]], station.model
        pace = min(model.flights.stair_down_mps / model.people.free_speed_mps, 1)
        steps_m2 = stairs["floor_m2"] * (steps + (1 - steps) * pace)
        shares = stairs["floor_m2"] / np.bincount(self._flight, steps_m2)[self._flight]
        self._flight_means = csr_array((shares, (self._flight, np.arange(len(stairs))))) if len(stairs) else None
        empty = np.zeros((2, len(uses), memory.worlds), np.float32)
        self._sums = deque([empty] * (PEAK_S // STEP_S), PEAK_S // STEP_S)
        self._worst = Worst(*np.zeros((4, *empty.shape[1:]), np.float32))
        self._latest: tuple[int, Floats, Worst, Window] | None = None
        self.windows: list[Window] = []

    def at(self, now_ms: int) -> tuple[Worst, Window]:
        """As if the rest of the present step were empty."""
        return self._look(now_ms)[2:]

    def note(self, now_ms: int) -> None:
        if now_ms % (1000 * STEP_S) == 0 and now_ms > (self.windows[-1].end_ms if self.windows else 0):
            _, sums, self._worst, window = self._look(now_ms)
            self._sums.append(sums)
            self.windows.append(window)

    def forget(self, worlds: Mask) -> None:
        """All that has happened in them so far."""
        self._latest = None
        for table in (*self._sums, *vars(self._worst).values(), *(each.densities for each in self.windows)):
            table[..., worlds] *= 0
        for world in np.flatnonzero(worlds).tolist():
            self._memory.update("patch_states", world, person_seconds=0, queueing_seconds=0, travel_m=0)

    def _look(self, now_ms: int) -> tuple[int, Floats, Worst, Window]:
        if not self._latest or self._latest[0] != now_ms:
            states = self._memory.read_all("patch_states")
            everybody = states["person_seconds"]
            sums = np.stack([self._smoothing(each.T) for each in (everybody, everybody - states["queueing_seconds"])])
            density, walking = (sums - self._sums[0]) / PEAK_S
            if self._flight_means is not None:  # a stair is judged whole, as its flow per metre is
                density[self._patches[1]] = (self._flight_means @ density[self._patches[1]])[self._flight]
            worst = Worst(
                np.maximum(self._worst.density, density),
                np.maximum(self._worst.walking, walking),
                np.maximum(self._worst.brief, (sums[0] - self._sums[-_BRIEF_STEPS][0]) / (_BRIEF_STEPS * STEP_S)),
                self._worst.crowded_s + np.float32(STEP_S) * (sums[0] - self._sums[-1][0] > CROWDED * STEP_S),
            )
            self._latest = now_ms, sums, worst, self._window(now_ms, (walking, density, density))
        return self._latest

    def _window(self, now_ms: int, by_scale: tuple[Floats, ...]) -> Window:
        worlds = np.arange(self._memory.worlds)
        patches, densities = np.zeros((len(by_scale), len(worlds)), int), np.full((len(by_scale), len(worlds)), np.nan)
        for scale, (own, values) in enumerate(zip(self._patches, by_scale, strict=True)):
            if len(own):
                patches[scale] = own[values[own].argmax(axis=0)]
                densities[scale] = values[patches[scale], worlds]
        return Window(now_ms, patches, densities)
