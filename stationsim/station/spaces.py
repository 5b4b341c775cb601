"""The walkable shapes of a layout: floors less what stands on them, split by gate lines; flights; and lifts."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely
from shapely import LineString, Polygon
from shapely.geometry.base import BaseGeometry
from shapely.ops import substring

from stationsim.inputs.errors import InputError
from stationsim.inputs.features import Flight, Lift
from stationsim.inputs.layout import Layout
from stationsim.inputs.model import Model
from stationsim.station.cars import find_door
from stationsim.station.footprints import HEADROOM_M, Run, flight_ends, footprints_on, mouth_width, runs_of, strip
from stationsim.station.outline import Outline, outline_of

ON_EDGE_M = 0.3  # a line this near a floor's edge is on it
NARROWEST_M = 0.49  # narrower gaps are closed: the raster cannot route through them at every angle
_HAIRLINE_M = 0.005  # half the width of the cut that a gate line or a closed gap makes
_SMALLEST_M2 = 0.2


@dataclass(frozen=True)
class Space:
    polygon: Polygon
    level: float
    flight: Flight | None = None
    lift: Lift | None = None
    doors: dict[float, LineString] = field(default_factory=dict)  # a lift's by level, with the car on their left
    run_m: Run = (0.0, 0.0)  # the part of its flight

    @property
    def is_floor(self) -> bool:
        return not (self.flight or self.lift)

    @property
    def levels(self) -> tuple[float, ...]:
        """The floors that it is on or meets, from the lowest up."""
        if self.flight:
            return tuple(sorted({self.flight.from_level, self.flight.to_level}))
        return self.lift.levels if self.lift else (self.level,)

    @property
    def centre_line(self) -> LineString:
        return substring(self.flight.geometry, *self.run_m) if self.flight else LineString()

    @property
    def name(self) -> str:
        return link.name if (link := self.flight or self.lift) else ""


def find_spaces(layout: Layout, model: Model) -> list[Space]:
    """Floor spaces level by level, then one space for each run of a flight, and for each lift."""
    levels = sorted({floor.level for floor in layout.floors})
    cars = [Space(_simple(lift.geometry), lift.levels[0], lift=lift) for lift in layout.lifts]
    spaces = [Space(part, level) for level in levels for part in _parts(_walkable(layout, model, level, cars))]
    if not spaces:
        raise InputError(f"{layout.source}: no floor is left to walk on once obstacles, walls and flights are cut out.")
    for flight in layout.flights:
        width_m = mouth_width(flight, model)
        if width_m < NARROWEST_M + 2 * _HAIRLINE_M:
            raise InputError(f"{layout.source}: {flight.label} is {flight.width:g} m wide; nobody passes under 0.5 m.")
        if not (runs := runs_of(flight, width_m)):
            raise InputError(
                f"{layout.source}: {flight.label} overlaps itself in plan, with under {HEADROOM_M:g} m of headroom. "
                'Draw its legs a full width apart, or give its real "rise".'
            )
        for run in runs:
            # A hair narrower, so that the legs of a switchback do not merge.
            footprint = strip(substring(flight.geometry, *run), width_m / 2 - _HAIRLINE_M)
            spaces.append(Space(shapely.orient_polygons(footprint), flight.from_level, flight, run_m=run))
    return spaces + cars


def floors_on(spaces: list[Space], level: float) -> list[int]:
    return [index for index, space in enumerate(spaces) if space.is_floor and space.level == level]


def spaces_of(spaces: list[Space], flight: Flight) -> list[int]:
    """Its runs, from its first point on."""
    return [index for index, space in enumerate(spaces) if space.flight is flight]


def _walkable(layout: Layout, model: Model, level: float, cars: list[Space]) -> BaseGeometry:
    floor = drawn_floor(layout, model, level, cars)
    return floor.difference(shapely.union_all(shapely.buffer(narrow_gaps(floor), _HAIRLINE_M, cap_style="square")))


def drawn_floor(layout: Layout, model: Model, level: float, cars: list[Space]) -> BaseGeometry:
    """With its narrow gaps still open. Also gives each lift that stops here its door."""
    floor = shapely.union_all([floor.geometry for floor in layout.floors if floor.level == level])
    # Floors that were meant to meet often miss by a rounding error.
    floor = floor.buffer(_HAIRLINE_M, join_style="mitre").buffer(-_HAIRLINE_M, join_style="mitre")
    solids = [obstacle.geometry for obstacle in layout.obstacles if obstacle.level == level]
    solids += [
        strip(wall.geometry, max(wall.thickness / 2, _HAIRLINE_M)) for wall in layout.walls if wall.level == level
    ]
    solids += [strip(gates.geometry, _HAIRLINE_M) for gates in layout.gates + layout.one_ways if gates.level == level]
    solids += footprints_on(level, layout.flights, model)
    thresholds = [
        _threshold(across)
        for flight in layout.flights
        for end_level, across in flight_ends(flight, model)
        if end_level == level and floor.distance(across.centroid) <= ON_EDGE_M
    ]
    solid = shapely.union_all(solids + [car.polygon for car in cars if car.levels[0] <= level <= car.levels[-1]])
    for car in cars:
        if car.lift and level in car.levels:
            where = f"{layout.source}: {car.lift.label}, on level {level:g},"
            car.doors[level] = find_door(car.lift, car.polygon, floor, solid, ON_EDGE_M, where)
            thresholds.append(_threshold(car.doors[level]))
    walkable = shapely.union_all([floor, *thresholds]).difference(solid)
    return shapely.MultiPolygon(_parts(walkable))


def _threshold(across: LineString) -> Polygon:
    """Floor that bridges the small gap between a flight's end or a lift's door, and a floor's edge."""
    behind = across.offset_curve(_HAIRLINE_M)
    return shapely.union(behind, across.offset_curve(-ON_EDGE_M - _HAIRLINE_M)).convex_hull


def narrow_gaps(walkable: BaseGeometry, needed_m: float = NARROWEST_M) -> Any:
    """A line across every gap too narrow to pass. The narrowest place always has a jutting corner."""
    outline: Outline = outline_of(list(shapely.get_parts(walkable)))
    corners = shapely.points(outline.start[outline.juts])
    edges = outline.lines
    corner, edge = shapely.STRtree(edges).query(corners, "dwithin", needed_m)
    gaps = shapely.shortest_line(corners[corner], edges[edge])
    inner = walkable.buffer(-_HAIRLINE_M / 5)
    shapely.prepare(inner)
    # A wall drawn up to an edge can miss it by a rounding error, which leaves no room for a test of what is inside.
    own = np.flatnonzero(outline.juts)[corner]
    touching = (shapely.length(gaps) < _HAIRLINE_M) & (edge != own) & (edge != outline.previous[own])
    return gaps[touching | shapely.contains(inner, shapely.centroid(gaps))]


def _simple(polygons: Any) -> Any:
    """Without needless corners, and with the floor on the left of every ring."""
    return shapely.orient_polygons(shapely.simplify(polygons, _HAIRLINE_M / 5))


def _parts(shape: BaseGeometry) -> list[Polygon]:
    """The polygons in which somebody could stand."""
    parts = _simple(shapely.get_parts(shape))
    return [part for part in parts if part.area >= _SMALLEST_M2 and not part.buffer(-NARROWEST_M / 2).is_empty]
