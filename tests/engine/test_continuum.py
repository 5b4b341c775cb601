"""The continuum, against exact solutions of its conservation law."""

import numpy as np
import pytest

from tests.inputs.plans import box, line
from tests.scenes import Scene, corridor, crowd, flow_at, room_with_neck

FREE_MPS, WIDTH_M, JUMP_M, LENGTH_M = 1.34, 12, 100, 200


def flux(density):
    """Weidmann's law, in persons a metre a second."""
    return density * FREE_MPS * (1 - np.exp(-1.913 * (1 / density - 1 / 5.4)))


def exact_density(behind, ahead, speeds):
    """Osher's solution of the Riemann problem at each x / t: a shock if the crowd ahead is denser, else a fan."""
    densities = np.linspace(behind, ahead, 2000)
    return densities[(np.sign(ahead - behind) * (flux(densities) - np.outer(speeds, densities))).argmin(axis=1)]


def profile_after(behind, ahead, seconds):
    features = [box("floor", 0, 0, LENGTH_M, WIDTH_M), line("entrance", (LENGTH_M, 0), (LENGTH_M, WIDTH_M))]
    features += [
        box("zone", 0, 0, JUMP_M, WIDTH_M, name="behind"),
        box("zone", JUMP_M, 0, LENGTH_M, WIDTH_M, name="ahead"),
    ]
    scenario = "".join(
        crowd(zone=zone, count=round(density * JUMP_M * WIDTH_M), speed=FREE_MPS)
        for zone, density in (("behind", behind), ("ahead", ahead))
    )
    simulation = Scene(features, scenario).start({"flow.most_slowness": 1}, regime="continuum")
    simulation.step(seconds)
    counts, edges = np.histogram(simulation.positions()["x"], np.arange(60, 150.1, 3))
    return (edges[1:] + edges[:-1]) / 2, counts / 3 / WIDTH_M


def test_a_queue_runs_backwards_at_the_speed_of_the_exact_shock():
    x, density = profile_after(1.2, 4.0, 40)
    shock_m = JUMP_M + 40 * (flux(4.0) - flux(1.2)) / (4.0 - 1.2)
    assert shock_m < JUMP_M - 7
    assert np.interp(2.6, np.maximum.accumulate(density), x) == pytest.approx(shock_m, abs=2.5)
    assert density[x < shock_m - 6].mean() == pytest.approx(1.2, rel=0.06)
    assert density[x > shock_m + 6].mean() == pytest.approx(4.0, rel=0.03)


def test_a_jam_dissolves_in_the_exact_fan_and_passes_the_capacity():
    x, density = profile_after(4.0, 0.2, 35)
    exact = exact_density(4.0, 0.2, (x - JUMP_M) / 35)
    assert np.abs(density - exact).mean() < 0.08 * exact.mean()
    ahead = x > JUMP_M
    assert density[ahead].sum() == pytest.approx(exact[ahead].sum(), rel=0.08)


def test_the_grid_holds_everybody_and_nothing_leaks_through_a_wall():
    features = [
        *corridor(20, 8)[::2],
        line("wall", (0, 4.35), (16, 4.35), thickness=0.02),
        box("zone", 0, 0, 12, 4.35, name="a"),
    ]
    world = Scene(features, crowd(zone="a", count=100)).start(regime="continuum").world()
    patches, density = world.station.tables["patches"], world.read("patch_states")["density"]
    assert density @ patches["weighted_m2"] == pytest.approx(100, rel=1e-3)
    assert patches["weighted_m2"].sum() == pytest.approx(160, rel=0.01)
    raster = world.station.rasters[0]
    beyond_wall = raster.patch_of_cell[raster.cell_at(np.array([[x + 0.5, 4.6] for x in range(12)]))]
    assert not density[beyond_wall].any()


@pytest.mark.parametrize("width", [1.0, 2.0, 3.0])
def test_an_opening_has_about_the_capacity_that_it_has_under_the_force_rule(width):
    scene = Scene(room_with_neck(width), crowd(zone="room", count=170))
    continuum, force = (
        np.mean([flow_at(result, "neck") for result in scene.run_seeds(2, regime=regime)])
        for regime in ("continuum", "force")
    )
    assert continuum == pytest.approx(force, rel=0.2)
