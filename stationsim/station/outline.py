"""The straight edges round a set of polygons, and the stretches of them that a drawn line lies on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from shapely import LineString, Polygon

from stationsim.station.rows import Floats, Ints, Mask

_PARALLEL = 0.8  # the cosine above which an edge runs along a line


@dataclass(frozen=True)
class Stretch:
    """Part of one edge, in metres from the edge's start."""

    edge: int
    start_m: float
    end_m: float
    on_left: bool  # the floor is on the drawn line's left
    distance_m: float  # from the drawn line

    @property
    def length_m(self) -> float:
        return self.end_m - self.start_m


@dataclass(frozen=True)
class Outline:
    """Edges in ring order, with the floor on their left."""

    start: Floats
    along: Floats
    length_m: Floats
    polygon: Ints
    ring: Ints
    previous: Ints

    @cached_property
    def lines(self) -> Any:
        return shapely.linestrings(np.stack([self.start, self.start + self.along * self.length_m[:, None]], axis=1))

    @cached_property
    def turn(self) -> Floats:
        """The sine of the turn to the left at each edge's start."""
        return cross(self.along[self.previous], self.along)

    @property
    def juts(self) -> Mask:
        """Whether the corner at each edge's start sticks out into the floor."""
        return self.turn < -1e-6

    def ends(self, stretch: Stretch) -> Floats:
        return self.start[stretch.edge] + np.outer([stretch.start_m, stretch.end_m], self.along[stretch.edge])

    def runs(self, stretches: Sequence[Stretch], gap_m: float) -> list[list[Stretch]]:
        """The unbroken openings that stretches make, each in the order of its ring."""
        runs: list[list[Stretch]] = []
        for stretch in sorted(stretches, key=lambda each: (each.edge, each.start_m)):
            if not (runs and self._gap_m(runs[-1][-1], stretch) <= gap_m):
                runs.append([])
            runs[-1].append(stretch)
        if len(runs) > 1 and self._gap_m(runs[-1][-1], runs[0][0]) <= gap_m:  # the ring begins in an opening
            runs[0] = runs.pop() + runs[0]
        return runs

    def along_run(self, run: Sequence[Stretch], at_m: Floats) -> tuple[Floats, Floats]:
        """The points at some distances along an opening, and the direction into the floor at each."""
        ends_m = np.cumsum([stretch.length_m for stretch in run])
        number = np.searchsorted(ends_m, at_m).clip(max=len(run) - 1)
        edge, end_m = (np.array([getattr(stretch, key) for stretch in run])[number] for key in ("edge", "end_m"))
        return self.start[edge] + self.along[edge] * (end_m - ends_m[number] + at_m)[:, None], left_of(self.along[edge])

    def _gap_m(self, first: Stretch, second: Stretch) -> float:
        return float(np.linalg.norm(self.ends(second)[0] - self.ends(first)[1]))

    def under(self, line: LineString, polygons: Sequence[int], tolerance_m: float) -> list[Stretch]:
        """The stretches of the polygons' edges that run along a line, within a tolerance."""
        near = self._tree.query(line, "dwithin", tolerance_m)
        near = np.sort(near[np.isin(self.polygon[near], polygons)])
        points = shapely.get_coordinates(line)
        found: dict[int, Stretch] = {}
        passed_m = 0.0
        for first, second in pairwise(points):
            length_m = float(np.linalg.norm(second - first))
            direction = (second - first) / max(length_m, 1e-9)
            # Legs overlap at a bend, or a line drawn a little off the edge would leave a post there.
            limits_m = np.array([-min(tolerance_m, passed_m), min(length_m + tolerance_m, line.length - passed_m)])
            passed_m += length_m
            for edge in near[np.abs(self.along[near] @ direction) > _PARALLEL].tolist():
                cosine = self.along[edge] @ direction
                on_edge_m = (limits_m - (self.start[edge] - first) @ direction) / cosine
                start_m, end_m = np.clip(np.sort(on_edge_m), 0, self.length_m[edge])
                middle = self.start[edge] + self.along[edge] * (start_m + end_m) / 2
                distance_m = float(abs(cross(direction, middle - first)))
                if end_m - start_m > 1e-3 and distance_m <= tolerance_m + 1e-6:
                    if earlier := found.get(edge):
                        start_m, end_m = min(start_m, earlier.start_m), max(end_m, earlier.end_m)
                    found[edge] = Stretch(edge, start_m, end_m, bool(cosine > 0), distance_m)
        return list(found.values())

    @cached_property
    def _tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.lines)


def outline_of(polygons: Sequence[Polygon]) -> Outline:
    rings, polygon_of_ring = shapely.get_rings(np.array(polygons, dtype=object), return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    span = np.diff(points, axis=0)
    length_m = np.linalg.norm(span, axis=1)
    real = (ring[:-1] == ring[1:]) & (length_m > 0)
    ring = ring[:-1][real]
    return Outline(
        start=points[:-1][real],
        along=span[real] / length_m[real, None],
        length_m=length_m[real],
        polygon=polygon_of_ring[ring],
        ring=ring,
        previous=previous_in_ring(ring),
    )


def previous_in_ring(ring: Ints) -> Ints:
    """For edges sorted by ring, the index of the edge before each."""
    previous = np.arange(len(ring)) - 1
    first = np.flatnonzero(np.diff(ring, prepend=-1))
    previous[first] = np.searchsorted(ring, ring[first], side="right") - 1
    return previous


def cross(first: Floats, second: Floats) -> Floats:
    product: Floats = first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
    return product


def left_of(direction: Floats) -> Floats:
    return np.stack([-direction[..., 1], direction[..., 0]], axis=-1)
