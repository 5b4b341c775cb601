"""Walls and mouths near a person: how they repel, what they hide, and how they stop a step."""

import taichi as ti

from stationsim.engine.maths import at_most, clamp, dot, left_of, length, quick_exp, unit
from stationsim.engine.memory import Vec, View
from stationsim.engine.ways import cell_at
from stationsim.station.rows import FAR, NONE
from stationsim.station.tables import WALL_REACH_M

_JAMB_GAP_M = 0.25
_SLACK_M = 0.005
_BORDER_M = 0.35  # a raster reaches farther than this beyond its floor


@ti.dataclass
class Walls:
    tile: int
    nearest_m: float  # to any edge
    screen_m: float  # to any wall that may hide somebody
    push: Vec  # sum of exp((radius - distance) / range) along the normals
    berth: Vec  # sum of normals, each fading out at the berth that the person likes to keep
    run_off: Vec  # the same for mouths that only let people in, such as an escalator's landing
    doorway: Vec  # the way back from other people's mouths, for somebody who stands right before one
    narrowness: float  # 0 unless walls are near on both sides; 2 if they touch
    contact: Vec  # sum of overlaps along the normals
    mouth_m: float  # to the mouth of the person's own passage, if it is in sight
    mouth_meter: int
    mouth_aim: Vec  # the direction through that mouth, clear of its jambs; from beside it, to its front


@ti.func
def tile_at(space: View, position: Vec) -> int:
    square = ti.cast(position - space.corner, int)
    return space.first_tile + square.y * space.columns + square.x


@ti.func
def feel_walls(world: View, person: View, space: View) -> Walls:
    position = person.position
    walls = Walls(nearest_m=FAR, screen_m=FAR, mouth_m=FAR, mouth_meter=NONE)
    walls.tile = tile_at(space, position)
    tile = world.tiles[walls.tile]
    one_sided, aim = Vec(0), position
    for entry in range(tile.first, tile.end_outline):
        edge = world.edges[world.tile_edges[entry].index]
        offset = position - edge.start
        along = edge.along
        along_m = dot(offset, along)
        away = offset - along * clamp(along_m, 0, edge.length_m)
        distance_m = ti.max(length(away), 1e-6)
        walls.nearest_m = ti.min(walls.nearest_m, distance_m)
        walls.screen_m = ti.min(walls.screen_m, ti.select(entry < tile.end_screens, distance_m, FAR))
        in_front = dot(offset, left_of(along)) > -_SLACK_M
        if edge.solid:
            # Only the locally nearest points repel, so a wall drawn in many pieces pushes like one.
            repels = ti.select(along_m > edge.length_m, edge.free_end != 0, in_front)
            if ti.select(along_m < 0, dot(offset, edge.before) >= 0, repels):
                overlap_m = person.radius_m - distance_m
                model = world.force_model
                walls.push += (
                    away / distance_m * quick_exp(ti.min(overlap_m, model.soft_overlap_m) / model.wall_range_m)
                )
                walls.berth += away * ti.max(1 / distance_m - 1 / person.berth_m, 0)
                nearness = ti.max(1 - distance_m / WALL_REACH_M, 0)
                walls.narrowness += nearness
                one_sided += away / distance_m * nearness
                walls.contact += away / distance_m * ti.max(overlap_m, 0)
        elif (edge.passage != person.door) | (edge.passage == NONE):
            # The field has no cells against a mouth, and those farther in may point at the wall beside it.
            walls.push += away / distance_m * (in_front & (distance_m < person.radius_m) & (edge.end_twin == 0))
            inward = left_of(along) * (in_front & (edge.is_idle == 0))
            walls.run_off += inward * (ti.max(1 - distance_m / WALL_REACH_M, 0) * (edge.passage == NONE))
            walls.doorway += inward * (distance_m < world.portals_model.edge_gap_m)
        elif in_front & (distance_m < walls.mouth_m):
            first_m, last_m = edge.jambs_m
            inset_m = ti.min(_JAMB_GAP_M, (last_m - first_m) / 2)
            beyond_m = ti.select((along_m > first_m) & (along_m < last_m), 0.1, -_JAMB_GAP_M)
            aim = edge.start + along * clamp(along_m, first_m + inset_m, last_m - inset_m) - left_of(along) * beyond_m
            walls.mouth_m, walls.mouth_meter, walls.mouth_aim = distance_m, edge.meter, unit(aim - position)
    if walls.screen_m < walls.mouth_m + 2 * _JAMB_GAP_M < FAR / 2:
        for entry in range(tile.first, tile.end_screens):
            if crosses(world.edges[world.tile_edges[entry].index], position, aim) < 0:
                walls.mouth_m = FAR
    walls.narrowness = ti.min(walls.narrowness - length(one_sided), 2)
    return walls


