"""One person's tick: choose, feel, move by one of the three rules, and take the step that the walls allow."""

import taichi as ti

from stationsim.engine.cellular import claim_cell, gliding_velocity, leave_lattice
from stationsim.engine.company import Company, feel_company
from stationsim.engine.continuum import continuum_velocity
from stationsim.engine.force import force_velocity, is_sidling, without_bumping
from stationsim.engine.intent import form_intent
from stationsim.engine.maths import at_most, clamp, dot, length, settled, unit
from stationsim.engine.memory import Vec, View
from stationsim.engine.passing import count_crossings, level_at, pass_portal, step_through
from stationsim.engine.regimes import choose_regime, is_squeezing
from stationsim.engine.routes import choose_passage
from stationsim.engine.walls import feel_walls, keep_off_walls, keep_out_of_zones
from stationsim.engine.ways import cell_at
from stationsim.station.rows import FAR, NONE
from stationsim.station.tables import CELLULAR, CONTINUUM, FORCE

_FEELING_S = 0.3  # felt density is averaged over this long
_STEPPING_OUT_M = 0.8  # from here, somebody whose way is open leaves the lattice and walks through the mouth
_LEAVING_STRIDES = 3
_LANDING_M, _STALLED_S = 1.0, 1.0  # a rider who stands this long, this near the end, cannot step off
_LONGEST_STEP_M = 1.0  # tiles list no farther edges


@ti.func
def move_person(world: View, slot: int):
    number = world.bodies[slot].person
    person, clock = world.people[number], world.clock
    space = world.spaces[person.space]
    position = person.position
    cell_number = cell_at(world, space, position)
    cell = world.cells[space.first_cell + cell_number]

    if person.rethink and person.meter == NONE:
        choose_passage(world, number, cell_number, position)
    walls = feel_walls(world, person, space)
    intent = form_intent(world, number, cell_number, world.areas[cell.area], walls)
    if dot(person.heading, person.heading) < 0.5:  # at the start, or after an exact about-turn
        person.heading = ti.select(length(intent.direction) > 0.5, unit(intent.direction), Vec(1, 0))
    if person.rethink:
        choose_regime(world, person, cell, intent.to_go_m)
        person.rethink = 0

    company = Company(allowed_mps=FAR)
    is_marker = (person.regime == CONTINUUM) & (person.wished_regime == CONTINUUM) & (not is_carried(intent))
    if not is_marker or ti.max(person.flow_density, person.density) > world.flow_model.solid_density:
        company = feel_company(world, slot, person, intent, walls, is_marker)
        if not is_marker:
            person.density += (company.density - person.density) * ti.min(clock.step_s / _FEELING_S, 1)

    if is_carried(intent):
        leave_lattice(person)  # an escalator may start under somebody
    hand_over(world, person, company)
    velocity = next_velocity(world, number, cell, intent, company, walls)
    if (
        not is_marker and not intent.in_lift
    ):  # there people squeeze past each other, or the last in would block the door
        velocity = without_bumping(world, velocity, company)
    parting = at_most(company.parting, world.force_model.parting_mps * clock.step_s)
    step = at_most(velocity * clock.step_s + parting, _LONGEST_STEP_M)
    if world.barred.count > 0:
        step = keep_out_of_zones(world, space, position, step)
    mouth = NONE
    if ti.max(walls.nearest_m - world.people_model.core_m, 0) ** 2 <= dot(step, step):
        depth_m = ti.select(is_sidling(world, person), world.force_model.sidle_depth_m, world.people_model.core_m)
        stride = keep_off_walls(world, walls.tile, position, step, intent.open_passage, depth_m)
        velocity = at_most(velocity + (stride.step - step) / clock.step_s, length(velocity))
        step, mouth = stride.step, stride.mouth
    if mouth != NONE:
        step = step_through(world.edges[mouth], position, step)
    count_crossings(world, number, walls.tile, position, position + step)
    person.position, person.velocity = position + step, settled(velocity)
    if mouth != NONE or intent.is_served:
        pass_portal(world, number)
    record_body(world, slot, number, cell, step, intent.to_go_m, company)


@ti.func
def is_carried(intent: View) -> bool:
    return (intent.belt_mps > 0) | (intent.in_lift != 0)


@ti.func
def hand_over(world: View, person: View, company: View):
    """A marker becomes a body only where it overlaps nobody. The lattice takes people by granting them a cell."""
    if person.wished_regime != CELLULAR:
        leave_lattice(person)
    if person.wished_regime == CONTINUUM:
        person.regime = CONTINUUM
    elif person.regime == CONTINUUM:
        if dot(company.parting, company.parting) == 0 or is_squeezing(world, person):
            person.regime = FORCE
    elif person.wished_regime == FORCE:
        person.regime = FORCE


