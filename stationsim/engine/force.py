"""Rule 1: social force (Helbing, Farkas and Vicsek 2000), with a headway cap and tables by density."""

import math

import taichi as ti

from stationsim.engine.maths import at_most, clamp, density_row, dot, fixed, least, left_of, length, quick_exp, unit
from stationsim.engine.memory import Vec, View
from stationsim.engine.neighbours import candidate_slot, candidates_at
from stationsim.engine.state import FAR, FIXED
from stationsim.engine.walls import is_hidden
from stationsim.station.rows import NONE
from stationsim.station.tables import CONTINUUM

_BATCH = 44  # candidates are taken this many at a time
_LANES = 4  # the pair loop is padded to whole vectors
_OUT_OF_SIGHT_M = 1000.0
_KERNEL_AREA = math.pi / 2  # of 1 - r^2 over the unit disc
_BUMPING_M = 0.12  # cores this far apart could meet within a step
_LEANING_M = 0.03
_UNLIMITED = 2**30
_FIXED_CONTACT = FIXED // 64
_VIEW_SOFTNESS = 3.0  # the view's edge is blurred over a third of a unit of cosine
_CROWDED = 1.5  # persons a square metre, at which nobody has room to keep a berth
_MOST_GRIP = 0.2  # the share of a sliding speed that one contact may remove in a step


@ti.dataclass
class Company:
    """What the people in sight do to somebody."""

    push: Vec  # sum of weighted exponentials along the normals
    contact: Vec  # acceleration from touching bodies
    parting: Vec  # half of each overlap of cores
    nearest: Vec  # the way to the nearest body, if it is about to be bumped; else zero
    nearest_velocity: Vec
    steer: float  # to the left, as a share of the free speed
    density: float
    allowed_mps: float
    urgency: float  # up to 1, as one of two people gives way to the other
    leaders: float  # density of those ahead who go first
    facing: float  # up to 1, as somebody who comes the other way is near and straight ahead
    odds: float  # oncoming people less all others, weighted by nearness


@ti.func
def headway_speed(gap_m: float, leader_mps: float, time_gap_s: float, follow: float) -> float:
    """The speed at which the gap ahead lasts one time gap (Tordeux et al. 2016), plus a share of the leader's."""
    return ti.max(gap_m, 0) / time_gap_s + follow * ti.max(leader_mps, 0)


