"""Lifts, and who needs them."""

from unittest.mock import ANY

import numpy as np
import pytest

import stationsim
from tests.inputs.plans import box, feature, line, ring
from tests.operation.places import ALARM, AT_ONCE, crossed, lift, stacked
from tests.scenes import Scene, assert_everybody_left, exits

STAIR = line("stair", (12, 1.2), (19, 1.2), name="stair", from_level=1, to_level=0, width=2)
WHEELCHAIRS = {"mix": {"wheelchair": 1}}


def going(count, start=0, end=1, **keys):
    return {"zone": f"hall {start}", "count": count, "to": f"street {end}"} | keys


def loads(result):
    """How many got out at each stop."""
    times_s = crossed(result, "lift")["t"].to_numpy()
    return np.diff([0, *np.flatnonzero(np.diff(times_s) > 10) + 1, len(times_s)]).tolist()


@pytest.mark.parametrize("regime", ["hybrid", "force", "continuum", "cellular"])
def test_a_lift_carries_about_eleven_a_minute_as_the_round_trip_formula_has_it(regime):
    """6 m at 1 m/s, 10 s a stop, and 1.2 s a person each way: 10 people in 56 s."""
    result, _ = Scene(stacked(lift(rise=6)), {"crowd": [going(50)]}).run_watched(regime=regime)
    assert_everybody_left(result, 50)
    assert loads(result) == [10] * 5
    times_s = crossed(result, "lift", 1)["t"].to_numpy()
    assert 60 * 30 / (times_s[40] - times_s[10]) == pytest.approx(10.7, rel=0.12)
    assert result.capacities.set_index("feature")["per_minute"]["lift"] == pytest.approx(10.7)


def test_a_crowded_lift_serves_three_levels_in_both_directions():
    features = stacked(lift(levels="0; 1; 2", capacity=14), levels=(0, 1, 2))
    crowds = [going(9, start, end) for start in range(3) for end in range(3) if start != end]
    result, _ = Scene(features, {"crowd": crowds, "end": 700}).run_watched()
    assert_everybody_left(result, 54)
    assert result.crossings["direction"].value_counts().to_dict() == {1: 27, -1: 27}


def test_a_lift_beside_the_floors_finds_its_door_on_each_level():
    features = [box("floor", 0, 0, 15.8, 12), box("floor", 18.1, 0, 30, 12, level=1), lift()]
    features += [line("entrance", (30, 2), (30, 9), name="street 1", level=1), box("zone", 0, 0, 9, 9, name="hall 0")]
    assert_everybody_left(Scene(features, {"crowd": [going(15)]}).run_watched()[0], 15)


def test_two_cars_under_one_name_share_the_load():
    cars = feature("lift", "MultiPolygon", [[ring(16, y, 18, y + 2)] for y in (2, 8)], name="lift", levels=[0, 1])
    one, two = (Scene(stacked(each), {"crowd": [going(56)]}).run() for each in (lift(capacity=14), cars))
    assert two.summary["last_exit_s"] < 0.65 * one.summary["last_exit_s"]


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"capacity": 60}, "at most 30 can stand"),
        ({"levels": [0, 3]}, "no floor on level 3"),
        ({"levels": [1]}, "2 to"),
    ],
)
def test_an_impossible_lift_is_refused(changed, message):
    with pytest.raises(stationsim.InputError, match=message):
        Scene(stacked(lift(**changed)), {"crowd": [going(1)]}).start()


def test_wheelchair_users_take_the_lift_and_its_room_while_others_take_the_stair():
    result = Scene(stacked(lift(), STAIR), {"crowd": [going(6, **WHEELCHAIRS), going(40)]}).run()
    assert_everybody_left(result, 46)
    types = result.journeys.set_index("id")["type"]
    assert types[crossed(result, "stair")["id"]].value_counts().to_dict() == {"commuter": 40}
    assert max(loads(result)) == 2


def test_a_wheelchair_user_is_not_crowded_out_of_a_busy_lift():
    stream = {"from": "street 0", "to": "street 1", "per_minute": 15, "end": 400}
    for result in Scene(stacked(lift()), {"crowd": [going(3, **WHEELCHAIRS), going(20)], "flow": [stream]}).run_seeds(
        4
    ):
        assert result.journeys.query("type == 'wheelchair'")["t_out"].max(skipna=False) < stream["end"]


