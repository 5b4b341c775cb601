"""The travel-time fields of the empty station: solved once for each passage, and read at every tick."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import taichi as ti
from scipy import ndimage

from stationsim.engine.eikonal import descent, solve_times
from stationsim.engine.maths import dot, unit
from stationsim.engine.memory import Memory, Schema, Vec, View, Words
from stationsim.engine.state import Direction, Number, Way
from stationsim.station.ground import Ground
from stationsim.station.raster import Raster
from stationsim.station.rows import FAR, Floats, Ints, Mask, Row, Table
from stationsim.station.schedule import Schedule
from stationsim.station.straits import find_straits
from stationsim.station.streamlines import Streamlines
from stationsim.station.tables import CELL_M, CELLS_PER_TILE, Node

_BELOW_ORIGIN_M = 64  # makes truncation round down, which is quicker than floor
_NO_WAY = 0xFFFF
_ZONE_MARGIN_CELLS = 2
_BATCH_NODES = 16_000_000  # fields are solved this many nodes at a time, to bound memory


class _Cost(Row):
    slowness: float


_SOLVER = Schema(
    shared={"nodes": Node.dtype},
    own={"costs": _Cost.dtype, "times": Number.dtype, "ways": Way.dtype, "unit": Number.dtype},
    single=frozenset({"unit"}),
)


@ti.dataclass
class Course:
    direction: Vec
    to_go_m: float


@ti.func
def cell_at(world: View, space: View, position: Vec) -> int:
    """Counted within the space."""
    pixel = ti.cast((position - space.corner) * CELLS_PER_TILE, int)
    return world.pixels[space.first_pixel + pixel.y * space.columns * CELLS_PER_TILE + pixel.x].index


@ti.func
def read_way(world: View, passage: View, cell: int, position: Vec, step_free: int) -> Course:
    rows = step_free * passage.step_free_rows
    packed = world.ways[passage.first_way + rows + cell].packed
    direction = Vec(packed >> 24, packed << 8 >> 24) * (1 / 127)
    # Raster corners are whole metres, so cell centres lie alike in every space.
    from_centre = (
        position - (ti.cast((position + _BELOW_ORIGIN_M) * CELLS_PER_TILE, int) + 0.5) * CELL_M + _BELOW_ORIGIN_M
    )
    unit_m = ti.select(rows > 0, passage.step_free_unit_m, passage.way_unit_m)
    to_go_m = (packed & _NO_WAY) * unit_m - dot(direction, from_centre)
    return Course(direction, ti.select((packed & _NO_WAY) == _NO_WAY, FAR, ti.max(to_go_m, 0)))


@dataclass(frozen=True)
class Problem:
    """One field: the cost of crossing each node, and the nodes whose times are known."""

    slowness: Floats
    seed_nodes: Ints
    seed_times: Floats


def load_ways(memory: Memory, schedule: Schedule, spaces: Iterable[int], barred: Mask | None = None) -> None:
    """For these spaces, fill `ways`, `empty_times`, `streamlines` and the units of the passages' ways."""
    passages, station, model = memory.read("passages"), schedule.station, schedule.station.model
    for index in spaces:
        space, raster = station.tables["spaces"][index], station.rasters[index]
        ground = Ground(station.spaces[index].polygon, raster, model.flow, schedule.are_idle(raster.outline))
        streamlines = Streamlines(raster.patch_nodes, model.flow.stream_reach_m)
        closed = None if barred is None else barred[space["first_cell"] :][: raster.cell_count]
        is_barred = closed is not None and closed.any()
        straits = find_straits(station.spaces[index], raster)
        is_floor, paces = station.spaces[index].is_floor, station.floor_paces(index)
        batch = max(_BATCH_NODES // raster.cell_count, 1)
        for first in range(space["first_passage"], space["end_passage"], batch):
            numbers = range(first, min(first + batch, space["end_passage"]))
            problems = [
                Problem(ground.slowness_m(door) * (pace / paces if is_floor else 1), *ground.seeds(door))
                for door, pace in passages[["door", "pace"]][numbers].tolist()
            ]
            fine = _round_a_zone(raster, problems, closed) if is_barred else _plainly(raster, problems)
            seeds = [raster.patch_of_cell[problem.seed_nodes] for problem in problems]
            even = np.ones(len(raster.patches))
            coarse = solve_fields(raster.patch_nodes, [Problem(even, nodes, np.zeros(len(nodes))) for nodes in seeds])
            for field, (number, (ways, unit_m)) in enumerate(zip(numbers, fine, strict=True)):
                memory.write(
                    "ways", ways if is_barred else _straightened(ways, *straits), start=passages["first_way"][number]
                )
                memory.write("empty_times", coarse.read("times", field), start=passages["first_detour"][number])
                directions = Direction.table(len(even), value=0 if is_barred else streamlines.directions(seeds[field]))
                memory.write("streamlines", directions, start=passages["first_detour"][number])
                passages["way_unit_m"][number] = unit_m
            if (tight := schedule.tight_cells.get(index)) is not None:
                step_free = _round_a_zone(raster, problems, tight if closed is None else tight | closed)
                for number, (ways, unit_m) in zip(numbers, step_free, strict=True):
                    memory.write("ways", ways, start=passages["first_way"][number] + passages["step_free_rows"][number])
                    passages["step_free_unit_m"][number] = unit_m
    memory.write("passages", passages)


def _plainly(raster: Raster, problems: list[Problem]) -> Iterator[tuple[Table, float]]:
    solved = solve_fields(raster.cell_nodes, problems)
    for field in range(len(problems)):
        yield solved.read("ways", field), solved.read("unit", field)["value"][0]


def _straightened(ways: Table, cells: Ints, along: Floats, is_one_stream: bool) -> Table:
    """In these cells, the field only says which way along the walls."""
    packed = ways["packed"][cells]
    sense = np.sign((packed >> 24) * along[:, 0] + (packed << 8 >> 24) * along[:, 1])
    sense = np.full(len(cells), np.sign(sense.sum())) if is_one_stream else sense
    x, y = np.round(127 * sense * along.T).astype(np.int32)
    ways["packed"][cells] = np.where(sense == 0, packed, x << 24 | (y & 0xFF) << 16 | packed & _NO_WAY)
    return ways


def _round_a_zone(raster: Raster, problems: list[Problem], closed: Any) -> Iterator[tuple[Table, float]]:
    """From outside a closed zone, no way leads through it. From inside, ways leave it soon."""
    pixels = np.zeros_like(raster.is_open)
    pixels[raster.is_open] = closed
    is_near = ndimage.maximum_filter(pixels, 2 * _ZONE_MARGIN_CELLS + 1)[raster.is_open]
    within = [replace(each, slowness=each.slowness * (1 + is_near)) for each in problems]
    around = [
        Problem(
            np.where(closed, 2 * FAR, each.slowness),
            each.seed_nodes,
            np.where(closed[each.seed_nodes], FAR, each.seed_times),
        )
        for each in within
    ]
    for (inner, inner_m), (outer, outer_m) in zip(_plainly(raster, within), _plainly(raster, around), strict=True):
        packed, unit_m = np.where(closed, inner["packed"], outer["packed"]), max(inner_m, outer_m)
        steps = packed & _NO_WAY
        scaled = (steps * np.where(closed, inner_m, outer_m) / unit_m).astype(np.int32)
        yield Way.table(len(packed), packed=np.where(steps == _NO_WAY, packed, packed - steps + scaled)), unit_m


def solve_fields(nodes: Table, problems: list[Problem]) -> Memory:
    """A world with `times` and `ways` for each problem."""
    memory = Memory(_SOLVER, dict.fromkeys(("nodes", "costs", "times", "ways"), len(nodes)), worlds=len(problems))
    memory.write("nodes", nodes)
    for field, problem in enumerate(problems):
        times = Number.table(len(nodes), value=FAR)
        np.minimum.at(times["value"], problem.seed_nodes, problem.seed_times)
        memory.write("times", times, field)
        memory.write("costs", _Cost.table(len(nodes), slowness=problem.slowness), field)
    _solve_and_pack(memory.words)
    return memory


@ti.kernel
def _solve_and_pack(words: Words):
    fields = _SOLVER[words]
    ti.loop_config(block_dim=1)
    for number in range(fields.count):
        field = fields[number]
        solve_times(field.nodes, field.costs, field.times, 0, field.nodes.count, 0.002, field.times, 2 * FAR)
        longest = 1.0
        for node in range(field.nodes.count):
            time = field.times[node].value
            longest = ti.max(longest, ti.select(time < FAR, time, 0))
        field.unit.value = longest / (_NO_WAY - 1)
        for node in range(field.nodes.count):
            direction = ti.cast(ti.round(127 * unit(descent(field.nodes, field.times, node))), int)
            steps = ti.cast(ti.min(field.times[node].value / field.unit.value + 0.5, _NO_WAY), int)
            field.ways[node].packed = direction.x << 24 | (direction.y & 0xFF) << 16 | steps