@ti.func
def feel_company(world: View, slot: int, person: View, intent: View, walls: View, is_marker: int) -> Company:
    """Three passes over a batch: sift by distance, gather those in sight, and sum what they do without a branch."""
    model = world.force_model
    me = world.bodies[slot]
    bodies = world.bodies[0:]
    position, heading, velocity = me.position, person.heading, me.velocity
    level, radius_m, passage, to_go_m = me.level, me.radius_m, me.passage, me.to_go_m
    sight_m, levels_in_sight, cores_m = model.sight_m, world.clock.levels_in_sight, 2 * world.people_model.core_m
    cores_m = ti.select(is_marker, 2 * radius_m, cores_m)  # no force keeps markers apart
    bodies_m = 2 * (radius_m + world.people_model.radius_spread_m)
    touching_m = ti.select(model.stiffness_per_s2 > 0, bodies_m, cores_m + _BUMPING_M * (not is_marker))
    # Read before the loop, where LLVM can see that they do not change.
    view_cosine, behind = world.by_density[density_row(person.density)].view_cosine, model.behind
    soft_overlap_m, per_range = model.soft_overlap_m, 1 / model.repulsion_range_m
    disc_ahead_m, per_disc = model.density_ahead_m, 1 / model.density_radius_m**2
    lane, dodging, keep_side = model.lane, model.dodge, model.keep_side
    time_gap_s = ti.max(model.time_gap_s * ti.select(intent.on_stairs, world.flights_model.stair_time_gap, 1), 1e-3)
    time_gap_s *= 1 + model.narrow_gap * walls.narrowness
    # Riders are carried alike, so only somebody who stands still ahead holds one up.
    time_gap_s = ti.select(intent.belt_mps > 0, world.portals_model.rider_gap_s, time_gap_s)
    follow = ti.select(intent.belt_mps > 0, 1, model.follow)
    precedence, passing, yielding = me.precedence, model.passing, model.yielding
    own_mps, squeeze, oncoming_weight = dot(velocity, heading), model.squeeze, model.oncoming_density

    contact, parting = ti.math.ivec2(0), ti.math.ivec2(0)
    push_ahead, push_left, steer, density, urgency, odds, leaders, facing = 0, 0, 0, 0, 0, 0, 0, 0
    allowed = _UNLIMITED
    nearest_m2, nearest_person, nearest, nearest_velocity = FAR, 0, Vec(0), Vec(0)
    near = candidates_at(world, position)
    sifted = ti.Vector.zero(int, _BATCH + 1)
    aheads = ti.Vector.zero(float, _BATCH + _LANES)
    lefts = ti.Vector.zero(float, _BATCH + _LANES)
    widths = ti.Vector.zero(float, _BATCH + _LANES)
    speeds = ti.Vector.zero(float, _BATCH + _LANES)
    leads = ti.Vector.zero(float, _BATCH + _LANES)
    defers = ti.Vector.zero(float, _BATCH + _LANES)
    opposes = ti.Vector.zero(float, _BATCH + _LANES)
    done = 0
    while done < near.count:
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
            apart_m2 = dot(offset, offset)
            if apart_m2 > walls.screen_m**2:
                if is_hidden(world, walls.tile, position, offset):
                    offset, apart_m2 = heading * _OUT_OF_SIGHT_M, FAR
            aheads[number], lefts[number] = dot(offset, heading), dot(offset, left_of(heading))
            widths[number], speeds[number] = radius_m + other.radius_m, dot(other.velocity, heading)
            # Of two bound for one passage only the nearer holds the other up, so they cannot wait for each other.
            leads[number] = (other.passage != passage) | (other.to_go_m < to_go_m)
            # By heading and not by velocity, so that two streams still see each other as oncoming once they stand.
            is_stranger = other.passage != passage
            opposes[number] = -dot(other.heading, heading) * is_stranger
            defers[number] = (other.precedence - precedence) * is_stranger
            if apart_m2 < touching_m * touching_m:
                if apart_m2 < nearest_m2 or (apart_m2 == nearest_m2 and other.person < nearest_person):
                    nearest_m2, nearest_person, nearest, nearest_velocity = (
                        apart_m2,
                        other.person,
                        offset,
                        other.velocity,
                    )
                away, distance_m = -unit(offset), ti.sqrt(apart_m2)
                overlap_m = ti.max(cores_m - distance_m, 0) * (not (is_marker and opposes[number] > 0))
                parting = parting + ti.cast(away * (overlap_m / 2 * FIXED), int)
                if model.stiffness_per_s2 > 0:
                    overlap = away * ti.max(widths[number] - distance_m, 0)
                    contact = contact + ti.cast(
                        contact_force(world, overlap, other.velocity - velocity) * _FIXED_CONTACT, int
                    )

        for spare in ti.static(range(_LANES - 1)):
            aheads[kept + spare], lefts[kept + spare], widths[kept + spare] = _OUT_OF_SIGHT_M, 0, 1
            speeds[kept + spare], leads[kept + spare], opposes[kept + spare], defers[kept + spare] = 0, 0, 0, 0
        for number in range((kept + _LANES - 1) & -_LANES):
            ahead_m, left_m, width_m, leader_mps = aheads[number], lefts[number], widths[number], speeds[number]
            apart_m2 = ahead_m * ahead_m + left_m * left_m + 1e-12
            per_m = ti.rsqrt(apart_m2)
            gap_m, cosine = apart_m2 * per_m - width_m, ahead_m * per_m
            nearness = ti.max(1 - apart_m2 / (sight_m * sight_m), 0)

            deference = defers[number] * clamp(1.5 + 2 * opposes[number], 0, 1)  # none to those who walk along
            gives_way, has_way = clamp(deference, 0, 1), clamp(-deference, 0, 1)
            oncoming = clamp(2 * opposes[number], 0, 1)
            odds = odds + fixed(nearness * (2 * oncoming - 1))
            facing = ti.max(facing, fixed(oncoming * nearness * cosine))
            oncoming *= 1 - gives_way
            seen = clamp(0.5 + _VIEW_SOFTNESS * (cosine - view_cosine) + 10 * gives_way, 0, 1)
            strength = quick_exp(least(-gap_m, soft_overlap_m) * per_range)
            urgency = ti.max(urgency, fixed(strength * (gives_way + has_way)))
            strength *= (behind + (1 - behind) * seen) * (
                1 - ti.max(squeeze * oncoming, passing * has_way) + yielding * gives_way
            )
            push_ahead = push_ahead - fixed(strength * cosine)
            push_left = push_left - fixed(strength * left_m * per_m)
            in_disc = ti.max(1 - ((ahead_m - disc_ahead_m) ** 2 + left_m**2) * per_disc, 0)
            density = density + fixed(in_disc * (1 + (oncoming_weight - 1) * ti.max(oncoming, has_way)))

            off_line = left_m / width_m
            goes_first = (leads[number] > 0) & (ahead_m > 0) & (nearness > 0)
            leaders = leaders + ti.select(goes_first, fixed(nearness * (1 - oncoming)), 0)
            in_way = goes_first & (ti.abs(off_line) < lane)
            limit = fixed(ti.min(headway_speed(gap_m, leader_mps, time_gap_s, follow), 100))
            allowed = ti.min(allowed, ti.select(in_way, limit, _UNLIMITED))

            dodge = (
                clamp(own_mps - leader_mps, 0, 1) * clamp(4 * off_line, -1, 1) * ti.max(1 - ti.abs(off_line) / 1.5, 0)
            )
            steer = steer - fixed(ti.max(cosine, 0) * nearness * (dodging * dodge + keep_side * oncoming))

    return Company(
        push=(heading * push_ahead + left_of(heading) * push_left) / FIXED,
        contact=contact / _FIXED_CONTACT,
        parting=parting / FIXED,
        nearest=nearest,
        nearest_velocity=nearest_velocity,
        steer=steer / FIXED,
        density=density / FIXED * per_disc / _KERNEL_AREA,
        allowed_mps=allowed / FIXED,
        urgency=ti.min(2 * urgency / FIXED, 1),
        leaders=leaders / FIXED / (_KERNEL_AREA * sight_m * sight_m / 2),
        facing=facing / FIXED,
        odds=odds / FIXED,
    )


