"""Which passage next: the quickest way over the graph of passages, with live walking and waiting times."""

import taichi as ti

from stationsim.engine.density import delay_m
from stationsim.engine.maths import EFFORT, PATIENCE, TASTE, chance, clamp
from stationsim.engine.memory import Vec, View
from stationsim.engine.state import FAR, QUEUE_BINS, ROUND_S
from stationsim.engine.ways import cell_at, read_way
from stationsim.station.rows import NONE
from stationsim.station.schedule import CLOSED_FOR_NOW, OPEN, STREET
from stationsim.station.tables import GATES, PLATFORM_EDGE

# Penalties rank ways before time does: open before closed for now, and then by how few gates they pass.
_GATE_S = 5_000.0
_LONGEST_TRAIN_WAIT_S = 3_600.0
_CLOSED_S = 100_000.0
_BINS_PER_ROOT_M = 3.0  # queue bins widen with distance
_AT_PORTAL_BIN, _SHORT_QUEUE = 3, 4
_LEAST_EFFICIENCY = 0.1
_ROUNDS_PER_PLAN = 4
_COMMITTED_M = 1.0  # nobody this near an open portal turns away
_OPPOSED_WEIGHT = 2.0  # a queue on the far side counts double, which sorts gates and stairs into one-way use


@ti.func
def queue_place(to_go_m: float) -> float:
    return ti.min(_BINS_PER_ROOT_M * ti.sqrt(to_go_m), QUEUE_BINS - 0.01)


@ti.func
def join_count(world: View, passage: int, to_go_m: float, is_queueing: int):
    place = ti.cast(queue_place(to_go_m), int)
    if place < QUEUE_BINS - 1:  # those farther off are in nobody's way yet
        world.queue_bins[passage * QUEUE_BINS + place].counted += 1
    if is_queueing:
        world.passage_states[passage].counted += 1


@ti.func
def tally_passage(world: View, number: int):
    passage, state = world.passages[number], world.passage_states[number]
    bins = world.queue_bins[number * QUEUE_BINS :]
    nearer = 0
    for place in range(QUEUE_BINS):
        nearer = nearer + bins[place].counted
        bins[place].nearer, bins[place].counted = nearer, 0
    state.queue, state.counted = state.counted, 0
    is_tested = (bins[_AT_PORTAL_BIN].nearer > 0) & (state.queue > _SHORT_QUEUE) & (state.shut == 0)
    efficiency = ti.select(is_tested, state.served / (passage.per_s * ROUND_S), 1)
    state.efficiency += (efficiency - state.efficiency) * (ROUND_S / world.routes_model.memory_s)
    state.served = 0
    closure = ti.select(passage.closable, world.feature_states[passage.feature].closure, OPEN)
    # Only along with the plans: against a stale plan, a train that has just left would send people round in a circle.
    if is_planning(world):
        state.penalty_s = ti.select(closure == OPEN, 0, ti.select(closure == CLOSED_FOR_NOW, _CLOSED_S, FAR))
        kind = world.features[passage.feature].kind
        if kind == GATES and not world.clock.evacuating:
            state.penalty_s += _GATE_S
        elif kind == PLATFORM_EDGE:
            state.penalty_s += next_train_s(world, passage.feature)
    if not passage.metered:
        state.shut = closure != OPEN


@ti.func
def is_train_full(world: View, stop: int) -> bool:
    return world.stop_states[stop].boarded >= world.stops[stop].space


@ti.func
def next_train_s(world: View, feature: int) -> float:
    """The wait for a train with room."""
    state = world.feature_states[feature]
    stop = state.stop
    if stop < state.end_stop:
        stop += is_train_full(world, stop)
    wait_s = _LONGEST_TRAIN_WAIT_S
    if stop < state.end_stop:
        wait_s = clamp((world.stops[stop].opens_ms - world.clock.now_ms) / 1000, 0, _LONGEST_TRAIN_WAIT_S)
    return wait_s


@ti.func
def served_per_s(world: View, number: int) -> float:
    """People judge a queue by how it moves: a held escalator or a stair full of oncoming people is slow."""
    return world.passages[number].per_s * clamp(world.passage_states[number].efficiency, _LEAST_EFFICIENCY, 1)


@ti.func
def walking_s(world: View, number: int, space: View, cell: int, to_go_m: float) -> float:
    """At the mean speed for everybody: a slow walker who timed only the next leg at their own would go in circles."""
    passage = world.passages[number]
    metres = to_go_m
    if world.passage_states[number].has_detours:
        metres += delay_m(world, passage, world.cells[space.first_cell + cell].patch - space.first_patch)
    return metres / ti.select(passage.belt_mps > 0, passage.belt_mps, passage.pace * world.people_model.free_speed_mps)


@ti.func
def is_planning(world: View) -> int:
    return world.clock.replan | (world.clock.round % _ROUNDS_PER_PLAN == 0)


