"""What changes during a run. Each world, a seed of its own, has a copy of these tables."""

import numpy as np

from stationsim.engine.memory import Schema
from stationsim.inputs.model import Model
from stationsim.station import tables
from stationsim.station.kinds import Kind, Manner
from stationsim.station.rows import FAR, NONE, Index, Pair, Row
from stationsim.station.trains import Car, Stop

ROUND_MS = 500  # the crowd is surveyed once a round, and a round is a whole number of ticks
SAMPLE_MS = 5000  # between the host's looks at queues and logs
ROUND_S = ROUND_MS / 1000
FIXED = 65536  # shared sums are integers in these units, so that their order cannot change them
NEVER = UNCLAIMED = 2**31 - 1
LONG_AGO = -(2**30)
NOWHERE = -2  # no space, and not even NONE, which is the way out
ID_BITS = 23  # a claim is a priority above a person's id, and the lowest claim wins
DENSITY_ROWS, ROWS_PER_DENSITY = 500, 50
QUEUE_BINS = 24
BUCKETS_PER_BLOCK = 256
STRETCH = 16  # candidates for neighbours are sifted this many at a time


class Clock(Row):
    """A world's time, counters and loop lengths."""

    seed: int
    now_ms: int  # at the start of the tick
    end_ms: int
    round: int = -1
    tick: int  # within the round
    ticks: int = 1  # in this round
    next_ticks: int = 1  # as many as the densest place asks for
    age: int  # ticks since the start
    step_s: float
    running: int
    is_awake: int = 1
    wake_ms: int
    occupied_ms: int  # when anybody was last inside
    replan: int = 1  # something has opened or closed
    evacuating: int
    urgency: float
    inside: int  # rows of `bodies`
    listed: int  # rows of `moved`: those, newcomers, and people who have just left
    newcomers: int
    logged: int  # rows of `crossings`
    logged_waits: int  # rows of `ended_waits`
    person_steps: int  # wraps round
    buckets: int  # a power of two
    bucket_stride: int
    blocks: int
    one: int = 1
    features: int
    passages: int
    patches: int
    plans: int  # one for each goal and manner
    grid_columns: int


class Team(Row):
    """How far the CPU threads of a world have got with a stage."""

    word: int
    items: int
    pieces: int
    unfinished: int
    from_start: int  # pieces taken
    from_end: int


class Person(Row):
    position: Pair
    velocity: Pair
    heading: Pair
    detour: Pair  # what the crowd takes off the direction of the travel-time field
    space: int
    passage: int = NONE  # none: there is no way on
    door: int = NONE  # of that passage
    regime: int
    wished_regime: int
    rethink: int = 1
    free_mps: float
    pace: float = 1.0  # the share of it that the ground allows
    radius_m: float
    berth_m: float
    relaxation_s: float
    density: float  # felt ahead
    ease: float = 1.0  # falls to 0 as the crowd round them nears a crush
    drive: float = 1.0  # and as the crowd ahead of them does
    bracing: float  # rises to 1 in a crush
    rivalry: float  # up to 1, in a crowd that funnels towards an opening
    forward_mps: float  # over the last few steps
    sway: float  # the share of a cycle
    meter: int = NONE  # where they hold a turn
    turn_s: float  # until that turn
    queued: int  # for it: the meter was busy, and no neck just before it sets the flow
    waiting: int  # standing of their own accord
    busy: int  # at their mind's spot
    limit_mps: float = FAR  # for their companions' sake
    climb_mps: float  # on the walking side of an escalator

    flow_density: float  # continuum: read from the grid
    spreading: Pair
    site: int = NONE  # cellular: held
    claim: int = NONE
    claim_s: float  # how long the claimed move would take
    vacated: int = NONE
    move_s: float  # left of the present move
    walking: int
    beta: float = 1.0  # times the model's
    blocked_s: float  # how long somebody has been in the way
    squeezes_until_ms: int
    sidles_until_ms: int

    goal: int
    needs_step_free: int
    platform: int = NONE
    last_space: int = NOWHERE
    strides_at_portal: int
    has_waited: int  # for a train
    due_ms: int
    in_ms: int = NONE
    out_ms: int = NONE
    safe_ms: int = NONE
    exit: int = NONE
    best_m: float = FAR  # least distance to go
    progress_ms: int
    anchor: Pair  # moves to the person whenever they are a metre from it
    strides: int  # how often it has moved
    delay_s: float
    force_rounds: int
    continuum_rounds: int
    cellular_rounds: int


