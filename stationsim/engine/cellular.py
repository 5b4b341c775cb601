"""Rule 3: a floor-field automaton (Burstedde et al. 2001) with friction (Kirchner, Nishinari and Schadschneider 2003).

Everybody chooses a cell from the same old state and claims it; claims are settled together before the next tick.
A move lasts as long as that person needs to walk it, and the body glides after its cell.
"""

import taichi as ti

from stationsim.engine.continuum import law_speed
from stationsim.engine.maths import (
    CELL_CHOICE,
    FRICTION,
    PRIORITY,
    SETTING_OFF,
    at_most,
    chance,
    claim_of,
    claimant,
    clamp,
    dot,
    left_of,
    length,
    unit,
)
from stationsim.engine.memory import Vec, View
from stationsim.engine.state import UNCLAIMED
from stationsim.engine.ways import cell_at, read_way
from stationsim.station.rows import NONE
from stationsim.station.tables import CELLULAR, LINKS_PER_SITE

_EIGHTH_TURN = 1 - 0.5**0.5  # 1 - cos 45 degrees
_LEAST_URGE = 0.005  # the chance of setting off in the densest crowd
_FACE_TO_FACE = 0.4
_STRAYED_M = 1.5
_LEEWAY_M = 0.1  # somebody who stands may be nudged this far off the middle of their cell


@ti.func
def turn_cost(progress_m: float, length_m: float) -> float:
    """The static field's cost of a move: 0 straight down the field, 1 an eighth of a turn off it."""
    return ti.sqrt(ti.max(1 - progress_m / ti.max(length_m, 1e-3), 0) / _EIGHTH_TURN)


@ti.func
def trace_at(world: View, state: View) -> float:
    faded = (world.clock.now_ms - state.trace_ms) / (1000 * world.cellular_model.trace_s)
    return state.trace * ti.max(1 - faded, 0)


@ti.func
def claim_cell(world: View, number: int, intent: View, company: View, site_here: int):
    """If it is this person's moment, choose among eight neighbours and staying by exp(-beta cost), and claim one."""
    person, model, clock = world.people[number], world.cellular_model, world.clock
    joining = person.site == NONE
    beat_ms = ti.cast(1000 * model.beat_s, int)
    on_beat = clock.now_ms % beat_ms < 1000 * clock.step_s
    if joining or (person.move_s < clock.step_s and (person.walking or on_beat)):
        speed_mps = law_speed(world, intent.free_mps, intent.pace, person.density, intent.on_stairs)
        speed_mps = ti.min(speed_mps, intent.limit_mps)
        shuffle_mps = ti.min(model.shuffle_mps, intent.free_mps)
        has_room = (company.leaders < model.queue_density) | (person.meter != NONE)
        urge = ti.max(speed_mps / shuffle_mps * has_room, _LEAST_URGE * (intent.limit_mps > 0))
        if not person.walking:
            urge = ti.min(urge, 1) * model.move_probability * person.free_mps / world.people_model.free_speed_mps
        moves = chance(world, SETTING_OFF, number, clock.age) < urge
        owed_s = ti.min(person.move_s, 0) * person.walking  # a move that fell due between two ticks
        person.walking = 0
        if moves or joining:
            origin = ti.select(joining, site_here, person.site)
            start = ti.select(joining, person.position, world.sites[origin].position)
            space, passage = world.spaces[person.space], world.passages[person.passage]
            bias = person.detour - left_of(person.heading) * clamp(company.steer, -1, 1)
            start_m = 0.0
            total = 0.0
            # Option -2 is to stay, and -1 the cell underfoot. Each later option takes over with its share of the weight so far.
            for link in range(-2, LINKS_PER_SITE):
                site = origin
                if link >= 0:
                    site = world.site_links[origin * LINKS_PER_SITE + link].index
                if site != NONE:
                    state = world.site_states[site]
                    is_free = (state.owner == NONE) & ((state.shaded_age != clock.age) | (joining & (link < 0)))
                    if link == -2 or is_free:
                        target = ti.select(link == -2, start, world.sites[site].position)
                        to_go_m = read_way(world, passage, cell_at(world, space, target), target).to_go_m
                        start_m = ti.select(link == -2, to_go_m, start_m)
                        step = target - start
                        progress_m = start_m - to_go_m
                        slope_m = (progress_m - dot(bias, step)) / ti.max(length(intent.field - bias), 0.5)
                        cost = turn_cost(slope_m, length(step)) - model.trace_weight * ti.min(trace_at(world, state), 1)
                        weight = ti.exp(-model.beta * cost) * (to_go_m >= intent.keep_back_m or progress_m < 0)
                        if link == -2:
                            still = length(person.velocity) < shuffle_mps / 2
                            weight = ti.exp(-model.beta * ti.select(still, model.stay_cost, model.halt_cost))
                            weight *= not joining
                        elif not moves:
                            weight = ti.exp(-4 * model.beta * length(step))
                        elif joining and progress_m < speed_mps * model.glide_s:
                            weight *= 0.01  # too near to reach without breaking stride
                        total += weight
                        if link > -2 and chance(world, CELL_CHOICE, number, clock.age * 16 + link) * total < weight:
                            # Timed by progress, so that a zigzag is as quick as the straight line that it stands for.
                            walked_m = clamp(progress_m, 0.7 * length(step), length(step))
                            person.claim = site
                            person.claim_s = walked_m / ti.max(speed_mps, shuffle_mps) + ti.select(
                                joining, -model.glide_s, owed_s
                            )
            if person.claim != NONE:
                state = world.site_states[person.claim]
                claim = claim_of(chance(world, PRIORITY, number, clock.age), number)
                ti.atomic_min(state.lowest_claim, claim)
                ti.atomic_max(state.highest_claim, claim)


