"""One space as a raster: walkable cells, their distance from walls, and the coarser patches they form.

Cells lie more than half a cell from any wall, so two side by side never have a wall between them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from typing import Any

import numpy as np
import shapely
from scipy import ndimage
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from stationsim.station.rows import NONE, Floats, Ints, Mask, Table
from stationsim.station.tables import CELL_M, CELLS_PER_TILE, Node, Patch

_OPEN_M = CELL_M / 2 + 0.001
_WINDOW_M = 8.0  # long edges are measured in pieces, so that a slanted one does not cover the whole raster
_BAND_PIXELS = 200_000  # worked on at once, to bound memory
_STEPS = {"east": (0, 1), "west": (0, -1), "north": (1, 0), "south": (-1, 0)}


@dataclass(frozen=True)
class Frame:
    """A rectangle of whole tiles with a free border round a space."""

    corner: Floats
    columns: int
    rows: int

    @classmethod
    def around(cls, polygon: Polygon) -> "Frame":
        bounds = np.reshape(polygon.bounds, (2, 2))
        low, high = np.floor(bounds[0] - 2 * CELL_M), np.ceil(bounds[1] + 2 * CELL_M)
        return cls(low, int(high[0] - low[0]), int(high[1] - low[1]))

    @property
    def pixels(self) -> tuple[int, int]:
        return self.rows * CELLS_PER_TILE, self.columns * CELLS_PER_TILE

    def centres(self, row: Ints, column: Ints) -> Floats:
        centres: Floats = self.corner + (np.stack([column, row], axis=-1) + 0.5) * CELL_M
        return centres

    def pixel_at(self, points: Floats) -> tuple[Ints, Ints]:
        column, row = np.clip((points - self.corner) // CELL_M, 0, np.array(self.pixels[::-1]) - 1).astype(int).T
        return row, column

    def covered_by(self, shape: BaseGeometry) -> Mask:
        """The pixels whose centres a shape contains. Tiles that its edge does not cross are decided whole."""
        shapely.prepare(shape)
        x, y = np.meshgrid(
            *(self.corner[axis] + np.arange(n) + 0.5 for axis, n in enumerate((self.columns, self.rows)))
        )
        crossed = np.zeros((self.rows, self.columns), bool)
        row, column = self.pixel_at(shapely.get_coordinates(shapely.segmentize(shape.boundary, 0.5)))
        crossed[row // CELLS_PER_TILE, column // CELLS_PER_TILE] = True
        covered = _refined(shapely.contains_xy(shape, x, y))
        row, column = np.nonzero(_refined(ndimage.binary_dilation(crossed, np.ones((3, 3)))))
        covered[row, column] = shapely.contains_xy(shape, self.centres(row, column))
        return covered


def distance_to_edge(frame: Frame, edge: Any, reach_m: float, per_m: int) -> Iterator[tuple[slice, slice, Floats]]:
    """Windows of a grid with `per_m` points a metre that cover all within reach of an edge, and the distances."""
    start, along, length_m = edge["start"] - frame.corner, edge["along"], float(edge["length_m"])
    for limits_m in pairwise(np.linspace(0, length_m, max(math.ceil(length_m / _WINDOW_M), 1) + 1)):
        ends = start + np.outer(limits_m, along)
        size = np.array([frame.columns, frame.rows]) * per_m
        low = np.clip((ends.min(axis=0) - reach_m) * per_m, 0, size).astype(int)
        high = np.clip((ends.max(axis=0) + reach_m) * per_m + 1, 0, size).astype(int)
        x = (np.arange(low[0], high[0]) + 0.5) / per_m - start[0]
        y = (np.arange(low[1], high[1])[:, None] + 0.5) / per_m - start[1]
        nearest_m = np.clip(x * along[0] + y * along[1], 0, length_m)
        yield (
            slice(low[1], high[1]),
            slice(low[0], high[0]),
            np.hypot(x - nearest_m * along[0], y - nearest_m * along[1]),
        )


def distance_to_edges(frame: Frame, edges: Table, reach_m: float) -> Floats:
    """Each pixel's distance to the nearest edge, up to a reach."""
    nearest_m = np.full(frame.pixels, reach_m, np.float32)
    for edge in edges:
        for rows, columns, distance_m in distance_to_edge(frame, edge, reach_m, CELLS_PER_TILE):
            nearest_m[rows, columns] = np.minimum(nearest_m[rows, columns], distance_m)
    return nearest_m


