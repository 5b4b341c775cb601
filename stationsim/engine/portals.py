"""Meters give out turns, in both directions; newcomers step in; trains open and close their doors."""

import taichi as ti

from stationsim.engine.maths import ENTRY, chance, claimant, dot, left_of, length, unit
from stationsim.engine.memory import Vec, View
from stationsim.engine.neighbours import candidate_slot, candidates_at
from stationsim.engine.passing import count_crossings
from stationsim.engine.routes import is_train_full
from stationsim.engine.state import UNCLAIMED
from stationsim.engine.walls import tile_at
from stationsim.engine.ways import cell_at
from stationsim.station.rows import NONE
from stationsim.station.schedule import OPEN
from stationsim.station.tables import ESCALATOR, PLATFORM_EDGE

_THRESHOLD_M = 0.16  # newcomers appear this far inside
_JAMB_GAP_M = 0.2
_IDLE_S = 0.15
_ENTRY_TRIES = 4
_BLOCKED_MS = 2000  # an escalator stays held this long after a rider could not step off


@ti.func
def serve_feature(world: View, number: int):
    feature, state, clock = world.features[number], world.feature_states[number], world.clock
    is_open = state.closure == OPEN
    lets_out = is_open
    held = False
    if feature.kind == PLATFORM_EDGE:
        run_trains(world, number)
        lets_out = is_open & (state.boarding != 0)
    elif feature.kind == ESCALATOR:
        held = landing_is_full(world, feature, state)
    lets_in = is_open & ((clock.evacuating == 0) | (feature.kind == PLATFORM_EDGE))

    for meter_number in range(feature.first_meter, feature.end_meter):
        meter, turns = world.meters[meter_number], world.meter_states[meter_number]
        # Unused turns are not saved up.
        turns.busy_s = ti.max(turns.busy_s - clock.step_s, -clock.step_s)
        newcomer = NONE
        if meter.source != NONE and lets_in:
            source = world.sources[meter.source]
            if source.next < source.end and world.people[world.arrivals[source.next].index].due_ms <= clock.now_ms:
                newcomer = world.arrivals[source.next].index
        alighting = (newcomer != NONE) & (feature.kind == PLATFORM_EDGE)
        if newcomer != NONE and (turns.inward_turn or alighting or turns.lowest_claim == UNCLAIMED):
            if turns.busy_s <= 0:
                turns.inward_turn = 0
                if admit(world, newcomer, meter):
                    world.sources[meter.source].next += 1
                    turns.busy_s += meter.interval_s
        elif turns.lowest_claim != UNCLAIMED and turns.busy_s <= world.portals_model.lead_s:
            if lets_out and not held and (state.room > 0 or feature.kind != PLATFORM_EDGE):
                person = world.people[claimant(turns.lowest_claim)]
                if person.out_ms == NONE:
                    passage = world.passages[ti.max(meter.passage, 0)]
                    is_past_neck = passage.has_apron & (passage.apron_m < world.portals_model.reach_m)
                    person.meter, person.turn_s = meter_number, turns.busy_s
                    person.queued = (turns.busy_s > _IDLE_S) & (not is_past_neck)
                    turns.busy_s += meter.interval_s
                    turns.inward_turn = 1
                    state.room -= 1
        turns.lowest_claim = UNCLAIMED

        shut = (not lets_out) | alighting
        if feature.kind == PLATFORM_EDGE and lets_out:
            shut = alighting | is_train_full(world, state.stop)
        if meter.passage != NONE:
            world.passage_states[meter.passage].shut = shut
            if world.passages[meter.passage].back != NONE:
                world.passage_states[world.passages[meter.passage].back].shut = shut


@ti.func
def run_trains(world: View, feature: int):
    state, clock = world.feature_states[feature], world.clock
    if state.stop < state.end_stop:
        stop = world.stops[state.stop]
        if clock.now_ms >= stop.closes_ms:
            is_full = is_train_full(world, state.stop)
            for slot in range(clock.inside):
                body = world.bodies[slot]
                if body.passage != NONE and world.passages[body.passage].feature == feature:
                    is_near = body.to_go_m < world.portals_model.wait_reach_m
                    if world.people[body.person].has_waited or (is_full and is_near):
                        world.stop_states[state.stop].left_behind += 1
            state.boarding = 0
            state.stop += 1
        elif clock.now_ms >= stop.opens_ms and not state.boarding:
            state.boarding, state.room = 1, stop.space


@ti.func
def landing_is_full(world: View, feature: View, state: View) -> bool:
    clock = world.clock
    is_dense = world.patch_states[feature.landing_patch].recent_density > world.portals_model.landing_density
    is_full = is_dense | (clock.now_ms - state.blocked_ms < _BLOCKED_MS)
    if is_full:
        state.hazard_ms += ti.cast(1000 * clock.step_s + 0.5, int)
        if state.first_hazard_ms == NONE:
            state.first_hazard_ms = clock.now_ms
    return is_full


@ti.func
def admit(world: View, number: int, meter: View) -> bool:
    """Let somebody in at a free spot of a meter's mouth, if one is found."""
    clock = world.clock
    along = unit(meter.end - meter.start)
    width_m = length(meter.end - meter.start)
    gap_m = ti.min(_JAMB_GAP_M, width_m / 2)
    level = world.spaces[meter.space].level
    spot = Vec(0)
    has_room = False
    for attempt in range(_ENTRY_TRIES):
        if not has_room:
            across_m = gap_m + (width_m - 2 * gap_m) * chance(world, ENTRY, number, clock.age * _ENTRY_TRIES + attempt)
            spot = meter.start + along * across_m + left_of(along) * _THRESHOLD_M
            has_room = True
            near = candidates_at(world, spot)
            for candidate in range(near.count):
                body = world.bodies[candidate_slot(near, candidate)]
                offset = body.position - spot
                is_close = dot(offset, offset) < world.portals_model.entry_room_m**2
                if is_close and ti.abs(body.level - level) < clock.levels_in_sight:
                    has_room = False
    if has_room:
        person = world.people[number]
        person.position, person.anchor, person.space = spot, spot, meter.space
        person.heading = left_of(along)
        person.velocity = left_of(along) * (person.free_mps / 2)
        person.in_ms = clock.end_ms
        person.progress_ms = person.in_ms
        space = world.spaces[meter.space]
        person.regime = world.areas[world.cells[space.first_cell + cell_at(world, space, spot)].area].regime
        count_crossings(world, number, tile_at(space, spot), spot - left_of(along) * (2 * _THRESHOLD_M), spot)
        slot = clock.inside + ti.atomic_add(clock.newcomers, 1)
        body, filing = world.moved[slot], world.filings[slot]
        body.position, body.level, body.radius_m, body.velocity = spot, level, person.radius_m, person.velocity
        body.heading, body.passage, body.to_go_m, body.person = person.heading, NONE, 0.0, number
        body.precedence = 1
        filing.regime, filing.on_lattice = person.regime, 0
    return has_room
