"""Outlines cut into walls and mouths, counting lines, and the lists of them that each tile keeps."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from shapely import LineString

from stationsim.inputs.errors import InputError
from stationsim.inputs.features import Flight
from stationsim.station.footprints import flight_ends, mouth_width
from stationsim.station.outline import left_of, previous_in_ring
from stationsim.station.portals import Mouth, Portals
from stationsim.station.raster import Frame, distance_to_edge
from stationsim.station.rows import NONE, Floats, Index, Ints, Mask, Table, starts
from stationsim.station.spaces import ON_EDGE_M, Space, spaces_of
from stationsim.station.tables import WALL_REACH_M, Edge, Tile
from stationsim.station.tracks import tracks_of

_SLIVER_M = 0.02  # a wall shorter than this between two mouths is a rounding error
_STEP_M = 0.16  # how far a step through a mouth may reach beyond its space
_HALF_DIAGONAL_M = 0.5**0.5
_SCREEN, _OUTLINE, _LINE = range(3)


@dataclass(frozen=True)
class Edges:
    table: Table
    space: Ints
    role: Ints

    def outline(self, space: int) -> Table:
        return self.table[(self.space == space) & (self.role != _LINE)]


def find_edges(portals: Portals) -> Edges:
    table, space = _cut_outline(portals)
    role = np.where(_screens(table, space, portals), _SCREEN, _OUTLINE)
    lines = _counting_lines(portals)
    return Edges(
        table=np.concatenate([table, Edge.stack([line for _, line in lines])]),
        space=np.concatenate([space, [index for index, _ in lines]]).astype(int),
        role=np.concatenate([role, np.full(len(lines), _LINE)]),
    )


def ends_of(edges: Table) -> Floats:
    ends: Floats = edges["start"] + edges["along"] * edges["length_m"][:, None]
    return ends


def lines_of(edges: Table) -> Any:
    return shapely.linestrings(np.stack([edges["start"], ends_of(edges)], axis=1))


def list_by_tile(edges: Edges, frames: list[Frame], sight_m: float) -> tuple[Table, Table]:
    """The tables `tiles` and `tile_edges`, for all spaces."""
    first_tile = starts([frame.columns * frame.rows for frame in frames])
    keys, listed = [], []
    for index, (edge, space, role) in enumerate(zip(edges.table, edges.space, edges.role, strict=True)):
        frame = frames[space]
        reach_m = (max(sight_m, WALL_REACH_M) if role == _SCREEN else WALL_REACH_M) + _HALF_DIAGONAL_M
        near = [
            (row + rows.start) * frame.columns + column + columns.start
            for rows, columns, distance_m in distance_to_edge(frame, edge, reach_m, per_m=1)
            for row, column in [np.nonzero(distance_m <= reach_m)]
        ]
        tiles = np.unique(np.concatenate(near))
        keys.append((first_tile[space] + tiles) * 3 + role)
        listed.append(np.full(len(tiles), index))
    key = np.concatenate(keys)
    bounds = starts(np.bincount(key, minlength=3 * first_tile[-1]))
    columns = {
        "first": bounds[:-1:3],
        "end_screens": bounds[1::3],
        "end_outline": bounds[2::3],
        "end_lines": bounds[3::3],
    }
    order = np.argsort(key, kind="stable")
    return Tile.table(first_tile[-1], **columns), Index.table(len(key), index=np.concatenate(listed)[order])


def _cut_outline(portals: Portals) -> tuple[Table, Ints]:
    """Where the doors of several trains share a piece, it has a row for each."""
    outline, layers = portals.outline, _layers(portals)
    openings: dict[int, list[tuple[float, float, Mouth]]] = defaultdict(list)
    for mouth in portals.mouths:
        for stretch in mouth.stretches:
            openings[stretch.edge].append((stretch.start_m, stretch.end_m, mouth))
    pieces = [
        (edge, *piece)
        for edge, length_m in enumerate(outline.length_m)
        for piece in _overlaid(openings[edge], layers, length_m, portals.layout.source)
    ]
    edge, start_m, end_m = (np.array(column) for column in list(zip(*pieces, strict=True))[:3])
    mouths = [own for *_, own in pieces]
    table = Edge.table(
        len(pieces),
        start=outline.start[edge] + outline.along[edge] * start_m[:, None],
        along=outline.along[edge],
        length_m=end_m - start_m,
        solid=[not any(own) for own in mouths],
    )
    previous = previous_in_ring(outline.ring[edge])
    table["before"] = table["along"][previous] * table["solid"][previous, None]
    table["free_end"][previous] = 1 - table["solid"]
    copies, is_kept = np.tile(table, (len(mouths[0]), 1)), np.zeros((len(mouths[0]), len(table)), bool)
    for layer, copy in enumerate(copies):
        for number, own in enumerate(mouths):
            if opened := own[layer]:
                copy["passage"][number], copy["meter"][number] = opened.passage, opened.meter
                is_kept[layer, number] = all(opened is not earlier for earlier in own[:layer])
        _find_jambs(copy)
    is_kept[0] |= table["solid"] == 1
    rows, twins = copies.T[is_kept.T], is_kept.sum(axis=0)
    is_shared = np.repeat(twins > 1, twins)
    rows["first_twin"], rows["end_twin"] = np.repeat([starts(twins)[:-1], starts(twins)[1:]], twins, axis=1) * is_shared
    return rows, np.repeat(outline.polygon[edge], twins)


def _layers(portals: Portals) -> dict[int, int]:
    """For each platform edge, how many others on its track come before it."""
    seen, layers = Counter[int](), {}
    for name, track in tracks_of(portals.layout).items():
        layers[portals.names.index(name)] = seen[track]
        seen[track] += 1
    return layers


def _overlaid(
    openings: list[tuple[float, float, Mouth]], layers: dict[int, int], length_m: float, source: str
) -> list[tuple[float, float, list[Mouth | None]]]:
    """One edge, cut wherever a mouth of any layer begins or ends. What is no train's door lies in every layer."""
    cuts = [
        _pieces([each for each in openings if layers.get(each[2].feature, layer) == layer], length_m, source)
        for layer in range(max(layers.values(), default=0) + 1)
    ]
    limits_m = sorted({0.0, *(end_m for pieces in cuts for _, end_m, _ in pieces)})
    return [
        (start_m, end_m, [pieces[bisect_left(pieces, end_m, key=lambda piece: piece[1])][2] for pieces in cuts])
        for start_m, end_m in pairwise(limits_m)
    ]


