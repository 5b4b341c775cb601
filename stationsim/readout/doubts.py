"""What would make a run look better than the station is. A run with any of these cannot pass."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from stationsim.checking.flattery import cut_short, flattering, unbrought
from stationsim.inputs.timetable import headways_s
from stationsim.readout.world import World
from stationsim.results.narrative import format_people, format_time
from stationsim.station.portals import WHEELCHAIR_M
from stationsim.station.rows import NONE
from stationsim.station.tables import ENTRANCE

_ROOMY_TRAIN = 1000  # few trains have room for more at one stop

Doubt = tuple[str, str, str]  # its measure, the reason, and the feature


def doubts_of(world: World, trains: pd.DataFrame) -> list[dict[str, Any]]:
    doubts = [
        {"measure": "plan_slips", "reason": each.message, "feature": each.feature or "", "level": each.level}
        | dict(zip("xy", each.place or (None, None), strict=True))
        for each in flattering(world.engine.schedule)
    ]
    found = (*_without_train(world), *_unknown_loads(world, trains), *_narrow_ways_in(world), *_left_undone(world))
    return doubts + [dict(zip(("measure", "reason", "feature"), each, strict=True)) for each in found]


def _without_train(world: World) -> Iterator[Doubt]:
    """Not where the run has merely ended between two trains."""
    schedule, now_s = world.engine.schedule, world.simulated_ms / 1000
    if world.has_alarm:
        return
    over = set()
    for edge in schedule.station.layout.platform_edges:
        calls = schedule.scenario.timetable.get(edge.name, [])
        if not calls or calls[-1].opens_s + headways_s([call.due_s for call in calls])[-1] <= now_s:
            over.add(schedule.feature(edge.name))
    people = world.people[["out_ms", "due_ms"]]
    goals = world.travellers["goal"][(people["out_ms"] == NONE) & (people["due_ms"] <= world.simulated_ms)]
    for goal, count in zip(*np.unique(goals, return_counts=True), strict=True):
        if (ends := schedule.goals.listed[goal].ends) and over.issuperset(ends):
            reason = f'{format_people(count)} bound for "{schedule.goals.describe(goal)}" never got a train.'
            yield "without_train", f"{reason} Add later trains.", world.station.names[ends[0]]


def _unknown_loads(world: World, trains: pd.DataFrame) -> Iterator[Doubt]:
    schedule = world.engine.schedule
    plan, alarm_s = schedule.scenario.evacuation, np.nan if schedule.alarm_s is None else schedule.alarm_s
    for stop, train in zip(trains.index, trains.to_dict("records"), strict=True):
        call, name = schedule.trains.calls[stop], train["platform"]
        when = format_time(train["t"], schedule.scenario.start_clock_s)
        if call.space is None and train["boarded"] > _ROOMY_TRAIN:
            reason = f'{train["boarded"]:,} boarded the train of {when} at "{name}", which has no limit.'
            yield "train_loads", f'{reason} Give it a "capacity" or "space".', name
        is_standing = (
            train["t"] <= alarm_s <= world.simulated_ms / 1000 and not train["t"] + train["dwell_s"] <= alarm_s
        )
        if is_standing and plan.standing_trains == "empty":
            if stop not in schedule.trains.emptied:
                if call.staying or train["boarded"]:
                    reason = f'The train of {when} was late, and still at "{name}" at the alarm, but was not emptied.'
                    yield "train_loads", f"{reason} Move the alarm, or lengthen its max_dwell.", name
            elif call.train.load is None and not call.train.starts_here:
                reason = f'A train stands at "{name}" at the alarm, and the scenario does not say how many are aboard.'
                yield "train_loads", f'{reason} Give it a "load".', name


def _narrow_ways_in(world: World) -> Iterator[Doubt]:
    """A scenario says where people come from, so they have no other way to choose."""
    station, travellers = world.station, world.travellers
    sources = travellers["source"][(world.people["needs_step_free"] == 1) & (travellers["source"] != NONE)]
    for feature in np.unique(station.source_features[sources]):
        meters, name = station.meters_of(station.names[feature]), station.names[feature]
        widths_m = np.bincount(meters["source"], meters["width_m"])
        drawn_m = [each.geometry.length for each in station.layout.entrances if each.name == name]
        is_entrance = station.tables["features"]["kind"][feature] == ENTRANCE
        if (width_m := max(drawn_m) if is_entrance else widths_m.max()) < WHEELCHAIR_M - 1e-3:
            reason = f'People who need a step-free way come in by "{name}", where no wheelchair passes {width_m:.2f} m.'
            yield "narrow_ways_in", reason, name


def _left_undone(world: World) -> Iterator[Doubt]:
    for problem in unbrought(world.engine.schedule):
        yield "unbrought", problem.message, problem.feature or ""
    if dropped := int(world.minds["has_dropped_errand"].sum()):
        yield "dropped_errands", f"{format_people(dropped)} had no open way to a service, and so did not queue.", ""
    for problem in cut_short(world.engine.schedule):
        yield "unsimulated", problem.message, ""
    if 1000 * world.engine.schedule.scenario.warm_up_s >= world.simulated_ms > 0 and not (
        world.is_empty or world.has_alarm
    ):
        yield "warm_up", "The run ends before its warm_up does.", ""
