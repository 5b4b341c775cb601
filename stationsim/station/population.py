"""Everybody who takes part in one run: where and when they appear, where they go, and how fast they walk."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri
from shapely.geometry.base import BaseGeometry

from stationsim.inputs.demand import Crowd
from stationsim.inputs.errors import InputError
from stationsim.inputs.model import Model, People
from stationsim.station.placing import place_at, scatter, standing_room
from stationsim.station.rows import NONE, Floats, Ints, Pair, Row, Table
from stationsim.station.schedule import STREET, Schedule

_LEAST_BERTH = 0.4  # of the widest
_NEGLIGIBLE = 0.05  # a zone may clip this share of floor that nobody can reach, such as the inside of a shop


class Traveller(Row):
    """Rows are in order of `due_ms`; a row's number is the person's id."""

    origin: int  # into `Population.origins`
    destination: int  # into `Population.destinations`
    goal: int
    due_ms: int
    source: int = NONE  # the line outside that they join; none for those inside at the start
    stop: int = NONE  # the train that brings them
    space: int
    position: Pair
    velocity: Pair
    free_mps: float
    radius_m: float
    berth_m: float


@dataclass(frozen=True)
class Population:
    seed: int
    people: Table
    origins: list[str]
    destinations: list[str]


def draw_population(schedule: Schedule, model: Model, seed: int) -> Population:
    """Each entry of the scenario has its own random numbers, so changing one leaves the others' people alone."""
    drawing = _Drawing(schedule, model, seed)
    groups = [Traveller.table(0), *drawing.crowds(), *drawing.flows(), *drawing.alighters()]
    people = np.concatenate(groups)
    people = people[(people["source"] == NONE) | (people["due_ms"] < 1000 * schedule.last_arrival_s)]
    people = people[np.lexsort((people["source"] != NONE, people["due_ms"]))]
    return Population(seed, people, list(drawing.origins), list(drawing.destinations))