def _find_jambs(edges: Table) -> None:
    """A mouth may come in several pieces, with a sliver of wall between them where the outline steps."""
    pieces = np.flatnonzero((edges["solid"] == 0) | (edges["length_m"] > _SLIVER_M))
    mouths: dict[int, list[Ints]] = defaultdict(list)
    for run in np.split(pieces, np.flatnonzero(np.diff(edges["passage"][pieces])) + 1):
        if (passage := edges["passage"][run[0]]) != NONE:
            mouths[passage].append(run)
    for runs in mouths.values():
        # A ring of the outline may begin in the middle of a mouth.
        if len(runs) > 1 and np.linalg.norm(ends_of(edges[runs[-1]])[-1] - edges["start"][runs[0][0]]) < 2 * _SLIVER_M:
            runs[0] = np.concatenate([runs.pop(), runs[0]])
        for mouth in runs:
            parts = edges[mouth]
            points = np.concatenate([parts["start"], ends_of(parts)])
            along_m = np.einsum("pij,pj->pi", points - parts["start"][:, None], parts["along"])
            edges["jambs_m"][mouth] = np.stack([along_m.min(axis=1), along_m.max(axis=1)], axis=1)


def _pieces(
    openings: list[tuple[float, float, Mouth]], length_m: float, source: str
) -> list[tuple[float, float, Mouth | None]]:
    """One edge as mouths with walls between them. Mouths that overlap a little share the overlap."""
    pieces: list[tuple[float, float, Mouth | None]] = []
    reached_m = 0.0
    for start_m, end_m, mouth in sorted(openings, key=lambda opening: opening[:2]):
        if start_m > reached_m + _SLIVER_M:
            pieces.append((reached_m, start_m, None))
            reached_m = start_m
        elif pieces and start_m < reached_m:
            earlier_m, _, other = pieces[-1]
            if other and min(reached_m, end_m) - start_m > min(mouth.width_m, other.width_m) / 2:
                raise InputError(f"{source}: {mouth.label} and {other.label} lie on the same stretch of floor edge.")
            if end_m <= reached_m:
                continue
            reached_m = (start_m + reached_m) / 2
            pieces[-1] = (earlier_m, reached_m, other)
        pieces.append((reached_m, length_m if end_m > length_m - _SLIVER_M else end_m, mouth))
        reached_m = pieces[-1][1]
    return [*pieces, (reached_m, length_m, None)] if reached_m < length_m else pieces


