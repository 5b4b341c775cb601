"""The alarm, the way that people know, guides, and the automatic response."""

import numpy as np
import pytest

import stationsim
from tests.inputs.plans import box, line, point
from tests.operation.places import ALARM, AT_ONCE, crossed, halt
from tests.scenes import Scene, assert_everybody_left, corridor, exits, flight, flow_at, two_levels

HALL = [box("floor", 0, 0, 30, 20), box("zone", 0, 0, 30, 20, name="hall")]
MAIN = line("entrance", (0, 9), (0, 11), name="main")


def evacuated(features, count, zone="hall", *, events=(), crowd=None, **plan):
    people = [{"zone": zone, "count": count} | (crowd or {})]
    return Scene(features, {"end": 900, "crowd": people, "event": [ALARM, *events], "evacuation": plan})


def evacuation_s(scene, seeds=4):
    return np.mean([result.summary["evacuation"]["duration_s"] for result in scene.run_seeds(seeds)])


@pytest.mark.parametrize(
    ("response", "mean_s", "longest_s"),
    [(25, 25, 25), ({"shortest": 10, "longest": 50}, 30, 50), ({"mean": 20, "sd": 10, "longest": 200}, 20, 200)],
)
def test_people_stand_until_their_own_response_time(response, mean_s, longest_s):
    result, tracks = evacuated([*HALL, line("entrance", (0, 0), (0, 20))], 200, response=response).run_watched()
    response_s = result.journeys["t_response"]
    assert response_s.mean() == pytest.approx(mean_s, rel=0.1) and response_s.max() <= longest_s
    tracks["since_s"] = tracks["t"] - response_s[tracks["id"]].to_numpy()
    assert tracks.query("since_s < 0").groupby("id")["x"].agg(np.ptp).mean() < 0.5  # others brush past them
    assert tracks.query("1 < since_s < 2")["vx"].median() < -0.9


def test_by_default_people_take_about_a_minute_to_respond():
    response_s = evacuated([*HALL, MAIN], 200).run().journeys["t_response"]
    assert 50 < response_s.mean() < 65 and 100 < response_s.max() <= 120


def test_people_carry_on_until_they_respond():
    scenario = {"crowd": [{"at": [[10, 1]], "to": "east", "speed": 1}], "event": [ALARM | {"at": 1}]}
    _, tracks = Scene(corridor(100, 2), scenario | {"evacuation": {"response": 19, "familiar": 0}}).run_watched()
    assert tracks["x"].max() == pytest.approx(30, abs=1) and tracks["x"].iloc[-1] < 1


@pytest.mark.parametrize("familiar", [0, 0.7, 1])
def test_a_share_keeps_to_the_way_that_they_came_in_by(familiar):
    features = [*corridor(100, 10), line("entrance", (80, 0), (90, 0), name="fire exit", direction="emergency")]
    flow = [{"from": "west", "to": "east", "per_minute": 600, "end": 20, "speed": 1.3}]
    plan = AT_ONCE | {"familiar": familiar}
    result = Scene(features, {"flow": flow, "event": [ALARM | {"at": 65}], "evacuation": plan}).run()
    assert result.journeys["exit"].eq("west").mean() == pytest.approx(familiar, abs=0.08)
    assert ("fire exit" in exits(result)) == (familiar < 1)


def test_an_emergency_exit_is_shut_until_the_alarm():
    features = [*HALL, MAIN, line("entrance", (30, 9), (30, 11), name="back", direction="emergency")]
    assert exits(Scene(features, {"crowd": [{"zone": "hall", "count": 50}]}).run()) == {"main": 50}


def test_urgency_raises_speeds_and_straightens_the_automatons_paths():
    def walk(urgency, regime):
        scene = evacuated(corridor(40, 10), 1, crowd={"zone": "all", "speed": 1.2}, urgency=urgency, **AT_ONCE)
        scene.scenario["crowd"] = [{"at": [[20, 5]], "speed": 1.2}]
        return scene.run_watched({"cellular.beta": 1.5, "emergency.urgent_beta": 5}, regime=regime)[1]

    assert walk(1, "force")["vx"].abs().median() == pytest.approx(1.2 * 1.3, rel=0.02)
    assert walk(1, "cellular")["vy"].abs().mean() < 0.3 * walk(0, "cellular")["vy"].abs().mean()


