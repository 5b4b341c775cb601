"""Rule 1: social force (Helbing, Farkas and Vicsek 2000), with a headway cap and tables by density."""

import taichi as ti

from stationsim.engine.company import contact_force
from stationsim.engine.maths import at_most, clamp, density_row, dot, left_of, length, unit
from stationsim.engine.memory import Vec, View
from stationsim.station.rows import FAR, NONE
from stationsim.station.tables import CONTINUUM, WALL_REACH_M

_LEANING_M = 0.03
_STRIDING = 0.8  # the share of the free speed from which nobody sways
_ELBOW_ROOM_M = 0.25
_SIDLING_MS = 3000  # after the last oncoming person
_WEDGED_M = 0.025  # half an overlap of cores
_TO_WALL = 1.5  # times the forward speed
_CROWDED = 1.5  # persons a square metre, at which nobody has room to keep a berth


@ti.func
def without_bumping(world: View, velocity: Vec, company: View) -> Vec:
    """Each of two people may close half the gap between their cores in a step, and lean in just enough to be felt."""
    result = velocity
    if dot(company.nearest, company.nearest) > 0:
        distance_m = length(company.nearest)
        towards = company.nearest / distance_m
        gap_m = ti.max(distance_m - 2 * world.people_model.core_m + _LEANING_M, 0)
        closing_mps = gap_m / (2 * world.clock.step_s) + ti.max(dot(company.nearest_velocity, towards), 0) / 2
        result -= towards * ti.max(dot(velocity, towards) - closing_mps, 0)
    return result


@ti.func
def wall_push(world: View, person: View, walls: View, direction: Vec) -> Vec:
    """Walls steer but do not brake, or the jambs of a narrow door would hold a slow walker back."""
    push = Vec(0)
    if walls.nearest_m < FAR:
        push = walls.push * (person.relaxation_s * world.force_model.wall_repulsion_mps2)
        ease = ti.max(1 - ti.select(person.regime == CONTINUUM, person.flow_density, person.density) / _CROWDED, 0)
        push += walls.berth * (world.force_model.berth_steer * ease * length(person.velocity))
        push += at_most(walls.run_off, 1) * world.force_model.run_off_mps
        push -= direction * ti.min(dot(push, direction), 0)
    return push


@ti.func
def meekness(world: View, person: View) -> float:
    """Under the headway cap the very slow are pushed less, or their weak drive would never pass a door."""
    slowest_mps = world.people_model.slowest_mps
    return ti.select(world.force_model.time_gap_s > 0, ti.min(person.free_mps / slowest_mps, 1), 1)


@ti.func
def insists(world: View, person: View, company: View) -> bool:
    """Of two who wedge each other in a door, the one in front stops giving way before long."""
    is_held_up = world.clock.now_ms - person.progress_ms > 1000 * world.force_model.impatience_s
    is_first = (company.leaders == 0) & (company.facing == 0) & (person.waiting == 0)
    return is_held_up & is_first & (world.force_model.time_gap_s > 0)


@ti.func
def is_called(person: View) -> bool:
    """Whoever has waited for a turn steps forward to use it, however dense the queue. Then the meter sets the flow."""
    return (person.meter != NONE) & (person.queued != 0)


@ti.func
def heed(world: View, person: View) -> float:
    """The share of the density that slows somebody. Those who vie for an opening put up with more."""
    return 1 - world.force_model.rivalry * person.rivalry


@ti.func
def sway_mps(world: View, person: View, intent: View) -> float:
    """People who take short steps rock from foot to foot. Those who stand or stride out do not."""
    model = world.force_model
    forward_mps = dot(person.velocity, intent.direction)
    person.forward_mps += (forward_mps - person.forward_mps) * (world.clock.step_s / model.sway_s)
    shuffling = clamp(person.forward_mps / model.stepping_mps, 0, 1)
    shuffling *= clamp(2 * (1 - forward_mps / (_STRIDING * intent.free_mps)), 0, 1)
    person.sway += world.clock.step_s / model.sway_s * (person.free_mps / world.people_model.free_speed_mps)
    person.sway -= ti.cast(person.sway, int)
    turn = 2 * person.sway - 1
    return model.sway_mps * shuffling * 4 * turn * (1 - ti.abs(turn))  # two parabolas stand for a sine


