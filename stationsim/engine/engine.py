"""The host's loop: launches the kernels, lets the control room act, and collects what the device has counted."""

import math
import time
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
import taichi as ti

from stationsim.engine import runtime
from stationsim.engine.control import ControlRoom
from stationsim.engine.crowding import Crowding, Window, Worst
from stationsim.engine.launches import run_on_cpu, survey_on_gpu, tick_on_gpu
from stationsim.engine.loading import load
from stationsim.engine.state import ROUND_MS, SAMPLE_MS
from stationsim.engine.zones import count_in_zones
from stationsim.inputs.model import Model
from stationsim.options import GPU_PEOPLE
from stationsim.station.population import Population
from stationsim.station.rows import NONE, Ints, Mask, Table
from stationsim.station.schedule import Schedule
from stationsim.station.tables import ENTRANCE

_TYPICAL_STAY_S = 180
_PEOPLE_PER_THREAD = 60  # with fewer, a thread would mostly wait


@dataclass
class Log:
    """What one world has reported so far."""

    crossings: list[Table] = field(default_factory=list)
    waits: list[Table] = field(default_factory=list)
    waits_at_alarm: Table | None = None  # by person
    sample_ms: list[int] = field(default_factory=list)
    queues: list[Ints] = field(default_factory=list)  # by passage
    zones: list[Ints] = field(default_factory=list)
    has_warmed_up: bool = False  # not if it was over by then
    person_steps: int = 0
    finished: bool = False