@pytest.mark.parametrize(
    ("rule", "up_per_minute", "down_per_minute"),
    [("stop", 51, 51), ("outward", 100, 51), ("run", 100, 0), ("close", 0, 0)],
)
def test_escalators_follow_the_stated_rule(rule, up_per_minute, down_per_minute):
    down = line("escalator", (23, 9), (15, 9), name="down", from_level=1, to_level=0)
    features = [
        each for each in two_levels(flight("escalator", 3), down) if each["properties"].get("name") != "lower street"
    ]
    result = evacuated(features, 250, "lower", escalators=rule, familiar=0, **AT_ONCE).run()
    for name, per_minute in (("escalator", up_per_minute), ("down", down_per_minute)):
        assert (60 * flow_at(result, name) if len(crossed(result, name)) else 0) == pytest.approx(per_minute, rel=0.08)


@pytest.mark.parametrize(("rule", "per_minute"), [("release", 100), ("run", 50)])
def test_gates_open_at_the_alarm(rule, per_minute):
    features = [
        *HALL[:1],
        box("zone", 10, 0, 30, 20, name="hall"),
        MAIN,
        line("gates", (8, 0), (8, 20), name="g", count=2),
    ]
    assert 60 * flow_at(evacuated(features, 150, gates=rule, **AT_ONCE).run(), "g") == pytest.approx(
        per_minute, rel=0.08
    )


@pytest.mark.parametrize("alarm_s", [110, 160])
def test_the_train_at_the_platform_is_emptied_or_else_the_next_if_told_to(alarm_s):
    trains = [{"platform": "line", "first": 0, "headway": 100, "count": 5, "capacity": 500, "load": 200, "alight": 20}]
    scenario = {"train": trains, "event": [ALARM | {"at": alarm_s}]}
    assert Scene(halt(), scenario).run().trains["alighted"].tolist() == [20, 200 if alarm_s < 130 else 20]
    leaving = Scene(halt(), scenario | {"evacuation": {"standing_trains": "leave"}}).run()
    assert leaving.trains["alighted"].tolist() == [20, 20]
    result = Scene(halt(), scenario | {"evacuation": {"empty_trains": "line"}}).run()
    assert result.trains["alighted"].tolist() == ([20, 200] if alarm_s < 130 else [20, 20, 200])
    assert result.trains["load_out"].iloc[-1] == 0
    assert_everybody_left(result, result.trains["alighted"].sum())


def test_guides_gain_where_a_familiar_exit_is_overloaded_and_change_no_speed():
    features = [*HALL, MAIN, line("entrance", (30, 9), (30, 11), name="back", direction="emergency")]
    unguided, guided = (
        evacuated(features + more, 600, **AT_ONCE) for more in ([], [point("guide", 8, 10, name="Ana")])
    )
    assert evacuation_s(guided) < 0.8 * evacuation_s(unguided)
    worlds = [scene.start() for scene in (unguided, guided)]
    for simulation in worlds:
        simulation.step(60)
    assert np.array_equal(*(simulation.world().people["free_mps"] for simulation in worlds))
    assert set(worlds[1].result().journeys["guide"]) == {"", "Ana"}


def test_guides_do_no_harm_where_exits_are_balanced():
    features = [*HALL, MAIN, line("entrance", (30, 9), (30, 11), name="back")]
    guides = [point("guide", x, 10) for x in (8, 22)]
    assert evacuation_s(evacuated(features + guides, 600, **AT_ONCE)) < 1.02 * evacuation_s(
        evacuated(features, 600, **AT_ONCE)
    )


@pytest.mark.parametrize("comply", [0, 0.5, 1])
def test_a_guide_from_an_event_sends_those_who_comply_to_a_named_exit(comply):
    guide = {"at": 0, "guide": {"at": [15, 10], "range": 30, "to": "back", "comply": comply}}
    features = [*HALL, MAIN, line("entrance", (30, 5), (30, 15), name="back", direction="emergency")]
    result = evacuated(features, 200, events=[guide], familiar=1, **AT_ONCE).run()
    assert result.journeys["exit"].eq("back").mean() == pytest.approx(comply, abs=0.08)
    assert result.actions.query("action == 'guide'")[["x", "y"]].to_numpy().tolist() == [[15, 10]]


def test_a_guide_can_name_a_stair_and_is_not_seen_through_a_wall():
    features = two_levels(flight("stair", 3, width=2, name="south"), flight("stair", 9, width=2, name="north"))
    features = [each for each in features if each["properties"].get("name") != "lower street"]
    features.append(point("guide", 1, 6, to="north", comply=1, range=20))
    assert crossed(evacuated(features, 60, "lower", **AT_ONCE).run(), "south").empty
    walled = evacuated([*features, line("wall", (1.8, 0), (1.8, 12))], 60, "lower", **AT_ONCE).run()
    assert len(crossed(walled, "south")) > 15