@ti.func
def next_velocity(world: View, number: int, cell: View, intent: View, company: View, walls: View) -> Vec:
    person = world.people[number]
    stepping_out = (person.meter != NONE) | ((walls.mouth_m < _STEPPING_OUT_M) & (intent.keep_back_m == 0))
    wished = Vec(0)
    if intent.in_lift:
        wished, person.heading = (
            intent.direction * ti.min(intent.limit_mps, world.lifts_model.step_mps),
            intent.direction,
        )
    elif intent.belt_mps > 0:
        wished = riding_velocity(world, person, intent, company)
    elif person.regime == CONTINUUM:
        wished = continuum_velocity(world, person, intent, company, walls)
    elif person.site == NONE or stepping_out:
        # Between a lattice and a mouth there are no cells.
        leave_lattice(person)
        wished = force_velocity(world, person, intent, company, walls)
    velocity = person.velocity + (wished - person.velocity) * intent.response
    top_mps = world.force_model.top_speed * ti.max(person.free_mps, intent.free_mps)
    velocity = at_most(velocity, ti.max(top_mps, intent.belt_mps))

    if person.site != NONE:
        velocity = gliding_velocity(world, person, intent, company)
    wants_cell = (person.wished_regime == CELLULAR) & (not is_carried(intent)) & (person.passage != NONE)
    if wants_cell and not stepping_out and (person.site != NONE or cell.site != NONE):
        site_ahead = cell.site
        lead = person.velocity * world.cellular_model.glide_s
        if person.site == NONE and length(lead) < ti.min(walls.nearest_m, _LONGEST_STEP_M):
            space = world.spaces[person.space]
            site = world.cells[space.first_cell + cell_at(world, space, person.position + lead)].site
            site_ahead = ti.select(site == NONE, cell.site, site)
        claim_cell(world, number, intent, company, site_ahead)
    return velocity


@ti.func
def riding_velocity(world: View, person: View, intent: View, company: View) -> Vec:
    """An escalator carries people in every regime. One who cannot step off stalls, and that holds boarding."""
    model = world.force_model
    speed_mps = ti.max(company.allowed_mps, model.creep_mps, model.give_way_mps * company.urgency)
    is_at_end = (intent.to_go_m < _LANDING_M) & (world.passages[person.passage].is_joint == 0)
    is_stalled = (dot(person.velocity, intent.direction) < intent.belt_mps / 3) & is_at_end
    person.blocked_s = (person.blocked_s + world.clock.step_s) * is_stalled
    if is_at_end:
        state = world.feature_states[world.passages[person.passage].feature]
        state.arriving_ms = world.clock.now_ms
        if person.blocked_s > _STALLED_S:
            state.blocked_ms = world.clock.now_ms
    person.heading = intent.direction
    return intent.direction * ti.min(intent.belt_mps, speed_mps) * person.drive


@ti.func
def precedence_of(world: View, person: View, to_go_m: float, odds: float) -> float:
    """Queues let others off and through, and a stream gives way to a thinner one. Else either seals the way."""
    space, model = world.spaces[person.space], world.force_model
    is_leaving = (space.first_leg != space.end_leg) | (person.strides - person.strides_at_portal < _LEAVING_STRIDES)
    is_passing = (is_leaving | (to_go_m > model.queue_reach_m) | (person.meter != NONE)) & (person.waiting == 0)
    # Whoever is held up on their way through grows bolder, so that nobody is held for good.
    impatience = clamp((world.clock.now_ms - person.progress_ms) / 1000 / model.impatience_s - 1, 0, 2)
    return is_passing * (1 + impatience) + model.minority * odds


@ti.func
def record_body(world: View, slot: int, number: int, cell: View, step: Vec, to_go_m: float, company: View):
    person, body, filing = world.people[number], world.moved[slot], world.filings[slot]
    body.position, body.velocity = person.position, step / world.clock.step_s
    body.heading = person.heading * (1 - person.waiting)
    body.precedence = precedence_of(world, person, to_go_m, company.odds)
    body.level = level_at(world, world.spaces[person.space], person.position)
    body.radius_m, body.passage, body.to_go_m, body.person = person.radius_m, person.passage, to_go_m, number
    filing.regime = ti.select(person.passage == NONE and person.out_ms != NONE, NONE, person.regime)
    filing.density, filing.push = person.density, company.push * world.force_model.repulsion_mps2
    filing.on_lattice, filing.patch = 0, cell.patch
    if world.sites.count > 0:
        filing.site = cell.site
        filing.on_lattice = (cell.site != NONE) | (person.vacated != NONE) | (person.claim != NONE)
