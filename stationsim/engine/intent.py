"""What a person means to do this tick, whichever rule moves them: where to, how fast, and whether they may pass."""

import math

import taichi as ti

from stationsim.engine.maths import WAITING_PLACE, chance, claim_of, quick_exp, unit
from stationsim.engine.memory import Vec, View
from stationsim.engine.routes import people_ahead
from stationsim.engine.state import FAR
from stationsim.engine.ways import read_way
from stationsim.station.rows import NONE

NO_PASSAGE = -2  # matches no edge, whereas a wall's passage is NONE
_AIMING_M = 0.5  # the field ends at the mouth, so from here people aim straight through it
_BRAKING_S = 0.4
_BACKING_MPS = 0.5
_SETTLED_M = 1.0  # somebody who waits does not close up for less


@ti.dataclass
class Intent:
    field: Vec  # the way with nobody about
    direction: Vec
    to_go_m: float
    pace: float
    free_mps: float
    limit_mps: float
    keep_back_m: float
    belt_mps: float
    on_stairs: int
    open_passage: int
    response: float  # the share of a change in velocity that one step makes


@ti.func
def form_intent(world: View, number: int, cell: int, walls: View) -> Intent:
    person, model = world.people[number], world.portals_model
    intent = Intent(direction=person.heading, pace=1, free_mps=person.free_mps, open_passage=NO_PASSAGE)
    intent.response = 1 - quick_exp(-world.clock.step_s / person.relaxation_s)
    waiting = person.passage == NONE
    if person.passage != NONE:
        passage = world.passages[person.passage]
        course = read_way(world, passage, cell, person.position)
        intent.field, intent.to_go_m, intent.limit_mps = course.direction, course.to_go_m, FAR
        intent.pace, intent.belt_mps, intent.on_stairs = passage.pace, passage.belt_mps, passage.on_stairs
        intent.free_mps *= passage.pace
        if course.to_go_m > 2 * walls.mouth_m + 1:
            walls.mouth_m = FAR  # it is near, but behind a wall
        if walls.mouth_m < _AIMING_M:
            intent.direction, intent.field = walls.mouth_aim, walls.mouth_aim
        elif course.to_go_m < FAR:
            intent.direction = course.direction
            if person.detour.x != 0 or person.detour.y != 0:
                intent.direction = unit(course.direction - person.detour)

        if world.passage_states[person.passage].shut:
            give_up_turn(world, person)
            place_m = model.wait_near_m + (model.wait_far_m - model.wait_near_m) * chance(
                world, WAITING_PLACE, number, 0
            )
            # Those ahead fill a half ring round the door. Stopping at any crowd would plug the foot of a stair.
            ahead_m2 = people_ahead(world, person.passage, course.to_go_m) / model.wait_density
            place_m = ti.max(place_m, ti.sqrt(model.wait_near_m**2 + 2 * ahead_m2 / math.pi))
            waiting = course.to_go_m < place_m + _SETTLED_M * person.waiting
            intent.keep_back_m = model.wait_near_m
            if waiting:
                person.has_waited = 1
                intent.limit_mps = 0
                if course.to_go_m < 0.8 * model.wait_near_m:
                    intent.direction, intent.limit_mps, intent.field = -intent.direction, _BACKING_MPS, -intent.field
        elif not passage.metered:
            intent.open_passage = person.passage
        elif person.meter != NONE:
            person.turn_s -= world.clock.step_s
            if person.turn_s > 0:
                intent.limit_mps = walls.mouth_m / person.turn_s
            else:
                intent.open_passage = person.passage
            if person.turn_s < -model.lapse_s:
                give_up_turn(world, person)
        else:
            intent.keep_back_m = model.standoff_m
            intent.limit_mps = ti.max(walls.mouth_m - model.standoff_m, 0) / _BRAKING_S
            if walls.mouth_m < model.reach_m:
                claim = claim_of(walls.mouth_m / model.reach_m, number)
                ti.atomic_min(world.meter_states[walls.mouth_meter].lowest_claim, claim)
    person.waiting = waiting
    return intent


@ti.func
def give_up_turn(world: View, person: View):
    """The place on a train that came with the turn goes to somebody else."""
    if person.meter != NONE:
        world.feature_states[world.passages[person.passage].feature].room += 1
        person.meter = NONE
