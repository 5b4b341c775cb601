"""The timetable as tables: each call of a train at a platform edge, and the room in each of its cars."""

from dataclasses import dataclass

import numpy as np

from stationsim.inputs.errors import InputError
from stationsim.inputs.scenario import Scenario
from stationsim.inputs.timetable import Call
from stationsim.station.rows import NONE, Floats, Ints, Row, Table, starts
from stationsim.station.station import Station
from stationsim.station.tracks import tracks_of

_UNLIMITED = 2**24


class Stop(Row):
    """A train at a platform edge. Stops are sorted by feature and time."""

    feature: int
    opens_ms: int  # at the earliest
    ahead: int = NONE  # the train before it on its track
    gap_ms: int  # it opens no sooner than this after that one has left
    dwell_ms: int
    longest_ms: int  # to which the dwell may stretch
    first_car: int
    cars: int
    walk_through: int


class Car(Row):
    space: int


@dataclass(frozen=True)
class Trains:
    calls: list[Call]  # one for each row of `stops`
    emptied: list[int]  # the stops at which everybody is put off
    stops: Table
    cars: Table


def trains_of(station: Station, scenario: Scenario, last_arrival_s: float) -> Trains:
    calls: list[Call] = []
    emptied = []
    for platform in sorted(scenario.timetable, key=station.names.index):
        own = [call for call in scenario.timetable[platform] if call.opens_s < last_arrival_s]
        if scenario.alarm_s is not None and platform in scenario.evacuation.empty_trains:
            own = _until_emptied(scenario, platform, scenario.alarm_s)
            emptied.append(len(calls) + len(own) - 1)
        elif scenario.alarm_s is not None and scenario.evacuation.standing_trains == "empty":
            own = [call for call in scenario.timetable[platform] if call.opens_s <= scenario.alarm_s]
            if own and _latest_s(own[-1]) > scenario.alarm_s:
                emptied.append(len(calls) + len(own) - 1)
        calls += own
    for train in scenario.trains:
        if len(train.car_weights) > (doors := len(station.meters_of(train.platform))):
            raise InputError(f"{scenario.source}: {train.label}: has more cars than its platform's {doors} doors.")
    spaces = [_spaces(call) * (number not in emptied) for number, call in enumerate(calls)]
    cars, ahead = [len(each) for each in spaces], _trains_ahead(calls, tracks_of(station.layout))
    # An on-time timetable holds, however tight it is.
    gaps_s = [call.due_s - calls[at].due_s - calls[at].train.dwell for call, at in zip(calls, ahead, strict=True)]
    gaps_s = [gap_s if gap_s > -1e-6 else np.inf for gap_s in gaps_s]
    stops = Stop.table(
        len(calls),
        feature=[station.names.index(call.train.platform) for call in calls],
        opens_ms=[round(1000 * call.opens_s) for call in calls],
        ahead=ahead,
        gap_ms=np.floor(1000 * np.minimum(gaps_s, station.model.portals.train_gap_s)).clip(0),
        dwell_ms=[round(1000 * call.train.dwell) for call in calls],
        longest_ms=[round(1000 * (call.train.max_dwell or call.train.dwell)) for call in calls],
        first_car=starts(cars)[:-1],
        cars=cars,
        walk_through=[call.train.walk_through for call in calls],
    )
    return Trains(calls, emptied, stops, Car.table(sum(cars), space=np.concatenate([[], *spaces])))


def door_weights(call: Call, doors: int) -> Floats:
    """How the riders are shared among the doors. The first car is at the start of the platform edge's line."""
    weights = np.array(call.train.car_weights)
    car = np.arange(doors) * len(weights) // doors
    shares: Floats = weights[car] / np.bincount(car)[car]
    return shares


def _trains_ahead(calls: list[Call], tracks: dict[str, int]) -> Ints:
    ahead, last = np.full(len(calls), NONE), dict[int, int]()
    for number in sorted(range(len(calls)), key=lambda number: calls[number].opens_s):
        track = tracks[calls[number].train.platform]
        ahead[number], last[track] = last.get(track, NONE), number
    return ahead


def _latest_s(call: Call) -> float:
    """When it leaves, if it is on time and its dwell stretches as far as it may."""
    return call.opens_s + (call.train.max_dwell or call.train.dwell)


def _until_emptied(scenario: Scenario, platform: str, alarm_s: float) -> list[Call]:
    """The calls up to the train that may still stand at the platform at the alarm, or else comes next."""
    calls, refusal = scenario.timetable[platform], f"{scenario.source}: evacuation.empty_trains"
    last = next((number for number, call in enumerate(calls) if _latest_s(call) > alarm_s), None)
    if last is None:
        raise InputError(f'{refusal}: no train is at "{platform}" at the alarm, or due after it.')
    if calls[last].train.load is None:
        raise InputError(f'{refusal}: {calls[last].train.label} needs a "load", to say how many are aboard.')
    return calls[: last + 1]


def _spaces(call: Call) -> Ints:
    """The room in each car, once those who alight have gone."""
    weights, space = np.array(call.train.car_weights), call.space
    if space is None:
        return np.full(len(weights), _UNLIMITED)
    free = np.ones(len(weights))
    if call.train.capacity and space:
        free = np.maximum(call.train.capacity / len(weights) - call.staying * weights / weights.sum(), 0)
    return np.diff(np.round(space * np.cumsum([0, *free]) / free.sum())).astype(int)
