"""Which passage next: the quickest way over the graph of passages, with live walking and waiting times."""

import taichi as ti

from stationsim.engine.density import delay_m
from stationsim.engine.maths import EFFORT, ESCALATOR_SIDE, PATIENCE, TASTE, chance, least
from stationsim.engine.memory import Vec, View
from stationsim.engine.queues import oncoming, served_per_s, tally_queue, waiting_s
from stationsim.engine.trains import next_train_s
from stationsim.engine.ways import cell_at, read_way
from stationsim.station.goals import STREET
from stationsim.station.rows import FAR, NONE
from stationsim.station.tables import CLOSED_FOR_NOW, EITHER_SIDE, GATES, HELD, OPEN, PLATFORM_EDGE, WALKING_SIDE

# Penalties rank ways before time does: open before closed for now, and then by how few gates they pass.
_GATE_S = 5_000.0
_CLOSED_S = 100_000.0
_TOGETHER_S = 1_000.0
_ROUNDS_PER_PLAN = 4
_COMMITTED_M = 1.0  # nobody this near an open portal turns away
_ERRAND, _GOAL, _STREET, _ANY_WAY_OFF = range(4)  # what people try for, in turn


@ti.func
def closure_s(world: View, closure: int) -> float:
    shut_s = ti.select(closure == CLOSED_FOR_NOW, _CLOSED_S, FAR)
    return ti.select(closure == OPEN, 0, ti.select(closure == HELD, world.routes_model.held_s, shut_s))


@ti.func
def cut_off_s(world: View, space: int) -> float:
    """What a way counts for that has no field: it is worth waiting for if a zone that bars it will open again."""
    return ti.select(world.space_states[space].closure == CLOSED_FOR_NOW, _CLOSED_S, FAR)


@ti.func
def weigh_passage(world: View, number: int):
    passage, state = world.passages[number], world.passage_states[number]
    tally_queue(world, number)
    # Only along with the plans: against a stale plan, a train that has just left would send people round in a circle.
    if is_planning(world):
        state.penalty_s = closure_s(world, state.closure)
        kind = world.features[passage.feature].kind
        if kind == GATES and not world.clock.evacuating:
            state.penalty_s += _GATE_S
        elif kind == PLATFORM_EDGE:
            state.penalty_s += next_train_s(world, number)
    if passage.most_places == 0 and not passage.in_lift:  # trains and lifts work their own doors
        state.shut = state.closure != OPEN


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
            to_go_m = read_way(world, following, cell, passage.arrival, 0).to_go_m
            walk_s = walking_s(world, onward, space, cell, to_go_m)
            wait_s = (state.queue + oncoming(world, onward)) / served_per_s(world, onward)
            seconds = (
                ti.select(state.shut, walk_s + wait_s, ti.max(walk_s, wait_s)) + following.effort_s + state.penalty_s
            )
            # A door must not look better from afar than from its own platform, or people would leave and come back.
            seconds += ti.max(following.taste_s - world.routes_model.taste_s, 0)
            # Or a walker would pass one moving walkway by, on the way to the next.
            seconds -= following.walking_saves_s * following.walking_share * (passage.belt_mps > 0)
            rides_on = (following.closable == 0) & (following.in_lift == 0) & (following.sense == passage.sense)
            seconds += world.routes_model.turn_back_s * ((following.next_space == passage.space) & (not rides_on))
            if to_go_m >= FAR:
                seconds = cut_off_s(world, passage.next_space) + state.penalty_s
            link = world.links[passage.first_link + onward - space.first_passage]
            link.seconds, link.needs_feet = seconds, 0
            if following.step_free_rows > 0 and to_go_m < FAR:
                link.needs_feet = read_way(world, following, cell, passage.arrival, 1).to_go_m >= FAR


