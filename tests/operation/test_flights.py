"""Landings, stairs that lie over themselves, escalators' rates, moving walkways and slow floors."""

import numpy as np
import pytest

import stationsim
from stationsim.comparison.scenes import shape
from tests.inputs.plans import box, line
from tests.operation.places import crossed
from tests.results.judging import stream, value_of
from tests.scenes import Scene, assert_everybody_left, corridor, flight, flow_at, two_levels
from validation.facilities import spiral

LONE = {"at": [[1, 2]], "speed": 1.34}
UP = {"zone": "lower", "count": 200, "to": "upper street"}


def straight(length, rise):
    features = [box("floor", 0, 0, 15, 12), box("floor", 15 + length, 0, 25 + length, 12, level=1)]
    features += [line("entrance", (25 + length, 0), (25 + length, 12), name="upper street", level=1)]
    stair = line("stair", (15, 6), (15 + length, 6), name="stair", from_level=0, to_level=1, width=2, rise=rise)
    return [*features, stair, box("zone", 0, 0, 13, 12, name="lower")]


@pytest.mark.parametrize(("length", "rise"), [(1, 0.55), (8, 4.5), (14, 4.5), (30, 4.5), (12, 0.55), (8, 2.1), (8, 3)])
def test_the_steps_set_a_stairs_capacity_whatever_its_length(length, rise):
    assert 0.78 < flow_at(Scene(straight(length, rise), {"crowd": [UP]}).run(), "stair") / 2 < 0.925


def test_a_landing_is_crossed_at_the_level_speed():
    short, long = (Scene(straight(each, 4.5), {"crowd": [LONE]}).run().summary["last_exit_s"] for each in (7.8, 17.8))
    assert long - short == pytest.approx(10 / 1.34, abs=0.3)


def test_a_landing_does_not_thin_the_density_on_the_steps():
    scenario = {"flow": [stream(70, 400, "lower street", "upper street")]}
    street = line("entrance", (0, 0), (0, 12), name="lower street")
    short, long = (value_of(Scene([*straight(each, 4.5), street], scenario).run(), "stair_density") for each in (8, 28))
    assert long == pytest.approx(short, rel=0.15)


def test_everybody_on_an_l_shaped_stair_is_counted():
    features = [
        box("floor", -9, -4, 0, 4),
        box("zone", -9, -4, -1, 4, name="lower"),
        box("floor", 0, 6, 10, 12, level=1),
    ]
    features.append(line("stair", (0, 0), (5, 0), (5, 6), name="stair", from_level=0, to_level=1, width=2.4))
    features.append(line("entrance", (0, 12), (10, 12), name="upper street", level=1))
    assert len(crossed(Scene(features, {"crowd": [UP | {"count": 80}]}).run(), "stair", 1)) == 80


def tower(turns, rise, top=1):
    """Each floor reaches under or over the spiral."""
    features = [box("floor", -3, -9, 6, 0, level=top), box("floor", -3, 0, 6, 9)]
    features += [box("zone", -3, -9, 6, -3, name="top", level=top), box("zone", -3, 3, 6, 9, name="bottom")]
    features += [
        line("entrance", (-3, -9), (6, -9), name="roof", level=top),
        line("entrance", (-3, 9), (6, 9), name="street"),
    ]
    return [
        *features,
        shape("stair", spiral(2, turns), name="spiral", from_level=top, to_level=0, width=1.8, rise=rise),
    ]


@pytest.mark.parametrize("regime", ["hybrid", "continuum", "cellular"])
def test_people_go_both_ways_on_a_spiral_of_three_turns(regime):
    crowds = [{"zone": "top", "count": 30, "to": "street"}, {"zone": "bottom", "count": 10, "to": "roof"}]
    result = Scene(tower(3, 18), {"crowd": crowds}).run(regime=regime)
    assert_everybody_left(result, 40)
    assert result.crossings["direction"].value_counts().to_dict() == {1: 30, -1: 10}


def test_nobody_on_a_spiral_feels_those_overhead():
    scenario = {"crowd": [{"zone": "top", "count": 120, "to": "street"}]}
    close, apart = (flow_at(Scene(tower(4, 28, top), scenario).run(), "spiral") for top in (1, 8))
    assert close == pytest.approx(apart, rel=0.03)


def test_a_spiral_without_headroom_is_refused():
    with pytest.raises(stationsim.InputError, match=r'"spiral".* under 2 m of headroom'):
        Scene(tower(3, 4.5), {"crowd": [{"zone": "top", "count": 1}]}).start()


