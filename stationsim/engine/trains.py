"""Trains come, open their doors, exchange people and leave, and one that is late holds the next on its track back."""

import taichi as ti

from stationsim.engine.maths import clamp
from stationsim.engine.memory import View
from stationsim.engine.state import NEVER, ROUND_MS
from stationsim.engine.waiting import is_lately, leave_behind
from stationsim.station.rows import NONE
from stationsim.station.tables import OPEN

_LONGEST_WAIT_S = 3_600.0


@ti.func
def run_trains(world: View, number: int):
    state, now_ms = world.feature_states[number], world.clock.now_ms
    if state.stop < state.end_stop:
        stop, call = world.stops[state.stop], world.stop_states[state.stop]
        due_ms = ti.select(state.has_train, call.opened_ms + stop.dwell_ms, stop.opens_ms)
        if stop.ahead != NONE and not state.has_train:
            ahead = world.stop_states[stop.ahead]
            due_ms = ti.select(now_ms >= ahead.gone_ms, ti.max(due_ms, ahead.left_ms + stop.gap_ms), NEVER)
        if now_ms >= due_ms:
            # What is on time to within a tick is on time, or the lost ticks would add up.
            moment_ms = ti.select(now_ms - due_ms < ROUND_MS // 2, due_ms, now_ms)
            doors = look_at_doors(world, number)
            if not state.has_train:
                if doors.are_usable:
                    state.has_train, state.boarding, call.opened_ms = 1, 1, moment_ms
            elif now_ms >= call.opened_ms + stop.longest_ms or not (doors.have_riders or doors.have_boarders):
                if state.boarding and not world.clock.evacuating:
                    call.left_behind = leave_behind(world, number, NONE)
                state.boarding = 0
                if not doors.have_riders:
                    state.has_train, call.left_ms, call.gone_ms = 0, moment_ms, world.clock.end_ms
                    state.stop += 1


@ti.dataclass
class Doors:
    are_usable: int
    have_riders: int  # who are yet to alight
    have_boarders: int


@ti.func
def look_at_doors(world: View, number: int) -> Doors:
    feature, doors = world.features[number], Doors(0, 0, 0)
    for meter_number in range(feature.first_meter, feature.end_meter):
        meter = world.meters[meter_number]
        source = world.sources[meter.source]
        doors.are_usable |= world.meter_states[meter_number].lets_in
        doors.have_boarders |= is_lately(world, world.passage_states[meter.passage].coming_ms)
        if source.next < source.end:
            doors.have_riders |= (
                world.minds[world.arrivals[source.next].index].stop == world.feature_states[number].stop
            )
    return doors


@ti.func
def car_at(world: View, number: int, meter: int) -> int:
    """Of the train that is at the platform."""
    feature, stop = world.features[number], world.stops[world.feature_states[number].stop]
    return stop.first_car + (meter - feature.first_meter) * stop.cars // (feature.end_meter - feature.first_meter)


@ti.func
def car_with_room(world: View, number: int, meter: int, counts_bookings: int) -> int:
    """The one behind a door; or the nearest, in a train that people can walk through."""
    stop, own = world.stops[world.feature_states[number].stop], car_at(world, number, meter)
    found = NONE
    for step in range(ti.select(stop.walk_through, 2 * stop.cars, 1)):
        car = own + (step + 1) // 2 * (step % 2 * 2 - 1)
        if found == NONE and stop.first_car <= car < stop.first_car + stop.cars:
            state = world.car_states[car]
            if ti.select(counts_bookings, state.booked, state.boarded) < world.cars[car].space:
                found = car
    return found


@ti.func
def boarding_share(world: View, number: int, meter: int) -> float:
    """Of a door's rate. The last few to get in by each door have to squeeze in."""
    feature, car, model = world.features[number], car_at(world, number, meter), world.portals_model
    doors = (feature.end_meter - feature.first_meter) / world.stops[world.feature_states[number].stop].cars
    room = (world.cars[car].space - world.car_states[car].booked) / (doors * model.crowded_places)
    return model.crowded_boarding + (1 - model.crowded_boarding) * clamp(room, 0, 1)


@ti.func
def work_door(world: View, number: int, meter: int, alighting: int):
    """Those who alight go first."""
    state, door = world.feature_states[number], world.passage_states[world.meters[meter].passage]
    door.shut, door.is_full = 1, 0
    if state.boarding:
        door.is_full = car_with_room(world, number, meter, 0) == NONE
        door.shut = alighting | door.is_full | (door.closure != OPEN) | world.clock.evacuating
        door.closes_ms = world.stop_states[state.stop].opened_ms + world.stops[state.stop].longest_ms


@ti.func
def book_car(world: View, number: int, meter: int, person: int) -> bool:
    car = car_with_room(world, number, meter, 1)
    if car != NONE:
        world.car_states[car].booked += 1
        world.minds[person].car = car
    return car != NONE


@ti.func
def next_train_s(world: View, passage: int) -> float:
    """The wait for a train with room behind this door."""
    state = world.feature_states[world.passages[passage].feature]
    stop = state.stop + (state.has_train & (world.passage_states[passage].is_full | (state.boarding == 0)))
    wait_s = _LONGEST_WAIT_S
    if stop < state.end_stop:
        wait_s = clamp((world.stops[stop].opens_ms - world.clock.now_ms) / 1000, 0, _LONGEST_WAIT_S)
        if stop > state.stop:
            wait_s = ti.max(wait_s, world.portals_model.train_gap_s)
    return wait_s