class Raster:
    def __init__(self, polygon: Polygon, outline: Table, reach_m: float) -> None:
        self.frame = Frame.around(polygon)
        self.outline = outline
        self.inside = self.frame.covered_by(polygon)
        self.clearance_m = distance_to_edges(self.frame, outline[outline["solid"] == 1], reach_m)
        # Gate lines that do not split a space have mouths on both sides, and no cell may link across them.
        self.is_open = self.inside & (distance_to_edges(self.frame, outline, 2 * _OPEN_M) >= _OPEN_M)
        self.row, self.column = (index.astype(np.int32) for index in np.nonzero(self.is_open))
        self.own_cell = np.full(self.frame.pixels, NONE, np.int32)
        self.own_cell[self.is_open] = np.arange(len(self.row))

    @property
    def cell_count(self) -> int:
        return len(self.row)

    def cell_at(self, points: Floats) -> Ints:
        return self.nearest_cell[self.frame.pixel_at(points)]

    @cached_property
    def nearest_cell(self) -> Ints:
        """For every pixel, the cell that stands for it: its own, or a near one on the same side of the wall."""
        cell = self.own_cell.copy()
        row, column = np.nonzero(self.inside & ~self.is_open)
        best_m = np.full(len(row), -np.inf)
        for up, right in product((-1, 0, 1), repeat=2):
            # Two points see each other if their clear discs overlap.
            overlap_m = self.clearance_m[row + up, column + right] - CELL_M * math.hypot(up, right)
            better = self.is_open[row + up, column + right] & (overlap_m > best_m)
            best_m[better] = overlap_m[better]
            cell[row[better], column[better]] = self.own_cell[row[better] + up, column[better] + right]
        nearest = ndimage.distance_transform_cdt(cell == NONE, return_distances=False, return_indices=True)
        filled: Ints = cell[tuple(nearest)]
        return filled

    @cached_property
    def cell_nodes(self) -> Table:
        own = np.arange(self.cell_count, dtype=np.int32)
        beside = {name: self.own_cell[self.row + up, self.column + right] for name, (up, right) in _STEPS.items()}
        links = {name: np.where(cell == NONE, own, cell) for name, cell in beside.items()}
        return Node.table(self.cell_count, mirror=_mirror(self.row), **links)

    @cached_property
    def patch_of_cell(self) -> Ints:
        tiles = self.is_open.reshape(self.frame.rows, CELLS_PER_TILE, self.frame.columns, CELLS_PER_TILE).swapaxes(1, 2)
        within_tile = np.zeros((3, 3, 3), bool)
        within_tile[1] = ndimage.generate_binary_structure(2, 1)
        labels, _ = ndimage.label(tiles.reshape(-1, CELLS_PER_TILE, CELLS_PER_TILE), within_tile)
        patch: Ints = labels.reshape(tiles.shape).swapaxes(1, 2).reshape(self.frame.pixels)[self.is_open] - 1
        return patch

    def patch_at(self, points: Floats) -> Ints:
        return self.patch_of_cell[self.cell_at(points)]

    @cached_property
    def patch_nodes(self) -> Table:
        patch = self.patch_of_cell
        count = len(self._patch_tiles)
        links = {}
        for name in _STEPS:
            beside = patch[self.cell_nodes[name]]
            border = beside != patch
            pairs, widths = np.unique(patch[border].astype(np.int64) * count + beside[border], return_counts=True)
            pairs = pairs[
                np.argsort(widths, kind="stable")
            ]  # where a side has two neighbours, the wider is written last
            links[name] = np.arange(count)
            links[name][pairs // count] = pairs % count
        return Node.table(count, mirror=_mirror(self._patch_tiles[:, 1]), **links)

    @property
    def patches(self) -> Table:
        floor_m2, weighted_m2, _ = self._shared_out
        centres = self.frame.corner + self._patch_tiles + 0.5
        return Patch.table(len(centres), centre=centres, floor_m2=floor_m2, weighted_m2=weighted_m2)

    @property
    def patch_borders(self) -> tuple[Ints, Ints, Floats]:
        """Pairs of neighbours, and the mean width of the floor between their centres. A pair may come in two parts."""
        beside = np.stack([self.patch_nodes[name] for name in _STEPS])
        side, patch = np.nonzero((beside != np.arange(beside.shape[1])) & (self._shared_out[2] > 0))
        return patch, beside[side, patch], self._shared_out[2][side, patch]

    @cached_property
    def _shared_out(self) -> tuple[Floats, Floats, Floats]:
        count = len(self._patch_tiles)
        sums = np.zeros(count), np.zeros(count), np.zeros((len(_STEPS), count))
        rows, columns = self.frame.pixels
        for first in range(0, rows, band := _BAND_PIXELS // columns):
            self._share_out(slice(first, first + band), *sums)
        return sums

    def _share_out(self, rows: slice, floor_m2: Floats, weighted_m2: Floats, between_m2: Floats) -> None:
        """Floor is shared out among patches just as people are, so that an even crowd has an even density."""
        # A wall cuts through pixels. Counting them whole or not at all would be 10% off in a passage 2 m wide.
        covered = np.clip(0.5 + np.where(self.inside[rows], 1, -1) * self.clearance_m[rows] / CELL_M, 0, 1)
        row, column = np.nonzero(covered)
        patch, area_m2 = self.patch_of_cell[self.nearest_cell[rows][row, column]], covered[row, column] * CELL_M**2
        x, y = (np.clip((index + 0.5) * CELL_M - self._patch_tiles[patch, axis] - 0.5, -0.5, 0.5)
                for axis, index in enumerate((column, row + rows.start)))  # fmt: skip
        links = self.patch_nodes
        beside = np.where(x > 0, links["east"][patch], links["west"][patch])
        np.add.at(floor_m2, patch, area_m2)
        for base, share_m2 in ((patch, area_m2 * (1 - abs(x))), (beside, area_m2 * abs(x))):
            np.add.at(weighted_m2, base, share_m2 * (1 - abs(y)))
            np.add.at(weighted_m2, np.where(y > 0, links["north"][base], links["south"][base]), share_m2 * abs(y))
            np.add.at(between_m2.ravel(), (2 + (y <= 0)) * len(floor_m2) + base, share_m2)
        above = np.where(y > 0, links["north"][patch], links["south"][patch])
        for base, share_m2 in ((patch, area_m2 * (1 - abs(y))), (above, area_m2 * abs(y))):
            np.add.at(between_m2.ravel(), (x <= 0) * len(floor_m2) + base, share_m2)

    @property
    def patch_places(self) -> Floats:
        """The mean of each patch's cells."""
        centres, cells = self.frame.centres(self.row, self.column), np.bincount(self.patch_of_cell)
        return np.stack([np.bincount(self.patch_of_cell, axis) / cells for axis in centres.T], axis=1)

    def cells_near(self, edges: Table, reach_m: float) -> tuple[Ints, Floats]:
        """The cells in front of some edges and within reach of them, with their distances. A cell may repeat."""
        cells, distances = [], []
        for edge in edges:
            for rows, columns, distance_m in distance_to_edge(self.frame, edge, reach_m, CELLS_PER_TILE):
                near = (distance_m <= reach_m) & self.is_open[rows, columns]
                cell = self.own_cell[rows, columns][near]
                x, y = (self.frame.centres(self.row[cell], self.column[cell]) - edge["start"]).T
                along_m, front_m = (
                    x * edge["along"][0] + y * edge["along"][1],
                    y * edge["along"][0] - x * edge["along"][1],
                )
                facing = (front_m > 0) & (along_m > -CELL_M / 2) & (along_m < edge["length_m"] + CELL_M / 2)
                cells.append(cell[facing])
                distances.append(distance_m[near][facing])
        return np.concatenate(cells), np.concatenate(distances)

    @cached_property
    def _patch_tiles(self) -> Ints:
        """The column and row of each patch's tile."""
        tiles = np.zeros((self.patch_of_cell.max() + 1, 2), np.int32)
        tiles[self.patch_of_cell, 0] = self.column // CELLS_PER_TILE
        tiles[self.patch_of_cell, 1] = self.row // CELLS_PER_TILE
        return tiles


def _mirror(row: Ints) -> Ints:
    """For nodes sorted by row, the order in which each row runs backwards."""
    counts = np.bincount(row)
    mirror: Ints = (2 * np.cumsum(counts) - counts - 1)[row] - np.arange(len(row))
    return mirror


def _refined(tiles: Mask) -> Mask:
    return tiles.repeat(CELLS_PER_TILE, axis=0).repeat(CELLS_PER_TILE, axis=1)
