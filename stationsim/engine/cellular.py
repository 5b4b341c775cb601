"""Rule 3: a floor-field automaton (Burstedde et al. 2001) with friction (Kirchner, Nishinari and Schadschneider 2003).

Everybody chooses a cell from the same old state and claims it; claims are settled together before the next tick.
A move lasts as long as that person needs to walk it, and the body glides after its cell.
"""

import taichi as ti

from stationsim.engine.continuum import law_speed
from stationsim.engine.force import heed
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
def claim_cell(world: View, number: int, intent: View, company: View, site_ahead: int):
    """If it is this person's moment and they set off, claim a cell. Somebody who has none always claims one."""
    person, model, clock = world.people[number], world.cellular_model, world.clock
    joining = person.site == NONE
    on_beat = clock.now_ms % ti.cast(1000 * model.beat_s, int) < 1000 * clock.step_s
    if joining or (person.move_s < clock.step_s and (person.walking or on_beat)):
        density = (
            model.crowding * (person.density + model.ahead * (company.leaders - person.density)) * heed(world, person)
        )
        speed_mps = law_speed(world, intent.free_mps, intent.pace, density, intent.on_stairs)
        speed_mps = ti.min(speed_mps, intent.limit_mps)
        shuffle_mps = ti.min(model.shuffle_mps, intent.free_mps)
        urge = speed_mps / shuffle_mps * (company.leaders < model.queue_density)
        urge = ti.max(urge, _LEAST_URGE * (intent.limit_mps > 0))
        if not person.walking:
            urge = ti.min(urge, 1) * model.move_probability * person.free_mps / world.people_model.free_speed_mps
        sets_off = chance(world, SETTING_OFF, number, clock.age) < urge
        # A move that fell due between two ticks is made up for, and a newcomer's body already trails its cell.
        owed_s = ti.select(joining, -model.glide_s - clock.step_s, ti.min(person.move_s, 0) * person.walking)
        person.walking = 0
        if sets_off or joining:
            move = choose_move(world, number, intent, company, site_ahead, speed_mps * sets_off)
            if move.site != NONE:
                person.claim, person.claim_s = move.site, move.walked_m / ti.max(speed_mps, shuffle_mps) + owed_s
                claim = claim_of(chance(world, PRIORITY, number, clock.age), number)
                ti.atomic_min(world.site_states[move.site].lowest_claim, claim)
                ti.atomic_max(world.site_states[move.site].highest_claim, claim)


@ti.dataclass
class Move:
    site: int
    walked_m: float  # by progress, so that a zigzag is as quick as the straight line that it stands for


@ti.func
def choose_move(world: View, number: int, intent: View, company: View, site_ahead: int, speed_mps: float) -> Move:
    """One of the eight neighbours, or staying, with weight exp(-beta cost). A newcomer chooses round `site_ahead`."""
    person, model, clock = world.people[number], world.cellular_model, world.clock
    space, passage = world.spaces[person.space], world.passages[person.passage]
    joining = person.site == NONE
    origin = ti.select(joining, site_ahead, person.site)
    start = ti.select(joining, person.position, world.sites[origin].position)
    start_m = read_way(world, passage, cell_at(world, space, start), start, person.needs_step_free).to_go_m
    field_m = ti.select(space.first_leg == space.end_leg, intent.pace / passage.pace, 1)  # less in a slow zone
    bias = person.detour - left_of(person.heading) * clamp(company.steer, -1, 1)
    is_still = length(person.velocity) < ti.min(model.shuffle_mps, intent.free_mps) / 2
    total = ti.exp(-model.beta * person.beta * ti.select(is_still, model.stay_cost, model.halt_cost)) * (not joining)
    move = Move(NONE, 0)
    for link in range(-1, LINKS_PER_SITE):
        site = ti.select(link < 0, origin, world.site_links[origin * LINKS_PER_SITE + ti.max(link, 0)].index)
        state = world.site_states[ti.max(site, 0)]
        if site != NONE and state.owner == NONE and (state.shaded_age != clock.age or link < 0):
            target = world.sites[site].position
            step = target - start
            to_go_m = read_way(world, passage, cell_at(world, space, target), target, person.needs_step_free).to_go_m
            progress_m = (start_m - to_go_m) * field_m
            slope_m = (progress_m - dot(bias, step)) / ti.max(length(intent.field - bias), 0.5)
            cost = turn_cost(slope_m, length(step)) - model.trace_weight * ti.min(trace_at(world, state), 1)
            if joining:
                # One who stands takes the nearest cell, and one who walks a cell far enough not to break stride.
                cost = ti.select(
                    speed_mps > 0,
                    cost + 2 * (progress_m < speed_mps * (model.glide_s + clock.step_s)),
                    4 * length(step),
                )
            weight = ti.exp(-model.beta * person.beta * cost) * (to_go_m >= intent.keep_back_m or progress_m < 0)
            # Each option takes over with its share of the weight so far, which needs no list of them.
            total += weight
            if chance(world, CELL_CHOICE, number, clock.age * 16 + link) * total < weight:
                move = Move(site, clamp(progress_m, 0.7 * length(step), length(step)))
    return move


@ti.func
def settle_claim(world: View, slot: int):
    """Give each claimed cell to one claimant or, by friction, to none; and mark the cell under each body."""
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
        if filing.site != NONE and filing.regime != NONE:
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
    # A runner's body trails too far behind its cell for the cell to keep it clear of others.
    clear_mps = ti.max(company.allowed_mps, world.people_model.free_speed_mps)
    return at_most(velocity, ti.min(world.force_model.top_speed * intent.free_mps, clear_mps))
