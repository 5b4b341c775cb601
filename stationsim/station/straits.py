"""Stretches of floor between parallel walls, where every way runs straight along them.

To the field's solver a slanted wall is a row of steps, which turn people towards the middle. That would cost a stair
or a passage 1 m wide up to a quarter of its flow, by the angle at which it is drawn. On a flight that turns, people
keep their lanes, where the shortest way would bring them all to the inside.
"""

import math
from typing import Any

import numpy as np
import shapely

from stationsim.station.edges import ends_of, lines_of
from stationsim.station.outline import left_of
from stationsim.station.raster import Raster
from stationsim.station.rows import Floats, Ints, Table
from stationsim.station.spaces import Space

_WIDEST_M = 1.6  # in a wider passage the steps cost nothing, and people make for the inside of the next corner
_PARALLEL = math.cos(math.radians(2))
_BLOCKED_M = 0.1


def find_straits(space: Space, raster: Raster) -> tuple[Ints, Floats, bool]:
    """Their cells; for each the direction of its walls; and whether those directions make one stream."""
    walls = raster.outline[raster.outline["solid"] == 1]
    if space.flight and len(sides := _sides_of(space, walls)) == 2:
        centres = shapely.points(raster.frame.centres(raster.row, raster.column))
        first, second = (
            np.diff(shapely.get_coordinates(shapely.shortest_line(centres, side)), axis=0)[::2] for side in sides
        )
        return np.arange(raster.cell_count), left_of(_unit(_unit(first) - _unit(second))), True
    lines, ends = lines_of(walls), np.stack([walls["start"], ends_of(walls)], axis=1)
    one, other = shapely.STRtree(lines).query(lines, "dwithin", _WIDEST_M)
    along, offsets = walls["along"][one], ends[other] - walls["start"][one, None]
    widths_m = (offsets * left_of(along)[:, None]).sum(axis=2).mean(axis=1)
    last_m, first_m = (offsets * along[:, None]).sum(axis=2).T
    turning_m = widths_m / 2  # left at each end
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
    return np.concatenate(cells), np.concatenate(directions), False


def _sides_of(space: Space, walls: Table) -> list[Any]:
    """A flight's two walls; or none if something stands in a mouth, and people must turn to get past it."""
    firsts = np.flatnonzero((walls["before"] == 0).all(axis=1))
    sides = np.split(np.roll(walls, -firsts[0]), firsts[1:] - firsts[0])
    is_open = walls["length_m"].sum() < 2 * space.centre_line.length + _BLOCKED_M
    return [
        shapely.multilinestrings(lines_of(side)) for side in sides if side["length_m"].sum() > _BLOCKED_M and is_open
    ]


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return units
