"""Which rule holds where: halls go to the continuum, the rest to the force rule, unless the user says otherwise."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from shapely.ops import substring

from stationsim.inputs.layout import Layout
from stationsim.inputs.model import Model
from stationsim.station.edges import lines_of
from stationsim.station.footprints import mouth_width, strip
from stationsim.station.outline import left_of, outline_of
from stationsim.station.raster import Raster
from stationsim.station.rows import Floats, Ints, Table
from stationsim.station.spaces import Space
from stationsim.station.steps import landings_of
from stationsim.station.tables import CONTINUUM, FORCE, REGIMES, Area

_SHARP_TURN = 0.5  # the sine of a corner that people turn round
_JAMB_M = 0.5  # a corner this near a mouth is part of it
_NARROWER = 0.9
_COLUMN_PERIMETER_M = 8.0  # a hall flows round obstacles up to this size


def zone_cells(space: Space, raster: Raster, layout: Layout, model: Model, regime: str) -> tuple[Table, Ints]:
    """The distinct areas of a space, and the area of each cell. Of zones that overlap, the later one holds."""
    hybrid = regime == "hybrid"
    areas = Area.table(
        1, regime=FORCE if hybrid else REGIMES.index(regime), fixed=not hybrid, is_level=not space.flight
    )
    area_of_cell = np.zeros(raster.cell_count, np.int32)
    overlays: list[tuple[BaseGeometry, dict[str, float]]] = []
    if hybrid and space.is_floor:
        overlays.append((_halls(space, raster.outline, layout, model), {"regime": CONTINUUM}))
    if flight := space.flight:
        for landing in np.clip(landings_of(flight, model), *space.run_m):
            shape = strip(substring(flight.geometry, *landing), mouth_width(flight, model) / 2)
            overlays.append((shape, {"is_level": 1} if landing[1] > landing[0] else {}))
    for zone in layout.zones:
        if zone.level in space.levels and not space.lift and zone.geometry.intersects(space.polygon):
            columns: dict[str, float] = (
                {"regime": REGIMES.index(zone.regime), "fixed": 1} if hybrid and zone.regime else {}
            )
            columns |= {"relaxation_s": zone.relaxation_time} if zone.relaxation_time else {}
            columns |= {"speed_mps": zone.speed} if zone.speed and space.is_floor else {}
            overlays.append((zone.geometry, columns | ({"safe": 1} if zone.safe else {})))
    for shape, columns in overlays:
        if columns and not shape.is_empty:
            covered = raster.frame.covered_by(shape)[raster.is_open]
            overlaid, renumbered = np.unique(area_of_cell[covered], return_inverse=True)
            area_of_cell[covered] = len(areas) + renumbered
            changed = areas[overlaid]
            for name, value in columns.items():
                changed[name] = value
            areas = np.concatenate([areas, changed])
    return areas, area_of_cell


def paces_of(areas: Table, model: Model) -> Floats:
    return np.where(areas["speed_mps"] > 0, areas["speed_mps"] / model.people.free_speed_mps, 1)


def _halls(space: Space, edges: Table, layout: Layout, model: Model) -> BaseGeometry:
    """Wide walkway, away from wherever people squeeze, turn, merge or wait."""
    radius_m, margin_m = model.flow.hall_width_m / 2, model.flow.hall_margin_m
    floor = _without_columns(space)
    wide = floor
    for by_m in (0.01 - radius_m, radius_m):
        with np.errstate(invalid="ignore"):  # a mitre at a sliver can come out crossed
            wide = shapely.make_valid(wide.buffer(by_m, join_style="mitre"), method="structure", keep_collapsed=False)
    outline = outline_of([floor])
    busy = [
        floor.difference(wide),
        *shapely.points(outline.start[outline.turn < -_SHARP_TURN]),
        *lines_of(edges[edges["solid"] == 0]),
        *(each.geometry for each in layout.floors if each.level == space.level and each.use != "walkway"),
    ]
    return wide.difference(shapely.union_all(shapely.buffer(busy, margin_m, quad_segs=3)))


def apron_m(space: Space, edges: Table, passage: int, model: Model) -> float:
    """How far back a mouth's queue is cellular. It stops short of any opening that is narrower than the mouth, since
    that opening then sets the flow, and the lattice cannot resolve it.
    """
    mouth = edges[edges["passage"] == passage]
    floor, reach_m = outline_of([_without_columns(space)]), model.cellular.apron_m
    away_m = shapely.distance(shapely.points(floor.start), shapely.multilinestrings(lines_of(mouth)))
    near = np.flatnonzero(floor.juts & (away_m > _JAMB_M) & (away_m < reach_m + _JAMB_M))
    walls = shapely.multilinestrings(lines_of(edges[edges["solid"] != 0])) if len(near) else None
    for corner in near[np.argsort(away_m[near])]:
        across = left_of(floor.along[[corner, floor.previous[corner]]])
        rays = floor.start[corner] + across[:, None] * [[0.05], [_NARROWER * mouth["length_m"].sum()]]
        if shapely.intersects(shapely.linestrings(rays), walls).any():
            return float(away_m[corner] - _JAMB_M)
    return reach_m


def _without_columns(space: Space) -> shapely.Polygon:
    rings = [ring for ring in space.polygon.interiors if ring.length > _COLUMN_PERIMETER_M]
    return shapely.Polygon(space.polygon.exterior, rings)
