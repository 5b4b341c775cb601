"""Escalators, gates, one-way passages and zones, as events change them."""

import pytest

import stationsim
from stationsim.verification.bench import steady_flow
from tests.inputs.plans import box, line
from tests.operation.places import crossed, halt
from tests.scenes import Scene, assert_everybody_left, corridor, exits, flight, flow_at, two_levels

UP = {"zone": "lower", "count": 150, "to": "upper street"}
DOWN = {"zone": "upper", "count": 60, "to": "lower street"}
EAST = {"zone": "west half", "count": 80, "to": "east"}
WEST = {"zone": "east half", "count": 40, "to": "west"}


def halves(*features):
    zones = [box("zone", 1, 0, 12, 8, name="west half"), box("zone", 18, 0, 29, 8, name="east half")]
    return [*corridor(30, 8), *zones, *features]


def gates(**properties):
    return line("gates", (15, 8), (15, 0), name="gates", count=3, **properties)


@pytest.mark.parametrize("share", [0, 0.3])
def test_a_queue_fills_both_sides_of_an_escalator(share):
    scene = Scene(
        two_levels(flight("escalator", 6, per_minute=112.5, walking_share=share)), {"crowd": [UP | {"count": 250}]}
    )
    assert 60 * flow_at(scene.run(), "escalator") == pytest.approx(112.5, rel=0.05)


@pytest.mark.parametrize(("side", "sign"), [("right", 1), ("left", -1)])
def test_walkers_pass_on_their_own_side(side, sign):
    features = two_levels(flight("escalator", 6, walking_share=0.5, standing_side=side))
    stream = {"from": "lower street", "to": "upper street", "per_minute": 40, "end": 120}
    _, tracks = Scene(features, {"flow": [stream]}).run_watched()
    riders = tracks.query("17 < x < 21").groupby("id")[["y", "vx"]].mean()
    walking = sign * (riders["y"] - 6) > 0
    assert 0.35 < walking.mean() < 0.65
    assert riders["vx"][~walking].mean() == pytest.approx(0.65, abs=0.03)
    assert riders["vx"][walking].mean() > 1.1


def test_a_stopped_escalator_is_a_stair_of_its_tread_in_both_directions():
    features, stop = two_levels(flight("escalator", 6)), [{"at": 20, "stop": "escalator"}]
    result, tracks = Scene(features, {"crowd": [UP], "event": stop}).run_watched()
    assert_everybody_left(result, 150)
    assert steady_flow(crossed(result, "escalator").query("t > 30")["t"]) == pytest.approx(0.85, rel=0.05)
    assert tracks.query("t > 30 and 17 < x < 21").groupby("id")["vx"].mean().std() > 0.03
    for both in Scene(features, {"crowd": [UP | {"count": 60}, DOWN], "event": stop}).run_seeds(4):
        assert_everybody_left(both, 120)
        assert not both.journeys["diverted"].any()


def test_an_escalator_runs_empty_before_it_reverses_and_can_be_restored():
    events = [{"at": 30, "reverse": "escalator"}, {"at": 150, "restore": "escalator"}]
    result, _ = Scene(two_levels(flight("escalator", 6)), {"crowd": [UP, DOWN], "event": events}).run_watched()
    assert_everybody_left(result, 210)
    up_s, down_s = (crossed(result, "escalator", direction)["t"] for direction in (1, -1))
    assert len(down_s) == 60 and down_s.between(30 + 8 / 0.65 + 15, 150).all()
    assert len(up_s) == 150 and not up_s.between(40, 177).any()


@pytest.mark.parametrize("regime", ["hybrid", "cellular"])
def test_an_escalator_that_starts_again_carries_those_who_are_on_it(regime):
    events = [{"at": 0, "stop": "escalator"}, {"at": 40, "restore": "escalator"}]
    scene = Scene(two_levels(flight("escalator", 6)), {"crowd": [UP | {"count": 60}, DOWN], "event": events})
    assert_everybody_left(scene.run(regime=regime), 120)


