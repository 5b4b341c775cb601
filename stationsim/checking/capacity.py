"""Demand that the ways cannot carry, however well people share themselves among them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array

from stationsim.checking.loads import Peak, peaks_of
from stationsim.checking.problems import Problem, records_of, warning_at
from stationsim.checking.ways import leading_out
from stationsim.results.narrative import format_time
from stationsim.station.population import Population
from stationsim.station.rows import NONE, Mask
from stationsim.station.schedule import Schedule
from stationsim.station.tables import ENTRANCE, GATES, PLATFORM_EDGE

_FULL = 1.001
_MOST_CUTS = 6  # in one window
_NAMES_LISTED = 6

Opening = tuple[int, ...]  # a feature and the spaces that it joins: one capacity, shared by both directions
Arc = tuple[int, int, int, int]  # a feature, the spaces before and beyond it, and the sense of its one-way gates


@dataclass(frozen=True)
class _Cut:
    """Openings that all of some people must pass."""

    features: tuple[int, ...]
    use: float  # demand over capacity
    per_s: float
    peak: Peak


def overloads(schedule: Schedule) -> Iterator[Problem]:
    station, worst, shut = schedule.station, dict[tuple[int, ...], _Cut](), dict[tuple[int, int], Peak]()
    for peak in peaks_of(schedule):
        network = _Network(schedule, peak)
        shut = dict.fromkeys(network.without_way, peak) | shut
        for cut in network.cuts():
            worst[cut.features] = max(cut, worst.get(cut.features, cut), key=lambda each: each.use)
    records = {record.name: record for record in records_of(station.layout)}
    for cut in sorted(worst.values(), key=lambda cut: -cut.use):
        names = [station.names[feature] for feature in cut.features]
        listed = ", ".join(f'"{name}"' for name in names[:_NAMES_LISTED])
        listed += f" and {len(names) - _NAMES_LISTED} more" * (len(names) > _NAMES_LISTED)
        message = (
            f"{_period(schedule, cut.peak)}, {60 * cut.use * cut.per_s:,.0f} people a minute must pass {listed}, "
            f"where there is capacity for {60 * cut.per_s:,.0f}. The queue will grow."
        )
        yield warning_at(records[names[0]], message, station.layout)
    for origin, peak in {origin: peak for (origin, _), peak in shut.items()}.items():
        goals = ", ".join(schedule.goals.describe(goal) or "the street" for each, goal in shut if each == origin)
        message = f'{_period(schedule, peak)}, people from "{station.names[origin]}" have no open way to {goals}.'
        yield warning_at(records[station.names[origin]], message, station.layout)


def full_trains(schedule: Schedule, population: Population) -> Iterator[Problem]:
    """From any train on, those who are still to set off for its platform must fit into it and the later ones."""
    people = population.people
    for edge in {edge.name: edge for edge in schedule.station.layout.platform_edges}.values():
        goals = [at for at, goal in enumerate(schedule.goals.listed) if goal.ends == (schedule.feature(edge.name),)]
        due_s = np.sort(people["due_ms"][np.isin(people["goal"], goals)]) / 1000
        calls = schedule.scenario.timetable.get(edge.name, [])
        if schedule.alarm_s is not None or not len(due_s):
            continue
        closes_s = [-np.inf, *(call.opens_s + (call.train.max_dwell or call.train.dwell) for call in calls)]
        room = np.array([*(np.inf if call.space is None else call.space for call in calls), 0])
        left = len(due_s) - np.searchsorted(due_s, closes_s) - np.cumsum(room[::-1])[::-1]
        if left.max() > 0:
            message = (
                f'of {len(due_s):,} people bound for "{edge.name}", at least {left.max():,.0f} will find no train '
                "with room for them. Add trains, or later ones."
            )
            yield warning_at(edge, message, schedule.station.layout)


def _period(schedule: Schedule, peak: Peak) -> str:
    start, end = (format_time(at_s, schedule.scenario.start_clock_s) for at_s in (peak.start_s, peak.end_s))
    return f"from {start} to {end}"


class _Network:
    """The open passages at a peak. A linear program shares the flows out so that the fullest opening is least full."""

    def __init__(self, schedule: Schedule, peak: Peak) -> None:
        self.schedule, self.station, self.peak = schedule, schedule.station, peak
        setting = schedule.operation.setting_at((peak.start_s + peak.end_s) / 2)
        self.is_open: Mask = ~setting.is_closed
        haste, self.kinds = schedule.operation.haste(setting), self.station.tables["features"]["kind"]
        self.arcs = defaultdict[Arc, float](float)  # capacity
        goes_back = np.append(self.is_open, False)
        for passage in self.station.tables["passages"][self.is_open]:
            feature = int(passage["feature"])
            is_free = not passage["closable"] or self.kinds[feature] == PLATFORM_EDGE
            is_one_way = self.kinds[feature] == GATES and not goes_back[passage["back"]]
            arc = feature, int(passage["space"]), int(passage["next_space"]), int(passage["sense"] * is_one_way)
            self.arcs[arc] += np.inf if is_free else haste[feature] * passage["per_s"]
        self.supply = defaultdict[tuple[int, int], float](float)  # by goal and space
        self.entering = defaultdict[Arc, float](float)  # the share of an entrance's capacity
        self.without_way: list[tuple[int, int]] = []
        self.inward: dict[Arc, float] = {}
        reaching = {goal: self._reaching(goal) for goal in {goal for _, goal in peak.per_s}}
        for (origin, goal), per_s in peak.per_s.items():
            meters = self.station.meters_of(self.station.names[origin])
            if not reaching[goal][meters["space"]].all():
                self.without_way.append((origin, goal))
                continue
            rates = haste[origin] / meters["interval_s"].astype(float)
            for space in np.unique(meters["space"]).tolist():
                own = rates[meters["space"] == space].sum()
                self.supply[goal, space] += per_s * own / rates.sum()
                if self.kinds[origin] == ENTRANCE:
                    self.entering[origin, space, NONE, 0] += per_s / rates.sum()
                    self.inward[origin, space, NONE, 0] = own

    def cuts(self) -> Iterator[_Cut]:
        """The worst first. Each is then taken as wide enough, so that the next one shows."""
        capacities = {arc: per_s for arc, per_s in (self.inward | self.arcs).items() if np.isfinite(per_s)}
        openings: dict[Opening, float] = {}
        for arc, per_s in capacities.items():
            openings[self._opening(arc)] = min(per_s, openings.get(self._opening(arc), np.inf))
        if not (self.supply and openings):
            return
        balance, supplied, use, entering = self._program({key: row for row, key in enumerate(openings)})
        is_limit, keys = np.ones(len(openings), bool), list(openings)
        costs = np.append(np.zeros(use.shape[1] - 1), 1)
        for _ in range(_MOST_CUTS):
            rows = np.flatnonzero(is_limit)
            best = linprog(costs, use[rows], -entering[rows], balance, supplied) if len(rows) else None
            if not (best and best.success and best.fun > _FULL):
                return
            binding = rows[best.ineqlin.marginals < -1e-9]
            features = tuple(sorted({keys[row][0] for row in binding}))
            yield _Cut(features, best.fun, sum(openings[keys[row]] for row in binding), self.peak)
            is_limit[binding] = False

    def _program(self, rows: dict[Opening, int]) -> tuple[coo_array, np.ndarray, coo_array, np.ndarray]:
        """A variable for each goal's flow on each arc, and a last one for how full the fullest opening is."""
        spaces, goals = len(self.station.spaces), list(dict.fromkeys(goal for goal, _ in self.supply))
        flows = [
            (spaces * number, arc)
            for number, goal in enumerate(goals)
            for arc in self.arcs
            if arc[2] != NONE or arc[0] in self.schedule.goals.listed[goal].ends
        ]
        balance = [(1.0, first + here, column) for column, (first, (_, here, *_)) in enumerate(flows)]
        balance += [(-1.0, first + to, column) for column, (first, (_, _, to, _)) in enumerate(flows) if to != NONE]
        use = [(-1.0, row, len(flows)) for row in rows.values()]
        use += [
            (1 / self.arcs[arc], rows[self._opening(arc)], column)
            for column, (_, arc) in enumerate(flows)
            if np.isfinite(self.arcs[arc])
        ]
        supplied, entering = np.zeros(spaces * len(goals)), np.zeros(len(rows))
        for (goal, space), per_s in self.supply.items():
            supplied[spaces * goals.index(goal) + space] = per_s
        for arc, share in self.entering.items():
            entering[rows[self._opening(arc)]] = share
        columns = len(flows) + 1
        return _matrix(balance, (len(supplied), columns)), supplied, _matrix(use, (len(rows), columns)), entering

    def _reaching(self, goal: int) -> Mask:
        passages = self.station.tables["passages"]
        is_end = np.isin(passages["feature"], self.schedule.goals.listed[goal].ends)
        return leading_out(self.station, is_end, self.is_open)

    def _opening(self, arc: Arc) -> Opening:
        feature, here, beyond, sense = arc
        flight = beyond != NONE and self.station.spaces[beyond].flight
        return (feature, id(flight)) if flight else (feature, sense, *sorted((here, beyond)))


def _matrix(entries: list[tuple[float, int, int]], shape: tuple[int, int]) -> coo_array:
    values, rows, columns = zip(*entries, strict=True)
    return coo_array((values, (rows, columns)), shape).tocsr()
