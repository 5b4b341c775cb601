"""What the people in sight do to somebody: the pair loop, where most of a run's time goes."""

import math

import taichi as ti

from stationsim.engine.maths import clamp, density_row, dot, fixed, least, left_of, length, most, quick_exp, unit
from stationsim.engine.memory import Vec, View
from stationsim.engine.neighbours import MOST_SIFTED, lowest_bit, runs_at, sift
from stationsim.engine.state import FIXED
from stationsim.engine.walls import is_hidden
from stationsim.station.rows import FAR

_LANES = 8  # a loop of fixed length is what makes LLVM use vectors, on any processor
_OUT_OF_SIGHT_M = 1000.0
_KERNEL_AREA = math.pi / 2  # of 1 - r^2 over the unit disc
_BUMPING_M = 0.12  # cores this far apart could meet within a step
_UNLIMITED = 2**30
_FIXED_CONTACT = FIXED // 64
_VIEW_SOFTNESS = 3.0  # the view's edge is blurred over a third of a unit of cosine
_ABREAST = 0.75  # people steer for room from those beside them too: as far round as this cosine behind
_BACKING_MPS = 0.04
_BRACED = 2.3  # radii
_MOST_GRIP = 0.3  # the share of a sliding speed that one contact may remove in a step


@ti.dataclass
class Company:
    push: Vec  # sum of weighted exponentials along the normals
    contact: Vec  # acceleration from touching bodies
    parting: Vec  # half of each overlap of cores
    nearest: Vec  # the way to the nearest body, if it is about to be bumped; else zero
    nearest_velocity: Vec
    steer: float  # to the left, as a share of the free speed
    density: float
    allowed_mps: float  # by the headway
    urgency: float  # up to 1, as one of two people gives way to the other
    leaders: float  # density of those ahead who go first
    facing: float  # up to 1, as somebody who comes the other way is near and straight ahead
    odds: float  # oncoming people less all others, weighted by nearness


@ti.dataclass
class Sums:
    """A company's sums in fixed point, which the order of the neighbours cannot change."""

    push_ahead: int
    push_left: int
    contact: ti.math.ivec2
    parting: ti.math.ivec2
    nearest_m2: float
    nearest_person: int
    nearest: Vec
    nearest_velocity: Vec
    steer: int
    density: int
    allowed: int
    urgency: int
    leaders: int
    facing: int
    odds: int


@ti.func
def feel_company(world: View, slot: int, person: View, intent: View, walls: View, is_marker: int) -> Company:
    """Sift the candidates by distance and by walls, and sum what those in sight do."""
    me = world.bodies[slot]
    sight_m, heading = world.force_model.sight_m, person.heading
    sums = Sums(nearest_m2=FAR, allowed=_UNLIMITED)
    runs = runs_at(world, me.position)
    sifted = ti.Vector.zero(int, MOST_SIFTED)
    while (runs.first < runs.end).any():
        kept = sift(world, slot, world.spaces[person.space].levels_in_sight, runs, sifted)
        if walls.screen_m < sight_m:
            kept = drop_hidden(world, me.position, walls, sifted, kept)
        add_up(world, me, person, intent, walls, is_marker, sifted, kept, sums)

    return Company(
        push=(heading * sums.push_ahead + left_of(heading) * sums.push_left) / FIXED,
        contact=sums.contact / _FIXED_CONTACT,
        parting=sums.parting / FIXED,
        nearest=sums.nearest,
        nearest_velocity=sums.nearest_velocity,
        steer=sums.steer / FIXED,
        density=sums.density / (FIXED * _KERNEL_AREA * world.force_model.density_radius_m**2),
        allowed_mps=sums.allowed / FIXED,
        urgency=ti.min(2 * sums.urgency / FIXED, 1),
        leaders=sums.leaders / (FIXED * _KERNEL_AREA / 2 * sight_m * sight_m),
        facing=sums.facing / FIXED,
        odds=sums.odds / FIXED,
    )


@ti.func
def drop_hidden(world: View, position: Vec, walls: View, sifted: View, count: int) -> int:
    kept = 0
    for number in range(count):
        slot = sifted[number]
        offset = world.bodies[slot].position - position
        hidden = 0
        if dot(offset, offset) > walls.screen_m**2:
            hidden = is_hidden(world, walls.tile, position, offset)
        sifted[kept] = slot
        kept = kept + (hidden == 0)
    return kept


