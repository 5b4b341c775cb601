"""What a scenario means for a station, whatever the seed: goals, trains and operation, checked for a way through."""

from functools import cached_property

import numpy as np

from stationsim.inputs.demand import Travellers
from stationsim.inputs.errors import InputError
from stationsim.inputs.layout import Layout
from stationsim.inputs.model import Model
from stationsim.inputs.scenario import Scenario
from stationsim.station.goals import Goals
from stationsim.station.guides import post_of
from stationsim.station.holds import hold_of
from stationsim.station.kinds import Kinds
from stationsim.station.operation import Operation, two_way_names
from stationsim.station.rows import NONE, Ints, Mask, Table
from stationsim.station.sight import attractions_of
from stationsim.station.station import build_station
from stationsim.station.trains import trains_of
from stationsim.station.wheelchairs import find_tight_cells

_AFTERMATH_S = 3600.0  # without an `end`, how long a run may go on after the last thing that is due


class Schedule:
    def __init__(self, layout: Layout, scenario: Scenario, model: Model, regime: str) -> None:
        self.scenario, self.kinds = scenario, Kinds.of(scenario, model)
        self.station = station = build_station(layout, model, regime, two_way_names(layout, scenario))
        due = [0.0, *(flow.end for flow in scenario.flows), *(event.at for event in scenario.events)]
        due += [call.opens_s + call.train.dwell for calls in scenario.timetable.values() for call in calls]
        self.end_s = scenario.end or max(due) + _AFTERMATH_S
        self.alarm_s = scenario.alarm_s
        self.last_arrival_s = self.end_s if self.alarm_s is None else self.alarm_s
        self.trains = trains_of(station, scenario, self.last_arrival_s)
        self.operation = Operation(station, scenario)
        self.goals = Goals(station, self.operation.usual.is_closed & (station.tables["passages"]["closable"] == 1))
        self.errand_goals = [self.goals.ending_at(map(self.feature, each.service)) for each in scenario.errands]
        on_duty = scenario.guides if self.alarm_s is not None else ()
        self.posts = [post_of(guide, from_s, station, scenario, self.goals) for from_s, guide in on_duty]
        self.holds = [hold_of(control, station, scenario.source) for control in scenario.controls]
        is_wheeled = any(kind.step_free for kind in self.kinds.types.values())
        self.tight_cells = find_tight_cells(station) if is_wheeled else {}
        self.attractions, self.attraction_of_patch = attractions_of(station)

    def are_idle(self, edges: Table) -> Mask:
        """The doors and desks among these that nobody uses in service, so that nobody has to keep clear of them."""
        tables = self.station.tables
        lets_in = np.append(self.station.source_features, NONE)[np.append(tables["meters"]["source"], NONE)]
        is_unused_way_in = (lets_in != NONE) & ~np.isin(lets_in, self._used)
        is_shut = self.operation.is_never_open_before(self.last_arrival_s)
        is_unused = is_shut | ~np.isin(tables["passages"]["feature"], self._used)
        is_idle = np.append(is_unused & (tables["passages"]["next_space"] == NONE), False)
        idle: Mask = np.where(edges["passage"] == NONE, is_unused_way_in[edges["meter"]], is_idle[edges["passage"]])
        return idle

    @cached_property
    def _used(self) -> list[int]:
        scenario = self.scenario
        calls = [call for calls in scenario.timetable.values() for call in calls]
        travellers = [
            *scenario.crowds,
            *scenario.flows,
            *(who for call in calls for who, count in call.alighting if count),
        ]
        names = {name for who in travellers for name in who.to} | {flow.origin for flow in scenario.flows}
        names |= {*scenario.timetable, *(name for errand in scenario.errands for name in errand.service)}
        takes_any_exit = self.alarm_s is not None or not all(who.to for who in travellers)
        return [self.feature(name) for name in names] + (self.goals.exits if takes_any_exit else [])

    def feature(self, name: str) -> int:
        return self.station.names.index(name)

    def goals_of(self, travellers: Travellers, origin: int = NONE) -> tuple[list[int], list[float]]:
        """The goals that some people are split among, and the share of each."""
        named = [self.feature(name) for name in travellers.to]
        if travellers.shares:
            shared = [(to, share) for to, share in zip(named, travellers.shares, strict=True) if share]
            return [self.goals.ending_at([to]) for to, _ in shared], [share for _, share in shared]
        # Nobody comes in only to turn round.
        return [self.goals.ending_at(named or [each for each in self.goals.exits if each != origin])], [1.0]

    def require_way(self, spaces: Ints, goals: list[int], who: str) -> None:
        for goal in goals:
            if not self.goals.served([goal])[spaces].all():
                place = self.goals.describe(goal) or "the street"
                raise InputError(f"{self.scenario.source}: {who} has no way to {place}.")