def crush(**response):
    door = line("entrance", (0, 9), (0, 11), name="main", spare_width=1)
    features = [*HALL, door, line("entrance", (30, 9), (30, 11), name="back", direction="emergency")]
    scene = evacuated(features, 400, familiar=1, **AT_ONCE)
    scene.scenario |= {"automatic_response": {"density": 3} | response} if response else {}
    return scene.run()


def test_the_automatic_response_is_off_unless_asked_for():
    result = crush()
    assert "automatic response" not in set(result.actions["cause"])
    assert result.summary["evacuation"]["duration_s"] == pytest.approx(400 / 1.3, rel=0.05)


@pytest.mark.parametrize(("only", "action", "most_s"), [("guide", "guide", 200), ("widen", "release", 185)])
def test_each_automatic_action_helps_and_is_logged(only, action, most_s):
    result = crush(**{name: name == only for name in ("guide", "widen", "jostle")})
    first = result.actions.query("cause == 'automatic response'").iloc[0]
    assert first["action"] == action and first["density"] > 3 and first["x"] < 6
    assert result.summary["evacuation"]["duration_s"] < most_s
    assert "Auto response" in result.describe()


def test_jostling_varies_speeds_a_little_while_the_crowd_is_dense():
    scene = evacuated([*HALL, MAIN], 400, crowd={"speed": 1.3}, **AT_ONCE)
    scene.scenario["automatic_response"] = {"density": 3, "guide": False}
    simulation = scene.start()
    simulation.step(60)
    speeds_mps = simulation.world().people["free_mps"][simulation.world().inside]
    assert speeds_mps.std() > 0.05 and np.abs(speeds_mps / 1.3 - 1).max() <= 0.1001
    simulation.step(900)
    assert "jostle" in simulation.result().actions["action"].tolist()


def test_suggested_guides_stand_by_the_jam_and_shorten_the_evacuation(tmp_path):
    features = [*HALL, MAIN, line("entrance", (30, 9), (30, 11), name="back", direction="emergency")]
    unguided = evacuated(features, 600, **AT_ONCE)
    events = stationsim.suggest_guides(unguided.run())
    assert events and all(event["guide"]["at"][0] < 10 for event in events)
    assert evacuation_s(evacuated(features, 600, events=events, **AT_ONCE)) < 0.8 * evacuation_s(unguided)


def test_a_crowd_with_nowhere_to_go_waits_for_a_later_alarm():
    def lasts_s(alarm_s):
        scenario = {"crowd": [{"zone": "all", "count": 60}], "event": [ALARM | {"at": alarm_s}]}
        return Scene(corridor(30, 6), scenario).run().summary["evacuation"]["duration_s"]

    assert lasts_s(10) == pytest.approx(lasts_s(0), abs=2)


def test_nobody_waits_in_a_closed_zone_to_respond():
    features = [*corridor(30, 6), box("zone", 10, 0, 20, 6, name="fire")]
    result = evacuated(features, 20, "fire", events=[{"at": 0, "close": "fire"}], response=100).run()
    assert result.summary["last_exit_s"] < 30


def test_boarding_stops_at_the_alarm_and_a_train_that_stands_longer_is_the_one_emptied():
    series = {"platform": "line", "times": [10, 400], "dwell": 20, "max_dwell": 90, "load": 100, "capacity": 300}
    scenario = {"crowd": [{"zone": "platform", "count": 100, "to": "line"}], "train": [series]}
    scenario["event"] = [ALARM | {"at": 40}]
    leaving = Scene(halt(1), scenario | {"evacuation": {"standing_trains": "leave"}}).run()
    assert leaving.journeys.query("exit == 'line'")["t_out"].max() <= 40
    emptied = Scene(halt(1), scenario).run()
    assert emptied.trains[["t", "alighted", "boarded"]].to_numpy().tolist() == [[10, 100, 0]]


def test_a_seed_that_empties_before_the_alarm_is_the_same_in_company():
    scenario = {"flow": [{"from": "west", "per_minute": 3, "end": 60}], "event": [ALARM | {"at": 70}], "warm_up": 65}
    scene = Scene(corridor(10, 3), scenario)
    for seed, together in enumerate(scene.run_seeds(4), start=1):
        alone = scene.run(seed=seed)
        assert alone.summary["evacuation"] == together.summary["evacuation"]
        assert alone.density.equals(together.density)
