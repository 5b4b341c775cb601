"""How a crowd changes somebody's course and temper. These change slowly, so they are read once a round."""

import taichi as ti

from stationsim.engine.density import detour_at
from stationsim.engine.maths import clamp, dot, left_of, length
from stationsim.engine.memory import Vec, View
from stationsim.engine.state import ROUND_S
from stationsim.engine.ways import cell_at, read_way

_BAFFLED_MS = 20_000  # after this long without getting nearer, people give up detours until they do
_OPEN_FLOOR_M = 1.5  # streamlines are too coarse to follow nearer to a wall
_BY_WALL_M = 0.6  # where the field bends away from a wall, and only seems to converge
_FUNNELLING = 0.3  # radians between the ways of those to one's left and right, at which rivalry is full
_ROUSING = 0.3  # the share of it that a round brings


@ti.func
def round_the_jam(world: View, person: View, space: View, cell: View, field: Vec, to_go_m: float) -> Vec:
    """What the crowd's travel times take off the field's direction."""
    model, detour = world.flow_model, Vec(0)
    if world.passage_states[person.passage].has_detours:
        # Near the portal the crowd is one's own queue, and a way round it would be jumping the queue.
        weight = clamp(3 * to_go_m / ti.max(world.force_model.queue_reach_m, 1) - 0.7, 0, 1)
        weight = ti.max(weight, (space.first_leg != space.end_leg) & (to_go_m > 1))
        # Those inside a crowd mostly stay in line. All would swerve for the same gap, and the crowd would slosh about.
        weight *= clamp(
            3 - 3 * world.patch_states[cell.patch].recent_density / model.detour_density, model.crowd_detour, 1
        )
        if weight > 0 and world.clock.now_ms - person.progress_ms < _BAFFLED_MS:
            passage = world.passages[person.passage]
            detour = weight * detour_at(world, space, passage, cell.patch - space.first_patch, field)
    return detour


@ti.func
def with_the_stream(world: View, person: View, space: View, cell: View, field: Vec) -> Vec:
    """The same for keeping to one's streamline, as people in company do. It never leads away from the portal."""
    stream = world.streamlines[world.passages[person.passage].first_detour + cell.patch - space.first_patch].value
    weight = clamp(2 * person.density / world.flow_model.stream_density - 1, 0, 1)
    weight *= clamp(cell.clearance_m - _OPEN_FLOOR_M, 0, 1) * clamp(3 * dot(field, stream), 0, 1)
    return weight * (field - stream)


@ti.func
def rivalry_of(world: View, person: View, space: View, cell: View, field: Vec) -> float:
    """It rises where ways funnel together from both sides, and fades with the distance walked. People who make for a
    door from a wide room stand closer than those who queue for it in a corridor (Adrian, Seyfried and Sieben 2020).
    """
    passage, left = world.passages[person.passage], left_of(field)
    funnelling = 0.0
    for probe in range(2 * (cell.clearance_m > _BY_WALL_M + 0.2)):
        side = left * (2 * probe - 1)
        point = person.position + side * (cell.clearance_m - _BY_WALL_M)
        funnelling -= dot(read_way(world, passage, cell_at(world, space, point), point, 0).direction, side)
    faded = person.rivalry * ti.max(1 - length(person.velocity) * ROUND_S / world.force_model.rivalry_m, 0)
    return ti.max(faded + _ROUSING * ti.max(clamp(funnelling / _FUNNELLING, 0, 1) - faded, 0), 1e-6)
