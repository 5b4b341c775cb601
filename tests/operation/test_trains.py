"""Timetables, the exchange at the doors, and waiting on the platform."""

import numpy as np
import pytest

from stationsim.verification.bench import steady_flow
from tests.inputs.plans import box, line
from tests.operation.places import halt
from tests.results.judging import verdict_of
from tests.scenes import Scene, assert_everybody_left, tracks_of


def served(*trains, waiting=0, features=None, **keys):
    crowd = [{"zone": "platform", "count": waiting, "to": "line"}]
    return Scene(features or halt(), {"crowd": crowd, "train": [{"platform": "line"} | each for each in trains]} | keys)


def test_trains_keep_to_a_listed_timetable():
    trains = served({"times": ["08:03", "08:01"], "alight": 8, "dwell": 4}, start="08:00").run().trains
    assert trains[["t", "t_due", "dwell_s", "alighted"]].to_numpy().tolist() == [[60, 60, 4, 8], [180, 180, 4, 8]]


def test_a_tight_timetable_does_not_drift():
    trains = served({"first": 0.03, "headway": 20.03, "dwell": 15.01, "count": 20, "alight": 1}).run().trains
    assert trains["t"].to_numpy() == pytest.approx(trains["t_due"], abs=0.002)


def test_a_late_train_holds_back_the_next_until_the_timetable_has_room():
    late = [{"at": 0, "delay": "line", "by": 45}]
    trains = served({"first": 10, "headway": 100, "count": 4, "dwell": 20, "alight": 4}, event=late).run().trains
    assert (trains["t"] - trains["t_due"]).tolist() == [45, 25, 5, 0]  # each gap of 80 s shrinks to 60 s


def test_nobody_boards_on_a_turn_that_has_lapsed():
    full = served({"first": 10, "headway": 100, "count": 3, "space": 30}, waiting=100, end=300)
    for result in full.run_seeds(6, {"portals.lapse_s": 0.3}):
        assert (result.journeys["exit"] == "line").sum() == result.trains["boarded"].sum() <= 90


def test_a_cancelled_trains_riders_fill_the_next_ones():
    series = {"first": 10, "headway": 100, "count": 4, "capacity": 90, "load": 60, "alight": 20}
    result = served(series, waiting=100, event=[{"at": 5, "cancel": "line"}]).run()
    assert result.trains[["t", "load_in", "alighted", "boarded", "load_out"]].to_numpy().tolist() == [
        [110, 90, 30, 30, 90],
        [210, 90, 30, 30, 90],
        [310, 60, 20, 40, 80],
    ]
    assert result.actions["action"].tolist() == ["cancel"]


@pytest.mark.parametrize("regime", ["hybrid", "force", "continuum", "cellular"])
def test_a_door_passes_what_the_manuals_give_and_those_who_alight_go_first(regime):
    """TCQSM: a double door lets 1.0 to 1.4 off in a second, and 0.8 to 1.8 on."""
    scene = served({"first": 30, "dwell": 120, "alight": 40}, waiting=40, features=halt(1, 16))
    journeys = scene.run_watched(regime=regime)[0].journeys
    off_s, on_s = journeys.query("origin == 'line'")["t_in"], journeys.query("exit == 'line'")["t_out"]
    assert len(on_s) == 40 and off_s.max() < on_s.min()
    assert 1.0 <= steady_flow(off_s) <= 1.4
    assert 0.8 <= steady_flow(on_s) <= 1.8


def test_people_spread_along_the_platform_and_wait_beside_the_doors_and_back_from_the_edge():
    simulation = served({"first": 200}, waiting=60).start()
    simulation.step(60)
    people = simulation.positions()
    beside_m = np.abs((people["x"] % 10) - 5)
    assert people["y"].min() > 0.7
    assert not ((beside_m < 0.7) & (people["y"] < 2.5)).any()
    assert np.histogram(people["x"], [0, 10, 20, 30, 40])[0].min() >= 8
    assert np.hypot(*tracks_of(simulation, 10)[["vx", "vy"]].to_numpy().T).mean() < 0.03


def test_a_dwell_stretches_with_the_exchange_up_to_its_limit():
    def first_train(waiting):
        series = {"first": 20, "headway": 90, "count": 3, "dwell": 15, "max_dwell": 50, "alight": 20}
        return served(series, waiting=waiting).run().trains

    quiet, busy, crushed = first_train(4), first_train(90), first_train(260)
    assert quiet["dwell_s"][0] == 15
    assert 22 < busy["dwell_s"][0] < 35 and busy["boarded"][0] == 90
    assert crushed["dwell_s"][0] == 50 and crushed["left_behind"][0] > 0
    assert crushed["t"][1] == 20 + 50 + 60


def test_a_train_does_not_leave_before_its_riders_have_got_off():
    trains = served({"first": 0, "headway": 30, "count": 2, "dwell": 10, "alight": 200}).run().trains
    assert trains["dwell_s"][0] == pytest.approx(200 / 4 / 1.19, abs=2)
    assert trains["t"][1] == pytest.approx(trains["dwell_s"][0] + 20)


def test_riders_alight_by_the_loading_of_their_cars():
    _, tracks = served({"first": 0, "dwell": 60, "alight": 80, "loading": [3, 1]}).run_watched()
    assert (tracks.groupby("id")["x"].first() < 20).sum() == 60


