"""The ceiling on density. Under the headway cap everybody creeps on, so a great crowd would press ever tighter."""

import taichi as ti

from stationsim.engine.density import density_at, stencil_at
from stationsim.engine.maths import WORMING, chance, clamp, dot
from stationsim.engine.memory import View
from stationsim.station.rows import NONE

# In persons a square metre: short of a crush, over which people stop steering and then pressing on; and beyond it, over
# which they brace themselves.
_EASING, _STOPPING, _BRACING = 2.0, 0.75, 0.5
_AHEAD_M, _THRESHOLD_M = 0.8, 1.0
_ALONG = 0.4  # of the mean heading round somebody, along their own
_WORMING, _WORMING_MS = 0.3, 20_000


@ti.func
def is_opposed(world: View, person: View, cell: View) -> bool:
    return dot(world.patch_states[cell.patch].heading, person.heading) < _ALONG


@ti.func
def mind_the_crush(world: View, number: int, space: View, cell: View, to_go_m: float):
    """Nobody steps in where there is no room. Whoever has a turn at a portal minds only the crowd beyond it."""
    person, now_ms, most = world.people[number], world.clock.now_ms, world.force_model.crush_density
    here, ahead = 0.0, 0.0
    if world.force_model.time_gap_s > 0 and space.lift == NONE:
        if person.meter == NONE and world.patch_states[cell.patch].density > most / 3:
            here = density_at(world, stencil_at(world, space, cell.patch, person.position))
            ahead = density_at(world, stencil_at(world, space, cell.patch, person.position + _AHEAD_M * person.heading))
        if person.passage != NONE and to_go_m < _THRESHOLD_M:
            beyond = world.passages[person.passage].arrival_patch
            # Nothing loosens a pack on a belt, so the first on it must not be held by those behind.
            if world.passages[person.passage].belt_mps > 0:
                here, ahead = 0.0, 0.0
            ahead = ti.max(ahead, world.patch_states[ti.max(beyond, 0)].density * (beyond != NONE))
    person.ease, person.bracing = clamp((most - here) / _EASING, 0, 1), clamp((here - most) / _BRACING, 0, 1)
    person.drive = clamp((most - ahead) / _STOPPING, 0, 1 - person.bracing)
    # Some worm their way on where two crowds have met head on, or neither would ever move.
    is_locked = (person.ease < 1) & is_opposed(world, person, cell) & (now_ms - person.progress_ms > _WORMING_MS)
    if is_locked and person.bracing < 1 and chance(world, WORMING, number, now_ms // _WORMING_MS) < _WORMING:
        person.ease, person.drive, person.bracing = 1.0, 1.0, 0.0
