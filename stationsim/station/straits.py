"""Stretches of floor between parallel walls, where every way runs straight along them.

To the field's solver a slanted wall is a row of steps, which turn people towards the middle. That would cost a stair
or a passage 1 m wide up to a quarter of its flow, by the angle at which it is drawn.
"""

import math

import numpy as np
import shapely

from stationsim.station.edges import ends_of, lines_of
from stationsim.station.outline import left_of
from stationsim.station.raster import Raster
from stationsim.station.rows import Floats, Ints
from stationsim.station.spaces import Space

_WIDEST_M = 1.6  # in a wider passage the steps cost nothing, and people make for the inside of the next corner
_PARALLEL = math.cos(math.radians(2))
_SLACK_M = 0.05


def find_straits(space: Space, raster: Raster) -> tuple[Ints, Floats]:
    """Their cells, and for each the direction of its walls."""
    walls = raster.outline[raster.outline["solid"] == 1]
    # Nobody turns on a straight flight whose ends are all open. Elsewhere, half a width is left for that at each end.
    sides = walls["along"][walls["length_m"] > _SLACK_M]
    is_plain = bool(space.flight) and bool((abs(sides @ sides[:1].T) > _PARALLEL).all())
    lines, ends = lines_of(walls), np.stack([walls["start"], ends_of(walls)], axis=1)
    one, other = shapely.STRtree(lines).query(lines, "dwithin", space.polygon.length if is_plain else _WIDEST_M)
    along, offsets = walls["along"][one], ends[other] - walls["start"][one, None]
    widths_m = (offsets * left_of(along)[:, None]).sum(axis=2).mean(axis=1)
    last_m, first_m = (offsets * along[:, None]).sum(axis=2).T
    turning_m = _SLACK_M if is_plain else widths_m / 2
    first_m, last_m = first_m.clip(0) + turning_m, np.minimum(last_m, walls["length_m"][one]) - turning_m
    is_facing = (along * walls["along"][other]).sum(axis=1) < -_PARALLEL
    cells, directions = [np.zeros(0, int)], [np.zeros((0, 2))]
    for pair in np.flatnonzero(is_facing & (one < other) & (widths_m > 0) & (first_m < last_m)):
        stretch = walls[[one[pair]]]
        stretch["start"] += along[pair] * first_m[pair]
        stretch["length_m"] = last_m[pair] - first_m[pair]
        middle = stretch["start"] + left_of(along[[pair]]) * widths_m[pair] / 2
        axis = shapely.LineString(middle + np.outer([0, stretch["length_m"][0]], along[pair]))
        if space.polygon.contains(axis.buffer(0.4 * widths_m[pair], cap_style="flat")):  # nothing stands in it
            cells.append(raster.cells_near(stretch, widths_m[pair])[0])
            directions.append(np.tile(along[pair], (len(cells[-1]), 1)))
    return np.concatenate(cells), np.concatenate(directions)
