"""What a scenario means for a station, whatever the seed: goals, trains and closures, checked for a way through."""

import math
from dataclasses import dataclass, field

import numpy as np

from stationsim.inputs.demand import Travellers
from stationsim.inputs.errors import InputError
from stationsim.inputs.scenario import Scenario
from stationsim.station.rows import NONE, Index, Ints, Mask, Row, Table
from stationsim.station.station import Station
from stationsim.station.tables import ENTRANCE

STREET = 0  # the goal "any way to the street"
OPEN, CLOSED_FOR_NOW, CLOSED_FOR_GOOD = range(3)
_AFTERMATH_S = 3600.0  # without an `end`, how long a run may go on after the last thing that is due
_UNLIMITED = 2**30


class Stop(Row):
    """A train at a platform edge. Stops are sorted by feature and time."""

    feature: int
    opens_ms: int
    closes_ms: int
    space: int


@dataclass
class Schedule:
    station: Station
    scenario: Scenario
    goals: list[tuple[int, ...]] = field(default_factory=list)  # the features that end each kind of journey
    _reaching: dict[int, Mask] = field(default_factory=dict, init=False)  # per goal: the spaces with a way to it

    def __post_init__(self) -> None:
        scenario = self.scenario
        self.goal_of(self._entrances())
        alarms = [0.0] if scenario.is_default else [event.at for event in scenario.events if event.evacuate]
        due = [0.0, *(flow.end for flow in scenario.flows), *(event.at for event in scenario.events)]
        due += [train.times[-1] + train.dwell for train in scenario.trains if train.count]
        self.end_s = scenario.end or max(due) + _AFTERMATH_S
        self.alarm_s = min((at for at in alarms if at < self.end_s), default=None)
        self.last_arrival_s = self.end_s if self.alarm_s is None else self.alarm_s
        stops = sorted(
            (self.feature(train.platform), opens, number)
            for number, train in enumerate(scenario.trains)
            for opens in train.times
            if opens < self.last_arrival_s
        )
        self.stop_trains = [scenario.trains[number] for *_, number in stops]
        self.stops = Stop.table(
            len(stops),
            feature=[feature for feature, *_ in stops],
            opens_ms=[round(1000 * opens) for _, opens, _ in stops],
            space=[_UNLIMITED if train.space is None else train.space for train in self.stop_trains],
        )
        self.stops["closes_ms"] = self.stops["opens_ms"] + [round(1000 * train.dwell) for train in self.stop_trains]

    def feature(self, name: str) -> int:
        return self.station.names.index(name)

    def goal_of(self, features: list[int]) -> int:
        goal = tuple(sorted(features))
        if goal not in self.goals:
            self.goals.append(goal)
        return self.goals.index(goal)

    def goals_of(self, travellers: Travellers, origin: int = NONE) -> tuple[list[int], list[float]]:
        """The goals that a group is split among, and the share of each."""
        named = [self.feature(name) for name in travellers.to]
        if travellers.shares:
            shared = [(self.goal_of([to]), share) for to, share in zip(named, travellers.shares, strict=True) if share]
            return [goal for goal, _ in shared], [share for _, share in shared]
        # Nobody comes in only to turn round.
        return [self.goal_of(named or [entrance for entrance in self._entrances() if entrance != origin])], [1.0]

    def served(self, goals: list[int]) -> Mask:
        """The spaces that have a way to each of the goals."""
        for goal in set(goals) - self._reaching.keys():
            self._reaching[goal] = self.station.reaches(list(self.goals[goal]))
        served: Mask = np.all([self._reaching[goal] for goal in goals], axis=0)
        return served

    def require_way(self, spaces: Ints, goals: list[int], who: str) -> None:
        for goal in goals:
            if not self.served([goal])[spaces].all():
                raise InputError(f"{self.scenario.source}: {who} has no way to {self.describe(goal) or 'the street'}.")

    def describe(self, goal: int) -> str:
        """A goal's names; empty for any way to the street."""
        features = self.goals[goal]
        is_street = len(features) != 1 and goal == STREET
        return "" if is_street else " or ".join(self.station.names[feature] for feature in features)

    def closures_at(self, time_s: float) -> Ints:
        """Each feature's state once the events up to a time have happened."""
        closures = np.full(len(self.station.names), OPEN)
        for event in sorted(self.scenario.events, key=lambda event: event.at):
            if event.close and event.at <= time_s:
                closures[self.feature(event.close)] = CLOSED_FOR_GOOD
            elif event.open and closures[self.feature(event.open)] != OPEN:
                closures[self.feature(event.open)] = OPEN if event.at <= time_s else CLOSED_FOR_NOW
        return closures

    def next_event_s(self, after_s: float) -> float:
        return min((event.at for event in self.scenario.events if event.at > after_s), default=math.inf)

    def goal_table(self) -> Table:
        """For each goal and feature, whether leaving by that feature reaches the goal."""
        accepts = np.zeros((len(self.goals), len(self.station.names)), int)
        for row, features in zip(accepts, self.goals, strict=True):
            row[list(features)] = 1
        return Index.table(accepts.size, index=accepts.ravel())

    def _entrances(self) -> list[int]:
        tables = self.station.tables
        ways_out = np.unique(tables["passages"]["feature"])
        return [int(feature) for feature in ways_out if tables["features"]["kind"][feature] == ENTRANCE]
