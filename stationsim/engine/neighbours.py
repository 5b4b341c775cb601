"""Sorting bodies by place, so that each finds its neighbours in three short runs of `bodies`.

Grid squares are one sight length wide. Rows of squares are folded into a table about as long as the crowd is large,
so empty floor costs nothing; squares that share a bucket only add candidates, which their distance rules out.
"""

import taichi as ti

from stationsim.engine.memory import Vec, View
from stationsim.engine.state import BUCKETS_PER_BLOCK, Body
from stationsim.station.rows import NONE

_MARGIN_SQUARES = 4  # thresholds and flights may reach a little below the local origin


@ti.func
def size_buckets(world: View):
    clock = world.clock
    clock.buckets = 64
    while clock.buckets < clock.listed:
        clock.buckets = 2 * clock.buckets
    # The three runs must not overlap. A stride near the golden section spreads a long, thin crowd evenly.
    clock.bucket_stride = ti.min(clock.grid_columns, ti.cast(0.382 * clock.buckets, int))
    clock.blocks = (clock.buckets + clock.grid_columns) // BUCKETS_PER_BLOCK + 1


@ti.func
def bucket_at(world: View, position: Vec, rows_up: int) -> int:
    square = ti.cast(position / world.force_model.sight_m + _MARGIN_SQUARES, int)
    return ((square.y + rows_up) * world.clock.bucket_stride & world.clock.buckets - 1) + square.x


@ti.func
def count_body(world: View, slot: int):
    filing = world.filings[slot]
    if filing.regime != NONE:
        filing.bucket = bucket_at(world, world.moved[slot].position, 0)
        filing.rank = ti.atomic_add(world.buckets[filing.bucket].people, 1)


@ti.func
def sum_block(world: View, block: int):
    buckets = world.buckets[block * BUCKETS_PER_BLOCK :]
    people = 0
    for bucket in range(BUCKETS_PER_BLOCK):
        people = people + buckets[bucket].people
    world.blocks[block].index = people


@ti.func
def place_block(world: View, block: int):
    first = 0
    for earlier in range(block):
        first = first + world.blocks[earlier].index
    buckets = world.buckets[block * BUCKETS_PER_BLOCK :]
    for number in range(BUCKETS_PER_BLOCK):
        bucket = buckets[number]
        bucket.first = first
        first = first + bucket.people
        bucket.people = 0
    if block == world.clock.blocks - 1:
        world.clock.inside = first


@ti.func
def file_body(world: View, slot: int):
    filing = world.filings[slot]
    if filing.regime != NONE:
        moved = world.moved[slot]
        body = world.bodies[world.buckets[filing.bucket].first + filing.rank]
        for column in ti.static(Body.dtype.names):
            body[column] = moved[column]


@ti.dataclass
class Candidates:
    """Three runs of `bodies`, counted as one."""

    count: int
    second_from: int
    third_from: int
    shifts: ti.math.ivec3


@ti.func
def candidates_at(world: View, position: Vec) -> Candidates:
    shifts = ti.math.ivec3(0)
    ends = ti.math.ivec3(0)
    count = 0
    for row in ti.static(range(3)):
        buckets = world.buckets[bucket_at(world, position, row - 1) - 1 :]
        shifts[row] = buckets[0].first - count
        count = buckets[3].first - shifts[row]
        ends[row] = count
    return Candidates(count, ends[0], ends[1], shifts)


@ti.func
def candidate_slot(near: View, number: int) -> int:
    later = ti.select(number < near.third_from, near.shifts[1], near.shifts[2])
    return number + ti.select(number < near.second_from, near.shifts[0], later)