@ti.func
def crosses(edge: View, start: Vec, end: Vec) -> int:
    """1 if a step crosses an edge towards its left, -1 towards its right, else 0."""
    offset, step = start - edge.start, end - start
    before_m, after_m = dot(offset, left_of(edge.along)), dot(end - edge.start, left_of(edge.along))
    direction = 0
    if (before_m > 0) != (after_m > 0):
        along_m = dot(offset + step * (before_m / (before_m - after_m)), edge.along)
        if (along_m > -_SLACK_M) & (along_m < edge.length_m + _SLACK_M):
            direction = ti.select(after_m > 0, 1, -1)
    return direction


@ti.func
def is_hidden(world: View, tile_number: int, position: Vec, offset: Vec) -> int:
    tile = world.tiles[tile_number]
    hidden = 0
    for entry in range(tile.first, tile.end_screens):
        hidden = hidden | crosses(world.edges[world.tile_edges[entry].index], position, position + offset)
    return hidden


@ti.dataclass
class Stride:
    step: Vec
    mouth: int  # the edge that it passes through


@ti.func
def keep_off_walls(
    world: View, tile_number: int, position: Vec, wished: Vec, open_passage: int, core_m: float
) -> Stride:
    """The part of a step that walls allow. Every mouth but the open passage's is a wall too.

    A step that stays on its own side of the tangent at an edge's nearest point cannot touch that edge, however thin
    the wall or long the step. The first pass slides along each tangent; the second shortens what is left in a corner.
    """
    tile = world.tiles[tile_number]
    stride = Stride(wished, NONE)
    for stage in range(3):
        for entry in range(tile.first, tile.end_outline):
            number = world.tile_edges[entry].index
            edge = world.edges[number]
            offset = position - edge.start
            away = offset - edge.along * clamp(dot(offset, edge.along), 0, edge.length_m)
            distance_m = ti.max(length(away), 1e-6)
            closing_m = -dot(stride.step, away) / distance_m
            if edge.passage == open_passage:
                # A step that ends on the line counts, or rounding could carry somebody over it unnoticed.
                inward = left_of(edge.along) * _SLACK_M
                if stage == 2 and crosses(edge, position + inward, position + stride.step - inward) < 0:
                    stride.mouth = number
            elif has_open_twin(world, edge, open_passage):
                pass
            elif not edge.solid and dot(offset, left_of(edge.along)) < -_SLACK_M:
                pass  # the back of a mouth: the far side of a gate, in a line that people can walk round
            elif stage == 0:
                # Somebody who has just come through a mouth is nearer than a core to it, and is eased away.
                free_m = ti.max(distance_m - core_m, -_SLACK_M)
                stride.step += away / distance_m * ti.max(closing_m - free_m, 0)
            elif stage == 1:
                free_m = ti.max(distance_m - ti.max(ti.min(distance_m, core_m) / 2, _SLACK_M), 0)
                if closing_m > free_m:
                    stride.step *= free_m / closing_m
    return stride


@ti.func
def has_open_twin(world: View, edge: View, open_passage: int) -> int:
    found = 0
    for twin in range(edge.first_twin, edge.end_twin):
        found = found | (world.edges[twin].passage == open_passage)
    return found


@ti.func
def keep_out_of_zones(world: View, space: View, position: Vec, step: Vec) -> Vec:
    """The step, or its part along either axis, that does not enter a closed zone from outside."""
    barred = world.barred[space.first_cell :]
    allowed = step
    if not barred[cell_at(world, space, position)].index:
        for attempt in range(3):
            if barred[cell_at(world, space, position + at_most(allowed, _BORDER_M))].index:
                allowed = step * Vec(attempt == 0, attempt == 1)
    return allowed
