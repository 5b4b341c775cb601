"""The coupling: which rule each person should be under. `movement.py` hands them over once there is room."""

import taichi as ti

from stationsim.engine.crush import is_opposed
from stationsim.engine.memory import View
from stationsim.station.rows import NONE
from stationsim.station.tables import CELLULAR, CONTINUUM, FORCE

_CRUSHED = 0.15  # of their ease
_SQUEEZING_MS = 5000
_HYSTERESIS = 0.7  # the continuum takes people back below this share of the density at which it gave them up


@ti.func
def is_squeezing(world: View, person: View) -> bool:
    return world.clock.now_ms < person.squeezes_until_ms


@ti.func
def choose_regime(world: View, person: View, cell: View, to_go_m: float):
    area = world.areas[cell.area]
    regime = area.regime
    if not area.fixed:
        if regime == CONTINUUM:
            limit = world.flow_model.force_density * ti.select(person.regime == CONTINUUM, 1, _HYSTERESIS)
            if person.waiting or world.patch_states[cell.patch].recent_density > limit:
                regime = FORCE
        if person.passage != NONE and cell.site != NONE:
            apron_m = world.passages[person.passage].apron_m + world.cellular_model.cell_m * (person.regime == CELLULAR)
            if to_go_m < apron_m:
                regime = CELLULAR
    # Where dense streams meet, markers would pass through each other and a lattice would lock. Markers crush, too.
    if person.ease < ti.select(is_opposed(world, person, cell), 1, _CRUSHED * (regime != CELLULAR)):
        person.squeezes_until_ms = ti.max(person.squeezes_until_ms, world.clock.now_ms + _SQUEEZING_MS)
    if is_squeezing(world, person) or (regime == CELLULAR and person.busy):
        regime = FORCE
    person.wished_regime = regime
    person.relaxation_s = ti.select(area.relaxation_s > 0, area.relaxation_s, world.force_model.relaxation_s)
