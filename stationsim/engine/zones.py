"""Head counts in the layout's zones."""

import numpy as np
import shapely

from stationsim.engine.memory import Memory
from stationsim.station.rows import NONE, Ints
from stationsim.station.station import Station


def count_in_zones(memory: Memory, station: Station, listed: Ints) -> Ints:
    """By world and zone, the people who stand on the zone's floor. `listed` is each world's number of bodies."""
    counts = np.zeros((memory.worlds, len(station.layout.zones)), np.int32)
    if counts.size and (most := int(listed.max())):
        filings = memory.read_all("filings", most)
        is_there = (np.arange(most) < listed[:, None]) & (filings["regime"] != NONE)
        is_there[is_there] = station.is_on_floor[filings["patch"][is_there]]
        bodies, worlds = memory.read_all("moved", most)[is_there], np.nonzero(is_there)[0]
        x, y = bodies["position"].T
        for number, zone in enumerate(station.layout.zones):
            west, south, east, north = zone.geometry.bounds
            near = (bodies["level"] == np.float32(zone.level)) & (x >= west) & (x <= east) & (y >= south) & (y <= north)
            shapely.prepare(zone.geometry)
            within = worlds[near][shapely.intersects_xy(zone.geometry, x[near], y[near])]
            counts[:, number] = np.bincount(within, minlength=memory.worlds)
    return counts