@ti.func
def toll_s(world: View, plan: int, number: int) -> float:
    """What a passage counts for, beyond its time, with people of one goal and manner."""
    passage, manner = world.passages[number], world.manners[plan % world.manners.count]
    seconds = world.tolls[plan // world.manners.count * world.passages.count + number].value
    seconds += (manner.stair_effort - 1) * passage.effort_s
    if passage.delay_s > 0:
        seconds += passage.delay_s + manner.lift_effort * world.routes_model.lift_effort_s
    return ti.select(manner.step_free & passage.needs_feet, FAR, seconds)


@ti.func
def plan_goal(world: View, plan: int):
    """Bellman and Ford's shortest paths from each passage to one goal, for people of one manner."""
    count = world.passages.count
    remaining, step_free = world.remaining[plan * count :], world.manners[plan % world.manners.count].step_free
    if is_planning(world):
        for number in range(count):
            remaining[number].value = FAR
            if world.passages[number].next_space == NONE:
                remaining[number].value = toll_s(world, plan, number)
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
                        link_s = ti.select(step_free & links[onward].needs_feet, FAR, links[onward].seconds)
                        best_s = least(best_s, link_s + remaining[onward].value)
                    if best_s < FAR / 2:
                        best_s += toll_s(world, plan, number)
                        if best_s < remaining[number].value:
                            remaining[number].value = best_s
                            improved = 1


@ti.func
def goal_now(world: View, number: int) -> int:
    """The first errand that is still to do, or else the person's own goal."""
    errands, goal = world.minds[number].errands, world.people[number].goal
    if errands:
        goal = world.errand_goals[ti.math.popcnt(ti.cast((errands & -errands) - 1, ti.u32))].index
    return goal


@ti.func
def choose_passage(world: View, number: int, cell: int, position: Vec):
    """With no way to an errand, people drop it; with none to their goal, they make for the street; and with none
    there either, they at least get off a flight or out of a lift.
    """
    person, mind = world.people[number], world.minds[number]
    chosen = NONE
    for attempt in range(ti.select(mind.errands, _ERRAND, _GOAL), _ANY_WAY_OFF + 1):
        if chosen == NONE:
            goal = ti.select(attempt == _GOAL, person.goal, STREET)
            if attempt == _ERRAND:
                goal = goal_now(world, number)
            chosen = quickest_way(world, number, cell, position, goal, attempt == _ANY_WAY_OFF)
            if chosen == NONE and attempt == _ERRAND:
                mind.errands, mind.has_dropped_errand = mind.errands & mind.errands - 1, 1
    if chosen != person.passage:
        person.passage, person.meter, person.waiting = chosen, NONE, 0
        person.door = ti.select(chosen == NONE, NONE, world.passages[ti.max(chosen, 0)].door)
        person.best_m, person.detour = -1.0, Vec(0)
        if chosen == NONE:  # trapped from now, however long they had stood before
            person.progress_ms = world.clock.now_ms


@ti.func
def quickest_way(world: View, number: int, cell: int, position: Vec, goal: int, any_way_off: int) -> int:
    """The way with the least expected time. A group has the tastes of its leader."""
    person, mind, model = world.people[number], world.minds[number], world.routes_model
    space, who = world.spaces[person.space], mind.leader
    patience = 1 + model.patience_spread * (2 * chance(world, PATIENCE, who, 0) - 1)
    patience *= ti.select(mind.has_responded & mind.is_habitual, world.emergency_model.habit_wait, 1)
    effort = 2 * chance(world, EFFORT, who, 0)
    remaining = world.remaining[(goal * world.manners.count + world.kinds[mind.kind].manner) * world.passages.count :]
    chosen, best_s = NONE, FAR / 2
    for option in range(space.first_passage, space.end_passage):
        passage, state = world.passages[option], world.passage_states[option]
        seconds = ti.select(any_way_off, FAR * passage.closable, remaining[option].value) + state.penalty_s
        seconds -= _TOGETHER_S * (option == mind.leaders_way)
        if passage.side != EITHER_SIDE:
            share = passage.walking_share * world.kinds[world.minds[who].kind].escalator_walking
            is_walker, is_walking_side = chance(world, ESCALATOR_SIDE, who, 0) < share, passage.side == WALKING_SIDE
            reluctance_s = ti.max(model.other_side_s - world.waits[number].lost_s, 0)  # a queue wears it down
            seconds += ti.select(share > 0, reluctance_s, FAR) * (is_walker != is_walking_side)
            seconds -= passage.walking_saves_s * is_walker  # on either side, or they would never change sides
        if seconds < best_s + model.margin_s or (option == person.passage and seconds < FAR / 2):
            to_go_m = read_way(world, passage, cell, position, person.needs_step_free).to_go_m
            if to_go_m >= FAR:
                seconds, to_go_m = seconds + cut_off_s(world, person.space), _COMMITTED_M
            walk_s = walking_s(world, option, space, cell, to_go_m)
            wait_s = patience * waiting_s(world, option, to_go_m)
            # Those ahead pass while one walks, so the longer of the two times counts.
            # At a shut door nobody passes meanwhile, and a walk only fills time that is lost anyway.
            local_s = ti.select(state.shut, model.idle_walk * walk_s + wait_s, ti.max(walk_s, wait_s))
            seconds += local_s + effort * passage.effort_s + passage.taste_s * chance(world, TASTE, who, option)
            seconds += model.turn_back_s * (
                (passage.next_space == person.last_space) | (passage.far_floor == mind.last_floor)
            )
            if option == person.passage:
                seconds -= model.margin_s + model.margin_share * local_s
                seconds -= _GATE_S / 2 * (to_go_m < _COMMITTED_M) * (state.is_full == 0)
            elif person.passage != NONE:
                seconds += out_of_reach_s(world, person.passage, option, ti.max(walk_s, wait_s))
            if seconds < best_s:
                best_s, chosen = seconds, option
    return chosen


@ti.func
def out_of_reach_s(world: View, own: int, other: int, needed_s: float) -> float:
    """Nobody gives up their place at a full door for one that will have closed before they get in, nor leaves the
    platform to come back to it elsewhere.
    """
    own_state, state, passage = world.passage_states[own], world.passage_states[other], world.passages[other]
    is_too_late = needed_s > (state.closes_ms - world.clock.now_ms) / 1000
    is_lost = (world.passages[own].feature == passage.feature) & (state.closes_ms > 0) & is_too_late
    is_lost |= (passage.next_space != NONE) & (own_state.closure == OPEN)
    return ti.max(own_state.penalty_s - state.penalty_s, 0) * (own_state.is_full & is_lost)
