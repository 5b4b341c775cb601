"""Rule 1: social force (Helbing, Farkas and Vicsek 2000), with a headway cap and tables by density."""

import math

import taichi as ti

from stationsim.engine.maths import at_most, clamp, density_row, dot, fixed, left_of, length, quick_exp, unit
from stationsim.engine.memory import Vec, View
from stationsim.engine.neighbours import candidate_slot, candidates_at
from stationsim.engine.state import FAR, FIXED
from stationsim.engine.walls import is_hidden

_BATCH = 48  # candidates are sifted this many at a time
_VIEW_SOFTNESS = 3.0  # the view's edge is blurred over a third of a unit of cosine
_MOST_GRIP = 0.2  # the share of a sliding speed that one contact may remove in a step


@ti.dataclass
class Company:
    """What the people in sight do to somebody."""

    push: Vec  # sum of weighted exponentials along the normals
    contact: Vec  # acceleration from touching bodies
    parting: Vec  # half of each overlap of cores
    steer: float  # to the left, as a share of the free speed
    density: float
    allowed_mps: float


@ti.func
def headway_speed(gap_m: float, leader_mps: float, time_gap_s: float, follow: float) -> float:
    """The speed at which the gap ahead lasts one time gap (Tordeux et al. 2016), plus a share of the leader's."""
    return ti.max(gap_m, 0) / time_gap_s + follow * ti.max(leader_mps, 0)


@ti.func
def feel_company(world: View, slot: int, person: View, walls: View, time_gap_s: float) -> Company:
    model = world.force_model
    me = world.bodies[slot]
    bodies = world.bodies[0:]
    position, heading, velocity = me.position, person.heading, me.velocity
    level, radius_m, passage, to_go_m = me.level, me.radius_m, me.passage, me.to_go_m
    sight_m, levels_in_sight = model.sight_m, world.clock.levels_in_sight
    view_cosine = world.by_density[density_row(person.density)].view_cosine
    touching_m = ti.select(model.stiffness_per_s2 > 0, FAR, 2 * world.people_model.core_m)
    push, contact, parting = ti.math.ivec2(0), ti.math.ivec2(0), ti.math.ivec2(0)
    steer, density, allowed_mps = 0, 0, FAR

    near = candidates_at(world, position)
    sifted = ti.Vector.zero(int, _BATCH + 1)
    done = 0
    while done < near.count:
        # Sifting without a branch is quicker than a branch that the processor cannot predict.
        kept = 0
        for number in range(done, ti.min(done + _BATCH, near.count)):
            other_slot = candidate_slot(near, number)
            other = bodies[other_slot]
            offset = other.position - position
            in_sight = (dot(offset, offset) < sight_m * sight_m) & (ti.abs(other.level - level) < levels_in_sight)
            sifted[kept] = other_slot
            kept = kept + ti.cast(in_sight & (other_slot != slot), int)
        done = done + _BATCH

        for number in range(kept):
            other = bodies[sifted[number]]
            offset = other.position - position
            distance_m = ti.max(length(offset), 1e-6)
            if distance_m > walls.screen_m and is_hidden(world, walls.tile, position, offset):
                continue
            towards = offset / distance_m
            ahead_m, left_m = dot(offset, heading), dot(offset, left_of(heading))
            cosine = dot(towards, heading)
            width_m = radius_m + other.radius_m
            overlap_m = width_m - distance_m
            leader_mps = dot(other.velocity, heading)

            seen = clamp(0.5 + _VIEW_SOFTNESS * (cosine - view_cosine), 0, 1)
            strength = quick_exp(ti.min(overlap_m, model.soft_overlap_m) / model.repulsion_range_m)
            push = push - ti.cast(towards * (strength * (model.behind + (1 - model.behind) * seen) * FIXED), int)

            off_centre = ((ahead_m - model.density_ahead_m) ** 2 + left_m**2) / model.density_radius_m**2
            density = density + fixed(ti.max(1 - off_centre, 0))

            # Of two bound for one passage only the nearer holds the other up, so they cannot wait for each other.
            leads = (other.passage != passage) | (other.to_go_m < to_go_m)
            in_way = leads & (ahead_m > 0) & (ti.abs(left_m) < model.lane * width_m)
            limit_mps = headway_speed(-overlap_m, leader_mps, time_gap_s, model.follow)
            allowed_mps = ti.min(allowed_mps, ti.select(in_way, limit_mps, FAR))

            urgency = ti.max(cosine, 0) * (1 - (distance_m / sight_m) ** 2)
            closing = clamp(dot(velocity, heading) - leader_mps, 0, 1)
            dodge = closing * clamp(4 * left_m / width_m, -1, 1) * ti.max(1 - ti.abs(left_m) / (1.5 * width_m), 0)
            steer = steer - fixed(urgency * (model.dodge * dodge + model.keep_side * clamp(-4 * leader_mps, 0, 1)))

            if distance_m < ti.min(width_m, touching_m):
                core_overlap_m = ti.max(2 * world.people_model.core_m - distance_m, 0)
                parting = parting - ti.cast(towards * (core_overlap_m / 2 * FIXED), int)
                touch = contact_force(world, -towards * overlap_m, other.velocity - velocity)
                contact = contact + ti.cast(touch * (FIXED / 64), int)

    disc_m2 = math.pi / 2 * model.density_radius_m**2
    return Company(
        push / FIXED, contact / (FIXED / 64), parting / FIXED, steer / FIXED, density / FIXED / disc_m2, allowed_mps
    )


