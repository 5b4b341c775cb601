"""How each platform and the whole station emptied in an evacuation, beside the hand calculation of NFPA 130."""

from typing import Any

import numpy as np

from stationsim.readout.world import World
from stationsim.station.rows import NONE, Mask
from stationsim.station.station import patches_before
from stationsim.station.tables import ENTRANCE, ESCALATOR, GATES, ONE_WAY, OPEN, PLATFORM_EDGE, RAMP, STAIR

_PER_METRE_MINUTE = {STAIR: 55.5, ESCALATOR: 55.5, RAMP: 81.9, ENTRANCE: 81.9, ONE_WAY: 81.9}
_PER_GATE_MINUTE = 50.0


def platforms_of(world: World, alarm_s: float, needing_help: Mask) -> list[dict[str, Any]]:
    station, tables = world.station, world.station.tables
    passages, patches, people = tables["passages"], tables["patches"], world.people[world.inside]
    doors = passages[tables["features"]["kind"][passages["feature"]] == PLATFORM_EDGE]
    opens_onto = patches["platform"][patches_before(doors, station.rasters, tables["spaces"])]
    remaining = people["platform"][(people["safe_ms"] == NONE) & ~needing_help]
    floors = np.append(station.undivided, NONE)
    platforms = []
    for number, state in enumerate(world.read("platform_states")):
        own = np.flatnonzero(patches["platform"] == number)
        places, level = station.patch_places[own], station.spaces[patches["space"][own[0]]].level
        middle = places[np.linalg.norm(places - places.mean(axis=0), axis=1).argmin()]
        x, y = (middle + station.layout.frame.offset).round(1).tolist()
        edges = " / ".join(station.names[edge] for edge in np.unique(doors["feature"][opens_onto == number]))
        is_clear = number not in remaining and not world.engine.still_due()[world.number]
        cleared_s = min(int(state["clear_ms"]), world.simulated_ms) / 1000 - alarm_s
        is_on, leads_on = (
            np.isin(floors[passages[key]], floors[patches["space"][own]]) for key in ("space", "next_space")
        )
        platforms.append(
            {"name": edges or f"The platform on level {level:g} at ({x:.0f}, {y:.0f})", "level": level, "x": x, "y": y}
            | {"cleared_s": round(max(cleared_s, 0), 3) if is_clear else None}
            | _by_hand(world, int(state["load"]), is_on & ~leads_on, alarm_s)
        )
    return platforms


def street_exits_of(world: World, alarm_s: float) -> dict[str, Any]:
    """Everybody who was inside after the alarm, against all the ways to the street."""
    tables = world.station.tables
    load = int((world.inside | (world.people["out_ms"] > 1000 * alarm_s)).sum())
    return _by_hand(world, load, tables["features"]["kind"][tables["passages"]["feature"]] == ENTRANCE, alarm_s)


def _by_hand(world: World, load: int, ways: Mask, alarm_s: float) -> dict[str, Any]:
    per_minute = _capacity_per_minute(world, ways, alarm_s)
    hand_s = round(60 * load / per_minute, 1) if per_minute else None
    return {"load": load, "hand_per_minute": round(per_minute, 1), "hand_s": hand_s}


def _capacity_per_minute(world: World, ways: Mask, alarm_s: float) -> float:
    """Of the ways that are open at the alarm. Escalators give at most half, and one of them is lost."""
    station = world.station
    passages, treads_m = station.tables["passages"], {each.name: each.width for each in station.layout.flights}
    is_open = (world.engine.schedule.operation.closures_at(alarm_s) == OPEN) & ways
    setting = world.engine.schedule.operation.setting_at(alarm_s)
    is_closed = np.isin(np.array(station.names)[passages["feature"]], list(setting.closed_names))
    is_escalator = station.tables["features"]["kind"][passages["feature"]] == ESCALATOR
    has_lost_one = (ways & is_escalator & is_closed & ~setting.is_against).any()
    escalators, others = {}, 0.0
    for passage in passages[is_open]:
        kind, name = station.tables["features"]["kind"][passage["feature"]], station.names[passage["feature"]]
        if kind == ESCALATOR:
            escalators[passage["next_space"]] = _PER_METRE_MINUTE[kind] * treads_m[name]
        else:
            others += _PER_GATE_MINUTE if kind == GATES else _PER_METRE_MINUTE.get(kind, 0) * float(passage["width_m"])
    return others + min(sum(sorted(escalators.values())[: None if has_lost_one else -1]), others)
