"""What the floor of a space costs to cross, on the way to each of its passages."""

import numpy as np
import shapely
from shapely import Polygon

from stationsim.inputs.model import Flow
from stationsim.station.edges import lines_of
from stationsim.station.outline import left_of, outline_of
from stationsim.station.raster import Raster, distance_to_edges
from stationsim.station.rows import Floats, Ints, Mask, Table
from stationsim.station.tables import CELL_M, Edge

_SEED_REACH_M = 0.5
_ROOM_M = 2.0
_INSIDE_M = 0.01


class Ground:
    """Floor is slower by walls, corners and other people's portals, so that ways keep clear of all three."""

    def __init__(self, floor: Polygon, raster: Raster, model: Flow, is_idle: Mask) -> None:
        self._floor, self._raster, self._model = floor, raster, model
        shapely.prepare(floor)
        by_wall = np.maximum(1 - raster.clearance_m[raster.is_open] / model.wall_margin_m, 0)
        by_corner = self._nearness(_roomy_corners(floor), model.corner_margin_m)
        self._plain_m = CELL_M * (1 + model.wall_slowness * (by_wall**2 + by_corner))
        is_busy = (raster.outline["solid"] == 0) & ~is_idle
        self._by_mouth = self._nearness(raster.outline[is_busy], model.run_off_m)

    def slowness_m(self, passage: int) -> Floats:
        """For each cell, the metres of open floor that crossing it is worth."""
        by_other = self._by_mouth
        if by_other.any():
            by_other = np.maximum(by_other - self._nearness(self._mouth(passage), self._model.run_off_m), 0)
        slowness_m: Floats = self._plain_m + CELL_M * self._model.run_off_slowness * by_other
        return slowness_m

    def seeds(self, passage: int) -> tuple[Ints, Floats]:
        """The cells at a passage's mouth that have no wall between them and it, and their exact distances."""
        mouth = self._mouth(passage)
        cells, distances_m = self._raster.cells_near(mouth, _SEED_REACH_M)
        centres = shapely.points(self._raster.frame.centres(self._raster.row[cells], self._raster.column[cells]))
        inside = mouth.copy()
        inside["start"] += _INSIDE_M * (left_of(mouth["along"]) + mouth["along"])
        inside["length_m"] = (mouth["length_m"] - 2 * _INSIDE_M).clip(1e-3)
        sees = shapely.covers(self._floor, shapely.shortest_line(centres, shapely.multilinestrings(lines_of(inside))))
        return cells[sees], distances_m[sees]

    def _mouth(self, passage: int) -> Table:
        return self._raster.outline[self._raster.outline["passage"] == passage]

    def _nearness(self, edges: Table, reach_m: float) -> Floats:
        return 1 - distance_to_edges(self._raster.frame, edges, reach_m)[self._raster.is_open] / np.float32(reach_m)


def _roomy_corners(floor: Polygon) -> Table:
    """Jutting corners with room to swing wide of them, as edges of no length. A narrow door's jambs have none."""
    outline = outline_of([floor])
    outward = left_of(outline.along + outline.along[outline.previous])[outline.juts]
    corners = outline.start[outline.juts]
    probes = corners + _ROOM_M * outward / np.linalg.norm(outward, axis=1, keepdims=True).clip(1e-9)
    crowded = shapely.STRtree(outline.lines).query(shapely.points(probes), "dwithin", 0.95 * _ROOM_M)[0]
    roomy = shapely.contains_xy(floor, probes) & ~np.isin(np.arange(len(corners)), crowded)
    return Edge.table(int(roomy.sum()), start=corners[roomy], along=(1, 0))