@ti.func
def contact_force(world: View, overlap: Vec, slip: Vec) -> Vec:
    """Helbing's body force and sliding friction, as an acceleration. `overlap` points away from the other body."""
    model = world.force_model
    tangent = left_of(unit(overlap))
    grip_per_s = ti.min(model.sliding_friction_per_ms * length(overlap), _MOST_GRIP / world.clock.step_s)
    return model.stiffness_per_s2 * overlap + grip_per_s * dot(slip, tangent) * tangent


@ti.func
def without_bumping(world: View, velocity: Vec, company: View) -> Vec:
    """Each of two people may close half the gap between their cores in a step, and lean in just enough to be felt."""
    result = velocity
    distance_m = length(company.nearest)
    if distance_m > 0:
        towards = company.nearest / distance_m
        gap_m = ti.max(distance_m - 2 * world.people_model.core_m + _LEANING_M, 0)
        closing_mps = gap_m / (2 * world.clock.step_s) + ti.max(dot(company.nearest_velocity, towards), 0) / 2
        result -= towards * ti.max(dot(velocity, towards) - closing_mps, 0)
    return result


@ti.func
def wall_push(world: View, person: View, walls: View, direction: Vec) -> Vec:
    """Walls steer but do not brake, or the jambs of a narrow door would hold a slow walker back."""
    push = walls.push * (person.relaxation_s * world.force_model.wall_repulsion_mps2)
    ease = ti.max(1 - ti.select(person.regime == CONTINUUM, person.flow_density, person.density) / _CROWDED, 0)
    push += walls.berth * (world.force_model.berth_steer * ease * length(person.velocity))
    push += at_most(walls.run_off, 1) * world.force_model.run_off_mps
    return push - direction * ti.min(dot(push, direction), 0)


@ti.func
def force_velocity(world: View, person: View, intent: View, company: View, walls: View) -> Vec:
    """The velocity that the forces would settle at: driving, plus each acceleration times the relaxation time."""
    model = world.force_model
    crowding = ti.select(intent.on_stairs, world.flights_model.stair_crowding, 1.0)
    # Whoever has a turn steps forward to use it, however dense the queue.
    has_turn = person.meter != NONE
    share = world.by_density[density_row(ti.select(has_turn, 0, crowding * person.density))].speed
    speed_mps = ti.min(intent.free_mps * share, intent.limit_mps)
    repulsion_mps2 = model.repulsion_mps2 * world.by_density[density_row(person.density)].repulsion
    sidestep_mps = clamp(company.steer, -1, 1) * ti.min(intent.free_mps, intent.limit_mps)
    wished = speed_mps * intent.direction + sidestep_mps * left_of(intent.direction)
    wished += person.relaxation_s * repulsion_mps2 * company.push + wall_push(world, person, walls, intent.field)
    most_mps = FAR
    if model.time_gap_s > 0:
        most_mps = ti.min(
            model.top_speed * intent.free_mps,
            ti.max(company.allowed_mps, model.creep_mps, model.give_way_mps * ti.max(company.urgency, has_turn)),
        )
    if person.waiting:
        most_mps = ti.min(most_mps, ti.max(length(wished) - model.standing_mps, 0))
    if length(wished) > 1e-3 and not person.waiting:
        person.heading = unit(
            person.heading + (unit(wished) + intent.direction - 2 * person.heading) * intent.response / 2
        )
    touch = company.contact + contact_force(world, walls.contact, -person.velocity)
    return at_most(wished, most_mps) + person.relaxation_s * touch