@pytest.mark.parametrize(("dwell", "fewest", "most"), [(60, 40, 40), (8, 10, 25)])
def test_people_at_a_full_car_try_another_door_if_there_is_time(dwell, fewest, most):
    series = {"first": 30, "headway": 200, "count": 2, "dwell": dwell, "capacity": 200, "load": 100, "loading": [1, 0]}
    simulation = served(series, waiting=40).start()
    simulation.step(30)
    last_x = tracks_of(simulation, dwell + 1).groupby("id")["x"].last()
    boarded = simulation.result().journeys.dropna(subset="t_out")["id"]
    assert fewest <= len(boarded) <= most
    assert last_x[boarded].min() > 20


def test_those_left_behind_board_before_those_who_came_later():
    later = [{"from": "street", "to": "line", "per_minute": 60, "start": 65, "end": 105}]
    series = {"first": 30, "headway": 100, "count": 4, "space": 30}
    for result in served(series, waiting=60, flow=later, features=halt(1, 16)).run_seeds(4):
        assert_everybody_left(result, 100)
        second = result.journeys[result.journeys["t_out"].between(130, 170)]
        assert second["origin"].value_counts().to_dict() == {"platform": 30}


def test_people_change_trains_between_platform_edges():
    features = [*halt()[:2], line("platform_edge", (0, 10), (40, 10), name="other"), halt()[3]]
    scene = served({"first": 0, "alight": 50, "to": "other"}, {"platform": "other", "first": 60}, features=features)
    assert scene.run().trains.set_index("platform")["boarded"].to_dict() == {"line": 0, "other": 50}


def test_people_on_a_train_that_is_held_back_are_counted():
    scene = served({"first": 10, "alight": 30}, waiting=5, event=[{"at": 0, "close": "line"}], end=60)
    summary = scene.run().summary
    assert summary["on_trains"] == summary["people"]["waiting_outside"] == 30


FULL = {"first": 10, "headway": 100, "count": 4, "capacity": 100, "load": 80, "alight": 20}


@pytest.mark.parametrize(
    ("keys", "load_in", "alighted"),
    [
        ({"growth": 1.5}, [100] * 4, [30] * 4),
        ({"growth": 1.5, "through_growth": 1}, [90] * 4, [30] * 4),
        ({"through_growth": 0.5}, [50] * 4, [20] * 4),
        ({"event": [{"at": 5, "cancel": "line"}]}, [100] * 3, [25] * 3),
    ],
)
def test_no_train_brings_more_than_it_holds(keys, load_in, alighted):
    trains = served(FULL, **keys).run().trains
    assert (trains["load_in"].tolist(), trains["alighted"].tolist()) == (load_in, alighted)


def test_a_cancellation_does_the_same_however_many_trains_follow_and_loses_nobody_unseen():
    few, many = (
        served(FULL | {"count": count}, event=[{"at": 5, "cancel": "line"}], end=700).run() for count in (3, 6)
    )
    columns = ["t", "load_in", "alighted"]
    assert few.trains[columns].equals(many.trains[columns][:2])
    assert many.trains["alighted"].sum() == 6 * 20 and "unbrought" not in verdict_of(many).index
    assert verdict_of(few).at["unbrought", "outcome"] == "undecided"
    assert "no room to bring 10 people" in verdict_of(few).at["unbrought", "reason"]


def test_boarding_slows_as_a_car_fills():
    scene = served({"first": 30, "dwell": 120, "space": 50}, waiting=60, features=halt(1, 16))
    gaps_s = np.diff(np.sort(scene.run().journeys["t_out"].dropna()))
    assert len(gaps_s) == 49
    assert 1 / gaps_s[5:35].mean() == pytest.approx(1.19, rel=0.05)
    assert 0.77 < 1 / gaps_s[-5:].mean() < 0.97


@pytest.mark.parametrize(("walk_through", "boarded"), [(False, 10), (True, 40)])
def test_people_move_along_a_walk_through_train(walk_through, boarded):
    features = [*halt(), line("wall", (10, 0), (10, 10)), box("zone", 0, 2, 9, 9, name="end")]
    train = {"platform": "line", "first": 30, "dwell": 90, "space": 40, "cars": 4, "walk_through": walk_through}
    scenario = {"crowd": [{"zone": "end", "count": 45, "to": "line"}], "train": [train], "end": 150}
    assert Scene(features, scenario).run().trains["boarded"].tolist() == [boarded]


def two_lines(doors, second_s):
    features = [*halt(6, 42), line("platform_edge", (3.2, 0), (24.2, 0), name="short", doors=doors)]
    crowds = [{"zone": "platform", "count": 40, "to": to} for to in ("line", "short")]
    trains = [
        {"platform": to, "first": at_s, "dwell": 40, "alight": 30} for to, at_s in (("line", 30), ("short", second_s))
    ]
    return Scene(features, {"crowd": crowds, "train": trains})


@pytest.mark.parametrize("doors", [2, 3, 5, 7])
def test_two_lines_share_a_track_and_each_takes_its_own(doors):
    result, _ = two_lines(doors, 150).run_watched()
    assert_everybody_left(result, 140)
    assert result.trains[["platform", "t", "boarded", "headway_s"]].to_numpy().tolist() == [
        ["line", 30, 40, 120],
        ["short", 150, 40, 120],
    ]


def test_a_train_waits_for_the_one_ahead_on_its_track():
    assert two_lines(3, 50).run().trains["t"].tolist() == [30, 30 + 40 + 60]


def test_riders_whom_no_train_will_bring_keep_a_run_from_passing_wherever_it_ends():
    scene = served(FULL | {"load": 100, "count": 20}, event=[{"at": 5, "cancel": "line"}], end=300)
    assert verdict_of(scene.run()).at["unbrought", "outcome"] == "undecided"


def test_growth_makes_no_more_room_on_a_full_train():
    assert served(FULL | {"count": 1}, waiting=30, growth=3).run().trains["boarded"].tolist() == [25]