class _Drawing:
    def __init__(self, schedule: Schedule, model: Model, seed: int) -> None:
        self.schedule, self.model, self.seed = schedule, model, seed
        self.station, self.scenario = schedule.station, schedule.scenario
        self.origins: dict[str, int] = {}
        self.destinations: dict[str, int] = {}
        self.standing: dict[float, Floats] = {}

    def crowds(self) -> Iterator[Table]:
        if self.scenario.is_default:
            yield from self._default_crowd()
        # Those at given points first, so that the others leave room for them.
        for number, crowd in sorted(enumerate(self.scenario.crowds), key=lambda entry: entry[1].at is None):
            if crowd.count:
                random = self._random(0, number)
                goals, shares = self.schedule.goals_of(crowd)
                position, space = self._place(crowd, goals, random)
                self.standing[crowd.level] = np.concatenate([self._taken(crowd.level), position])
                group = self._group(crowd.count, crowd.zone or "start", goals, shares, bool(crowd.to), random)
                yield _filled(group, position=position, space=space, free_mps=crowd.speed)

    def flows(self) -> Iterator[Table]:
        for number, flow in enumerate(self.scenario.flows):
            random, entrance = self._random(1, number), self.schedule.feature(flow.origin)
            goals, shares = self.schedule.goals_of(flow, entrance)
            group = self._group(flow.count, flow.origin, goals, shares, bool(flow.to), random)
            source = self._sources(entrance, flow.count, goals, f'{flow.label}: entrance "{flow.origin}"', random)
            due_ms = 1000 * random.uniform(flow.start, flow.end, flow.count)
            yield _filled(group, source=source, due_ms=due_ms, free_mps=flow.speed)

    def alighters(self) -> Iterator[Table]:
        for number, (stop, train) in enumerate(zip(self.schedule.stops, self.schedule.stop_trains, strict=True)):
            if train.alight:
                random = self._random(2, stop["feature"], stop["opens_ms"])
                goals, shares = self.schedule.goals_of(train)
                group = self._group(train.alight, train.platform, goals, shares, bool(train.to), random)
                who = f'{train.label}: platform edge "{train.platform}"'
                source = self._sources(stop["feature"], train.alight, goals, who, random)
                yield _filled(group, source=source, due_ms=stop["opens_ms"], stop=number)

    def _default_crowd(self) -> Iterator[Table]:
        served = self.schedule.served([STREET])
        if not served.any():
            raise InputError(f"{self.station.layout.source}: has no entrance to leave by, so it cannot be evacuated.")
        for number, level in enumerate(sorted({floor.level for floor in self.station.layout.floors})):
            who = f"level {level:g} of {self.station.layout.source}"
            parts = self._reachable(standing_room(self.station, level, None), [STREET], who)
            count = round(self.model.people.default_density * sum(self.station.spaces[i].polygon.area for i in parts))
            if count:
                random = self._random(3, number)
                position, space = self._scatter(parts, count, level, who, random)
                yield _filled(
                    self._group(count, f"level {level:g}", [STREET], [1], False, random), position=position, space=space
                )

    def _place(self, crowd: Crowd, goals: list[int], random: np.random.Generator) -> tuple[Floats, Ints]:
        if crowd.at:
            where = f"{self.scenario.source}: {crowd.label}"
            position, space = place_at(self.station, np.array(crowd.at), crowd.level, where, random)
            self.schedule.require_way(space, goals, f"{crowd.label}: somebody")
            return position, space
        zone = next(zone for zone in self.station.layout.zones if zone.name == crowd.zone)
        who = f'{crowd.label}: zone "{zone.name}"'
        parts = self._reachable(standing_room(self.station, zone.level, zone.geometry), goals, who)
        return self._scatter(parts, crowd.count, zone.level, who, random)

    def _reachable(self, parts: dict[int, BaseGeometry], goals: list[int], who: str) -> dict[int, BaseGeometry]:
        served = self.schedule.served(goals)
        cut_off = [space for space in parts if not served[space]]
        if sum(parts[space].area for space in cut_off) > _NEGLIGIBLE * sum(part.area for part in parts.values()):
            x, y = parts[cut_off[0]].representative_point().coords[0] + self.station.layout.frame.offset
            self.schedule.require_way(np.array(cut_off), goals, f"{who}, at ({x:.1f}, {y:.1f}),")
        return {space: part for space, part in parts.items() if served[space]}

    def _scatter(
        self, parts: dict[int, BaseGeometry], count: int, level: float, who: str, random: np.random.Generator
    ) -> tuple[Floats, Ints]:
        if placed := scatter(parts, count, self._taken(level), self.model, random):
            return placed
        raise InputError(
            f"{self.scenario.source}: {who} cannot hold {count:,} more people: it has "
            f"{sum(part.area for part in parts.values()):,.1f} m2 clear of walls, "
            f"and people stand at most {self.model.people.most_density:g} to the square metre."
        )

    def _taken(self, level: float) -> Floats:
        return self.standing.get(level, np.zeros((0, 2)))

    def _sources(self, feature: int, count: int, goals: list[int], who: str, random: np.random.Generator) -> Ints:
        """People shared among a feature's doors in proportion to their capacity."""
        row = self.station.tables["features"][feature]
        meters = self.station.tables["meters"][row["first_meter"] : row["end_meter"]]
        self.schedule.require_way(meters["space"], goals, who)
        return _dealt(meters["source"], 1 / meters["interval_s"], count, random)

    def _group(
        self, count: int, origin: str, goals: list[int], shares: list[float], named: bool, random: np.random.Generator
    ) -> Table:
        people, names = self.model.people, [self.schedule.describe(goal) if named else "" for goal in goals]
        destinations = np.array([self.destinations.setdefault(name, len(self.destinations)) for name in names])
        choice = _dealt(np.arange(len(goals)), np.array(shares), count, random)
        return Traveller.table(
            count,
            origin=self.origins.setdefault(origin, len(self.origins)),
            goal=np.array(goals)[choice],
            destination=destinations[choice],
            free_mps=_free_speeds(people, random.random(count)),
            radius_m=people.radius_m + people.radius_spread_m * random.uniform(-1, 1, count),
            berth_m=self.model.force.berth_m * random.uniform(_LEAST_BERTH, 1, count),
        )

    def _random(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *key])


def _dealt(values: Ints, weights: Floats, count: int, random: np.random.Generator) -> Ints:
    """Values in random order, each as often as its weight says to within one."""
    marks = (np.arange(count) + random.random()) / max(count, 1)
    bounds = np.cumsum(weights, dtype=float)
    return random.permutation(values[np.searchsorted(bounds[:-1] / bounds[-1], marks, side="right")])


def _free_speeds(people: People, chances: Floats) -> Floats:
    """Normal speeds cut to the model's range."""
    mean, sd = people.free_speed_mps, max(people.free_speed_sd_mps, 1e-9)
    low, high = ndtr((people.slowest_mps - mean) / sd), ndtr((people.fastest_mps - mean) / sd)
    speeds: Floats = np.clip(mean + sd * ndtri(low + chances * (high - low)), people.slowest_mps, people.fastest_mps)
    return speeds


def _filled(group: Table, **columns: Any) -> Table:
    for name, values in columns.items():
        if values is not None:
            group[name] = values
    return group
