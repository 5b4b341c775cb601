"""Each person's part in a round's survey: to be counted, and then to read the grid and the fields."""

import taichi as ti

from stationsim.engine.bearings import rivalry_of, round_the_jam, with_the_stream
from stationsim.engine.continuum import read_grid
from stationsim.engine.crush import mind_the_crush
from stationsim.engine.density import deposit, stencil_at
from stationsim.engine.maths import PHASE, chance, clamp, density_row, dot, length, settled
from stationsim.engine.memory import Vec, View
from stationsim.engine.minds import keep_together, take_notice
from stationsim.engine.queues import join_count
from stationsim.engine.regimes import choose_regime
from stationsim.engine.state import ROUND_S
from stationsim.engine.waiting import is_at_door
from stationsim.engine.waits import note_platform, note_queueing, queueing_share
from stationsim.engine.ways import cell_at, read_way
from stationsim.station.rows import NONE
from stationsim.station.tables import CELLULAR, CONTINUUM, FORCE

_STRIDE_M = 1.0
_PROGRESS_M = 0.5


@ti.func
def be_counted(world: View, slot: int):
    regime, body, clock = world.filings[slot].regime, world.moved[slot], world.clock
    if regime != NONE:
        person = world.people[body.person]
        space = world.spaces[person.space]
        cell = world.cells[space.first_cell + cell_at(world, space, person.position)]
        stencil = stencil_at(world, space, cell.patch, person.position)
        deposit(world, stencil, person.velocity, person.heading, queueing_share(world, person))
        person.force_rounds = person.force_rounds + (regime == FORCE)
        person.continuum_rounds = person.continuum_rounds + (regime == CONTINUUM)
        person.cellular_rounds = person.cellular_rounds + (regime == CELLULAR)
        if length(person.position - person.anchor) > _STRIDE_M:
            person.anchor, person.strides = person.position, person.strides + 1
        if not (clock.evacuating and world.areas[cell.area].safe):
            person.safe_ms = NONE
        elif person.safe_ms == NONE:
            person.safe_ms = clock.now_ms
        note_platform(world, body.person, world.patches[cell.patch].platform)
        ticks = world.by_density[density_row(ti.select(regime == FORCE, person.density, 0))].ticks
        if ticks > clock.next_ticks:
            ti.atomic_max(clock.next_ticks, ticks)
        if world.posts.count > 0:
            take_notice(world, body.person, cell.patch, body.to_go_m)
            if world.barred.count > 0:  # nobody lingers in a closed zone
                is_barred = world.barred[space.first_cell + cell_at(world, space, person.position)].index
                person.busy = person.busy * (1 - is_barred)
        if person.passage != NONE and not person.busy and person.limit_mps > 0:
            passage = world.passages[person.passage]
            if person.has_waited and person.meter == NONE and is_at_door(world, body.to_go_m):
                ti.atomic_max(world.passage_states[person.passage].counted_missed, world.minds[body.person].missed)
            usual_mps = ti.select(passage.belt_mps > 0, passage.belt_mps, person.pace * person.free_mps)
            forward_mps = dot(person.velocity, person.heading)
            is_queueing = (forward_mps < 0.4 * usual_mps) & (clock.now_ms - person.in_ms > 1000)
            is_train_door = (passage.most_places > 0) & (passage.next_space == NONE)
            if not (person.waiting and is_train_door) and not (
                passage.in_lift or (passage.service_s > 0 and person.meter != NONE)
            ):
                lost_s = ROUND_S * clamp(1 - forward_mps / usual_mps, 0, 1)
                person.delay_s += lost_s
                is_for_train = is_train_door & (person.has_waited | (body.to_go_m < world.portals_model.wait_reach_m))
                if is_queueing and not is_for_train:
                    note_queueing(world, body, lost_s)
            join_count(world, person.passage, body.to_go_m, is_queueing)
            if body.to_go_m < person.best_m - _PROGRESS_M:
                person.best_m, person.progress_ms = body.to_go_m, clock.now_ms
            elif person.best_m < 0:
                person.best_m = body.to_go_m


@ti.func
def take_bearings(world: View, slot: int):
    body, clock = world.moved[slot], world.clock
    if world.filings[slot].regime != NONE:
        person = world.people[body.person]
        space = world.spaces[person.space]
        cell_number = cell_at(world, space, person.position)
        cell = world.cells[space.first_cell + cell_number]
        rounds = ti.cast(world.routes_model.rethink_s / ROUND_S, int)
        if clock.replan or (clock.round + ti.cast(chance(world, PHASE, body.person, 0) * rounds, int)) % rounds == 0:
            person.rethink = 1
        if world.posts.count > 0:
            if world.minds[body.person].group_size > 1:
                keep_together(world, body.person)
        choose_regime(world, person, cell, body.to_go_m)
        mind_the_crush(world, body.person, space, cell, body.to_go_m)
        if person.wished_regime == CONTINUUM:
            read_grid(
                world, person, space, cell.patch, stencil_at(world, space, cell.patch, person.position), body.to_go_m
            )

        detour = Vec(0)
        if person.passage != NONE:
            passage = world.passages[person.passage]
            field = read_way(world, passage, cell_number, person.position, person.needs_step_free).direction
            if person.needs_step_free * passage.step_free_rows == 0:  # the coarse grid knows nothing of narrow gaps
                detour = round_the_jam(world, person, space, cell, field, body.to_go_m)
                detour += with_the_stream(world, person, space, cell, field)
            if world.force_model.rivalry > 0:
                person.rivalry = rivalry_of(world, person, space, cell, field)
        person.detour = settled((person.detour + detour) / 2)
