"""Sorting bodies by place, so that each finds its neighbours in three short runs of `bodies`.

Grid squares are one sight length wide. Rows of squares are folded into a table about as long as the crowd is large,
so empty floor costs nothing; squares that share a bucket only add candidates, which their distance rules out.
"""

import taichi as ti

from stationsim.engine.memory import Vec, View
from stationsim.engine.state import BUCKETS_PER_BLOCK, STRETCH
from stationsim.station.rows import NONE

MOST_SIFTED = 3 * STRETCH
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
        moved, place = world.moved[slot], world.buckets[filing.bucket].first + filing.rank
        position, level = moved.position, moved.level
        world.bodies[place].copy(moved)
        world.xs[place].value, world.ys[place].value, world.levels[place].value = position.x, position.y, level


@ti.dataclass
class Runs:
    """Three runs of `bodies`."""

    first: ti.math.ivec3
    end: ti.math.ivec3


@ti.func
def runs_at(world: View, position: Vec) -> Runs:
    runs = Runs()
    for row in ti.static(range(3)):
        buckets = world.buckets[bucket_at(world, position, row - 1) - 1 :]
        runs.first[row], runs.end[row] = buckets[0].first, buckets[3].first
    return runs


@ti.func
def sift(world: View, own_slot: int, levels_in_sight: float, runs: View, sifted: View) -> int:
    """Take a stretch off each run, list the slots of those within sight of a body, and count them."""
    me, sight_m = world.bodies[own_slot], world.force_model.sight_m
    position, level = me.position, me.level
    all_bits = ti.i64(0)
    for row in ti.static(range(3)):
        first = runs.first[row]
        xs, ys, levels = world.xs[first:], world.ys[first:], world.levels[first:]
        bits = 0
        for step in range(STRETCH):
            x, y = xs.on(step).value - position.x, ys.on(step).value - position.y
            in_sight = (x * x + y * y < sight_m * sight_m) & (ti.abs(levels.on(step).value - level) < levels_in_sight)
            bits = bits | ti.cast(in_sight & (first + step != own_slot), int) << step
        taken = ti.min(runs.end[row] - first, STRETCH)
        all_bits = all_bits | ti.cast(bits & (1 << taken) - 1, ti.i64) << row * STRETCH
    kept = 0
    while all_bits:
        bit = lowest_bit(all_bits)
        later = ti.select(bit < 2 * STRETCH, runs.first[1], runs.first[2])
        sifted[kept] = ti.select(bit < STRETCH, runs.first[0], later) + (bit & STRETCH - 1)
        all_bits, kept = all_bits & all_bits - 1, kept + 1
    runs.first = ti.min(runs.first + STRETCH, runs.end)
    return kept


@ti.func
def lowest_bit(bits: View) -> int:
    return ti.cast(ti.math.popcnt((bits & -bits) - 1), int)