@ti.func
def contact_force(world: View, overlap: Vec, slip: Vec) -> Vec:
    """Helbing's body force and sliding friction, as an acceleration. `overlap` points away from the other body."""
    model = world.force_model
    tangent = left_of(unit(overlap))
    grip_per_s = ti.min(model.sliding_friction_per_ms * length(overlap), _MOST_GRIP / world.clock.step_s)
    return model.stiffness_per_s2 * overlap + grip_per_s * dot(slip, tangent) * tangent


@ti.func
def wall_push(world: View, person: View, walls: View, direction: Vec) -> Vec:
    """Walls steer but do not brake, or the jambs of a narrow door would hold a slow walker back."""
    push = walls.push * (person.relaxation_s * world.force_model.wall_repulsion_mps2)
    return push - direction * ti.min(dot(push, direction), 0)


@ti.func
def force_velocity(world: View, person: View, intent: View, company: View, walls: View) -> Vec:
    """The velocity that the forces would settle at: driving, plus each acceleration times the relaxation time."""
    model = world.force_model
    crowding = ti.select(intent.on_stairs, world.flights_model.stair_crowding, 1.0)
    speed_mps = ti.min(
        intent.free_mps * world.by_density[density_row(crowding * person.density)].speed, intent.limit_mps
    )
    repulsion_mps2 = model.repulsion_mps2 * world.by_density[density_row(person.density)].repulsion
    wished = speed_mps * (intent.direction + left_of(person.heading) * clamp(company.steer, -1, 1))
    wished += person.relaxation_s * repulsion_mps2 * company.push + wall_push(world, person, walls, intent.direction)
    most_mps = FAR
    if model.time_gap_s > 0:
        most_mps = ti.min(model.top_speed * intent.free_mps, ti.max(company.allowed_mps, model.creep_mps))
    if person.waiting:
        most_mps = ti.min(most_mps, ti.max(length(wished) - model.standing_mps, 0))
    if length(wished) > 1e-3 and not person.waiting:
        person.heading = unit(
            person.heading + (unit(wished) + intent.direction - 2 * person.heading) * intent.response / 2
        )
    touch = company.contact + contact_force(world, walls.contact, -person.velocity)
    return at_most(wished, most_mps) + person.relaxation_s * touch
