"""The table of trains: who got off and on, and how long the platform took to clear."""

from collections import defaultdict

import numpy as np
import pandas as pd

from stationsim.inputs.timetable import Call, headways_s
from stationsim.readout.world import World, named, seconds
from stationsim.station.rows import NONE, Floats, Ints, starts
from stationsim.station.tables import PLATFORM_EDGE
from stationsim.station.tracks import tracks_of

_CLEARED_SHARE = 0.95  # the very last may be waiting for a lift


def trains_of(world: World) -> pd.DataFrame:
    trains, states = world.engine.schedule.trains, world.read("stop_states")
    stops, by_train = trains.stops, world.travellers["stop"] != NONE
    stop, in_ms = world.travellers["stop"][by_train], world.people["in_ms"][by_train]
    last_off_ms = np.zeros(len(stops), int)
    np.maximum.at(last_off_ms, stop, np.where(in_ms == NONE, world.simulated_ms, in_ms))
    alighted = np.bincount(stop[in_ms != NONE], minlength=len(stops))
    boarded = np.diff(starts(world.read("car_states")["boarded"])[starts(stops["cars"])])
    load = np.array([np.nan if call.train.load is None else call.alight + call.staying for call in trains.calls])
    left_ms = np.where(states["left_ms"] <= world.simulated_ms, states["left_ms"], NONE)
    is_overrun = ~np.isin(np.arange(len(stops)), trains.emptied)
    cleared_ms, uncleared = _clearing(world, len(stops))
    table = {
        "platform": named(world.station.names, stops["feature"]),
        "t": seconds(states["opened_ms"]),
        "alighted": alighted,
        "boarded": boarded,
        "left_behind": states["left_behind"],
        "overrun_s": np.maximum(last_off_ms - states["opened_ms"] - stops["longest_ms"], 0) * is_overrun / 1000,
        "t_due": [call.due_s for call in trains.calls],
        "dwell_s": (seconds(left_ms) - seconds(states["opened_ms"])).round(3),
        "clearance_s": ((cleared_ms - states["opened_ms"]) / 1000).round(1),
        "load_in": load,
        "load_out": load - alighted + boarded,
        "headway_s": _headways_s(world, seconds(states["opened_ms"])),
        "uncleared": uncleared,
    }
    has_come = (states["opened_ms"] != NONE) & (states["opened_ms"] <= world.simulated_ms)
    return pd.DataFrame(table)[has_come].sort_values("t", kind="stable")


def _headways_s(world: World, opened_s: Floats) -> Floats:
    """To the next train on the same track: by the timetable, or less if it came sooner than that."""
    schedule, tracks = world.engine.schedule, tracks_of(world.station.layout)
    by_track = defaultdict[int, list[Call]](list)
    for platform, calls in schedule.scenario.timetable.items():
        by_track[tracks[platform]] += calls
    timetabled = {
        id(call): gap_s
        for calls in (sorted(own, key=lambda call: call.due_s) for own in by_track.values())
        for call, gap_s in zip(calls, headways_s([call.due_s for call in calls]), strict=True)
    }
    ahead, real_s = schedule.trains.stops["ahead"], np.full(len(opened_s), np.nan)
    real_s[ahead[ahead != NONE]] = (opened_s - opened_s[ahead])[ahead != NONE]
    # Of two trains that are due at once, the second waits for the first.
    planned_s = np.array([timetabled[id(call)] for call in schedule.trains.calls])
    dwells_s = np.array([call.train.dwell for call in schedule.trains.calls])
    planned_s = np.where(planned_s < dwells_s - 1e-6, dwells_s + world.station.model.portals.train_gap_s, planned_s)
    gaps_s: Floats = np.fmin(planned_s, real_s).round(3)
    return gaps_s


def _clearing(world: World, stops: int) -> tuple[Floats, Ints]:
    """For each train: when nearly all its riders had left the platform, and how many had yet to, beyond those few.

    Riders who wait there for another train are left out. The others count until the end of the run.
    """
    people, tables, off_ms = world.people, world.station.tables, world.minds["off_platform_ms"]
    kinds = np.append(tables["features"]["kind"][tables["passages"]["feature"]], NONE)[people["passage"]]
    is_there = (off_ms == NONE) & (people["out_ms"] == NONE) & ~((kinds == PLATFORM_EDGE) & (people["has_waited"] == 1))
    counted = (world.travellers["stop"] != NONE) & (is_there | (off_ms != NONE))
    stop, cleared_ms = world.travellers["stop"][counted], np.full(stops, np.nan)
    if len(stop):
        by_stop = pd.Series(np.where(is_there, world.simulated_ms, off_ms)[counted]).groupby(stop)
        cleared_ms[np.unique(stop)] = by_stop.quantile(_CLEARED_SHARE)
    allowed = (1 - _CLEARED_SHARE) * np.bincount(stop, minlength=stops)
    return cleared_ms, np.ceil(np.bincount(stop, is_there[counted], stops) - allowed).clip(0).astype(int)
