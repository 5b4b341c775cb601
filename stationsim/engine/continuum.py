"""Rule 2: people as markers of a continuum, carried along the field at its speed-density law (Hughes 2002)."""

import taichi as ti

from stationsim.engine.density import stencil_at
from stationsim.engine.force import heed, is_called, wall_push
from stationsim.engine.maths import at_most, clamp, density_row, dot, left_of
from stationsim.engine.memory import Vec, View
from stationsim.station.rows import NONE

_MOST_SIDESTEP_MPS = 0.3
_ALONG = 0.8  # the cosine between headings above which nobody counts as oncoming
_THIN, _THICK = 0.19, 0.58  # shares of the solid density, between which a marker comes to count itself
_SIDESTEP_M = 0.5  # density is compared this far to each side


@ti.func
def law_speed(world: View, free_mps: float, pace: float, density: float, on_stairs: int) -> float:
    """Weidmann's law. Personal differences fade as the crowd thickens, since nobody can overtake in it."""
    row = world.by_density[density_row(density)]
    share = ti.select(on_stairs, row.stair_law, row.level_law)
    mean_mps = ti.min(pace * world.people_model.free_speed_mps, 1.5 * free_mps)
    return share * (mean_mps + (free_mps - mean_mps) * share)


@ti.func
def read_grid(world: View, person: View, space: View, patch: int, own: View, to_go_m: float):
    """Take the densities here, ahead and to each side from the grid, less the marker's own share in them."""
    model = world.flow_model
    heading = person.heading
    densities = ti.math.vec3(0)
    oncoming = 0.0
    for probe in range(3):
        # Looking downstream is what makes queues run backwards: it is the upwind scheme for markers.
        offset = ti.select(probe == 0, model.look_ahead_m * heading, (2 * probe - 3) * _SIDESTEP_M * left_of(heading))
        stencil = stencil_at(world, space, patch, person.position + offset)
        for corner in range(4):
            number = stencil.patches[corner]
            state = world.patch_states[number]
            own_density = ti.select(own.patches == number, own.shares, 0).sum() / world.patches[number].weighted_m2
            others = ti.max(state.density - own_density, 0)
            # In a thick crowd a body takes room that another would have filled, so it counts after all.
            others += own_density * clamp((others / model.solid_density - _THIN) / (_THICK - _THIN), 0, 1)
            others *= stencil.shares[corner]
            densities[probe] += others
            if probe == 0:
                oncoming += others * clamp(_ALONG - dot(state.heading, heading), 0, 2) / (1 + _ALONG)
    person.flow_density = densities[0] + model.counterflow_loss * oncoming
    person.density = (densities[1] + densities[2]) / 2
    if person.passage != NONE and to_go_m < model.look_ahead_m + _SIDESTEP_M:
        beyond = world.passages[person.passage].arrival_patch
        person.flow_density = ti.select(beyond == NONE, 0, world.patch_states[ti.max(beyond, 0)].density)
    slope = (densities[2] - densities[1]) / (2 * _SIDESTEP_M)
    rightward_mps = model.spreading_m4ps * slope + model.keep_side_m3ps * world.force_model.keep_side * oncoming
    person.spreading = -left_of(heading) * clamp(rightward_mps, -_MOST_SIDESTEP_MPS, _MOST_SIDESTEP_MPS)


@ti.func
def continuum_velocity(world: View, person: View, intent: View, company: View, walls: View) -> Vec:
    speed_mps = law_speed(
        world, intent.free_mps, intent.pace, person.flow_density * heed(world, person), intent.on_stairs
    )
    # Godunov's rule: however empty the way ahead, a crowd sends no more than the capacity. Nor does it quite stop.
    here = world.by_density[density_row(person.density * heed(world, person))]
    sending = ti.select(intent.on_stairs, here.stair_sending, here.level_sending)
    speed_mps = ti.min(speed_mps, sending * intent.pace * world.people_model.free_speed_mps)
    # The grid is too coarse for a lane between close walls, so there a free gap ahead counts as well.
    speed_mps = ti.max(
        speed_mps, ti.min(world.flow_model.threading * intent.free_mps * walls.narrowness, company.allowed_mps)
    )
    least_mps = ti.select(is_called(person), intent.free_mps / 2, world.flow_model.least_mps)
    speed_mps = ti.min(ti.max(speed_mps, least_mps), intent.limit_mps)
    person.heading = intent.direction
    sideways = person.spreading + wall_push(world, person, walls, intent.field)
    # Sideways speed falls with the forward speed, so that a queue stands still.
    return speed_mps * intent.direction + at_most(sideways, speed_mps / 2)