def _screens(edges: Table, space: Ints, portals: Portals) -> Mask:
    """Walls with floor close behind them, at about the same height: only these can hide a person."""
    behind = -left_of(edges["along"])
    near, far = behind * _SLIVER_M / 4, behind * portals.model.force.sight_m
    start, end = edges["start"], ends_of(edges)
    # Widened along the wall, for sight lines that cross it at a slant.
    slant = edges["along"] * portals.model.force.sight_m
    strips = shapely.polygons(
        np.stack([start + near - slant, end + near + slant, end + far + slant, start + far - slant], 1)
    )
    edge, other = shapely.STRtree([each.polygon for each in portals.spaces]).query(strips, "intersects")
    low, high = np.array([(each.levels[0], each.levels[-1]) for each in portals.spaces]).T
    level_with = (low[other] < high[space[edge]] + 1) & (high[other] > low[space[edge]] - 1)
    screens: Mask = np.isin(np.arange(len(edges)), edge[level_with]) & (edges["solid"] == 1)
    return screens


def _counting_lines(portals: Portals) -> list[tuple[int, dict[str, Any]]]:
    """The user's count lines in each space they touch, and a line across the middle of each flight."""
    lines = []
    for line in portals.layout.count_lines:
        touched = [
            index
            for index, space in enumerate(portals.spaces)
            if line.level in space.levels and space.polygon.dwithin(line.geometry, _STEP_M)
        ]
        if not touched:
            raise InputError(f"{portals.layout.source}: {line.label} crosses no floor on level {line.level:g}.")
        # A line that lies over a floor counts there, and not on a flight that passes above or below.
        floors = [index for index in touched if portals.spaces[index].is_floor]
        # A step off a flight belongs to the flight until it ends.
        at_ends = [
            index
            for index in touched
            for flight in [portals.spaces[index].flight]
            if flight
            for (level, across), end_m in zip(
                flight_ends(flight, portals.model), (0, flight.geometry.length), strict=True
            )
            if level == line.level and end_m in portals.spaces[index].run_m and across.dwithin(line.geometry, ON_EDGE_M)
        ]
        counted_in = sorted({*floors, *at_ends}) if floors else touched
        lines += [(index, line.name, line.geometry) for index in counted_in]
    for flight in portals.layout.flights:
        runs = {index: portals.spaces[index] for index in spaces_of(portals.spaces, flight)}
        index, across = _across_middle(flight, runs, mouth_width(flight, portals.model))
        lines.append((index, flight.name, across))
    return [
        (index, {"start": start, "along": (end - start) / length_m, "length_m": length_m, "feature": feature})
        for index, name, line in lines
        for feature in [portals.names.index(name)]
        for start, end in pairwise(shapely.get_coordinates(line))
        for length_m in [np.linalg.norm(end - start)]
    ]


def _across_middle(flight: Flight, runs: dict[int, Space], width_m: float) -> tuple[int, LineString]:
    """From wall to wall. At a bend, a line would run down the next leg, and people would pass it by."""
    centre, found = flight.geometry, []
    for number in range(2 * int(centre.length / 2 / _STEP_M) + 1):
        at_m = centre.length / 2 + (number + 1) // 2 * _STEP_M * (-1) ** number
        for index, run in runs.items():
            if abs(at_m - np.mean(run.run_m)) < np.ptp(run.run_m) / 3:  # a step into a run is not counted in it
                before, after = shapely.get_coordinates([centre.interpolate(at_m + by_m) for by_m in (-0.01, 0.01)])
                middle, left = (before + after) / 2, left_of(after - before) / np.linalg.norm(after - before) * width_m
                cuts = shapely.get_parts(LineString([middle + left, middle - left]).intersection(run.polygon))
                found.append((index, min(cuts, key=shapely.Point(middle).distance)))
                if found[-1][1].length < width_m + _STEP_M:
                    return found[-1]
    return min(found, key=lambda each: each[1].length)
