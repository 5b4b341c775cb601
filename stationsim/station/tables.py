"""The station's constant tables. Positions are local metres; `first_x` and `end_x` delimit rows of table x."""

from stationsim.station.rows import NONE, Pair, Row

REGIMES = ("force", "continuum", "cellular")
FORCE, CONTINUUM, CELLULAR = range(3)

KINDS: tuple[str, ...] = ("entrance", "gates", "platform_edge", "stair", "ramp", "escalator", "count_line")
ENTRANCE, GATES, PLATFORM_EDGE, STAIR, RAMP, ESCALATOR, COUNT_LINE = range(7)
KINDS += ("lift", "one_way", "service", "attraction")
LIFT, ONE_WAY, SERVICE, ATTRACTION = range(7, 11)

EITHER_SIDE, STANDING_SIDE, WALKING_SIDE = range(3)  # of a running escalator
OPEN, HELD, CLOSED_FOR_NOW, CLOSED_FOR_GOOD = range(4)

CELLS_PER_TILE = 5  # along each side of a 1 m tile
CELL_M = 1 / CELLS_PER_TILE
OPEN_FLOOR_M = 3.6
CROWDED = 2.17  # persons a square metre: where Fruin's walkways reach level F
BREAK_MS = 5000  # somebody who has walked for this long has left their queue
LEAST_WAIT_S = 1.0  # shorter ones are not recorded
WALL_REACH_M = 1.25  # a tile lists the edges this near
LINKS_PER_SITE = 8


class SpaceRow(Row):
    """A connected floor, a run of a flight, or a lift. Each has its own raster, so nothing leaks between them."""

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
    levels_in_sight: float  # people farther off in level than this are overhead or underfoot
    lift: int = NONE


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
    is_idle: int  # a mouth that the scenario does not use
    jambs_m: Pair  # where the whole mouth begins and ends, measured along this piece
    before: Pair  # direction of the wall that ends at `start`, or zero
    free_end: int  # no wall begins at its end
    first_twin: int  # the rows for this same piece, where doors of several trains share it
    end_twin: int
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
    platform: int = NONE


class Area(Row):
    """The rules that zones and automatic zoning give to a set of cells."""

    regime: int
    fixed: int  # set by the user, so that neither density nor a queue changes it
    relaxation_s: float  # zero: the model's
    speed_mps: float  # the mean free speed; zero: the model's
    is_level: int  # as against steps or a slope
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
    """One way out of a space: an entrance, gate or door in one direction, an end of a flight, or a service's desk."""

    feature: int
    part: int  # which of its feature's separate lines
    space: int
    next_space: int = NONE  # none: out of the station, or a desk
    far_floor: int = NONE  # the floor at the other end of the flight that it leads onto
    back: int = NONE  # the passage through the same mouth the other way
    door: int  # the passage that its mouth's edges name: itself, unless a lift's door serves several levels
    meter: int = NONE
    closable: int  # the way off a flight or out of a lift stays open when that closes
    is_joint: int  # between two runs of one flight
    sense: int  # 1 forward or out, -1 backward
    direction: int  # the sense, where passing is recorded as a crossing
    has_apron: int  # hybrid: its queue is cellular
    apron_m: float  # this far back
    per_s: float  # capacity
    haste: float = 1.0  # times its meter's rate, which serves both directions
    pace: float = 1.0  # the share of the free speed at which its field is walked
    belt_mps: float  # an escalator carries people to it
    on_stairs: int
    in_lift: int
    effort_s: float
    taste_s: float
    delay_s: float  # the usual wait for a lift, and the ride
    needs_feet: int  # no wheelchair passes
    side: int
    walking_share: float
    walking_saves_s: float
    steps_pace: float  # of somebody who walks on its steps or slope
    steps_effort_s: float
    most_places: int  # the door of a train or lift: the most of its room that one person takes
    service_s: float
    service_spread: float
    mouth: Pair  # its middle
    inward: Pair
    width_m: float
    arrival: Pair  # a point just beyond it
    arrival_patch: int = NONE
    first_way: int  # its travel-time field: a row of `ways` for each cell of its space
    way_unit_m: float
    step_free_rows: int  # on from there to the field for wheelchairs, if its space has gaps too narrow for them
    step_free_unit_m: float
    first_detour: int  # the crowd's part of that field: a row for each patch of its space
    first_link: int  # a row of `links` for each passage out of the next space


class Meter(Row):
    """A stretch of mouth that gives out turns at a fixed rate, to both directions."""

    interval_s: float
    middle: Pair
    width_m: float
    first_spot: int
    end_spot: int
    space: int
    passage: int = NONE  # outwards
    source: int = NONE  # the line of people outside that it lets in
    lift: int = NONE


class Spot(Row):
    """A point of a mouth where a newcomer may step in."""

    position: Pair
    inward: Pair


class Lift(Row):
    space: int
    meter: int
    capacity: int
    first_place: int  # `capacity` rows of `places`
    first_landing: int  # from the lowest up
    end_landing: int
    level_s: float  # to pass one level
    stop_s: float


class Landing(Row):
    level: float
    way_in: int  # passages
    way_out: int


class Place(Row):
    """Where somebody stands in a lift."""

    position: Pair


class Attraction(Row):
    feature: int
    position: Pair
    share: float
    linger_s: float