def test_a_crowd_does_not_keep_those_whose_turn_it_is_from_a_lift():
    stream = {"from": "street 0", "to": "street 1", "per_minute": 15, "end": 400}
    for result in Scene(stacked(lift()), {"end": 1500, "flow": [stream]}).run_seeds(12):
        assert_everybody_left(result, 100)


def test_wheelchair_users_pass_only_the_wide_gate():
    features = [*stacked(levels=(0,)), line("gates", (14, 0), (14, 12), count=6), line("entrance", (20, 0), (20, 12))]
    _, tracks = Scene(
        features, {"crowd": [{"zone": "hall 0", "count": 8, "to": "entrance 2"} | WHEELCHAIRS]}
    ).run_watched()
    assert tracks.query("13.9 < x < 14.1")["y"].between(0.6, 1.4).all()


def test_a_wheelchair_user_passes_no_narrow_entrance():
    features = [*stacked(levels=(0,)), line("entrance", (20, 5), (20, 5.6), name="narrow")]
    assert exits(Scene(features, {"crowd": [{"at": [[18, 5]]} | WHEELCHAIRS, {"at": [[18, 7]]}]}).run()) == {
        "street 0": 1,
        "narrow": 1,
    }


def test_those_in_a_lift_that_closes_finish_their_ride_and_the_rest_take_the_stair():
    scenario = {"crowd": [going(30)], "event": [{"at": 0, "close": "stair"}, {"at": 28, "close": "lift"}]}
    scenario["event"].append({"at": 28, "open": "stair"})
    simulation = Scene(stacked(lift(), STAIR), scenario).start({"routes.lift_effort_s": 0})
    simulation.step(28)
    summary = simulation.result().summary
    assert summary["in_lifts"] == 10 and summary["people"]["inside"] == 30
    simulation.step(400)
    assert_everybody_left(simulation.result(), 30)
    assert (len(crossed(simulation.result(), "lift")), len(crossed(simulation.result(), "stair"))) == (10, 20)


def test_a_wheelchair_user_with_no_way_out_in_an_evacuation_is_reported_as_needing_help():
    features = [each for each in stacked(lift(), STAIR) if each["properties"].get("name") != "street 1"]
    scenario = {"crowd": [going(2, 1, 0, **WHEELCHAIRS), going(20, 1, 0)], "evacuation": AT_ONCE, "event": [ALARM]}
    result = Scene(features, scenario).run()
    assert result.summary["needing_help"] == result.summary["people"]["inside"] == 2
    assert result.summary["evacuation"] == {
        "platforms": [],
        "street_exits": ANY,
        "start_s": 0,
        "duration_s": None,
        "unaided_s": result.journeys["t_out"].max(),
        "cut_off": False,
    }
    assert result.status == 3 and "2 people with no step-free way out" in result.describe()

    scenario["event"].append({"at": 0, "open": "lift"})
    assert exits(Scene(features, scenario).run()) == {"street 0": 22}


def test_an_alarm_brings_a_rider_back_who_would_have_no_way_out():
    features = [each for each in stacked(lift(), STAIR) if each["properties"].get("name") != "street 1"]
    features.append(line("platform_edge", (0, 12), (20, 12), name="line", level=1))
    scenario = {"crowd": [{"at": [[14, 6]], "to": "line"} | WHEELCHAIRS], "train": [{"platform": "line", "first": 99}]}
    result, tracks = Scene(features, scenario | {"evacuation": AT_ONCE, "event": [ALARM | {"at": 14}]}).run_watched()
    assert exits(result) == {"street 0": 1} and tracks["level"].max() == 1


@pytest.mark.parametrize(("busy", "quiet", "goal"), [(1, 3, 0), (3, 1, 0), (0, 2, 1), (2, 1, 3)])
def test_a_landing_that_keeps_the_car_full_starves_no_other(busy, quiet, goal):
    features = stacked(lift(levels=[0, 1, 2, 3]), levels=range(4))
    journeys = Scene(features, {"crowd": [going(90, busy, goal), going(5, quiet, goal)], "end": 300}).run().journeys
    assert (journeys.query(f"origin == 'hall {quiet}'")["t_out"] < 190).sum() == 5
