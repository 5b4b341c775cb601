"""The density and velocity grid, and the travel times that respond to it."""

import taichi as ti

from stationsim.engine.eikonal import descent, solve_times
from stationsim.engine.maths import density_row, dot, fixed, unit
from stationsim.engine.memory import Vec, View
from stationsim.engine.state import FIXED, ROUND_S
from stationsim.station.rows import FAR
from stationsim.station.tables import OPEN, PLATFORM_EDGE

_SPEED_UNITS, _HEADING_UNITS, _MOST_HEADS = 256, 64, 1024
_AGREEING = 0.3  # a cosine
_DOOR_PATIENCE = 3  # a platform has dozens of doors, so their fields are solved this much less often
_TOLERANCE_M = 0.25
_JAMMED_SLOWNESS = 1.2
_SPARE_M = 25.0


@ti.dataclass
class Stencil:
    """The four patches round a point and their bilinear shares. A wall folds a share back to its own side."""

    patches: ti.math.ivec4
    shares: ti.math.vec4


@ti.func
def patch_beside(world: View, space: View, patch: int, step: float, axis: ti.template()) -> int:
    node = world.patch_nodes[patch]
    ahead, behind = ti.static((("east", "west"), ("north", "south"))[axis])
    return space.first_patch + ti.select(step > 0, node[ahead], node[behind])


