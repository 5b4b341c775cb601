"""Waiting at a shut door: where people stand, and who goes first when it opens."""

import math

import taichi as ti

from stationsim.engine.maths import WAITING_PLACE, chance, dot, left_of, length, unit
from stationsim.engine.memory import Vec, View
from stationsim.engine.queues import people_ahead
from stationsim.station.rows import NONE

BRAKING_S = 0.4
_BACKING_MPS = 0.5
_SETTLED_M = 1.0  # somebody who waits does not close up for less
_SHOULDER_M = 0.25
_LATELY_MS = 1000


@ti.func
def is_lately(world: View, moment_ms: int) -> int:
    return world.clock.now_ms - moment_ms < _LATELY_MS


@ti.func
def is_at_door(world: View, to_go_m: float) -> int:
    return to_go_m < world.portals_model.wait_far_m + _SETTLED_M


@ti.func
def places_of(world: View, number: int, most: int) -> int:
    return ti.min(world.kinds[world.minds[number].kind].lift_places, most)


@ti.func
def must_wait(world: View, number: int, to_go_m: float) -> int:
    """At an open train or lift too, for those who were left behind before, or if one does not fit."""
    person = world.people[number]
    passage, state = world.passages[person.passage], world.passage_states[person.passage]
    waits = state.shut
    if passage.most_places > 0 and person.meter == NONE:
        waits |= (world.minds[number].missed < state.most_missed) | (
            places_of(world, number, passage.most_places) > state.room
        )
    if passage.most_places > 0 and is_at_door(world, to_go_m):
        state.called_ms = world.clock.now_ms
        if person.has_waited and not waits:  # doors wait for a queue, and not for every latecomer
            state.coming_ms = world.clock.now_ms
    return waits


@ti.func
def wait_in_line(world: View, number: int, walls: View, intent: View):
    person, model = world.people[number], world.portals_model
    place_m = model.wait_near_m + (model.wait_far_m - model.wait_near_m) * chance(world, WAITING_PLACE, number, 0)
    # Those ahead fill a half ring round the door. Stopping at any crowd would plug the foot of a stair.
    ahead_m2 = people_ahead(world, person.passage, intent.to_go_m) / model.wait_density
    place_m = ti.max(place_m, ti.sqrt(model.wait_near_m**2 + 2 * ahead_m2 / math.pi))
    intent.waiting = intent.to_go_m < place_m + _SETTLED_M * person.waiting
    intent.keep_back_m = model.wait_near_m
    if intent.waiting:
        person.has_waited = 1
        intent.limit_mps = 0
        if intent.to_go_m < 0.8 * model.wait_near_m:
            intent.direction, intent.limit_mps, intent.field = -intent.direction, _BACKING_MPS, -intent.field
        if world.passages[person.passage].most_places > 0 or world.passages[person.passage].back != NONE:
            stand_aside(world, person, walls, intent)


@ti.func
def stand_aside(world: View, person: View, walls: View, intent: View):
    """Back from the platform's edge and other doors, and out of the way of those who come through one's own."""
    passage, model = world.passages[person.passage], world.portals_model
    offset, along = person.position - passage.mouth, left_of(passage.inward)
    depth_m, side_m = dot(offset, passage.inward), dot(offset, along)
    is_by_edge = (depth_m > 0) & (depth_m < model.edge_gap_m)
    is_in_lane = (depth_m > 0) & (ti.abs(side_m) < passage.width_m / 2 + _SHOULDER_M)
    if is_by_edge or is_in_lane or length(walls.doorway) > 0:
        aside = passage.inward * is_by_edge + along * ti.select(side_m < 0, -1, 1) * is_in_lane
        intent.direction = unit(aside + 2 * unit(walls.doorway))
        intent.field, intent.limit_mps = intent.direction, _BACKING_MPS
        person.squeezes_until_ms = world.clock.now_ms + _LATELY_MS  # the lattice only leads towards the door


@ti.func
def head_for(person: View, spot: Vec, near_m: float, intent: View):
    """Straight to a place, to stand within some distance of it."""
    to_go_m = length(spot - person.position) - near_m
    if to_go_m > 0:
        intent.direction = unit(spot - person.position)
    intent.field, intent.limit_mps = intent.direction, ti.max(to_go_m, 0) / BRAKING_S
    intent.waiting = to_go_m < _SHOULDER_M


@ti.func
def leave_behind(world: View, feature: int, only_passage: int) -> int:
    """Count those who waited in vain or were near a full train. They will go first next time."""
    count = 0
    for slot in range(world.clock.inside):
        body = world.bodies[slot]
        if body.passage != NONE and (only_passage == NONE or body.passage == only_passage):
            if world.passages[body.passage].feature == feature:
                is_near = body.to_go_m < world.portals_model.wait_reach_m
                if world.people[body.person].has_waited or (is_near and world.passage_states[body.passage].is_full):
                    mind = world.minds[body.person]
                    mind.missed += 1
                    if only_passage == NONE:
                        mind.trains_missed, mind.missed_at = mind.trains_missed + 1, feature
                    count += 1
    return count


@ti.func
def give_up_turn(world: View, number: int):
    """The place on a train that came with the turn goes to somebody else."""
    if world.people[number].meter != NONE:
        mind = world.minds[number]
        if mind.car != NONE:
            world.car_states[mind.car].booked -= 1
        world.people[number].meter, mind.car = NONE, NONE
