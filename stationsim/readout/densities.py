"""The tables of density: by patch, by time and by zone."""

import numpy as np
import pandas as pd
import shapely

from stationsim.readout.world import World, named
from stationsim.results.service import BOUNDS
from stationsim.station.rows import Ints
from stationsim.station.station import Station
from stationsim.station.tables import REGIMES


def density_of(world: World) -> pd.DataFrame:
    engine, station, states = world.engine, world.station, world.read("patch_states")
    patches, at_alarm = station.tables["patches"], engine.crowding_at_alarm
    worst = {name: each[:, world.number] for name, each in vars(engine.crowding.at(engine.now_ms)[0]).items()}
    sums = station.smoothing(np.column_stack([states["person_seconds"], states["travel_m"]]))
    mean_density = sums[:, 0] / max(world.simulated_ms / 1000 - world.warm_up_s, 0.5)
    velocity = sums[:, 1:] / np.maximum(sums[:, :1], 1e-6)
    is_walkway = station.uses == "walkway"
    measured = {
        "area_m2": patches["floor_m2"],
        "mean_density": mean_density,
        "peak_density": np.maximum(worst["brief"], mean_density),
        "vx": velocity[:, 0],
        "vy": velocity[:, 1],
        "worst_density": worst["density"],
        "crowded_s": worst["crowded_s"],
        "before_alarm_density": at_alarm[0].density[:, world.number] if at_alarm else np.zeros(len(patches)),
        "walking_density": worst["walking"].clip(0) * is_walkway,
    }
    # Where most of the time was spent queueing, and enough of it to leave level A.
    is_queued_on = is_walkway & (worst["density"] > np.maximum(2 * worst["walking"], BOUNDS["queue"][0]))
    uses = np.where(is_queued_on | (station.uses == "platform"), "queue", station.uses)
    centre = patches["centre"] + station.layout.frame.offset
    rounded = {name: values.astype(float).round(3) for name, values in measured.items()}
    place = _spaces_of(station, np.arange(len(patches))) | {"x": centre[:, 0], "y": centre[:, 1]}
    return pd.DataFrame(place | rounded | {"use": uses, "regime": named(list(REGIMES), _regimes_of(station))})


def crowding_of(world: World) -> pd.DataFrame:
    """From the warm-up until any alarm."""
    engine, station = world.engine, world.station
    last = (engine.crowding_at_alarm or engine.crowding.at(engine.now_ms))[1]
    end_ms = min(last.end_ms, world.simulated_ms)
    windows = [each for each in engine.crowding.windows if 1000 * world.warm_up_s < each.end_ms < end_ms]
    # A world that has emptied may have gone on for the sake of others.
    windows.append(next((each for each in engine.crowding.windows if end_ms <= each.end_ms < last.end_ms), last))
    densities = np.concatenate([each.densities[:, world.number] for each in windows])
    patches = np.concatenate([each.patches[:, world.number] for each in windows])
    x, y = (station.patch_places[patches] + station.layout.frame.offset).round(1).T
    table = {
        "t": np.repeat([min(each.end_ms, end_ms) / 1000 for each in windows], len(BOUNDS)),
        "scale": np.tile(list(BOUNDS), len(windows)),
        "density": densities.clip(0).round(3),
    }
    return pd.DataFrame(table | _spaces_of(station, patches) | {"x": x, "y": y})[~np.isnan(densities)]


def zones_of(world: World) -> pd.DataFrame:
    station, zones, times_ms = world.station, world.station.layout.zones, world.sample_ms
    people = np.reshape(world.engine.logs[world.number].zones[: len(times_ms)], (len(times_ms), len(zones)))
    floors = [[station.spaces[number].polygon for number in station.floors_on(zone.level)] for zone in zones]
    areas_m2 = np.array(
        [shapely.area(shapely.intersection(zone.geometry, own)).sum() for zone, own in zip(zones, floors, strict=True)]
    )
    table = {
        "t": np.repeat(times_ms / 1000, len(zones)),
        "zone": named([zone.name for zone in zones], np.tile(np.arange(len(zones)), len(times_ms))),
        "people": people.ravel().astype(int),
        "density": (people / np.where(areas_m2 > 0, areas_m2, np.nan)).ravel().round(3),
    }
    return pd.DataFrame(table)


def _spaces_of(station: Station, patches: Ints) -> dict[str, object]:
    spaces = station.tables["patches"]["space"][patches]
    levels = np.array([space.level for space in station.spaces])
    return {"level": levels[spaces], "flight": named([space.name for space in station.spaces], spaces)}


def _regimes_of(station: Station) -> Ints:
    """The rule that zoning gives each patch, before queues and density change it."""
    cells = station.tables["cells"]
    regimes = np.zeros(len(station.tables["patches"]), int)
    regimes[cells["patch"]] = station.tables["areas"]["regime"][cells["area"]]
    return regimes