@pytest.mark.parametrize("kind", ["stair", "escalator"])
def test_people_on_a_flight_that_closes_finish_it_and_the_rest_take_another(kind):
    features = two_levels(flight(kind, 3, width=1.2, name="near"), flight("stair", 9, width=1.2, name="other"))
    result, tracks = Scene(features, {"crowd": [UP], "event": [{"at": 25, "close": "near"}]}).run_watched()
    assert_everybody_left(result, 150)
    on_it = tracks.query("0 < level < 1 and y < 6").groupby("id")["t"].agg(["min", "max"])
    assert (on_it["min"] < 25.3).all() and (on_it["max"] > 25.3).sum() > 5


def test_gates_that_are_thrown_open_pass_twice_as_many_in_either_direction():
    release = [{"at": 0, "release": "gates"}]
    usual = Scene(halves(gates()), {"crowd": [EAST]}).run()
    thrown = Scene(halves(gates(direction="backward")), {"crowd": [EAST], "event": release}).run()
    assert 60 * flow_at(usual, "gates") == pytest.approx(75, rel=0.05)
    assert 60 * flow_at(thrown, "gates") == pytest.approx(150, rel=0.1)


def test_gates_reverse_under_a_queue_which_waits_until_they_turn_back():
    events = [{"at": 20, "reverse": "gates"}, {"at": 90, "reverse": "gates"}]
    result, _ = Scene(halves(gates(direction="forward")), {"crowd": [EAST, WEST], "event": events}).run_watched()
    assert_everybody_left(result, 120)
    assert crossed(result, "gates", -1)["t"].between(20, 90).all()
    assert not crossed(result, "gates", 1)["t"].between(20.2, 90).any()


def test_people_at_gates_that_close_turn_back():
    result, _ = Scene(halves(gates()), {"crowd": [EAST], "event": [{"at": 20, "close": "gates"}]}).run_watched()
    assert_everybody_left(result, 80)
    assert crossed(result, "gates")["t"].max() <= 20 and result.journeys["diverted"].sum() == exits(result)["west"] > 40


def test_nobody_rides_the_escalators_round_and_round_while_gates_are_shut():
    down = line("escalator", (23, 9), (15, 9), from_level=1, to_level=0, name="down")
    features = [*two_levels(flight("escalator", 3), down), line("gates", (30, 0), (30, 12), name="g", count=3, level=1)]
    inward = {"from": "upper street", "to": "lower street", "per_minute": 40, "end": 150}
    events = [{"at": 0, "close": "g"}, {"at": 150, "open": "g"}]
    result = Scene(features, {"crowd": [UP | {"count": 60}], "flow": [inward], "event": events}).run()
    assert_everybody_left(result, 160)
    assert result.crossings.groupby(["id", "feature"]).size().max() == 1


def test_a_one_way_passage_sends_the_other_direction_round():
    features = halves(box("obstacle", 13, 3, 17, 5), line("one_way", (15, 3), (15, 0), name="south"))
    with pytest.raises(stationsim.InputError, match="can be walked round"):
        Scene(features, {"crowd": [EAST]}).start()
    features.append(line("one_way", (15, 8), (15, 5), name="north", direction="backward"))
    result, _ = Scene(features, {"crowd": [EAST, WEST]}).run_watched()
    assert_everybody_left(result, 120)
    assert result.crossings.groupby(["feature", "direction"]).size().to_dict() == {("north", -1): 40, ("south", 1): 80}


def test_a_line_that_is_passed_both_ways_divides_the_floor_and_stops_nobody():
    scene = Scene(halves(line("one_way", (15, 8), (15, 0), direction="both")), {"crowd": [EAST, WEST]})
    result, _ = scene.run_watched()
    assert_everybody_left(result, 120)
    assert result.crossings.groupby("direction").size().to_dict() == {-1: 40, 1: 80}


def test_one_way_stairs_keep_the_two_directions_apart():
    stairs = (
        flight("stair", 3, width=2, name="up", direction="forward"),
        flight("stair", 9, width=2, direction="backward"),
    )
    result = Scene(two_levels(*stairs), {"crowd": [UP, DOWN]}).run()
    assert result.crossings.groupby(["feature", "direction"]).size().to_dict() == {("stair", -1): 60, ("up", 1): 150}