@ti.func
def is_sidling(world: View, person: View) -> bool:
    """In a long neck, those who meet cannot back out, and pass with their backs to the walls."""
    return world.clock.now_ms < person.sidles_until_ms


@ti.func
def think_of_sidling(world: View, person: View, company: View):
    """Whoever is wedged sidles. Whoever still gets nowhere tries pushing and sidling by turns."""
    spells = ti.cast((world.clock.now_ms - person.progress_ms) / 1000 / world.force_model.sidle_after_s, int)
    is_wedged = dot(company.parting, company.parting) > _WEDGED_M**2
    if (spells & 1) | ((spells == 0) & is_sidling(world, person)) | is_wedged:
        person.sidles_until_ms = world.clock.now_ms + _SIDLING_MS


@ti.func
def sidling_velocity(world: View, intent: View, walls: View) -> Vec:
    model = world.force_model
    to_wall = left_of(intent.field) * ti.select(model.keep_side < 0, 1, -1)
    forward = clamp(-2 * dot(walls.push, to_wall), -1, 1)  # somebody at the wrong wall backs away
    return model.sidle_mps * (forward * intent.field + _TO_WALL * to_wall)


@ti.func
def force_velocity(world: View, person: View, intent: View, company: View, walls: View) -> Vec:
    """The velocity that the forces would settle at: driving, plus each acceleration times the relaxation time."""
    model = world.force_model
    crowding = ti.select(intent.on_stairs, world.flights_model.stair_crowding, 1.0)
    person.rivalry *= 1 - company.facing  # nobody presses forward into oncoming people
    has_turn = is_called(person)
    density = ti.select(has_turn, 0, crowding * person.density * heed(world, person))
    share = world.by_density[density_row(density)].speed
    speed_mps = ti.min(intent.free_mps * share * person.drive, intent.limit_mps)
    repulsion_mps2 = model.repulsion_mps2 * world.by_density[density_row(person.density)].repulsion
    repulsion_mps2 *= not insists(world, person, company)
    sidestep_mps = clamp(company.steer, -1, 1) * ti.min(intent.free_mps * person.ease**2, intent.limit_mps)
    # Face to face in a gap for one, there is no side to step to, and trying would wedge both.
    spare_m = WALL_REACH_M * (2 - walls.narrowness) - model.single_file_m
    sidestep_mps *= 1 - (company.facing > 0) * clamp(1 - spare_m / _ELBOW_ROOM_M, 0, 1)
    wished = speed_mps * intent.direction + sidestep_mps * left_of(intent.direction)
    push = person.relaxation_s * repulsion_mps2 * company.push + wall_push(world, person, walls, intent.field)
    wished += push * meekness(world, person)
    most_mps = FAR
    if model.time_gap_s > 0:
        most_mps = ti.min(
            model.top_speed * intent.free_mps,
            ti.max(company.allowed_mps, model.creep_mps, model.give_way_mps * ti.max(company.urgency, has_turn)),
        )
    if person.waiting:
        most_mps = ti.min(most_mps, ti.max(length(wished) - model.standing_mps, 0))
    else:
        facing = (unit(wished) + intent.direction) / 2
        person.heading = unit(person.heading + (facing - person.heading) * intent.response)
    wished = at_most(wished, most_mps)
    if model.sway_mps > 0:
        wished += left_of(person.heading) * sway_mps(world, person, intent)
    if (company.facing > 0) & (spare_m < _ELBOW_ROOM_M) & (person.waiting == 0):
        think_of_sidling(world, person, company)
    if is_sidling(world, person):
        wished, person.heading = sidling_velocity(world, intent, walls), unit(intent.field)
    if model.stiffness_per_s2 > 0:
        wished += person.relaxation_s * (company.contact + contact_force(world, walls.contact, -person.velocity))
    return wished