@ti.func
def stencil_at(world: View, space: View, own_patch: int, point: Vec) -> Stencil:
    """For a point up to a metre from its own patch, reached from there without crossing a wall."""
    patch = own_patch
    for axis in ti.static(range(2)):
        step = (point - world.patches[patch].centre)[axis]
        if ti.abs(step) > 0.5:
            patch = patch_beside(world, space, patch, step, axis)
    offset = point - world.patches[patch].centre
    beside = patch_beside(world, space, patch, offset.x, 0)
    above, diagonal = patch_beside(world, space, patch, offset.y, 1), patch_beside(world, space, beside, offset.y, 1)
    x, y = ti.min(ti.abs(offset), 0.5)
    return Stencil([patch, beside, above, diagonal], [(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y])


@ti.func
def density_at(world: View, stencil: View) -> float:
    """By floor area, so that two people in a doorway do not make a crush."""
    people, floor_m2 = 0.0, 0.0
    for corner in range(4):
        patch = stencil.patches[corner]
        own_m2 = stencil.shares[corner] * world.patches[patch].weighted_m2
        people, floor_m2 = people + own_m2 * world.patch_states[patch].density, floor_m2 + own_m2
    return people / floor_m2


@ti.func
def deposit(world: View, stencil: View, velocity: Vec, heading: Vec, queueing: float):
    for corner in ti.static(range(4)):
        world.patch_states[stencil.patches[corner]].gathered += fixed(stencil.shares[corner])
    if queueing > 0:
        for corner in range(4):
            world.patch_states[stencil.patches[corner]].gathered_queueing += fixed(queueing * stencil.shares[corner])
    state = world.patch_states[stencil.patches[0]]
    # Atomic sums are the cost here, so velocity goes to one patch, with the head count in its lowest bits.
    state.gathered_vx += ti.cast(velocity.x * _SPEED_UNITS, int) * _MOST_HEADS + 1
    state.gathered_vy += ti.cast(velocity.y * _SPEED_UNITS, int)
    state.gathered_heading += (ti.cast(heading.x * _HEADING_UNITS, int) << 16) + ti.cast(
        heading.y * _HEADING_UNITS, int
    )


@ti.func
def settle_patch(world: View, number: int):
    """Turn what a patch has gathered into its density and velocity, their running means, and its slowness."""
    state = world.patch_states[number]
    if state.gathered != 0 or state.recent_density > 0:
        patch, model = world.patches[number], world.flow_model
        density = state.gathered / FIXED / patch.weighted_m2
        state.density = density
        heads = state.gathered_vx & _MOST_HEADS - 1
        if heads > 0:
            state.velocity = Vec(state.gathered_vx // _MOST_HEADS, state.gathered_vy) / (heads * _SPEED_UNITS)
            both = state.gathered_heading
            state.heading = Vec((both + 0x8000) >> 16, both << 16 >> 16) / (heads * _HEADING_UNITS)
        state.gathered, state.gathered_vx, state.gathered_vy, state.gathered_heading = 0, 0, 0, 0
        state.person_seconds += density * ROUND_S
        state.queueing_seconds += state.gathered_queueing / FIXED / patch.weighted_m2 * ROUND_S
        state.gathered_queueing = 0
        state.travel_m += state.velocity * (density * ROUND_S)

        recent = state.recent_density + (density - state.recent_density) * (ROUND_S / model.memory_s)
        state.recent_density = ti.select(recent + density > 1e-3, recent, 0)
        excess = ti.max(state.recent_density, model.detour_density)
        law = ti.max(world.by_density[density_row(excess)].level_law, 1 / model.most_slowness)
        state.slowness = ti.max(1 + 1 / law - 1 / world.by_density[density_row(model.detour_density)].level_law, 1)
        if state.slowness > _JAMMED_SLOWNESS:
            world.space_states[patch.space].jammed_round = world.clock.round


@ti.func
def refresh_detours(world: View, number: int):
    """Solve a passage's coarse field again, if it is its turn and the crowd in its space is dense anywhere."""
    passage = world.passages[number]
    rounds = ti.cast(world.flow_model.refresh_s / ROUND_S, int)
    feature = world.features[passage.feature]
    if feature.kind == PLATFORM_EDGE:
        rounds *= _DOOR_PATIENCE
    if (world.clock.round + passage.space) % rounds == 0:
        space = world.spaces[passage.space]
        state = world.space_states[passage.space]
        # The coarse grid knows nothing of closed zones.
        is_jammed = (state.jammed_round >= world.clock.round - 1) & (state.closure == OPEN)
        # On a straight flight there is no way round.
        world.passage_states[number].has_detours = 0
        if is_jammed and space.end_leg - space.first_leg != 1:
            solve_detours(world, number, space)


@ti.func
def solve_detours(world: View, number: int, space: View):
    """Only a little farther out than anybody who is bound there, so that a vast floor costs no more than a hall."""
    passage, state = world.passages[number], world.passage_states[number]
    empty, crowded = world.empty_times[passage.first_detour :], world.crowded_times[passage.first_detour :]
    nodes, costs = world.patch_nodes[space.first_patch :], world.patch_states[space.first_patch :]
    solved_m, first, end, is_jammed = state.farthest_m + _SPARE_M, space.end_patch, 0, 0
    for patch in range(space.end_patch - space.first_patch):
        crowded[patch].value = ti.select(empty[patch].value == 0, 0, FAR)
        if empty[patch].value < solved_m:
            first, end = ti.min(first, patch), patch + 1
            is_jammed |= costs[patch].slowness > _JAMMED_SLOWNESS
    state.has_detours = is_jammed
    if is_jammed:
        solve_times(nodes, costs, crowded, first, end, _TOLERANCE_M, empty, solved_m)


@ti.func
def delay_m(world: View, passage: View, patch_in_space: int) -> float:
    """What the crowd adds to the way, in metres of free walking. The coarse grid's own errors cancel."""
    row = passage.first_detour + patch_in_space
    crowded_m = world.crowded_times[row].value
    return ti.select(crowded_m < FAR, ti.max(crowded_m - world.empty_times[row].value, 0), 0)


@ti.func
def detour_at(world: View, space: View, passage: View, patch_in_space: int, field: Vec) -> Vec:
    """What to take off the fine field's direction: the turn that the crowd gives to the coarse one."""
    nodes = world.patch_nodes[space.first_patch :]
    crowded = unit(descent(nodes, world.crowded_times[passage.first_detour :], patch_in_space))
    empty = unit(descent(nodes, world.empty_times[passage.first_detour :], patch_in_space))
    # Where two ways are equal, the grids part a little differently, and adding them would make a trap.
    at_parting = (dot(field, empty) < _AGREEING) & (delay_m(world, passage, patch_in_space) > 1)
    return (ti.select(at_parting, field, empty) - crowded) * (dot(crowded, crowded) > 0 or dot(empty, empty) == 0)
