"""The station's constant tables. Positions are local metres; `first_x` and `end_x` delimit rows of table x."""

from stationsim.station.rows import NONE, Pair, Row

REGIMES = ("force", "continuum", "cellular")
FORCE, CONTINUUM, CELLULAR = range(3)

KINDS = ("entrance", "gates", "platform_edge", "stair", "ramp", "escalator", "count_line")
ENTRANCE, GATES, PLATFORM_EDGE, STAIR, RAMP, ESCALATOR, COUNT_LINE = range(7)

CELLS_PER_TILE = 5  # along each side of a 1 m tile
CELL_M = 1 / CELLS_PER_TILE
OPEN_FLOOR_M = 3.6
WALL_REACH_M = 1.25  # a tile lists the edges this near
LINKS_PER_SITE = 8


class SpaceRow(Row):
    """A connected floor on one level, or one flight. Each has its own raster, so nothing leaks between them."""

    corner: Pair  # of the raster, in whole metres
    columns: int  # in tiles
    first_tile: int
    first_pixel: int
    first_cell: int
    first_patch: int
    end_patch: int
    first_passage: int  # the ways out of it
    end_passage: int
    first_leg: int  # a flight's centre line; a floor has none
    end_leg: int
    level: float


class Leg(Row):
    """A straight part of a flight's centre line."""

    start: Pair
    end: Pair
    start_normal: Pair  # of the line that halves the bend there, scaled to measure along the leg
    end_normal: Pair
    start_level: float
    end_level: float


class Edge(Row):
    """A straight piece of a space's outline, with the floor on its left; or of a counting line."""

    start: Pair
    along: Pair  # unit direction
    length_m: float
    solid: int  # a wall, as against the mouth of a portal
    passage: int = NONE  # the way out through this mouth
    meter: int = NONE
    jambs_m: Pair  # where the whole mouth begins and ends, measured along this piece
    before: Pair  # direction of the wall that ends at `start`, or zero
    free_end: int  # no wall begins at its end
    feature: int = NONE  # what a counting line counts for


class Tile(Row):
    """The edges near a square metre, as runs of `tile_edges`: screens, other outline, then counting lines."""

    first: int
    end_screens: int  # screens are walls that may hide somebody
    end_outline: int
    end_lines: int


class Cell(Row):
    """A walkable pixel of the fine raster."""

    patch: int
    area: int
    site: int = NONE  # the nearest lattice site in sight
    clearance_m: float  # to the outline, up to OPEN_FLOOR_M


class Node(Row):
    """A cell or patch as the travel-time solver sees it. Indices count within the space; a wall links to itself."""

    east: int
    west: int
    north: int
    south: int
    mirror: int  # the node in this place when each row is read backwards


class Patch(Row):
    """A connected part of a tile: the unit of the density grid."""

    centre: Pair
    space: int
    floor_m2: float
    weighted_m2: float  # the floor that it gathers people from


class Area(Row):
    """The rules that zones and automatic zoning give to a set of cells."""

    regime: int
    fixed: int  # set by the user, so that neither density nor a queue changes it
    relaxation_s: float  # zero: the model's
    safe: int


class Site(Row):
    """A cell of the automaton. Its neighbours are `LINKS_PER_SITE` rows of `site_links`."""

    position: Pair


class Feature(Row):
    """Anything with a name that people pass."""

    kind: int
    first_meter: int
    end_meter: int
    landing_patch: int = NONE  # of an escalator


class Passage(Row):
    """One way out of a space: an entrance, a gate or train door in one direction, or an end of a flight."""

    feature: int
    space: int
    next_space: int = NONE  # none: out of the station
    back: int = NONE  # the passage through the same mouth the other way
    metered: int
    closable: int  # the way off a flight stays open when the flight closes
    direction: int  # through gates: 1 forward, -1 backward
    has_apron: int  # hybrid: its queue is cellular
    apron_m: float  # this far back
    per_s: float  # capacity
    pace: float = 1.0  # share of the free speed on the way to it
    belt_mps: float  # an escalator carries people to it
    on_stairs: int
    effort_s: float
    taste_s: float
    arrival: Pair  # a point just beyond it
    arrival_patch: int = NONE
    first_way: int  # its travel-time field: a row of `ways` for each cell of its space
    way_unit_m: float
    first_detour: int  # the crowd's part of that field: a row for each patch of its space
    first_link: int  # a row of `links` for each passage out of the next space


class Meter(Row):
    """A stretch of mouth that gives out turns at a fixed rate, to both directions."""

    interval_s: float
    start: Pair  # where newcomers appear, with the floor on its left
    end: Pair
    space: int
    passage: int = NONE  # outwards
    source: int = NONE  # the line of people outside that it lets in