@pytest.mark.parametrize("regime", ["hybrid", "force", "continuum", "cellular"])
def test_people_leave_a_zone_that_closes_and_the_rest_go_round(regime):
    features = halves(box("zone", 13, 0, 17, 6, name="fire"))
    result, tracks = Scene(features, {"crowd": [EAST], "event": [{"at": 8, "close": "fire"}]}).run_watched(
        regime=regime
    )
    assert exits(result) == {"east": 80}
    inside = tracks.query("13.2 < x < 16.8 and y < 5.8").groupby("id")["t"].agg(["min", "max"])
    assert (inside["max"] > 8).any() and inside["min"].max() < 9 and inside["max"].max() < 25


def test_a_zone_across_the_way_turns_people_back_unless_it_will_open_again():
    features, close = halves(box("zone", 14, 0, 16, 8, name="spill")), {"at": 0, "close": "spill"}
    assert exits(Scene(features, {"crowd": [EAST], "event": [close]}).run()) == {"west": 80}
    scene = Scene(features, {"crowd": [EAST], "event": [close, {"at": 200, "open": "spill"}]})
    result = scene.run()
    assert exits(result) == {"east": 80} and result.journeys["t_out"].min() > 200


def test_nobody_starts_up_a_stair_that_ends_in_a_closed_zone():
    features = two_levels(flight("stair", 3, width=2, name="near"), flight("stair", 9, width=2))
    features.append(box("zone", 23, 0, 27, 6, name="fire", level=1))
    result = Scene(features, {"crowd": [UP], "event": [{"at": 0, "close": "fire"}]}).run()
    assert result.crossings["feature"].value_counts().to_dict() == {"stair": 150}


def test_riders_use_the_doors_outside_a_closed_zone():
    features = [*halt(), box("zone", 0, 0, 20, 10, name="fire")]
    trains = [{"platform": "line", "first": 5, "headway": 60, "count": 2, "alight": 40}]
    result, tracks = Scene(features, {"train": trains, "event": [{"at": 8, "close": "fire"}]}).run_watched()
    assert_everybody_left(result, 80)
    assert tracks.groupby("id").first().query("t > 8.5")["x"].min() > 20


@pytest.mark.parametrize("held", ["street", "gates"])
def test_crowd_control_keeps_a_platform_near_its_limit_and_lets_people_off_it(held):
    features = [*halt(1, 10)[:2], box("floor", 0, 10, 10, 25), line("entrance", (0, 25), (10, 25), name="street")]
    features += [line("gates", (0, 10), (10, 10), name="gates", count=6), box("zone", 0, 0, 10, 10, name="platform")]
    scenario = {
        "end": 900,
        "flow": [{"from": "street", "to": "line", "per_minute": 60, "end": 240}],
        "train": [
            {"platform": "line", "first": 200, "headway": 80, "count": 8, "dwell": 50, "alight": 10, "space": 40}
        ],
    }
    control = [{"zone": "platform", "hold": held, "above": 0.8, "below": 0.6}]
    (_, free), (result, tracks) = (
        Scene(features, scenario | keys).run_watched() for keys in ({}, {"control": control})
    )
    assert_everybody_left(result, 320)
    assert free.query("y < 10").groupby("t").size().max() > 170
    assert tracks.query("y < 10").groupby("t").size().max() < (105 if held == "gates" else 115)
    assert result.actions["action"].tolist()[:3] == ["hold", "end hold", "hold"]
    assert result.journeys.query("origin == 'line'")["duration_s"].max() < 90


@pytest.mark.parametrize(("closed", "trapped", "left"), [(["east", "west"], 80, 0), (["east"], 0, 80)])
def test_a_zone_that_will_reopen_excuses_only_those_whom_it_cuts_off(closed, trapped, left):
    events = [{"at": 0, "close": name} for name in ("corner", *closed)] + [{"at": 400, "open": "corner"}]
    scene = Scene(halves(box("zone", 20, 0, 21, 1, name="corner")), {"crowd": [EAST], "event": events, "end": 200})
    people = scene.run().summary["people"]
    assert (people["trapped"], people["left"]) == (trapped, left)


def test_those_behind_a_zone_that_will_reopen_are_neither_trapped_nor_stuck():
    events = [{"at": 0, "close": "spill"}, {"at": 400, "open": "spill"}]
    result = Scene(
        halves(box("zone", 14, 0, 16, 8, name="spill")), {"crowd": [EAST], "event": events, "end": 200}
    ).run()
    assert (result.status, result.summary["people"]["inside"]) == (0, 80)
