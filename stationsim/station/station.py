"""A layout and a model, turned into the constant tables that the engine reads."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, groupby
from typing import Any

import numpy as np
import shapely
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from stationsim.inputs.errors import InputError
from stationsim.inputs.layout import Layout
from stationsim.inputs.model import Flights, Model
from stationsim.station import openings
from stationsim.station.borders import find_borders
from stationsim.station.edges import find_edges, list_by_tile
from stationsim.station.flights import add_flight
from stationsim.station.footprints import HEADROOM_M
from stationsim.station.lattice import Lattice, build_lattice
from stationsim.station.lifts import add_lift
from stationsim.station.outline import outline_of
from stationsim.station.portals import Portals
from stationsim.station.raster import Frame, Raster, distance_to_edges
from stationsim.station.rows import NONE, Floats, Index, Ints, Mask, Table, starts
from stationsim.station.smoothing import Smoothing
from stationsim.station.spaces import Space, find_spaces, floors_on
from stationsim.station.tables import (
    CELLULAR,
    KINDS,
    ONE_WAY,
    OPEN_FLOOR_M,
    PLATFORM_EDGE,
    Cell,
    Feature,
    Landing,
    Leg,
    Lift,
    Meter,
    Passage,
    Place,
    Site,
    SpaceRow,
    Spot,
)
from stationsim.station.uses import find_platforms, find_uses
from stationsim.station.zoning import apron_m, paces_of, zone_cells

MOST_PIXELS = 150_000_000  # 6 square kilometres of rectangles round spaces
MOST_WAYS = 1_000_000_000  # cells times the passages out of their space: 4 GB
_OVERLAP_CELLS = 10
_BEFORE_M = 0.5
_LEAST_FIELD_PACE = 0.5  # a field counts metres of the floor at its mouth, unless that is slower than this
_LEVELS_IN_SIGHT = 0.45
_SHAPING: dict[str, Any] = {
    "force": {"sight_m"},
    "flow": {"hall_width_m", "hall_margin_m", "wall_margin_m", "corner_margin_m", "wall_slowness"}
    | {"stream_reach_m", "run_off_m", "run_off_slowness"},
    "cellular": {"cell_m", "apron_m"},
    "routes": {"taste_s", "door_taste_s", "climb_effort_spm", "descent_effort_spm"},
    "portals": {"door_per_ms", "train_door_per_ms", "door_pitch_m", "gate_aisle_m", "escalator_mouth_m"}
    | {"train_gap_s", "released_gate_per_minute", "changeover_s"},
    **dict.fromkeys(("lifts", "errands", "emergency", "types"), True),
    "flights": set(Flights.model_fields) - {"stair_crowding"},
}


@dataclass(frozen=True)
class Station:
    layout: Layout
    model: Model  # only what `shaping` lists of it holds for every world
    spaces: list[Space]
    rasters: list[Raster]
    names: list[str]  # of features
    source_features: Ints
    released_haste: Floats  # by feature: how many times its usual rate it passes once thrown open
    tables: dict[str, Table]
    patch_places: Floats  # a point on the floor of each patch, whose centre may lie in a wall
    uses: np.ndarray  # by patch
    borders: Table

    def floors_on(self, level: float) -> list[int]:
        return floors_on(self.spaces, level)

    def passages_of(self, name: str) -> Mask:
        own: Mask = self.tables["passages"]["feature"] == self.names.index(name)
        return own

    def meters_of(self, name: str) -> Table:
        feature = self.tables["features"][self.names.index(name)]
        return self.tables["meters"][feature["first_meter"] : feature["end_meter"]]

    @cached_property
    def smoothing(self) -> Smoothing:
        return Smoothing(self.tables["patches"], self.borders, self.patch_places)

    @cached_property
    def is_on_floor(self) -> Mask:
        """By patch: it is on no flight, and in no lift."""
        is_on_floor: Mask = np.array([space.is_floor for space in self.spaces])[self.tables["patches"]["space"]]
        return is_on_floor

    @cached_property
    def steps_share(self) -> Floats:
        """By patch: how much of it is steps or slope."""
        cells = self.tables["cells"]
        is_steps = 1 - self.tables["areas"]["is_level"][cells["area"]]
        return np.bincount(cells["patch"], is_steps) / np.bincount(cells["patch"])

    def floor_paces(self, space: int) -> Floats:
        """By cell of a space: the share of the free speed that its zones leave."""
        first = self.tables["spaces"]["first_cell"][space]
        areas = self.tables["cells"]["area"][first : first + self.rasters[space].cell_count]
        return paces_of(self.tables["areas"], self.model)[areas]

    @cached_property
    def undivided(self) -> Ints:
        """By space, a number that it shares with those that only a one-way line parts from it."""
        passages = self.tables["passages"]
        lines = passages[self.tables["features"]["kind"][passages["feature"]] == ONE_WAY]
        links = coo_array((np.ones(len(lines)), (lines["space"], lines["next_space"])), (len(self.spaces),) * 2)
        floors: Ints = connected_components(links, directed=False)[1]
        return floors

    def steps_to(self, spaces: Ints) -> Floats:
        """For each space, through how few passages one gets from it to one of these."""
        passages = self.tables["passages"]
        passages = passages[passages["next_space"] != NONE]
        ends = passages["next_space"], passages["space"]
        backwards = coo_array((np.ones(len(passages)), ends), (len(self.spaces),) * 2).tocsr()
        steps: Floats = dijkstra(backwards, indices=spaces, unweighted=True, min_only=True)
        return steps

    def reaches(self, features: list[int]) -> Mask:
        """For each space, whether some way leads from it out through one of the features."""
        passages = self.tables["passages"]
        is_way_out = (passages["next_space"] == NONE) & np.isin(passages["feature"], features)
        return np.isfinite(self.steps_to(np.unique(passages["space"][is_way_out])))


def shaping(layout: Layout, model: Model) -> str:
    """All of a model that goes into a station and its fields. Models that agree in it can share one."""
    has_paces = layout.flights or any(zone.speed for zone in layout.zones)
    return model.model_dump_json(include=_SHAPING | ({"people": {"free_speed_mps"}} if has_paces else {}))


def open_portals(layout: Layout, model: Model, two_way: Collection[str] = ()) -> tuple[Portals, list[InputError]]:
    """The spaces and the ways between them, with a refusal for each feature that does not fit its floor."""
    spaces = find_spaces(layout, model)
    portals = Portals(layout, model, spaces, outline_of([space.polygon for space in spaces]), two_way)
    return portals, _add_features(portals)


def build_station(layout: Layout, model: Model, regime: str, two_way: Collection[str] = ()) -> Station:
    """`two_way` names the one-way features that people may come to pass the other way."""
    portals, refusals = open_portals(layout, model, two_way)
    if refusals:
        raise refusals[0]
    spaces = portals.spaces
    passages = Passage.stack(portals.passages)
    exits = np.bincount(passages["space"], minlength=len(spaces))
    _check_size(layout, spaces, exits)
    edges = find_edges(portals)
    reach_m = max(model.flow.wall_margin_m, 2 * model.cellular.cell_m)
    rasters = [Raster(space.polygon, edges.outline(index), reach_m) for index, space in enumerate(spaces)]
    for space, raster in zip(spaces, rasters, strict=True):
        if space.flight and not raster.cell_count:
            raise InputError(
                f"{layout.source}: {space.flight.label} is too short to stand on. Draw it 0.5 m or longer."
            )
    tiles, tile_edges = list_by_tile(edges, [raster.frame for raster in rasters], model.force.sight_m)
    legs = [_legs(space) for space in spaces]
    space_rows = _space_rows(spaces, rasters, exits, legs)

    cell_counts, patch_counts = [raster.cell_count for raster in rasters], [len(raster.patches) for raster in rasters]
    passages["first_way"] = starts(np.repeat(cell_counts, exits))[:-1]
    passages["first_detour"] = starts(np.repeat(patch_counts, exits))[:-1]
    passages["first_link"] = starts(np.append(exits, [0])[passages["next_space"]])[:-1]
    patches = np.concatenate([raster.patches for raster in rasters])
    patches["space"] = np.repeat(np.arange(len(spaces)), patch_counts)
    features = Feature.stack(portals.features)
    for passage in passages:
        if passage["next_space"] != NONE:
            patch = rasters[passage["next_space"]].patch_at(passage["arrival"])
            passage["arrival_patch"] = space_rows["first_patch"][passage["next_space"]] + patch
    for way_off in passages[are_ways_off(passages) & (passages["in_lift"] == 0)]:
        leads_there = goes_along_with(passages, way_off) & (passages["closable"] == 1)
        leads_there &= passages["space"] != way_off["next_space"]  # a moving walkway may stay on one floor
        passages["far_floor"][leads_there] = way_off["next_space"]
    places, borders = (
        np.concatenate([each.patch_places for each in rasters]),
        find_borders(rasters, space_rows, passages, features),
    )
    uses, doors = (
        find_uses(layout, spaces, patches, places),
        passages[features["kind"][passages["feature"]] == PLATFORM_EDGE],
    )
    patches["platform"] = find_platforms(uses, borders, patches_before(doors, rasters, space_rows))
    space_rows["lift"][[lift["space"] for lift in portals.lifts]] = np.arange(len(portals.lifts))

    pixels = np.concatenate([raster.nearest_cell.ravel() for raster in rasters])
    tables = {
        "spaces": space_rows,
        "legs": np.concatenate(legs),
        "edges": edges.table,
        "tiles": tiles,
        "tile_edges": tile_edges,
        "pixels": pixels.view(Index.dtype),
        "patches": patches,
        "patch_nodes": np.concatenate([raster.patch_nodes for raster in rasters]),
        "features": features,
        "passages": passages,
        "meters": Meter.stack(portals.meters),
        "lifts": Lift.stack(portals.lifts),
        "landings": Landing.stack(portals.landings),
        "places": Place.stack(portals.places),
        "spots": Spot.stack(portals.spots),
        **_zoned_tables(portals, rasters, passages, space_rows, regime),
    }
    sources = np.array(portals.sources, dtype=int)
    haste = np.array([portals.released_haste.get(name, 1.0) for name in portals.names])
    return Station(layout, model, spaces, rasters, portals.names, sources, haste, tables, places, uses, borders)


def are_ways_off(passages: Table) -> Mask:
    """From a flight or lift onto a floor."""
    are_off: Mask = (passages["closable"] == 0) & (passages["is_joint"] == 0)
    return are_off


def goes_along_with(passages: Table, passage: Any) -> Mask:
    """Those of the same flight or lift, in the same direction."""
    along: Mask = passages[["feature", "part", "sense"]] == passage[["feature", "part", "sense"]]
    return along


def patches_before(passages: Table, rasters: list[Raster], spaces: Table) -> Ints:
    """Where somebody stands who is about to go through each."""
    points = passages["mouth"] + _BEFORE_M * passages["inward"]
    own = [rasters[space].patch_at(point) for space, point in zip(passages["space"], points, strict=True)]
    patches: Ints = spaces["first_patch"][passages["space"]] + np.array(own, int)
    return patches


def _add_features(portals: Portals) -> list[InputError]:
    layout, refusals = portals.layout, []
    kinds: list[tuple[str, Any, Any]] = [
        ("entrance", layout.entrances, openings.add_entrance),
        ("gates", layout.gates, openings.add_gates),
        ("platform_edge", layout.platform_edges, openings.add_doors),
        ("", layout.flights, add_flight),
        ("count_line", layout.count_lines, None),
        ("lift", layout.lifts, add_lift),
        ("one_way", layout.one_ways, openings.add_one_way),
        ("service", layout.services, openings.add_service),
        ("attraction", layout.attractions, None),
    ]
    for kind, records, add in kinds:
        for name, group in groupby(records, key=lambda record: record.name):
            parts = list(group)
            portals.names.append(name)
            portals.features.append({"kind": KINDS.index(kind or parts[0].kind), "first_meter": len(portals.meters)})
            for portals.part, part in enumerate(parts if add else ()):
                try:
                    add(portals, part)
                except InputError as refusal:
                    refusals.append(refusal)
            portals.features[-1]["end_meter"] = len(portals.meters)
    portals.order_passages_by_space()
    return refusals


def _check_size(layout: Layout, spaces: list[Space], exits: Ints) -> None:
    if sum(np.prod(Frame.around(space.polygon).pixels) for space in spaces) > MOST_PIXELS:
        raise InputError(f"{layout.source}: the rectangles round its floors cover more than the limit of 6 km2.")
    if 25 * np.dot([space.polygon.area for space in spaces], exits) > MOST_WAYS:
        raise InputError(
            f"{layout.source}: floor area times the doors, gates and flights on that floor exceeds the limit of 40 km2."
            ' Divide the floor with one_way lines whose direction is "both", as across the head of each platform.'
        )


def _space_rows(spaces: list[Space], rasters: list[Raster], exits: Ints, legs: list[Table]) -> Table:
    frames = [raster.frame for raster in rasters]
    table = SpaceRow.table(
        len(spaces),
        corner=[frame.corner for frame in frames],
        columns=[frame.columns for frame in frames],
        level=[space.level for space in spaces],
        levels_in_sight=_levels_in_sight(spaces),
        first_tile=starts([frame.columns * frame.rows for frame in frames])[:-1],
        first_pixel=starts([np.prod(frame.pixels) for frame in frames])[:-1],
        first_cell=starts([raster.cell_count for raster in rasters])[:-1],
    )
    counts = {"patch": [len(raster.patches) for raster in rasters], "passage": exits, "leg": list(map(len, legs))}
    for name, count in counts.items():
        bounds = starts(count)
        table[f"first_{name}"], table[f"end_{name}"] = bounds[:-1], bounds[1:]
    return table


def _legs(space: Space) -> Table:
    if not space.flight:
        return Leg.table(0)
    flight, points = space.flight, shapely.get_coordinates(space.centre_line)
    length_m = np.linalg.norm(np.diff(points, axis=0), axis=1)
    along = np.diff(points, axis=0) / length_m[:, None]
    normal = np.concatenate([along[:1], along]) + np.concatenate([along, along[-1:]])
    normal *= 2 / (normal**2).sum(axis=1, keepdims=True)
    along_m = space.run_m[0] + np.append([0], np.cumsum(length_m))
    level = np.interp(along_m, [0, flight.geometry.length], [flight.from_level, flight.to_level])
    ends = {"": points, "_normal": normal, "_level": level}
    columns = {f"start{name}": at[:-1] for name, at in ends.items()} | {
        f"end{name}": at[1:] for name, at in ends.items()
    }
    return Leg.table(len(along), **columns)


def _zoned_tables(
    portals: Portals, rasters: list[Raster], passages: Table, space_rows: Table, regime: str
) -> dict[str, Table]:
    cells, areas, lattices = [], [], []
    first_area = first_site = 0
    for space, raster, row in zip(portals.spaces, rasters, space_rows, strict=True):
        space_areas, area = zone_cells(space, raster, portals.layout, portals.model, regime)
        for number in row["first_passage"] + np.flatnonzero(
            passages["has_apron"][row["first_passage"] : row["end_passage"]]
        ):
            passages["apron_m"][number] = apron_m(space, raster.outline, number, portals.model)
        if space.is_floor:
            own = passages[row["first_passage"] : row["end_passage"]]
            before = area[raster.cell_at(own["mouth"] + _BEFORE_M * own["inward"])]
            own["pace"] = paces_of(space_areas, portals.model)[before].clip(_LEAST_FIELD_PACE, 1)
        lattice = _lattice(space, raster, space_areas, area, passages, portals.model)
        site = np.where(lattice.site_of_cell == NONE, NONE, lattice.site_of_cell + first_site)
        cells.append(
            Cell.table(
                len(area),
                patch=raster.patch_of_cell + row["first_patch"],
                area=area + first_area,
                site=site,
                clearance_m=distance_to_edges(raster.frame, raster.outline, OPEN_FLOOR_M)[raster.is_open],
            )
        )
        areas.append(space_areas)
        lattices.append((lattice.positions, np.where(lattice.links == NONE, NONE, lattice.links + first_site)))
        first_area, first_site = first_area + len(space_areas), first_site + len(lattice.positions)
    positions, links = (np.concatenate(parts) for parts in zip(*lattices, strict=True))
    return {
        "cells": np.concatenate(cells),
        "areas": np.concatenate(areas),
        "sites": Site.table(len(positions), position=positions),
        "site_links": Index.table(links.size, index=links.ravel()),
    }


def _lattice(space: Space, raster: Raster, areas: Table, area: Ints, passages: Table, model: Model) -> Lattice:
    outline = raster.outline
    # The lattice reaches past a zone's edge, so that people can step out of the zone before they leave the lattice.
    zoned = np.zeros_like(raster.is_open)
    zoned[raster.is_open] = (areas["regime"] == CELLULAR)[area]
    wanted = (ndimage.maximum_filter(zoned, 2 * _OVERLAP_CELLS + 1) if zoned.any() else zoned)[raster.is_open]
    anchors = outline[np.isin(outline["passage"], np.flatnonzero(passages["has_apron"]))]
    if not areas["fixed"].all():
        reach_m = model.cellular.apron_m + 2 * model.cellular.cell_m
        wanted |= distance_to_edges(raster.frame, anchors, reach_m + 1)[raster.is_open] <= reach_m
    if not len(anchors):
        anchors = outline[[outline["length_m"].argmax()]]
    return build_lattice(space.polygon, raster, wanted, anchors, model)


def _levels_in_sight(spaces: list[Space]) -> Floats:
    """By space. Less where floors lie close above each other, or a flight passes over itself or a floor."""
    floors = [number for number, space in enumerate(spaces) if space.is_floor]
    gaps = [
        0.9 * abs(first.level - second.level)
        for first, second in combinations([spaces[number] for number in floors], 2)
        if 0 < abs(first.level - second.level) < 0.5 and first.polygon.intersection(second.polygon).area > 0.1
    ]
    sight = np.full(len(spaces), min([_LEVELS_IN_SIGHT, *gaps]))
    tree = shapely.STRtree([space.polygon for space in spaces])
    for number, space in enumerate(spaces):
        if (flight := space.flight) and not flight.is_level:
            headroom = 0.9 * HEADROOM_M * abs(flight.to_level - flight.from_level) / flight.rise
            for other in tree.query(space.polygon.buffer(-0.1), "intersects"):
                if other != number and (
                    spaces[other].flight is flight or (other in floors and spaces[other].level in space.levels)
                ):
                    sight[[number, other]] = sight[[number, other]].clip(max=headroom)
    return sight
