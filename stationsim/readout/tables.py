"""The tables of a result. `docs/results.md` describes their columns."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from stationsim.inputs.operations import TRAIN_ACTIONS
from stationsim.readout.world import World, named, seconds
from stationsim.results.tables import COLUMNS
from stationsim.station.operation import Operation
from stationsim.station.portals import EXACT_M
from stationsim.station.rows import NONE, Ints, Table
from stationsim.station.spaces import spaces_of
from stationsim.station.station import Station, are_ways_off
from stationsim.station.tables import (
    ATTRACTION,
    COUNT_LINE,
    ESCALATOR,
    GATES,
    KINDS,
    LIFT,
    ONE_WAY,
    PLATFORM_EDGE,
    RAMP,
    STAIR,
)

_WAVER_STRIDES = 2  # going back over a line within this many metre-long strides undoes the crossing


def journeys_of(world: World) -> pd.DataFrame:
    people, travellers, population = world.people, world.travellers, world.engine.populations[world.number]
    schedule, has_left, minds = world.engine.schedule, people["out_ms"] != NONE, world.minds
    accepted = schedule.goals.accepts(travellers["goal"], people["exit"])
    before_alarm = people["out_ms"] <= 1000 * schedule.last_arrival_s
    table = {
        "id": np.arange(len(people)),
        "origin": named(population.origins, travellers["origin"]),
        "destination": named(population.destinations, travellers["destination"]),
        "exit": named(world.station.names, people["exit"]),
        "t_due": seconds(people["due_ms"]),
        "t_in": seconds(people["in_ms"]),
        "t_out": seconds(people["out_ms"]),
        "diverted": (has_left & ~accepted & before_alarm & (minds["has_responded"] == 0)).astype(int),
        "type": named(list(schedule.kinds.types), travellers["kind"]),
        "group": minds["leader"].astype(int),
        "t_response": seconds(
            np.where(minds["has_responded"], np.maximum(minds["response_ms"], people["in_ms"]), NONE)
        ),
        "delay_s": people["delay_s"].astype(float).round(1),
        "guide": named([post.name for post in world.engine.control.posts_of(world.number)], minds["guide"]),
        "trains_missed": minds["trains_missed"].astype(int),
        "missed_at": named(world.station.names, minds["missed_at"]),
    }
    return pd.DataFrame(table)[people["due_ms"] <= world.clock["now_ms"]]


def crossings_of(world: World) -> pd.DataFrame:
    crossings = np.concatenate(world.engine.logs[world.number].crossings)
    crossings = without_wavering(crossings)
    crossings = crossings[np.lexsort((crossings["feature"], crossings["person"], crossings["time_ms"]))]
    columns = {"id": crossings["person"], "t": seconds(crossings["time_ms"]), "direction": crossings["direction"]}
    columns["part"] = crossings["part"]
    return pd.DataFrame({"feature": named(world.station.names, crossings["feature"])} | columns)


def without_wavering(crossings: Table) -> Table:
    """Of each bout of crossings to and fro, only the last; or none, if the person ended where they began."""
    crossings = crossings[np.lexsort([crossings[key] for key in ("direction", "time_ms", "person", "feature")])]
    same = (np.diff(crossings["feature"]) == 0) & (np.diff(crossings["person"]) == 0)
    last = np.append(~same | (np.diff(crossings["strides"]) >= _WAVER_STRIDES), True)[: len(crossings)]
    net = np.diff(np.cumsum(crossings["direction"])[last], prepend=0)
    kept = crossings[last][net != 0]
    kept["direction"] = np.sign(net[net != 0])
    return kept


def actions_of(world: World) -> pd.DataFrame:
    schedule, offset = world.engine.schedule, world.station.layout.frame.offset
    rows: list[dict[str, Any]] = [
        {"t": event.at, "cause": "event", "action": event.action, "feature": event.subject, "seconds": event.by}
        for event in schedule.scenario.events
        if event.action in (*TRAIN_ACTIONS, "evacuate")
    ]
    rows += [
        {"t": step.at_s, "cause": step.cause, "action": step.action, "feature": step.name}
        for step in schedule.operation.steps
        if step.cause
    ]
    for stop in schedule.trains.emptied:
        call = schedule.trains.calls[stop]
        at_s = max(call.opens_s, schedule.last_arrival_s)
        rows.append({"t": at_s, "cause": "evacuation", "action": "empty train", "feature": call.train.platform})
    for post in schedule.posts:
        x, y = (post.place + offset).round(1)
        at_s = max(post.from_s, schedule.last_arrival_s)
        rows.append(
            {
                "t": at_s,
                "cause": "evacuation",
                "action": "guide",
                "feature": post.name,
                "level": post.level,
                "x": x,
                "y": y,
            }
        )
    table = pd.DataFrame(rows + world.engine.control.actions[world.number], columns=COLUMNS["actions"])
    return table[table["t"] <= world.simulated_ms / 1000].sort_values("t", kind="stable")


def occupancy_of(world: World) -> pd.DataFrame:
    times_ms = np.union1d([0, world.simulated_ms], world.sample_ms).astype(int)
    due, entered, left = (_count_by(world.people[column], times_ms) for column in ("due_ms", "in_ms", "out_ms"))
    return pd.DataFrame({"t": times_ms / 1000, "inside": entered - left, "waiting_outside": due - entered})


def queues_of(world: World) -> pd.DataFrame:
    station, times_ms = world.station, world.sample_ms
    passages = station.tables["passages"]
    queues = np.reshape(world.engine.logs[world.number].queues[: len(times_ms)], (len(times_ms), len(passages)))
    came_by = np.append(station.source_features, [NONE])[world.travellers["source"]]
    tables = [pd.DataFrame(columns=["t", "feature", "queue", "outside"], dtype=int)]
    for feature in np.unique(np.append(passages["feature"], station.source_features)):
        people = world.people[["due_ms", "in_ms"]][came_by == feature]
        # People on a flight are using it, and no longer queue for it.
        queue = queues[:, (passages["feature"] == feature) & (passages["closable"] == 1)].sum(axis=1)
        outside = _count_by(people["due_ms"], times_ms) - _count_by(people["in_ms"], times_ms)
        tables.append(
            pd.DataFrame({"t": times_ms / 1000, "feature": station.names[feature], "queue": queue, "outside": outside})
        )
    return pd.concat(tables[1:] or tables)


def sizes_of(station: Station) -> dict[str, list[float]]:
    """For each separate line of gates and each flight: the gates, 1 for an escalator, or the width that can be used."""
    passages, sizes = station.tables["passages"], defaultdict[str, list[float]](list)
    for gates in station.layout.gates:
        sizes[gates.name].append(float(gates.count))
    for flight in station.layout.flights:
        runs = spaces_of(station.spaces, flight)
        ways_off = passages[np.isin(passages["space"], runs) & are_ways_off(passages)]
        # Something may stand in front of part of a mouth.
        usable_m = min(ways_off["width_m"][ways_off["sense"] == sense].sum() for sense in (1, -1)) + EXACT_M
        sizes[flight.name].append(1.0 if flight.kind == "escalator" else min(flight.width, round(float(usable_m), 2)))
    return dict(sizes)


def gates_by_direction(operation: Operation) -> dict[str, list[list[float]]]:
    """For gate lines that are ever split: from each time on, how many gates pass people forward, and backward."""
    station, passages = operation.station, operation.station.tables["passages"]
    times_s = sorted({0.0, *(step.at_s for step in operation.steps)})
    settings, found = {at_s: operation.setting_at(at_s) for at_s in times_s}, {}
    for name in dict.fromkeys(gates.name for gates in station.layout.gates):
        if any(name in each.modes and each.modes[name].split for each in settings.values()):
            own = station.passages_of(name)
            found[name] = [
                [at_s, *(int((own & ~each.is_against & (passages["sense"] == sense)).sum()) for sense in (1, -1))]
                for at_s, each in settings.items()
            ]
    return found


def capacities_of(operation: Operation) -> pd.DataFrame:
    """As the layout has them, before any event."""
    station = operation.station
    features, passages, meters = (station.tables[name] for name in ("features", "passages", "meters"))
    rows, sizes = [], {name: sum(parts) for name, parts in sizes_of(station).items()}
    for number, feature in enumerate(features):
        per_s = (1 / meters["interval_s"][feature["first_meter"] : feature["end_meter"]].astype(float)).sum()
        ways_on = passages[(passages["feature"] == number) & (passages["closable"] == 1) & ~operation.usual.is_against]
        by_direction = [np.nan, np.nan]
        if feature["kind"] in (STAIR, RAMP, ESCALATOR, GATES, ONE_WAY):
            by_direction = [
                round(60 * float(ways_on["per_s"][ways_on["sense"] == sense].sum()), 1) for sense in (1, -1)
            ]
        if feature["kind"] in (STAIR, RAMP, ONE_WAY, LIFT):
            ends = station.tables["spaces"]["level"][ways_on["space"]] + 1000 * ways_on["sense"]
            per_s = min(ways_on["per_s"][ends == end].sum() for end in ends)
        if feature["kind"] != COUNT_LINE:
            per_minute = np.nan if feature["kind"] in (PLATFORM_EDGE, ATTRACTION) else round(60 * float(per_s), 1)
            rows.append(
                (
                    station.names[number],
                    KINDS[feature["kind"]],
                    per_minute,
                    sizes.get(station.names[number]),
                    *by_direction,
                )
            )
    return pd.DataFrame(rows, columns=COLUMNS["capacities"])


def _count_by(moments_ms: Ints, times_ms: Ints) -> Ints:
    return np.searchsorted(np.sort(moments_ms[moments_ms != NONE]), times_ms, side="right")
