"""What the layout says that each patch is used for, and the platforms that follow from that."""

import numpy as np
import shapely

from stationsim.inputs.layout import Layout
from stationsim.station.borders import connected_parts
from stationsim.station.rows import NONE, Floats, Ints, Table
from stationsim.station.spaces import Space, floors_on


def find_uses(layout: Layout, spaces: list[Space], patches: Table, places: Floats) -> np.ndarray:
    """For each patch: a floor's `use`, or else the kind of flight, or "lift". A ramp is a walkway."""
    kinds = ["walkway" if each.is_floor else each.flight.kind if each.flight else "lift" for each in spaces]
    uses = np.array([kind.replace("ramp", "walkway") for kind in kinds], "U9")[patches["space"]]
    for use in ("queue", "platform"):
        for floor in (each for each in layout.floors if each.use == use):
            on_level = np.flatnonzero(np.isin(patches["space"], floors_on(spaces, floor.level)))
            uses[on_level[shapely.intersects_xy(floor.geometry, places[on_level])]] = use
    return uses


def find_platforms(uses: np.ndarray, borders: Table, door_patches: Ints) -> Ints:
    """For each patch, the number of its platform, or none.

    A platform is all connected floor of that use, whatever lines divide it. Where a train's door opens onto other
    floor, all of that floor up to the next gates or flights counts as platform too.
    """
    floors = connected_parts(borders[borders["has_gate"] == 0], len(uses))
    is_drawn = uses == "platform"
    is_platform = is_drawn | np.isin(floors, floors[door_patches[~is_drawn[door_patches]]])
    first, second = borders["first"], borders["second"]
    is_inner = (
        is_platform[first] & is_platform[second] & ((borders["has_gate"] == 0) | is_drawn[first] & is_drawn[second])
    )
    platforms = np.full(len(uses), NONE)
    platforms[is_platform] = np.unique(connected_parts(borders[is_inner], len(uses))[is_platform], return_inverse=True)[
        1
    ]
    return platforms
