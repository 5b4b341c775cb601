"""Meters give out turns, in both directions, and newcomers step in."""

import taichi as ti

from stationsim.engine.errands import call_to_desk
from stationsim.engine.lifts import run_lift, take_place
from stationsim.engine.maths import ENTRY, chance, claimant, dot
from stationsim.engine.memory import Vec, View
from stationsim.engine.neighbours import runs_at
from stationsim.engine.passing import count_crossings
from stationsim.engine.state import UNCLAIMED
from stationsim.engine.trains import boarding_share, book_car, run_trains, work_door
from stationsim.engine.walls import tile_at
from stationsim.engine.ways import cell_at
from stationsim.station.rows import NONE
from stationsim.station.tables import LIFT, PLATFORM_EDGE, SERVICE

_THRESHOLD_M = 0.16  # newcomers appear this far inside
_IDLE_S = 0.15
_ENTRY_TRIES = 4
_BLOCKED_MS = 2000  # an escalator stays held this long after a rider could not step off


@ti.func
def serve_feature(world: View, number: int):
    feature, state, clock = world.features[number], world.feature_states[number], world.clock
    is_held = False
    if feature.kind == PLATFORM_EDGE:
        run_trains(world, number)
    elif feature.landing_patch != NONE:
        is_held = is_held_by_landing(world, feature, state)

    # The lanes of a wide entrance share one line outside, so whichever came first would let nearly everybody in.
    meters = feature.end_meter - feature.first_meter
    first = ti.cast(chance(world, ENTRY, number, -1 - clock.age) * meters, int)
    for step in range(meters):
        meter_number = feature.first_meter + (first + step) % meters
        meter, turns = world.meters[meter_number], world.meter_states[meter_number]
        # Unused turns are not saved up.
        turns.busy_s = ti.max(turns.busy_s - clock.step_s, -clock.step_s)
        newcomer = next_newcomer(world, number, meter_number)
        alighting = (newcomer != NONE) & (feature.kind == PLATFORM_EDGE)
        if feature.kind == PLATFORM_EDGE:
            work_door(world, number, meter_number, alighting)
        elif feature.kind == LIFT:
            run_lift(world, meter.lift)
        if feature.kind == SERVICE:
            call_to_desk(world, meter_number)
        elif newcomer != NONE and (turns.inward_turn or alighting or turns.lowest_claim == UNCLAIMED):
            if turns.busy_s <= 0:
                turns.inward_turn = 0
                if admit(world, newcomer, meter):
                    world.sources[meter.source].next += 1
                    turns.busy_s += meter.interval_s / state.haste
        elif turns.lowest_claim != UNCLAIMED and turns.busy_s <= world.portals_model.lead_s and not is_held:
            give_turn(world, number, meter_number, claimant(turns.lowest_claim))
        turns.lowest_claim = UNCLAIMED


@ti.func
def next_newcomer(world: View, feature: int, meter_number: int) -> int:
    """Who may come in now: from the street until an alarm, or from the train that has its doors open."""
    meter, state, newcomer = world.meters[meter_number], world.feature_states[feature], NONE
    if meter.source != NONE and world.meter_states[meter_number].lets_in:
        source = world.sources[meter.source]
        if source.next < source.end:
            first = world.arrivals[source.next].index
            if world.people[first].due_ms <= world.clock.now_ms:
                stop = world.minds[first].stop
                if ti.select(stop == NONE, world.clock.evacuating == 0, (stop == state.stop) & state.has_train):
                    newcomer = first
    return newcomer


@ti.func
def give_turn(world: View, feature: int, meter_number: int, number: int):
    person, meter, turns = world.people[number], world.meters[meter_number], world.meter_states[meter_number]
    if person.passage != NONE:
        passage = world.passages[person.passage]
        may_pass, haste = world.passage_states[person.passage].shut == 0, world.feature_states[feature].haste
        if may_pass and passage.most_places > 0:
            if meter.lift == NONE:
                haste *= boarding_share(world, feature, meter_number)
                may_pass = book_car(world, feature, meter_number, number)
            else:
                may_pass = take_place(world, meter.lift, number)
        if may_pass:
            is_past_neck = passage.has_apron & (passage.apron_m < world.portals_model.reach_m)
            person.meter, person.turn_s = meter_number, turns.busy_s
            person.queued = (turns.busy_s > _IDLE_S) & (not is_past_neck)
            turns.busy_s += meter.interval_s / (haste * passage.haste)
            turns.inward_turn = 1


@ti.func
def is_held_by_landing(world: View, feature: View, state: View) -> bool:
    """The landing is full, and a hazard, while a crowd on it leaves a rider no room to step off."""
    clock, model = world.clock, world.portals_model
    density = world.patch_states[feature.landing_patch].recent_density
    is_full = (clock.now_ms - state.blocked_ms < _BLOCKED_MS) & (density > model.blocking_density)
    is_packed = density > model.landing_density
    is_full |= (clock.now_ms - state.arriving_ms < _BLOCKED_MS) & is_packed
    if is_full:
        state.hazard_ms += ti.cast(1000 * clock.step_s + 0.5, int)
        if state.first_hazard_ms == NONE:
            state.first_hazard_ms, state.hazard_patch = clock.now_ms, feature.landing_patch
    return is_full | is_packed


@ti.func
def admit(world: View, number: int, meter: View) -> bool:
    """Let somebody in at a free spot of a meter's mouth, if one is found."""
    clock = world.clock
    space = world.spaces[meter.space]
    level, spot, inward = space.level, Vec(0), Vec(0)
    has_room = False
    for attempt in range(_ENTRY_TRIES):
        if not has_room:
            share = chance(world, ENTRY, number, clock.age * _ENTRY_TRIES + attempt)
            chosen = world.spots[meter.first_spot + ti.cast(share * (meter.end_spot - meter.first_spot), int)]
            spot, inward = chosen.position + chosen.inward * _THRESHOLD_M, chosen.inward
            has_room = True
            runs = runs_at(world, spot)
            for row in range(3):
                for slot in range(runs.first[row], runs.end[row]):
                    body = world.bodies[slot]
                    offset = body.position - spot
                    is_close = dot(offset, offset) < world.portals_model.entry_room_m**2
                    if is_close and ti.abs(body.level - level) < space.levels_in_sight:
                        has_room = False
    cell = world.cells[space.first_cell + cell_at(world, space, spot)]
    # Each who found a gap in a packed crowd would pack it tighter. Riders must get off, or those waiting never move.
    if world.minds[number].stop == NONE:
        has_room &= world.patch_states[cell.patch].density < world.portals_model.entry_density
    if has_room:
        person = world.people[number]
        person.position, person.anchor, person.space = spot, spot, meter.space
        person.heading = inward
        person.velocity = inward * (person.free_mps / 2)
        person.in_ms = clock.end_ms
        person.progress_ms = person.in_ms
        person.regime = world.areas[cell.area].regime
        count_crossings(world, number, tile_at(space, spot), spot - inward * (2 * _THRESHOLD_M), spot)
        slot = clock.inside + ti.atomic_add(clock.newcomers, 1)
        body, filing = world.moved[slot], world.filings[slot]
        body.position, body.level, body.radius_m, body.velocity = spot, level, person.radius_m, person.velocity
        body.heading, body.passage, body.to_go_m, body.person = person.heading, NONE, 0.0, number
        body.precedence = 1
        filing.regime, filing.on_lattice, filing.density, filing.push = person.regime, 0, 0.0, Vec(0)
        filing.patch, person.platform = cell.patch, world.patches[cell.patch].platform
    return has_room