@ti.func
def settle_claim(world: View, slot: int):
    """Give each claimed cell to one claimant or, by friction, to none; and mark cells that others stand on."""
    filing, clock = world.filings[slot], world.clock
    if filing.on_lattice:
        number = world.moved[slot].person
        person = world.people[number]
        if person.claim != NONE:
            state = world.site_states[person.claim]
            contested = state.lowest_claim != state.highest_claim
            jammed = contested & (chance(world, FRICTION, person.claim, clock.age) < world.cellular_model.friction)
            if claimant(state.lowest_claim) == number and not jammed:
                if person.site != NONE:
                    person.vacated = person.site
                state.owner = number
                person.site, person.regime, person.walking = person.claim, CELLULAR, 1
                person.move_s = ti.max(person.move_s, 0) + person.claim_s
        if person.vacated != NONE:
            state = world.site_states[person.vacated]
            state.owner = NONE
            state.trace = trace_at(world, state) + 1
            state.trace_ms = clock.now_ms
            person.vacated = NONE
        if person.site == NONE and filing.site != NONE and filing.regime != NONE:
            world.site_states[filing.site].shaded_age = clock.age


@ti.func
def clear_claim(world: View, slot: int):
    if world.filings[slot].on_lattice:
        person = world.people[world.moved[slot].person]
        if person.claim != NONE:
            state = world.site_states[person.claim]
            state.lowest_claim, state.highest_claim = UNCLAIMED, 0
            person.claim = NONE


@ti.func
def leave_lattice(person: View):
    if person.site != NONE:
        person.vacated = person.site
        person.site, person.move_s = NONE, 0.0


@ti.func
def gliding_velocity(world: View, person: View, intent: View, company: View) -> Vec:
    glide_s = world.cellular_model.glide_s
    offset = world.sites[person.site].position - person.position
    if person.move_s < -world.cellular_model.beat_s:
        offset -= at_most(offset, _LEEWAY_M)
    velocity = offset / ti.max(person.move_s + glide_s, ti.select(person.walking, world.clock.step_s, glide_s))
    velocity += at_most(company.push, 1) * (company.urgency * world.force_model.give_way_mps)
    person.move_s -= world.clock.step_s
    # Two streams can block each other on a lattice for good, where real people would turn sideways and squeeze by.
    is_blocked = (person.walking == 0) & (company.facing > _FACE_TO_FACE) & (intent.limit_mps > 0)
    person.blocked_s = (person.blocked_s + world.clock.step_s) * is_blocked
    if person.blocked_s > world.cellular_model.patience_s:
        person.squeezes_until_ms = world.clock.now_ms + ti.cast(1000 * world.cellular_model.patience_s, int)
    person.heading = unit(intent.direction)
    if length(offset) > _STRAYED_M:
        leave_lattice(person)
    return at_most(velocity, world.force_model.top_speed * intent.free_mps)
