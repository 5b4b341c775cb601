"""What a person means to do this tick, whichever rule moves them: where to, how fast, and whether they may pass."""

import taichi as ti

from stationsim.engine.errands import take_ticket, use_desk
from stationsim.engine.maths import claim_of, quick_exp, unit
from stationsim.engine.memory import Vec, View
from stationsim.engine.waiting import BRAKING_S, give_up_turn, head_for, must_wait, wait_in_line
from stationsim.engine.ways import read_way
from stationsim.station.rows import FAR, NONE

NO_PASSAGE = -2  # matches no edge, whereas a wall's passage is NONE
_CLEARING_STRIDES = 2
_AIMING_M = 0.5  # the field ends at the mouth, so from here people aim straight through it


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
    in_lift: int
    open_passage: int
    waiting: int
    is_served: int  # at a desk
    response: float  # the share of a change in velocity that one step makes


@ti.func
def form_intent(world: View, number: int, cell: int, area: View, walls: View) -> Intent:
    person = world.people[number]
    intent = Intent(direction=person.heading, pace=1, free_mps=person.free_mps, open_passage=NO_PASSAGE, waiting=1)
    intent.response = 1 - quick_exp(-world.clock.step_s / person.relaxation_s)
    if person.passage != NONE:
        passage = world.passages[person.passage]
        course = read_way(world, passage, cell, person.position, person.needs_step_free)
        intent.field, intent.to_go_m, intent.limit_mps = course.direction, course.to_go_m, person.limit_mps
        intent.pace = ti.select(area.is_level | (passage.belt_mps > 0), 1, passage.steps_pace)
        if area.speed_mps > 0:
            intent.pace = area.speed_mps / world.people_model.free_speed_mps
        intent.on_stairs, intent.in_lift = passage.on_stairs & (area.is_level == 0), passage.in_lift
        intent.belt_mps = ti.select(passage.belt_mps > 0, passage.belt_mps + person.climb_mps, 0)
        intent.free_mps *= intent.pace
        intent.waiting = person.limit_mps == 0
        if course.to_go_m > 2 * walls.mouth_m + 1:
            walls.mouth_m = FAR  # it is in sight, but beyond a closed zone or a gap too narrow
        if walls.mouth_m < _AIMING_M:
            intent.direction, intent.field = walls.mouth_aim, walls.mouth_aim
        elif course.to_go_m < FAR:
            intent.direction = course.direction
            if person.detour.x != 0 or person.detour.y != 0:
                intent.direction = unit(course.direction - person.detour)
        if person.busy:
            stay_a_while(world, number, intent)
        elif course.to_go_m >= FAR:
            intent.limit_mps, intent.waiting = 0.0, 1  # for a closed zone to open
        else:
            approach(world, number, passage, walls, intent)
    elif person.strides - person.strides_at_portal < _CLEARING_STRIDES:
        intent.limit_mps = person.free_mps  # somebody with no way on does not stop in the doorway
    person.waiting, person.pace = intent.waiting, intent.pace
    return intent


@ti.func
def approach(world: View, number: int, passage: View, walls: View, intent: View):
    person, model = world.people[number], world.portals_model
    waits = must_wait(world, number, intent.to_go_m)
    if waits or (passage.service_s > 0 and person.meter == NONE):
        give_up_turn(world, number)
        if passage.in_lift:
            head_for(person, world.minds[number].spot, 0, intent)
        else:
            wait_in_line(world, number, walls, intent)
        if not waits:
            take_ticket(world, number, intent)
    elif passage.meter == NONE:
        intent.open_passage = passage.door
    elif passage.service_s > 0:
        use_desk(world, person, walls, intent)
    elif person.meter != NONE:
        person.turn_s -= world.clock.step_s
        if person.turn_s > 0:
            intent.limit_mps = walls.mouth_m / person.turn_s
        elif person.turn_s < -model.lapse_s:
            give_up_turn(world, number)
        else:
            intent.open_passage = passage.door
    else:
        intent.keep_back_m = model.standoff_m
        intent.limit_mps = ti.min(intent.limit_mps, ti.max(walls.mouth_m - model.standoff_m, 0) / BRAKING_S)
        if walls.mouth_m < model.reach_m:
            claim = claim_of(walls.mouth_m / model.reach_m, number)
            ti.atomic_min(world.meter_states[walls.mouth_meter].lowest_claim, claim)


@ti.func
def stay_a_while(world: View, number: int, intent: View):
    """At an attraction, or where one stood when the alarm went."""
    person, mind = world.people[number], world.minds[number]
    head_for(person, mind.spot, mind.spot_m, intent)
    person.busy = world.clock.end_ms < mind.busy_until_ms
    person.progress_ms, person.best_m = world.clock.now_ms, -1.0
