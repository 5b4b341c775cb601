"""What takes people out of their way: a ticket machine or a check, and a shop or sign that draws them."""

import taichi as ti

from stationsim.engine.maths import DRAWN, LINGERING, SERVICE_TIME, chance, claim_of, claimant, length, spread_time
from stationsim.engine.memory import View
from stationsim.engine.passing import log_crossing
from stationsim.engine.state import UNCLAIMED
from stationsim.engine.waiting import BRAKING_S, is_at_door
from stationsim.station.rows import NONE

_AT_DESK_M = 0.7
_LONGEST_TICKET_MS = 254_000  # claims tell waits apart up to this, and longer ones by the order of arrival
_STROLLING = 0.5  # the share of the free speed below which somebody is in a queue, and has no eye for shops


@ti.func
def take_ticket(world: View, number: int, intent: View):
    """A desk serves people in the order in which they began to queue."""
    mind, passage = world.minds[number], world.passages[world.people[number].passage]
    if intent.waiting or is_at_door(world, intent.to_go_m):
        if mind.queued_ms == NONE:
            mind.queued_ms = world.clock.now_ms
        claim = claim_of(1 - (world.clock.now_ms - mind.queued_ms) / _LONGEST_TICKET_MS, number)
        ti.atomic_min(world.meter_states[passage.meter].lowest_claim, claim)


@ti.func
def call_to_desk(world: View, meter: int):
    turns, passage = world.meter_states[meter], world.passages[world.meters[meter].passage]
    if turns.holder != NONE:
        if world.people[turns.holder].meter != meter:
            turns.holder = NONE
    is_wanted = turns.lowest_claim != UNCLAIMED
    first = ti.select(is_wanted, claimant(turns.lowest_claim), 0)
    if turns.holder == NONE and is_wanted and world.minds[first].errands:  # an alarm may have come since the claim
        turns.holder = first
        person = world.people[turns.holder]
        person.meter, person.queued = meter, person.waiting
        person.turn_s = spread_time(
            world, SERVICE_TIME, turns.holder, passage.feature, passage.service_s, passage.service_spread
        )


@ti.func
def use_desk(world: View, person: View, walls: View, intent: View):
    """For somebody who has queued, stepping up is part of the time, so that a queue moves at the stated rate."""
    intent.limit_mps = ti.max(walls.mouth_m - world.portals_model.standoff_m, 0) / BRAKING_S
    if walls.mouth_m < _AT_DESK_M or person.queued:
        person.turn_s -= world.clock.step_s
    intent.is_served = (person.turn_s <= 0) & (walls.mouth_m < _AT_DESK_M)


@ti.func
def look_around(world: View, number: int, attraction_number: int):
    """Each attraction has one chance to draw each person, or group, who walks past it."""
    person, mind, model = world.people[number], world.minds[number], world.errands_model
    attraction, bit = world.attractions[attraction_number], 1 << (attraction_number & 31)
    is_free = (person.meter == NONE) & (person.waiting == 0) & (person.busy == 0) & (person.passage != NONE)
    if is_free and not mind.seen & bit and length(person.velocity) > _STROLLING * person.free_mps:
        share = attraction.share * world.kinds[world.minds[mind.leader].kind].curiosity
        if chance(world, DRAWN, mind.leader, attraction_number) < share:
            mind.seen |= bit
            mind.spot = attraction.position
            mind.spot_m = model.linger_near_m + (model.linger_far_m - model.linger_near_m) * chance(
                world, DRAWN, number, -1 - attraction_number
            )
            walk_s = ti.max(length(mind.spot - person.position) - mind.spot_m, 0) / person.free_mps
            linger_s = spread_time(world, LINGERING, mind.leader, attraction_number, attraction.linger_s, model.spread)
            person.busy, mind.busy_until_ms = 1, world.clock.now_ms + ti.cast(1000 * (walk_s + linger_s), int)
            log_crossing(world, number, attraction.feature, 1)