class Engine:
    """A world for each model and population. The models must agree in what `station.shaping` lists."""

    def __init__(self, schedule: Schedule, models: list[Model], populations: list[Population], device: str) -> None:
        self.schedule, self.populations = schedule, populations
        busiest = _most_at_once(populations[0])
        self.device = runtime.start(device, prefer_gpu=busiest * len(populations) >= GPU_PEOPLE)
        self._team = min(max(busiest // _PEOPLE_PER_THREAD, 1), runtime.threads())
        self.memory = load(schedule, models, populations)
        self.logs = [Log() for _ in populations]
        self.now_ms, self.end_ms = 0, round(1000 * schedule.end_s)
        self.wall_s = 0.0
        ticks = np.unique(self.memory.read_all("by_density")["ticks"])
        self._fixed_ticks = int(ticks[0]) if len(ticks) == 1 else None
        self.crowding = Crowding(self.memory, schedule.station)
        self.crowding_at_alarm: tuple[Worst, Window] | None = None
        # A warm-up that lasts until the alarm would hide all the service, so then nothing is left out.
        self._is_warm = (
            not 0 < schedule.scenario.warm_up_s < (math.inf if schedule.alarm_s is None else schedule.alarm_s)
        )
        self.control = ControlRoom(schedule, self.memory)
        self._surveyed_ms = NONE
        with runtime.announcing_compilation():
            self._launch(0)  # which moves nobody

    @property
    def finished(self) -> bool:
        return self.now_ms >= self.end_ms or all(log.finished for log in self.logs)

    def advance(self, until_ms: int) -> None:
        """Tick until every world has reached a time. A world may pass it by part of a tick."""
        started_s = time.perf_counter()
        while self.now_ms < min(until_ms, self.end_ms):
            self.now_ms = self._launch(min(until_ms, self.end_ms, (self.now_ms // SAMPLE_MS + 1) * SAMPLE_MS))
            if self.now_ms % SAMPLE_MS == 0 or self.now_ms == self.end_ms:
                self.collect()
                if self.finished:
                    break
        ti.sync()
        self.wall_s += time.perf_counter() - started_s

    def collect(self) -> None:
        """Empty the device's logs, note the queues, and see which worlds have nobody left to move."""
        self.crowding.note(self.now_ms)
        clocks = self.memory.read_all("clock")
        crossings, waits = (
            self._logged("crossings", clocks["logged"]),
            self._logged("ended_waits", clocks["logged_waits"]),
        )
        queues = self.memory.read_all("passage_states")["queue"]
        zones = count_in_zones(self.memory, self.schedule.station, clocks["listed"][:, 0])
        finished = (clocks["listed"][:, 0] == 0) & ~self.still_due()
        finished &= self.now_ms >= 1000 * (self.schedule.alarm_s or 0)
        for world, log in enumerate(self.logs):
            log.crossings.append(crossings[world])
            log.waits.append(waits[world])
            log.person_steps += int(clocks["person_steps"][world, 0]) % 2**32
            if self.now_ms % SAMPLE_MS == 0 and self.now_ms not in log.sample_ms[-1:]:
                log.sample_ms.append(self.now_ms)
                log.queues.append(queues[world].copy())
                log.zones.append(zones[world])
            log.finished = finished[world]
        clocks["logged"] = clocks["logged_waits"] = clocks["person_steps"] = 0
        self.memory.write_all("clock", clocks)

    def still_due(self) -> Mask:
        """For each world, whether anybody may yet come in. After an alarm, those in the street stay there."""
        sources, station = self.memory.read_all("sources"), self.schedule.station
        from_street = station.tables["features"]["kind"][station.source_features] == ENTRANCE
        due: Mask = (
            (sources["next"] < sources["end"]) & ~(from_street & self.control.is_evacuating(self.now_ms / 1000))
        ).any(axis=1)
        return due

    def _logged(self, name: str, counts: Ints) -> list[Table]:
        if (most := int(counts.max())) > self.memory.lengths[name]:
            raise OverflowError(f"{most:,} {name} in {SAMPLE_MS / 1000:g} s are more than can be recorded")
        return [rows[:count].copy() for rows, count in zip(self.memory.read_all(name, most), counts[:, 0], strict=True)]

    def _mark_periods(self) -> None:
        """Service is measured from the end of the warm-up until any alarm."""
        now_s, alarm_s = self.now_ms / 1000, self.schedule.alarm_s
        if not self._is_warm and now_s >= self.schedule.scenario.warm_up_s:
            self._is_warm = True
            goes_on = (self.memory.read_all("clock")["listed"][:, 0] > 0) | self.still_due() | (alarm_s is not None)
            self.crowding.forget(goes_on)
            for log, has_warmed_up in zip(self.logs, goes_on, strict=True):
                log.has_warmed_up = has_warmed_up
        if self.control.is_evacuating(now_s) and not self.crowding_at_alarm:
            self.crowding_at_alarm = deepcopy(self.crowding.at(self.now_ms))
            waits = self.memory.read_all("waits")
            for log, own in zip(self.logs, waits, strict=True):
                log.waits_at_alarm = own
            self.memory.write_all("waits", np.zeros_like(waits))

    def _launch(self, until_ms: int) -> int:
        """Go on towards a time, as far as one launch can, and say how far that was."""
        begins_round = self.now_ms % ROUND_MS == 0 and self.now_ms != self._surveyed_ms
        if begins_round:
            self._mark_periods()
            self.control.act(self.now_ms)
            self._surveyed_ms = self.now_ms
        if not runtime.on_gpu():
            until_ms = min(until_ms, self.control.next_act_ms(self.now_ms))
            run_on_cpu(self.memory.words, until_ms, self._team)
            return until_ms
        if begins_round:
            survey_on_gpu(self.memory.words)
        until_ms = min(until_ms, (self.now_ms // ROUND_MS + 1) * ROUND_MS)
        for _ in range(max(self._ticks_until(until_ms), 1)):
            tick_on_gpu(self.memory.words, until_ms)
        return until_ms

    def _ticks_until(self, until_ms: int) -> int:
        """At least as many as any world needs: a world that has got there sits the rest out."""
        ticks = self._fixed_ticks or int(self.memory.read_all("clock")["ticks"].max())
        return -((self.now_ms - until_ms) * ticks // ROUND_MS)


def _most_at_once(population: Population) -> int:
    """A guess at the most people inside, which only chooses how to spread the work."""
    due_ms = population.people["due_ms"]
    return int((np.searchsorted(due_ms, due_ms + 1000 * _TYPICAL_STAY_S) - np.arange(len(due_ms))).max(initial=0))
