"""A lift goes on in one direction while anybody wants it to, and lets people out before others get in.

No landing loads twice while another waits for its turn, so a busy one starves no other.
"""

import taichi as ti

from stationsim.engine.maths import clamp, length
from stationsim.engine.memory import View
from stationsim.engine.state import NEVER
from stationsim.engine.waiting import is_lately, leave_behind, places_of
from stationsim.station.rows import NONE
from stationsim.station.tables import OPEN


@ti.dataclass
class Riders:
    load: int  # in places, with those who are stepping in
    wanted: int  # a bit for each landing
    are_passing: int


@ti.dataclass
class Calls:
    waiting: int  # a bit for each landing
    may_board: int


@ti.func
def run_lift(world: View, number: int):
    lift, state = world.lifts[number], world.lift_states[number]
    landings, count = world.landings[lift.first_landing :], lift.end_landing - lift.first_landing
    riders, calls = count_riders(world, lift), take_calls(world, lift)
    state.room = lift.capacity - riders.load
    state.timer_s += world.clock.step_s
    if state.is_open:
        way_in, here = landings[state.landing].way_in, world.landing_states[lift.first_landing + state.landing]
        state.least_load = ti.min(state.least_load, riders.load)
        stops = riders.wanted | calls.waiting & calls.may_board * (state.room > 0)
        if riders.are_passing or riders.wanted >> state.landing & 1 or world.meter_states[lift.meter].busy_s > 0:
            state.timer_s = -2 * world.clock.step_s  # those who wait need a tick to see that they may come
        is_coming = is_lately(world, world.passage_states[way_in].coming_ms) & (state.room > 0)
        if state.timer_s > ti.select(is_coming, world.lifts_model.hold_s, 0):
            if state.least_load == 0 and calls.may_board >> state.landing & 1:
                here.owed_ms = NEVER
            if stops & ~(1 << state.landing):
                here.loaded_ms = ti.select(riders.load > state.least_load, world.clock.now_ms, here.loaded_ms)
                leave_behind(world, world.passages[way_in].feature, way_in)
                set_off(state, stops)
    else:
        target = landings[state.landing].level
        riding_s = ti.abs(target - state.from_level) * lift.level_s
        state.level = state.from_level + (target - state.from_level) * clamp(
            (state.timer_s - lift.stop_s / 2) / riding_s, 0, 1
        )
        if state.timer_s >= riding_s + lift.stop_s:
            state.level, state.is_open, state.timer_s = target, 1, -2 * world.clock.step_s
            state.least_load = riders.load

    for landing in range(count):
        way_in, way_out = (
            world.passage_states[landings[landing].way_in],
            world.passage_states[landings[landing].way_out],
        )
        is_here = state.is_open & (state.landing == landing)
        way_out.shut = (not is_here) | (way_out.closure != OPEN)
        way_in.shut = (not is_here) | (way_in.closure != OPEN) | ((riders.wanted | ~calls.may_board) >> landing & 1)
        way_in.room = state.room


@ti.func
def take_calls(world: View, lift: View) -> Calls:
    calls, oldest_ms = Calls(0, 0), NEVER
    landings, states = world.landings[lift.first_landing :], world.landing_states[lift.first_landing :]
    for landing in range(lift.end_landing - lift.first_landing):
        door, state = world.passage_states[landings[landing].way_in], states[landing]
        is_called = is_lately(world, door.called_ms) & (door.closure == OPEN)
        calls.waiting |= is_called << landing
        state.owed_ms = ti.select(is_called, ti.min(state.owed_ms, world.clock.now_ms), NEVER)
        oldest_ms = ti.min(oldest_ms, state.owed_ms)
    for landing in range(lift.end_landing - lift.first_landing):
        has_turn = (states[landing].owed_ms == oldest_ms) | (states[landing].loaded_ms <= oldest_ms)
        calls.may_board |= ti.cast(has_turn, int) << landing
    return calls


@ti.func
def count_riders(world: View, lift: View) -> Riders:
    """And free the places of those who have gone."""
    riders = Riders(0, 0, 0)
    for place in range(lift.first_place, lift.first_place + lift.capacity):
        holder = world.place_holders[place]
        if holder.index != NONE:
            person = world.people[holder.index]
            if person.space == lift.space or person.meter == lift.meter:
                riders.load += places_of(world, holder.index, lift.capacity)
                riders.are_passing |= (person.meter == lift.meter) | (person.passage == NONE)
                if person.space == lift.space and person.passage != NONE:
                    is_open = world.passage_states[person.passage].closure == OPEN
                    riders.wanted |= ti.cast(is_open, int) << (person.passage - world.spaces[lift.space].first_passage)
            else:
                holder.index = NONE
    return riders


@ti.func
def set_off(state: View, stops: int):
    onward = ti.select(state.direction > 0, stops >> state.landing + 1, stops & (1 << state.landing) - 1)
    state.direction = ti.select(onward != 0, state.direction, -state.direction)
    state.landing = state.landing + state.direction
    while not stops >> state.landing & 1:
        state.landing = state.landing + state.direction
    state.from_level, state.is_open, state.timer_s = state.level, 0, 0.0


@ti.func
def take_place(world: View, number: int, person: int) -> bool:
    """The free place that is farthest from the door, if there is room."""
    lift, door = world.lifts[number], world.passages[world.people[person].passage].mouth
    has_room = places_of(world, person, lift.capacity) <= world.lift_states[number].room
    if has_room:
        best, best_m = 0, -1.0
        for place in range(lift.first_place, lift.first_place + lift.capacity):
            distance_m = length(world.places[place].position - door)
            if world.place_holders[place].index == NONE and distance_m > best_m:
                best, best_m = place, distance_m
        world.place_holders[best].index = person
        world.minds[person].spot = world.places[best].position
    return has_room