class Mind(Row):
    """Goes with a row of `people`, and holds what a tick seldom needs."""

    kind: int
    usual_mps: float
    stop: int = NONE  # the train that brings them
    car: int = NONE  # in which their turn has booked a place
    missed: int  # trains or lifts, in this wait
    errands: int  # a bit for each that is still to do
    has_dropped_errand: int
    queued_ms: int = NONE
    seen: int  # a bit for each attraction that has drawn them
    spot: Pair  # where they linger, or stand in a lift
    spot_m: float
    busy_until_ms: int

    leader: int
    group_size: int
    leaders_way: int = NONE
    last_passage: int = NONE
    last_floor: int = NOWHERE
    portals: int  # passed
    off_platform_ms: int = NONE  # when they first walked off one
    evacuated_from: int = NONE  # the last platform that they were on after the alarm
    trains_missed: int  # in all
    missed_at: int = NONE  # the platform edge
    to_go_m: float
    waited_s: float

    response_ms: int = NONE
    has_responded: int
    escape_goal: int
    is_habitual: int
    guide: int = NONE  # whom they last followed
    heard: int  # a bit for each such guide


class Wait(Row):
    """Goes with a row of `people`: their queueing since the last portal. It is copied to a log at the next."""

    lost_s: float
    spell_s: float  # of that, since they last walked freely
    spell_ms: int  # when that was
    last_ms: int
    passage: int
    to_go_m: float
    longest_s: float  # the longest spell, and when and where it ended
    start_ms: int
    end_ms: int
    head: Pair
    level: float
    person: int
    passed_ms: int = NONE


class Post(Row):
    """What is in sight from a patch."""

    attraction: int = NONE
    guide: int = NONE
    goal: int  # to which the guide sends people
    comply: float
    jostle: float  # the share by which speeds vary here


class Body(Row):
    """What others see of a person. `bodies` is the start of a tick, sorted by place; `moved` is its end."""

    position: Pair
    level: float
    radius_m: float
    velocity: Pair
    heading: Pair
    precedence: float  # of two people, whoever has more has the right of way
    passage: int
    to_go_m: float
    person: int


class Filing(Row):
    """Goes with a row of `moved`."""

    regime: int  # none: has left
    on_lattice: int
    site: int  # under the body
    bucket: int
    rank: int
    patch: int
    density: float  # these two are for the replay
    push: Pair  # from other people, as an acceleration


class Bucket(Row):
    first: int
    people: int


class PatchState(Row):
    gathered: int  # people, shared out among the nearest four patches
    gathered_queueing: int
    gathered_vx: int
    gathered_vy: int
    gathered_heading: int
    heading: Pair  # the mean, which is short where streams oppose each other
    density: float
    velocity: Pair
    recent_density: float
    slowness: float = 1.0
    person_seconds: float  # a square metre
    queueing_seconds: float  # of those
    travel_m: Pair  # a square metre


class PlatformState(Row):
    """After the alarm."""

    load: int
    clear_ms: int  # the survey after the last that found anybody on it who needs no help


class SpaceState(Row):
    jammed_round: int = LONG_AGO
    closure: int  # of any zones on it; for now, if one of them will open again


class SiteState(Row):
    owner: int = NONE
    lowest_claim: int = UNCLAIMED
    highest_claim: int
    shaded_age: int = NONE  # when a body last stood over it
    trace: float  # the dynamic floor field
    trace_ms: int


class FeatureState(Row):
    haste: float = 1.0  # times its usual rate
    stop: int  # the train at the platform, or the next
    end_stop: int
    has_train: int
    boarding: int
    arriving_ms: int = LONG_AGO  # when a rider was last about to step off
    blocked_ms: int = LONG_AGO  # and stood still there
    hazard_ms: int
    first_hazard_ms: int = NONE
    hazard_patch: int  # the landing that was full then


class PassageState(Row):
    closure: int
    shut: int
    penalty_s: float
    counted: int
    queue: int
    served_ms: int
    served: int  # in this round
    passed: int  # in all
    efficiency: float = 1.0  # the share of its capacity that it has lately passed to a queue
    has_detours: int
    counted_m: int  # the farthest that anybody has to go
    farthest_m: int

    room: int = 1  # the door of a train or lift
    is_full: int
    closes_ms: int
    called_ms: int = LONG_AGO  # when somebody was last at it
    coming_ms: int = LONG_AGO  # and, having waited, free to get in
    counted_missed: int
    most_missed: int


class QueueBin(Row):
    """People bound for a passage, by how far they have to go."""

    counted: int
    nearer: int  # in this bin and those before


