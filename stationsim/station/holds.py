"""Crowd control: the floor that each rule watches, and the ways in that it holds."""

from dataclasses import dataclass

import numpy as np
import shapely

from stationsim.inputs.errors import InputError
from stationsim.inputs.operations import Control
from stationsim.station.rows import NONE, Ints, Mask
from stationsim.station.station import Station

_LEVEL_M, _WALK_MPS = 10.0, 1.0  # a rough walk, in a crowd


@dataclass(frozen=True)
class Hold:
    control: Control
    patches: Ints
    passages: Mask
    meters: Mask
    walk_s: int  # from them to the zone


def hold_of(control: Control, station: Station, source: str) -> Hold:
    """Only the direction towards the zone is held, so that people can always leave it."""
    tables, zone = station.tables, next(zone for zone in station.layout.zones if zone.name == control.zone)
    spaces, passages, meters = tables["patches"]["space"], tables["passages"], tables["meters"]
    is_watched = np.isin(spaces, station.floors_on(zone.level)) & shapely.contains_xy(
        zone.geometry, station.patch_places
    )
    if not is_watched.any():
        raise InputError(f"{source}: {control.label}: zone: {zone.label} covers no floor.")
    steps = np.append(station.steps_to(np.unique(spaces[is_watched])), np.inf)
    is_towards = (steps[passages["next_space"]] < steps[passages["space"]]) & (passages["closable"] == 1)
    comes_by = np.append(station.source_features, NONE)[meters["source"]]
    held_passages, held_meters = np.zeros(len(passages), bool), np.zeros(len(meters), bool)
    for name in control.hold:
        ways, doors = station.passages_of(name) & is_towards, comes_by == station.names.index(name)
        if not (ways.any() or doors.any()):
            raise InputError(f'{source}: {control.label}: hold: "{name}" leads nobody towards {zone.label}.')
        held_passages, held_meters = held_passages | ways, held_meters | doors
    mouths = np.concatenate([passages["mouth"][held_passages], meters["middle"][held_meters]])
    levels = tables["spaces"]["level"][np.append(passages["space"][held_passages], meters["space"][held_meters])]
    away_m = shapely.distance(shapely.points(mouths), zone.geometry) + _LEVEL_M * np.abs(levels - zone.level)
    return Hold(control, np.flatnonzero(is_watched), held_passages, held_meters, int(away_m.max() / _WALK_MPS))
