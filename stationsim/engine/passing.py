"""What a step passes: counting lines, a mouth into the next space or out of the station, and the rise of a flight."""

import taichi as ti

from stationsim.engine.cellular import leave_lattice
from stationsim.engine.maths import clamp, dot, left_of, length
from stationsim.engine.memory import Vec, View
from stationsim.engine.waits import end_wait
from stationsim.engine.walls import crosses
from stationsim.station.rows import FAR, NONE
from stationsim.station.tables import ONE_WAY, WALKING_SIDE

_GRAIN = 1024  # a metre
_OUTSIDE = 100  # weighs against a leg whose ends a point is not between
_JAMB_M = 0.03
_BEYOND_M = (0.03, 0.15)  # a step through a mouth ends within this range beyond it, clear of the cut and of any wall


@ti.func
def log_crossing(world: View, number: int, feature: int, direction: int):
    row = ti.atomic_add(world.clock.logged, 1)
    if row < world.crossings.count:  # the host sees from `logged` if rows were lost
        crossing = world.crossings[row]
        crossing.feature, crossing.person, crossing.direction = feature, number, direction
        passage = world.passages[ti.max(world.people[number].passage, 0)]
        crossing.part = passage.part * (passage.feature == feature)
        crossing.time_ms, crossing.strides = world.clock.end_ms, world.people[number].strides


@ti.func
def count_crossings(world: View, number: int, tile_number: int, start: Vec, end: Vec):
    tile = world.tiles[tile_number]
    for entry in range(tile.end_outline, tile.end_lines):
        line = world.edges[world.tile_edges[entry].index]
        # Rounded alike, a step's end and the next step's start are on the same side of the line.
        first, last = ti.cast(start * _GRAIN, int), ti.cast(end * _GRAIN, int)
        direction = crosses(line, first / _GRAIN, last / _GRAIN)
        if direction != 0:
            log_crossing(world, number, line.feature, direction)


@ti.func
def step_through(mouth: View, start: Vec, step: Vec) -> Vec:
    """The step as far as the mouth, and then straight on, since the walls beyond have not been consulted."""
    outward = -left_of(mouth.along)
    before_m = dot(mouth.start - start, outward)
    reach_m = ti.max(dot(step, outward), 1e-6)
    through = step * (before_m / reach_m) + outward * clamp(reach_m - before_m, *_BEYOND_M)
    # Somebody pressed against a jamb would otherwise end up beside a flight, which is a hair narrower than its mouth.
    along_m = dot(start + through - mouth.start, mouth.along)
    return through + mouth.along * (clamp(along_m, mouth.jambs_m.x + _JAMB_M, mouth.jambs_m.y - _JAMB_M) - along_m)


@ti.func
def pass_portal(world: View, number: int):
    person, mind, clock = world.people[number], world.minds[number], world.clock
    passage = world.passages[person.passage]
    state = world.passage_states[person.passage]
    state.served_ms = clock.now_ms
    state.served += 1
    state.passed += 1
    direction = passage.direction
    if passage.in_lift:
        risen = world.spaces[passage.next_space].level - world.spaces[person.last_space].level
        direction = ti.cast(ti.math.sign(risen), int)
    if direction != 0:
        log_crossing(world, number, passage.feature, direction)
    if world.features[passage.feature].kind != ONE_WAY and not passage.is_joint:  # a queue goes on across these
        end_wait(world, number)
    if passage.service_s > 0:
        mind.errands = mind.errands & mind.errands - 1
    elif passage.next_space == NONE:
        person.out_ms, person.exit = clock.end_ms, passage.feature
        if mind.car != NONE:
            world.car_states[mind.car].boarded += 1
        elif person.platform != NONE and mind.off_platform_ms == NONE:
            mind.off_platform_ms = clock.end_ms
    else:
        if passage.closable:
            mind.last_floor = person.space
        person.last_space, person.space = person.space, passage.next_space
    leave_lattice(person)
    mind.last_passage, mind.portals, mind.missed, mind.queued_ms = person.passage, mind.portals + 1, 0, NONE
    if not passage.is_joint:
        person.climb_mps = passage.steps_pace * person.free_mps * (passage.side == WALKING_SIDE)
    person.passage, person.door, person.meter = NONE, NONE, NONE
    person.strides_at_portal = person.strides
    person.rethink, person.has_waited, person.progress_ms = 1, 0, clock.now_ms


@ti.func
def level_at(world: View, space: View, position: Vec) -> float:
    """On a flight, the level is even across each leg, and fans round each bend."""
    level, nearest_m = space.level, FAR
    if space.lift != NONE:
        level = world.lift_states[space.lift].level
    for number in range(space.first_leg, space.end_leg):
        leg = world.legs[number]
        behind_m, ahead_m = dot(position - leg.start, leg.start_normal), dot(leg.end - position, leg.end_normal)
        share = clamp(behind_m / ti.max(behind_m + ahead_m, 1e-6), 0, 1)
        off_leg_m = length(position - leg.start - share * (leg.end - leg.start)) - _OUTSIDE * ti.min(
            behind_m, ahead_m, 0
        )
        if off_leg_m < nearest_m:
            level, nearest_m = leg.start_level + share * (leg.end_level - leg.start_level), off_leg_m
    return level
