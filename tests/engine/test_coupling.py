"""One crowd under three rules."""

import numpy as np
import pytest

from tests.inputs.plans import box, line
from tests.scenes import Scene, assert_everybody_left, corridor, crowd, flow, steady_flow, tracks_of

RULES = ["force", "continuum", "cellular"]


def test_halls_go_to_the_continuum_narrows_to_the_force_rule_and_exits_to_the_automaton():
    features = [box("floor", 0, 0, 30, 10), box("floor", 30, 4, 40, 6), box("floor", 40, 0, 70, 10)]
    scene = Scene([*features, line("entrance", (70, 3), (70, 7))], crowd(at=[[3, 5]]))
    tracks = tracks_of(scene.start())
    tracks = tracks[tracks["regime"].eq(tracks["regime"].shift(-1))]  # a cell is granted a tick after it is claimed
    stretches = tracks[tracks["regime"].ne(tracks["regime"].shift())]
    assert stretches["regime"].tolist() == ["continuum", "force", "continuum", "cellular"]
    assert stretches["x"].tolist() == pytest.approx([3, 28, 42, 66], abs=1.2)


@pytest.mark.parametrize("regime", RULES)
def test_each_rule_can_run_alone_and_a_zone_can_ask_for_it(regime):
    demand = flow(from_="west", to="east", per_minute=60, end=30)
    assert Scene(corridor(40, 6), demand).run(regime=regime).summary["regime_shares"][regime] == 1
    zoned = tracks_of(Scene([*corridor(40, 6), box("zone", 10, 0, 30, 6, regime=regime)], demand).start())
    assert set(zoned.loc[zoned["x"].between(12, 29), "regime"]) == {regime}


@pytest.mark.parametrize("upstream", RULES)
@pytest.mark.parametrize("downstream", RULES)
def test_a_walker_crosses_a_boundary_without_a_jolt(upstream, downstream):
    zones = [box("zone", 0, 0, 15, 6, regime=upstream), box("zone", 15, 0, 30, 6, regime=downstream)]
    scene = Scene([*corridor(30, 6), *zones], crowd(at=[[1, 3]], speed=1.3, to="east"))
    tracks = tracks_of(scene.start({"cellular.beta": 10})).query("12 < x < 19")
    assert tracks["regime"].iloc[[0, -1]].tolist() == [upstream, downstream]
    assert tracks["vx"].between(0.95, 1.5).all()


@pytest.mark.parametrize("upstream", RULES)
@pytest.mark.parametrize("downstream", RULES)
def test_a_queue_spills_back_across_a_boundary(upstream, downstream):
    features = [*corridor(30, 4)[:2], line("entrance", (30, 1.5), (30, 2.5), name="east", per_minute=40)]
    features += [box("zone", 0, 0, 24, 4, regime=upstream), box("zone", 24, 0, 30, 4, regime=downstream)]
    simulation = Scene(features, flow(from_="west", to="east", per_minute=210, end=70)).start()
    simulation.step(100)
    x = simulation.positions()["x"]
    assert 2.5 < x.gt(24).sum() / (6 * 4) < 6
    assert x.between(19, 24).sum() / (5 * 4) > 2
    simulation.step(600)
    assert_everybody_left(simulation.result(), 245)
    assert steady_flow(simulation.result().journeys["t_out"]) == pytest.approx(40 / 60, rel=0.03)


@pytest.mark.parametrize("regime", ["hybrid", "continuum", "cellular"])
def test_walking_times_in_a_busy_two_way_passage_agree_with_the_force_rule(regime):
    flows = [flow(from_=a, to=b, per_minute=90, end=120) for a, b in (("west", "east"), ("east", "west"))]
    scene = Scene(corridor(60, 7), "".join(flows))
    times = [
        np.mean([r.journeys["duration_s"].mean() for r in scene.run_seeds(2, regime=each)])
        for each in (regime, "force")
    ]
    assert times[0] == pytest.approx(times[1], rel=0.06)