class MeterState(Row):
    busy_s: float
    lowest_claim: int = UNCLAIMED
    inward_turn: int
    lets_in: int = 1
    holder: int = NONE  # of a desk


class Source(Row):
    """A line of people outside, as a run of `arrivals`."""

    next: int
    end: int


class StopState(Row):
    opened_ms: int = NONE
    left_ms: int = NONE
    gone_ms: int = NEVER  # the end of that tick, so that the next train does not depend on which is looked at first
    left_behind: int


class CarState(Row):
    booked: int
    boarded: int


class LiftState(Row):
    landing: int  # where it is or is going, counted within the lift
    is_open: int = 1
    direction: int = 1
    level: float
    from_level: float
    timer_s: float  # since it set off, or since anybody passed its door
    room: int
    least_load: int  # at this stop


class LandingState(Row):
    owed_ms: int = NEVER  # since when people have waited here without being offered the whole car
    loaded_ms: int = LONG_AGO  # when the car last left with people from here


class Crossing(Row):
    feature: int
    person: int
    part: int
    time_ms: int
    direction: int
    strides: int


class ByDensity(Row):
    """The model's tables and speed-density laws, sampled `ROWS_PER_DENSITY` times for each person a square metre."""

    speed: float
    repulsion: float
    view_cosine: float
    ticks: int
    level_law: float
    stair_law: float
    level_sending: float  # the share of the free speed at which this density makes the capacity
    stair_sending: float


class Number(Row):
    value: float


class Link(Row):
    """From just beyond one passage until through the next."""

    seconds: float
    needs_feet: int


class Direction(Row):
    value: Pair


class Way(Row):
    """One cell of a travel-time field: 16 bits of distance, and 8 for each part of the direction."""

    packed: int


SECTIONS = ("people", "force", "flow", "cellular", "routes", "portals", "flights", "lifts", "errands", "emergency")
_PARAMETERS = {
    f"{name}_model": np.dtype([(key, "f4") for key in Model.model_fields[name].annotation.model_fields])  # type: ignore[union-attr]
    for name in SECTIONS
}
_SHARED = {
    "spaces": tables.SpaceRow,
    "legs": tables.Leg,
    "edges": tables.Edge,
    "tiles": tables.Tile,
    "tile_edges": Index,
    "pixels": Index,
    "cells": tables.Cell,
    "areas": tables.Area,
    "patches": tables.Patch,
    "patch_nodes": tables.Node,
    "sites": tables.Site,
    "site_links": Index,
    "features": tables.Feature,
    "passages": tables.Passage,
    "meters": tables.Meter,
    "stops": Stop,
    "cars": Car,
    "lifts": tables.Lift,
    "landings": tables.Landing,
    "places": tables.Place,
    "spots": tables.Spot,
    "attractions": tables.Attraction,
    "kinds": Kind,
    "manners": Manner,
    "tolls": Number,  # for each goal and passage
    "errand_goals": Index,
    "barred": Index,  # for each cell, if the scenario closes any zone
    "ways": Way,
    "streamlines": Direction,
    "empty_times": Number,  # the coarse fields with nobody about, in metres
}
_OWN = {
    "clock": Clock,
    "team": Team,
    "by_density": ByDensity,
    "people": Person,
    "minds": Mind,
    "waits": Wait,
    "ended_waits": Wait,
    "posts": Post,  # for each patch, if the scenario has anything to take notice of
    "arrivals": Index,
    "sources": Source,
    "bodies": Body,
    "xs": Number,  # these three repeat columns of `bodies`, so that a run of them is a vector
    "ys": Number,
    "levels": Number,
    "moved": Body,
    "filings": Filing,
    "buckets": Bucket,
    "blocks": Index,
    "patch_states": PatchState,
    "platform_states": PlatformState,
    "space_states": SpaceState,
    "site_states": SiteState,
    "feature_states": FeatureState,
    "passage_states": PassageState,
    "queue_bins": QueueBin,
    "meter_states": MeterState,
    "stop_states": StopState,
    "car_states": CarState,
    "lift_states": LiftState,
    "landing_states": LandingState,
    "place_holders": Index,
    "crowded_times": Number,
    "links": Link,
    "remaining": Number,  # seconds from beyond a passage to a goal
    "crossings": Crossing,
}
STATE = Schema(
    shared={name: row.dtype for name, row in _SHARED.items()},
    own=_PARAMETERS | {name: row.dtype for name, row in _OWN.items()},
    single=frozenset({"clock", "team", *_PARAMETERS}),
)
