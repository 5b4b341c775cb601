"""What the floor of a space costs to cross, on the way to each of its passages."""

import numpy as np

from stationsim.inputs.model import Flow
from stationsim.station.raster import Raster, distance_to_edges
from stationsim.station.rows import Floats, Ints, Table
from stationsim.station.tables import CELL_M

_SEED_REACH_M = 0.5


class Ground:
    """Floor is slower beside walls, and in front of other people's portals: ways leave a portal before they turn."""

    def __init__(self, raster: Raster, model: Flow) -> None:
        self._raster, self._model = raster, model
        by_wall = np.maximum(1 - raster.clearance_m[raster.is_open] / model.wall_margin_m, 0)
        self._plain_m = CELL_M * (1 + model.wall_slowness * by_wall**2)
        self._by_mouth = self._nearness(raster.outline[raster.outline["solid"] == 0])

    def slowness_m(self, passage: int) -> Floats:
        """For each cell, the metres of open floor that crossing it is worth."""
        by_other = self._by_mouth
        if by_other.any():
            by_other = np.maximum(by_other - self._nearness(self._mouth(passage)), 0)
        slowness_m: Floats = self._plain_m + CELL_M * self._model.run_off_slowness * by_other
        return slowness_m

    def seeds(self, passage: int) -> tuple[Ints, Floats]:
        """The cells at a passage's mouth, and their exact distances from it."""
        return self._raster.cells_near(self._mouth(passage), _SEED_REACH_M)

    def _mouth(self, passage: int) -> Table:
        return self._raster.outline[self._raster.outline["passage"] == passage]

    def _nearness(self, edges: Table) -> Floats:
        reach_m = self._model.run_off_m
        return 1 - distance_to_edges(self._raster.frame, edges, reach_m)[self._raster.is_open] / np.float32(reach_m)