@ti.func
def touch(world: View, me: View, other: View, heading: Vec, is_marker: int, cores_m: float, sums: View):
    """What one of the few who are touching, or about to, adds."""
    offset = other.position - me.position
    apart_m2 = dot(offset, offset)
    if apart_m2 < sums.nearest_m2 or (apart_m2 == sums.nearest_m2 and other.person < sums.nearest_person):
        sums.nearest_m2, sums.nearest_person = apart_m2, other.person
        sums.nearest, sums.nearest_velocity = offset, other.velocity
    away, distance_m = -unit(offset), ti.sqrt(apart_m2)
    is_oncoming = (other.passage != me.passage) & (dot(other.heading, heading) < 0)
    overlap_m = ti.max(cores_m - distance_m, 0) * (not (is_marker and is_oncoming))
    sums.parting = sums.parting + ti.cast(away * (overlap_m / 2 * FIXED), int)
    if world.force_model.stiffness_per_s2 > 0:
        overlap = away * ti.max(me.radius_m + other.radius_m - distance_m, 0)
        push = contact_force(world, overlap, other.velocity - me.velocity)
        sums.contact = sums.contact + ti.cast(push * _FIXED_CONTACT, int)


@ti.func
def add_up(
    world: View, me: View, person: View, intent: View, walls: View, is_marker: int, sifted: View, kept: int, sums: View
):
    """The innermost loop has no branch and writes nothing, so that LLVM takes several people at a time."""
    model, bodies = world.force_model, world.bodies[0:]
    position, radius_m, heading = me.position, me.radius_m, person.heading
    passage, to_go_m, precedence = me.passage, me.to_go_m, me.precedence
    cores_m = 2 * ti.select(is_marker, radius_m, world.people_model.core_m)  # no force keeps markers apart
    # In a crush people hold each other off with their arms, whatever presses on them.
    cores_m += ti.max(_BRACED * world.people_model.radius_m - cores_m, 0) * person.bracing
    bumping_m = ti.max(dot(me.velocity, heading) * world.clock.step_s, _BUMPING_M)
    # A runner can set off, or be run into, from farther than a step at their present speed.
    bumping_m += 2 * ti.max(person.free_mps - world.people_model.fastest_mps, 0) * world.clock.step_s
    bodies_m = 2 * (radius_m + world.people_model.radius_spread_m)
    touching_m = ti.select(model.stiffness_per_s2 > 0, bodies_m, cores_m + bumping_m * (not is_marker))
    view_cosine = world.by_density[density_row(person.density)].view_cosine
    # Whoever is pushed backwards minds those behind in full, or a packed crowd would back away from its own front.
    backing = clamp(-dot(me.velocity, intent.direction) / _BACKING_MPS, 0, 1)
    # In a crush, bodies only push each other apart.
    behind = model.behind + (1 - model.behind) * ti.max(backing, 1 - person.drive)
    soft_overlap_m, per_range, per_sight = model.soft_overlap_m, 1 / model.repulsion_range_m, 1 / model.sight_m**2
    disc_ahead_m, per_disc, oncoming_density = (
        model.density_ahead_m,
        1 / model.density_radius_m**2,
        model.oncoming_density,
    )
    supple = 1 - person.bracing
    squeeze, passing, yielding = model.squeeze * supple, model.passing * supple, model.yielding
    lane, dodging, keep_side, own_mps = model.lane, model.dodge, model.keep_side, dot(me.velocity, person.heading)
    spread, shun = model.spread * ti.max(own_mps, 0), model.shun
    time_gap_s = ti.max(
        model.time_gap_s * (1 + model.narrow_gap * walls.narrowness) * (1 - model.rivalry_gap * person.rivalry), 1e-3
    )
    # Riders are carried alike, so only somebody who stands still ahead holds one up.
    per_time_gap = 1 / ti.select(intent.belt_mps > 0, world.portals_model.rider_gap_s, time_gap_s)
    follow = ti.select(intent.belt_mps > 0, 1, model.follow)

    # Those who wait ignore a weak push, so a ring of them would wall in for good anybody who did not press on.
    is_held_up = (intent.limit_mps > 0) & (world.clock.now_ms - person.progress_ms > 1000 * model.impatience_s)

    for vector in range((kept + _LANES - 1) // _LANES):
        first, touching = vector * _LANES, 0
        for number in range(_LANES):
            other, is_padding = bodies[sifted[first + number]], first + number >= kept
            offset = other.position - position
            touching = (
                touching | ti.cast((dot(offset, offset) < touching_m * touching_m) & (not is_padding), int) << number
            )
            ahead_m, left_m = (
                ti.select(is_padding, _OUT_OF_SIGHT_M, dot(offset, heading)),
                dot(offset, left_of(heading)),
            )
            width_m, leader_mps = radius_m + other.radius_m, dot(other.velocity, heading)
            is_stranger = other.passage != passage
            # Of two bound for one passage only the nearer holds the other up, so they cannot wait for each other.
            leads = is_stranger | (other.to_go_m < to_go_m)
            # By heading and not by velocity, so that two streams still see each other as oncoming once they stand.
            opposes = -dot(other.heading, heading) * is_stranger
            apart_m2 = ahead_m * ahead_m + left_m * left_m + 1e-12
            per_m = ti.rsqrt(apart_m2)
            gap_m, cosine, off_line = apart_m2 * per_m - width_m, ahead_m * per_m, left_m / width_m
            nearness = most(1 - apart_m2 * per_sight, 0)

            deference = (
                (other.precedence - precedence) * is_stranger * clamp(1.5 + 2 * opposes, 0, 1)
            )  # none to those who walk along
            is_standing = dot(other.heading, other.heading) == 0
            deference = ti.select(is_held_up & is_standing, -1, deference)
            gives_way, has_way = clamp(deference, 0, 1), clamp(-deference, 0, 1)
            oncoming = clamp(2 * opposes, 0, 1)
            sums.odds = sums.odds + fixed(nearness * (2 * oncoming - 1))
            sums.facing = ti.max(sums.facing, fixed(oncoming * nearness * cosine))
            # If both streams swerved alike, each would squeeze the other's tip against a wall.
            avoided = oncoming * (1 + gives_way - has_way)
            oncoming *= 1 - gives_way

            seen = clamp(0.5 + _VIEW_SOFTNESS * (cosine - view_cosine) + 10 * gives_way, 0, 1)
            strength = quick_exp(least(-gap_m, soft_overlap_m) * per_range)
            sums.urgency = ti.max(sums.urgency, fixed(strength * (gives_way + has_way)))
            strength *= behind + (1 - behind) * seen
            strength *= 1 + least(-squeeze * oncoming, -passing * has_way) + yielding * gives_way
            sums.push_ahead = sums.push_ahead - fixed(strength * cosine)
            sums.push_left = sums.push_left - fixed(strength * left_m * per_m)

            in_disc = most(1 - ((ahead_m - disc_ahead_m) ** 2 + left_m**2) * per_disc, 0)
            sums.density = sums.density + fixed(in_disc * (1 + (1 - oncoming_density) * least(-oncoming, -has_way)))

            goes_first = leads & (ahead_m > 0) & (nearness > 0)
            sums.leaders = sums.leaders + ti.select(goes_first, fixed(nearness * (1 - oncoming)), 0)
            limit = fixed(least(headway_speed(gap_m, leader_mps, per_time_gap, follow), 100))
            sums.allowed = ti.min(sums.allowed, ti.select(goes_first & (ti.abs(off_line) < lane), limit, _UNLIMITED))

            dodge = (
                clamp(own_mps - leader_mps, 0, 1) * clamp(4 * off_line, -1, 1) * most(1 - ti.abs(off_line) * (2 / 3), 0)
            )
            rightward = most(cosine, 0) * (dodging * dodge + keep_side * avoided)
            rightward += most(cosine + _ABREAST, 0) * left_m * per_m * (spread + shun * avoided)
            sums.steer = sums.steer - fixed(nearness * rightward)
        while touching:
            touch(world, me, bodies[sifted[first + lowest_bit(touching)]], heading, is_marker, cores_m, sums)
            touching = touching & touching - 1


@ti.func
def headway_speed(gap_m: float, leader_mps: float, per_time_gap: float, follow: float) -> float:
    """The speed at which the gap ahead lasts one time gap (Tordeux et al. 2016), plus a share of the leader's."""
    return most(gap_m, 0) * per_time_gap + follow * most(leader_mps, 0)


@ti.func
def contact_force(world: View, overlap: Vec, slip: Vec) -> Vec:
    """Helbing's body force and sliding friction, as an acceleration. `overlap` points away from the other body."""
    model = world.force_model
    tangent = left_of(unit(overlap))
    grip_per_s = ti.min(model.sliding_friction_per_ms * length(overlap), _MOST_GRIP / world.clock.step_s)
    return model.stiffness_per_s2 * overlap + grip_per_s * dot(slip, tangent) * tangent
