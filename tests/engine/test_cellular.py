"""The automaton: its choice, its conflicts, and the capacity that comes of them."""

import numpy as np
import pytest

from stationsim.comparison.scenes import moved
from stationsim.station.rows import NONE
from tests.inputs.plans import box, line
from tests.scenes import Scene, corridor, crowd, flow_at, room_with_neck, steady_flow, tracks_of


def moves_of(values, seconds=20):
    """The steps from cell to cell of walkers who are too far apart to meet."""
    starts = [[3 + 6 * column, 4 + 8 * row] for column in range(6) for row in range(5)]
    simulation = Scene(corridor(70, 40)[::2], crowd(at=starts, speed=1.34)).start(values, regime="cellular")
    sites = []
    while simulation.time_s < seconds:
        simulation.step(0.1)
        sites.append(simulation.world().people["site"])
    held = simulation.world().station.tables["sites"]["position"][np.array(sites[5:])]
    has_site = np.array(sites[5:]) != NONE  # a body that trails far behind a wild zigzag takes a new cell
    steps = np.diff(held, axis=0)[has_site[1:] & has_site[:-1]]
    return np.round(steps[np.abs(steps).sum(axis=1) > 0] / 0.4).astype(int), simulation


@pytest.mark.parametrize("beta", [1.0, 3.0])
def test_moves_are_chosen_with_weight_exp_of_minus_beta_times_cost(beta):
    steps, _ = moves_of({"cellular.beta": beta, "cellular.trace_weight": 0, "force.dodge": 0})
    assert np.abs(steps).max() == 1
    eighths = np.abs(np.round(np.arctan2(steps[:, 1], steps[:, 0]) / (np.pi / 4))).astype(int)
    cost = np.sqrt((1 - np.cos(np.arange(5) * np.pi / 4)) / (1 - np.cos(np.pi / 4)))
    weights = np.array([1, 2, 2, 2, 1]) * np.exp(-beta * cost)
    assert np.bincount(eighths, minlength=5) / len(steps) == pytest.approx(weights / weights.sum(), abs=0.035)


def test_a_move_takes_a_cell_length_at_the_free_speed():
    steps, simulation = moves_of({})
    assert len(steps) / 30 / 19.4 == pytest.approx(1.34 / 0.4, rel=0.06)
    assert simulation.positions()["regime"].eq("cellular").all()


@pytest.mark.parametrize("speed", [0.5, 1.0, 1.8])
def test_each_person_keeps_their_own_free_speed(speed):
    result = Scene(corridor(41, 6), crowd(at=[[1, 3]], speed=speed, to="east")).run(regime="cellular")
    assert 40 / result.journeys["duration_s"][0] == pytest.approx(speed, rel=0.05)


def test_a_cell_never_has_two_owners():
    simulation = Scene(room_with_neck(1), crowd(zone="room", count=200)).start(regime="cellular")
    for _ in range(150):
        simulation.step(0.1)
        world = simulation.world()
        holders = np.flatnonzero(world.people["site"] != NONE)
        assert (world.read("site_states")["owner"][world.people["site"][holders]] == holders).all()
    assert len(holders) > 170


def mean_neck_flow(values, seeds=4):
    scene = Scene(room_with_neck(1), crowd(zone="room", count=110))
    return np.mean([flow_at(result, "neck") for result in scene.run_seeds(seeds, values, regime="cellular")])


def test_friction_lowers_the_flow_through_an_opening():
    assert mean_neck_flow({"cellular.friction": 0.95}) < 0.97 * mean_neck_flow({"cellular.friction": 0})


def test_a_lower_move_probability_lowers_the_flow_through_an_opening():
    assert mean_neck_flow({"cellular.move_probability": 0.1}) < 0.85 * mean_neck_flow({})


def test_the_dynamic_floor_field_draws_people_into_each_others_tracks():
    def cells_used(weight):
        scene = Scene(corridor(40, 12)[::2], crowd(at=[[1 + 0.8 * place, 6] for place in range(16)], speed=1.3))
        values = {"cellular.trace_weight": weight, "cellular.trace_s": 30, "force.dodge": 0, "force.spread": 0}
        return np.mean(
            [tracks_of(scene.start(values, regime="cellular", seed=seed), 15, 5)["y"].std() for seed in (1, 2, 3)]
        )

    assert cells_used(0.8) < 0.8 * cells_used(0)


def exit_flow(width, degrees=0):
    room = [
        box("floor", 0, -6, 12, 6),
        line("entrance", (0, -width / 2), (0, width / 2)),
        box("zone", 1, -6, 12, 6, name="a"),
    ]
    result = Scene(moved(room, degrees), crowd(zone="a", count=round(90 * width))).run()
    assert result.summary["regime_shares"]["cellular"] > 0.5
    return steady_flow(result.journeys["t_out"])


def test_exit_capacity_rises_smoothly_with_width():
    widths = np.arange(0.8, 2.05, 0.15)
    assert [exit_flow(width) / width for width in widths] == pytest.approx([1.3] * len(widths), rel=0.04)


@pytest.mark.parametrize("degrees", [15, 30, 45])
def test_exit_capacity_does_not_depend_on_the_angle_to_the_axes(degrees):
    assert exit_flow(1.5, degrees) == pytest.approx(exit_flow(1.5), rel=0.03)