@pytest.mark.parametrize(
    ("properties", "per_minute"),
    [
        ({}, 100),
        ({"width": 0.6, "speed": 0.5}, 49.3),
        ({"speed": 0.75}, 112.3),
        ({"speed": 0.75, "walking_share": 0.3}, 100),
        ({"width": 1.4}, 100),
        ({"width": 0.6, "speed": 0.5, "per_minute": 120}, 75),
        ({"speed": 0.75, "per_minute": 300}, 180),
    ],
)
def test_an_escalator_achieves_the_rate_of_its_tread_and_speed(properties, per_minute):
    result = Scene(two_levels(flight("escalator", 6, **properties)), {"crowd": [UP]}).run()
    assert result.capacities.set_index("feature")["per_minute"]["escalator"] == per_minute
    assert 60 * flow_at(result, "escalator") == pytest.approx(per_minute, rel=0.04)


def walkways(**properties):
    belts = [((5, 2), (35, 2), "first"), ((40, 2), (70, 2), "second")]
    return [line("escalator", *ends, name=name, from_level=0, to_level=0, **properties) for *ends, name in belts]


def test_walkers_take_one_moving_walkway_after_another_and_standers_walk_beside_them():
    walker, stander = (
        Scene([*corridor(75, 8), *walkways(walking_share=share)], {"crowd": [LONE | {"to": "east"}]}).run()
        for share in (1, 0)
    )
    assert walker.crossings["feature"].tolist() == ["first", "second"] and stander.crossings.empty
    assert walker.summary["last_exit_s"] == pytest.approx(14 / 1.34 + 60 / (1.34 + 0.65), abs=2)


@pytest.mark.parametrize(("events", "mps"), [([], 0.65), ([{"at": 0, "stop": "first"}], 1.34)])
def test_a_moving_walkway_takes_wheelchairs_and_is_a_passage_when_stopped(events, mps):
    features = [box("floor", 0, 0, 5, 4), box("floor", 35, 0, 40, 4), line("entrance", (40, 0), (40, 4)), walkways()[0]]
    result = Scene(features, {"crowd": [LONE], "event": events, "mix": {"wheelchair": 1}}).run()
    assert result.summary["last_exit_s"] == pytest.approx(9 / 1.34 + 30 / mps, abs=1.5)


@pytest.mark.parametrize("regime", ["hybrid", "force", "continuum", "cellular"])
@pytest.mark.parametrize("speed", [0.67, 1.8])
def test_a_zone_sets_the_mean_free_speed(regime, speed):
    scene = Scene([*corridor(31, 4), box("zone", 10, 0, 20, 4, speed=speed)], {"crowd": [LONE | {"to": "east"}]})
    plain_s = Scene(corridor(31, 4), scene.scenario).run(regime=regime).summary["last_exit_s"]
    assert scene.run(regime=regime).summary["last_exit_s"] - plain_s == pytest.approx(10 / speed - 10 / 1.34, abs=1)


def test_people_walk_round_a_slow_zone_and_do_not_count_as_queueing_in_one():
    scenario = {"crowd": [LONE | {"to": "east"}]}
    _, tracks = Scene([*corridor(31, 8), box("zone", 10, 0, 20, 4, speed=0.3)], scenario).run_watched()
    assert np.all(tracks.query("11 < x < 19")["y"] > 3.8)
    assert Scene([*corridor(31, 4), box("zone", 10, 0, 20, 4, speed=0.3)], scenario).run().waits.empty


@pytest.mark.parametrize("x", [-0.16, -0.05, -0.3])
def test_somebody_near_a_stair_but_behind_a_wall_finds_the_door(x):
    upper = [(-1.5, 0, 0, 2.6), (-1.25, 2.5, -0.25, 3.1), (-8, 2.9, 2, 9)]
    features = [*(box("floor", *each, level=1) for each in upper), box("floor", 3.2, 0, 9, 2.6)]
    features.append(line("stair", (0, 2), (3.2, 2), from_level=1, to_level=0, width=1.2, rise=1.8))
    features.append(line("entrance", (9, 0), (9, 2.6)))
    result, _ = Scene(features, {"crowd": [{"at": [[x, 3.06]], "level": 1, "speed": 1.33}]}).run_watched()
    assert result.summary["last_exit_s"] < 16


def test_a_tight_spiral_needs_headroom_only_where_it_lies_over_itself():
    stair = shape("stair", spiral(0.9, 2), name="spiral", from_level=1, to_level=0, width=1.5, rise=4.6)
    assert_everybody_left(
        Scene([*tower(2, 9)[:-1], stair], {"crowd": [{"zone": "top", "count": 9, "to": "street"}]}).run(), 9
    )


def test_riders_do_not_step_off_into_a_crush():
    features = [*corridor(15, 12)[:2], box("floor", 30, 4.5, 34, 7.5, level=1)]
    features.append(line("entrance", (34, 5), (34, 7), name="east", level=1, per_minute=10))
    features.append(line("escalator", (15, 6), (30, 6), from_level=0, to_level=1, rise=8.5))
    result = Scene(features, {"flow": [stream(100, 300)], "end": 300}).run()
    assert result.summary["hazards"] and 4 < result.density["peak_density"].max() < 7