@ti.func
def time_links(world: View, number: int):
    """The seconds from just beyond a passage until through each passage out of the next space."""
    passage = world.passages[number]
    if is_planning(world) and passage.next_space != NONE:
        space = world.spaces[passage.next_space]
        cell = cell_at(world, space, passage.arrival)
        for onward in range(space.first_passage, space.end_passage):
            following, state = world.passages[onward], world.passage_states[onward]
            to_go_m = read_way(world, following, cell, passage.arrival).to_go_m
            walk_s = walking_s(world, onward, space, cell, to_go_m)
            wait_s = state.queue / served_per_s(world, onward)
            seconds = (
                ti.select(state.shut, walk_s + wait_s, ti.max(walk_s, wait_s)) + following.effort_s + state.penalty_s
            )
            # A door must not look better from afar than from its own platform, or people would leave and come back.
            seconds += ti.max(following.taste_s - world.routes_model.taste_s, 0)
            seconds += world.routes_model.turn_back_s * (following.next_space == passage.space)
            world.links[passage.first_link + onward - space.first_passage].value = ti.select(
                to_go_m < FAR, seconds, FAR
            )


@ti.func
def plan_goal(world: View, goal: int):
    """Bellman and Ford's shortest paths from beyond each passage to one goal."""
    count = world.passages.count
    remaining = world.remaining[goal * count :]
    if is_planning(world):
        for number in range(count):
            arrives = world.accepts[goal * world.features.count + world.passages[number].feature].index
            remaining[number].value = ti.select(arrives, 0, FAR)
        improved = 1
        while improved:
            improved = 0
            for number in range(count):
                passage = world.passages[number]
                if passage.next_space != NONE:
                    space = world.spaces[passage.next_space]
                    links = world.links[passage.first_link - space.first_passage :]
                    best_s = FAR
                    for onward in range(space.first_passage, space.end_passage):
                        best_s = ti.min(best_s, links[onward].value + remaining[onward].value)
                    if best_s < remaining[number].value:
                        remaining[number].value = best_s
                        improved = 1


@ti.func
def people_ahead(world: View, number: int, to_go_m: float) -> float:
    place = queue_place(to_go_m)
    whole = ti.cast(place, int)
    bins = world.queue_bins[number * QUEUE_BINS :]
    before = ti.select(whole > 0, bins[ti.max(whole - 1, 0)].nearer, 0)
    return before + (bins[whole].nearer - before) * (place - whole)


@ti.func
def waiting_s(world: View, number: int, to_go_m: float) -> float:
    """How long those nearer to a passage, and those coming the other way, will take to pass it."""
    passage = world.passages[number]
    ahead = people_ahead(world, number, to_go_m)
    if passage.back != NONE:
        ahead += _OPPOSED_WEIGHT * world.queue_bins[passage.back * QUEUE_BINS + QUEUE_BINS // 3].nearer
    return ahead / served_per_s(world, number)


@ti.func
def choose_passage(world: View, number: int, cell: int, position: Vec):
    """Take the way with the least expected time. With no way to their goal, people make for the street."""
    person, model = world.people[number], world.routes_model
    space = world.spaces[person.space]
    patience = 1 + model.patience_spread * (2 * chance(world, PATIENCE, number, 0) - 1)
    effort = 2 * chance(world, EFFORT, number, 0)
    chosen = NONE
    for attempt in range(2):
        if chosen == NONE:
            goal = ti.select(attempt | world.clock.evacuating, STREET, person.goal)
            best_s = FAR / 2
            for option in range(space.first_passage, space.end_passage):
                passage, state = world.passages[option], world.passage_states[option]
                seconds = world.remaining[goal * world.passages.count + option].value + state.penalty_s
                if seconds < best_s + model.margin_s or (option == person.passage and seconds < FAR / 2):
                    to_go_m = read_way(world, passage, cell, position).to_go_m
                    walk_s = walking_s(world, option, space, cell, to_go_m)
                    wait_s = patience * waiting_s(world, option, to_go_m)
                    # Those ahead pass while one walks, so the longer of the two times counts.
                    # At a shut door nobody passes meanwhile, and a walk only fills time that is lost anyway.
                    local_s = ti.select(state.shut, model.idle_walk * walk_s + wait_s, ti.max(walk_s, wait_s))
                    seconds += (
                        local_s + effort * passage.effort_s + passage.taste_s * chance(world, TASTE, number, option)
                    )
                    seconds += model.turn_back_s * (passage.next_space == person.last_space)
                    if option == person.passage:
                        seconds -= model.margin_s + model.margin_share * local_s
                        seconds -= _GATE_S / 2 * (to_go_m < _COMMITTED_M)
                    if seconds < best_s and to_go_m < FAR:
                        best_s, chosen = seconds, option
    if chosen != person.passage:
        person.passage, person.meter, person.waiting = chosen, NONE, 0
        person.best_m, person.detour = -1.0, Vec(0)
