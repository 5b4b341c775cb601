"""The travel-time fields of the empty station: solved once for each passage, and read at every tick."""

from dataclasses import dataclass

import numpy as np
import taichi as ti

from stationsim.engine.eikonal import descent, solve_times
from stationsim.engine.maths import dot, unit
from stationsim.engine.memory import Memory, Schema, Vec, View, Words
from stationsim.engine.state import FAR, Direction, Number, Way
from stationsim.inputs.model import Model
from stationsim.station.ground import Ground
from stationsim.station.rows import Floats, Ints, Row, Table
from stationsim.station.station import Station
from stationsim.station.streamlines import Streamlines
from stationsim.station.tables import CELL_M, CELLS_PER_TILE, Node

_BELOW_ORIGIN_M = 64  # makes truncation round down, which is quicker than floor
_NO_WAY = 0xFFFF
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
def read_way(world: View, passage: View, cell: int, position: Vec) -> Course:
    packed = world.ways[passage.first_way + cell].packed
    direction = Vec(packed >> 24, packed << 8 >> 24) * (1 / 127)
    # Raster corners are whole metres, so cell centres lie alike in every space.
    from_centre = (
        position - (ti.cast((position + _BELOW_ORIGIN_M) * CELLS_PER_TILE, int) + 0.5) * CELL_M + _BELOW_ORIGIN_M
    )
    to_go_m = (packed & _NO_WAY) * passage.way_unit_m - dot(direction, from_centre)
    return Course(direction, ti.select((packed & _NO_WAY) == _NO_WAY, FAR, ti.max(to_go_m, 0)))


@dataclass(frozen=True)
class Problem:
    """One field: the cost of crossing each node, and the nodes whose times are known."""

    slowness: Floats
    seed_nodes: Ints
    seed_times: Floats


def load_ways(memory: Memory, station: Station, model: Model) -> None:
    """Fill `ways`, `empty_times`, `streamlines` and the passages' `way_unit_m`."""
    passages = station.tables["passages"].copy()
    for space, shape, raster in zip(station.tables["spaces"], station.spaces, station.rasters, strict=True):
        ground = Ground(shape.polygon, raster, model.flow)
        streamlines = Streamlines(raster.patch_nodes, model.flow.stream_reach_m)
        batch = max(_BATCH_NODES // raster.cell_count, 1)
        for first in range(space["first_passage"], space["end_passage"], batch):
            numbers = range(first, min(first + batch, space["end_passage"]))
            problems = [Problem(ground.slowness_m(number), *ground.seeds(number)) for number in numbers]
            fine = solve_fields(raster.cell_nodes, problems)
            seeds = [raster.patch_of_cell[problem.seed_nodes] for problem in problems]
            even = np.ones(len(raster.patches))
            coarse = solve_fields(raster.patch_nodes, [Problem(even, nodes, np.zeros(len(nodes))) for nodes in seeds])
            for field, number in enumerate(numbers):
                memory.write("ways", fine.read("ways", field), start=passages["first_way"][number])
                memory.write("empty_times", coarse.read("times", field), start=passages["first_detour"][number])
                directions = Direction.table(len(even), value=streamlines.directions(seeds[field]))
                memory.write("streamlines", directions, start=passages["first_detour"][number])
                passages["way_unit_m"][number] = fine.read("unit", field)["value"][0]
    memory.write("passages", passages)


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
        solve_times(field.nodes, field.costs, field.times, field.nodes.count, 0.002)
        longest = 1.0
        for node in range(field.nodes.count):
            time = field.times[node].value
            longest = ti.max(longest, ti.select(time < FAR, time, 0))
        field.unit.value = longest / (_NO_WAY - 1)
        for node in range(field.nodes.count):
            direction = ti.cast(ti.round(127 * unit(descent(field.nodes, field.times, node))), int)
            steps = ti.cast(ti.min(field.times[node].value / field.unit.value + 0.5, _NO_WAY), int)
            field.ways[node].packed = direction.x << 24 | (direction.y & 0xFF) << 16 | steps
