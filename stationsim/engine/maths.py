"""Small formulas that several rules share."""

import taichi as ti

from stationsim.engine.memory import Vec, View
from stationsim.engine.state import DENSITY_ROWS, FIXED, ID_BITS, ROWS_PER_DENSITY

TASTE, PATIENCE, EFFORT, PHASE, WAITING_PLACE, ENTRY, CELL_CHOICE, SETTING_OFF, PRIORITY, FRICTION = range(10)
SERVICE_TIME, DRAWN, LINGERING, COMPLYING, JOSTLE, ESCALATOR_SIDE, WORMING = range(10, 17)


@ti.func
def chance(world: View, purpose: int, who: int, which: int) -> float:
    """A number in [0, 1) that depends on nothing but its arguments and the seed (Wellons's lowbias32 mixer)."""
    bits = ti.cast(world.clock.seed + purpose * 0x3C6EF372, ti.u32)
    for part in ti.static((who, which, 0)):
        bits = (bits ^ (bits >> 16)) * ti.u32(0x7FEB352D)
        bits = (bits ^ (bits >> 15)) * ti.u32(0x846CA68B) + ti.cast(part, ti.u32)
    return ti.cast(bits >> 8, float) / 2**24


@ti.func
def spread_time(world: View, purpose: int, who: int, which: int, mean_s: float, spread: float) -> float:
    """A log-normal time whose standard deviation is `spread` times its mean. Three chances stand for a normal."""
    normal = -3.0
    for part in range(3):
        normal += 2 * chance(world, purpose, who, 3 * which + part)
    variance = ti.log(1 + spread * spread)
    return mean_s * ti.exp(ti.sqrt(variance) * normal - variance / 2)


@ti.func
def quick_exp(power: float) -> float:
    """Within 0.01 of exp below 0, and 10% up to 5, without a library call in the pair loop."""
    x = most(power / 16, -1.0)
    y = 1 + x * (1 + x / 2)
    y = y * y
    y = y * y
    y = y * y
    return most(y * y - 2e-5, 0)  # exactly nothing from far away


@ti.func
def least(first: float, second: float) -> float:
    """One instruction, where `min` of two variables takes five to look after NaN."""
    return ti.select(first < second, first, second)


@ti.func
def most(first: float, second: float) -> float:
    return ti.select(first > second, first, second)


@ti.func
def clamp(value: float, low: float, high: float) -> float:
    raised = ti.select(value > low, value, low)
    return ti.select(raised < high, raised, high)


@ti.func
def length(vector: Vec) -> float:
    return ti.sqrt(vector.x * vector.x + vector.y * vector.y)


@ti.func
def dot(first: Vec, second: Vec) -> float:
    return first.x * second.x + first.y * second.y


@ti.func
def left_of(direction: Vec) -> Vec:
    return Vec(-direction.y, direction.x)


@ti.func
def at_most(vector: Vec, limit: float) -> Vec:
    result = vector
    # A branch, because the root and the division would hold up all that follows even when they change nothing.
    if dot(vector, vector) > most(limit, 0) ** 2:
        result *= most(limit, 0) / length(vector)
    return result


@ti.func
def unit(vector: Vec) -> Vec:
    """Zero stays zero."""
    return vector * (1 / most(length(vector), 1e-9))


@ti.func
def settled(vector: Vec) -> Vec:
    """Zero in place of next to nothing: a value that decays for ever turns denormal, and slows the processor."""
    return ti.select(ti.abs(vector) < 1e-6, 0, vector)


@ti.func
def fixed(value: float) -> int:
    return ti.cast(value * FIXED, int)


@ti.func
def density_row(density: float) -> int:
    return ti.min(ti.cast(density * ROWS_PER_DENSITY, int), DENSITY_ROWS - 1)


@ti.func
def claim_of(priority: float, person: int) -> int:
    """Of several claims the lowest wins. Priority runs from 0 to 1."""
    return ti.cast(clamp(priority, 0, 1) * 254, int) << ID_BITS | person


@ti.func
def claimant(claim: int) -> int:
    return claim & (1 << ID_BITS) - 1
