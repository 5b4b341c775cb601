"""Timetables, the exchange at the doors, and waiting on the platform."""

import numpy as np
import pytest

from stationsim.verification.bench import steady_flow
from tests.inputs.plans import line
from tests.operation.places import halt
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
