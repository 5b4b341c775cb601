"""The automaton's cells: a square lattice in front of each portal, aligned with it, and stitched where two meet."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely import Polygon

from stationsim.inputs.model import Model
from stationsim.station.edges import lines_of
from stationsim.station.outline import Outline, left_of, outline_of
from stationsim.station.raster import Raster
from stationsim.station.rows import NONE, Floats, Ints, Mask, Table
from stationsim.station.tables import CELL_M, LINKS_PER_SITE

_CLOSEST = 0.78  # no two sites are nearer than this many cells
_FARTHEST = 1.95  # nor linked if farther
_WALL_GAP_M, _LINK_GAP_M = 0.2, 0.08  # sites, and the moves between them, keep this far from walls
_PULLED_M = 0.4  # a site farther than this from such floor is dropped
_NECK_M = 2.2  # between the lanes along two walls
_ALIGNED = 0.999  # the cosine above which two portals share a lattice


@dataclass(frozen=True)
class Lattice:
    positions: Floats
    links: Ints  # sites x LINKS_PER_SITE
    site_of_cell: Ints


def build_lattice(polygon: Polygon, raster: Raster, wanted: Mask, anchors: Table, model: Model) -> Lattice:
    """Sites over the wanted cells. Each place takes its alignment from the nearest of the anchor edges."""
    site_of_cell = np.full(raster.cell_count, NONE)
    if not wanted.any():
        return Lattice(np.zeros((0, 2)), np.zeros((0, LINKS_PER_SITE), int), site_of_cell)
    pitch_m = model.cellular.cell_m
    centres = raster.frame.centres(raster.row[wanted], raster.column[wanted])
    positions = _aligned_points(centres, anchors, pitch_m)
    shapely.prepare(polygon)
    positions = positions[shapely.contains_xy(polygon, positions)]
    positions = _thinned(_fitted_to_walls(positions, polygon, pitch_m), _CLOSEST * pitch_m)
    clearance_m = shapely.distance(shapely.points(positions), polygon.boundary)

    tree = KDTree(positions)
    links = tree.query(positions, k=range(2, LINKS_PER_SITE + 2), distance_upper_bound=_FARTHEST * pitch_m)[1]
    links[links == len(positions)] = NONE
    site, link = np.nonzero((links != NONE) & (clearance_m < _FARTHEST * pitch_m)[:, None])
    roomy = polygon.buffer(-_LINK_GAP_M)
    shapely.prepare(roomy)
    blocked = ~shapely.covers(roomy, shapely.linestrings(np.stack([positions[site], positions[links[site, link]]], 1)))
    links[site[blocked], link[blocked]] = NONE

    distance_m, near = tree.query(centres, k=4, distance_upper_bound=_FARTHEST * pitch_m)
    cell_clearance_m = raster.clearance_m[raster.row[wanted], raster.column[wanted]]
    in_sight = distance_m < cell_clearance_m[:, None] + np.append(clearance_m, [0])[near]
    site_of_cell[wanted] = np.where(in_sight.any(axis=1), near[np.arange(len(near)), in_sight.argmax(axis=1)], NONE)
    return Lattice(positions, links, site_of_cell)


def _aligned_points(centres: Floats, anchors: Table, pitch_m: float) -> Floats:
    """The lattice points that lie among the cell centres. Anchors along one line share a lattice."""
    leaders = np.arange(len(anchors))
    for index, anchor in enumerate(anchors):
        off_line_m = abs((anchors["start"] - anchor["start"]) @ left_of(anchor["along"]))
        leaders[index] = np.argmax((anchors["along"] @ anchor["along"] > _ALIGNED) & (off_line_m < CELL_M))
    marks, anchor_of_mark = shapely.get_coordinates(shapely.segmentize(lines_of(anchors), 1.0), return_index=True)
    leader_of_cell = leaders[anchor_of_mark[KDTree(marks).query(centres)[1]]]
    points = []
    for leader in np.unique(leader_of_cell):
        anchor = anchors[leader]
        axes = np.stack([anchor["along"], left_of(anchor["along"])]).astype(float)
        origin = anchor["start"] + anchor["along"] * anchor["length_m"] / 2 + axes[1] * pitch_m / 2
        steps = np.round((centres[leader_of_cell == leader] - origin) @ axes.T / pitch_m)
        distinct = np.unique(steps[:, 0] + 1j * steps[:, 1])
        points.append(origin + np.stack([distinct.real, distinct.imag], axis=1) * pitch_m @ axes)
    return np.concatenate(points)


def _fitted_to_walls(positions: Floats, polygon: Polygon, pitch_m: float) -> Floats:
    """Sites too near a wall are moved off it, and put first. That keeps a lane along each wall, at any angle."""
    clear = polygon.buffer(-_WALL_GAP_M, quad_segs=3)
    shapely.prepare(clear)
    free = shapely.contains_xy(clear, positions)
    outline = outline_of(list(shapely.get_parts(shapely.orient_polygons(clear))))
    edges, points = shapely.STRtree(outline.lines), shapely.points(positions)
    point, edge = edges.query_nearest(points, max_distance=_PULLED_M, all_matches=False)
    feet = shapely.get_coordinates(shapely.shortest_line(points[point], outline.lines[edge]))[1::2]
    rungs = _rungs(feet, left_of(outline.along[edge]), outline, edges, pitch_m)
    return np.concatenate([*rungs, feet[~free[point]], positions[free]])


def _rungs(feet: Floats, inward: Floats, outline: Outline, edges: shapely.STRtree, pitch_m: float) -> list[Floats]:
    """Even rows of sites between close, facing walls. Else the lattice's offset would decide how many lanes fit."""
    rays = shapely.linestrings(feet[:, None] + inward[:, None] * np.array([[0.01], [_NECK_M]]))
    foot, edge = edges.query(rays, "intersects")
    span_m = np.einsum("ij,ij->i", outline.start[edge] - feet[foot], left_of(outline.along[edge]))
    cosine = np.einsum("ij,ij->i", inward[foot], left_of(outline.along[edge]))
    nearest = np.lexsort((np.abs(span_m), foot))
    nearest = nearest[np.unique(foot[nearest], return_index=True)[1]]
    rungs = []
    for hit in nearest[cosine[nearest] < -_ALIGNED]:
        across_m = span_m[hit] / cosine[hit]
        lanes = min(round((across_m + 2 * _WALL_GAP_M) / pitch_m), int(across_m / (_CLOSEST * pitch_m)) + 1)
        offsets_m = np.linspace(0, across_m, lanes) if lanes > 1 else [across_m / 2]
        rungs.append(feet[foot[hit]] + np.outer(offsets_m, inward[foot[hit]]))
    return rungs


def _thinned(positions: Floats, closest_m: float) -> Floats:
    """Of two sites too near each other, the later goes."""
    kept = np.ones(len(positions), bool)
    for first, second in sorted(KDTree(positions).query_pairs(closest_m)):
        kept[second] &= not kept[first]
    return positions[kept]
