"""Waits, trains and demand, on scenes whose answers are known by hand."""

from dataclasses import replace

import numpy as np
import pytest

from stationsim.results.causes import rank_places
from stationsim.results.demand import peak_per_minute
from stationsim.results.figures import compute_feature_use
from tests.inputs.plans import box, feature, line
from tests.results.judging import failing, gated, outcome_of, platform, stream, value_of, verdict_of
from tests.results.sample import table
from tests.scenes import Scene, corridor, flight, room_with_neck, two_levels

DIVIDER = line("one_way", (28.5, 0), (28.5, 10), name="divider", direction="both")


@pytest.fixture(scope="module")
def overloaded_gates():
    """60 a minute come for 5 minutes to gates that pass 25, so the queue grows to 175 and is gone after 12 minutes."""
    return Scene(gated(1, length=60), {"end": 900, "flow": [stream(60, 300)]}).run()


def test_the_worst_place_is_named_with_its_delay_and_cause(overloaded_gates):
    worst = rank_places(overloaded_gates).iloc[0]
    assert worst["feature"] == "gates"
    assert worst["person_minutes"] == pytest.approx(175 * 12 / 2, rel=0.12)
    assert worst["lasted_s"] == pytest.approx(720 - 10 / 35 * 60 - 10 / 25 * 60, rel=0.05)
    assert worst["sentence"].endswith("It ran at its capacity of 25 a minute.")
    assert overloaded_gates.journeys["delay_s"].mean() == pytest.approx(210, rel=0.12)
    assert compute_feature_use(overloaded_gates).at["gates", "mean_wait_s"] == pytest.approx(210, rel=0.12)


def test_each_persons_wait_is_the_time_that_they_lost(overloaded_gates):
    waits, journeys = overloaded_gates.waits.query("feature == 'gates'"), overloaded_gates.journeys
    lost_s = journeys.set_index("id")["duration_s"] - 60 / 1.34
    assert (waits.set_index("id")["wait_s"] - lost_s).abs().quantile(0.9) < 25
    row = verdict_of(overloaded_gates).loc["queue_wait_s"]
    assert (row["outcome"], row["place"]) == ("fail", "gates")
    assert row["value"] == pytest.approx(lost_s.max(), rel=0.05)
    assert row["value"] > 175 / 25 * 60  # which is the longest wait if nobody overtakes


def test_a_limit_on_flow_reads_demand_and_not_what_the_gates_pass(overloaded_gates):
    assert value_of(overloaded_gates, "gate_flow", "london") == pytest.approx(60, rel=0.15)
    cut_off = Scene(gated(3), {"end": 900, "flow": [stream(84, 900)]}).run()
    assert value_of(cut_off, "gate_flow", "london") == pytest.approx(28, rel=0.05)


@pytest.mark.parametrize("minutes", [6, 10, 15, 60])
def test_a_steady_flow_has_its_own_rate_however_long_it_lasts(minutes):
    due_s = [np.sort(np.random.default_rng(seed).random(100 * minutes)) * 60 * minutes for seed in range(10)]
    assert np.mean([peak_per_minute(each).max() for each in due_s]) == pytest.approx(100, rel=0.06)


def test_a_stairs_flow_is_over_the_width_that_can_be_used_and_a_trains_riders_over_its_headway():
    features = two_levels(flight("stair", 6, width=4), box("obstacle", 14.2, 6, 15, 8.3))
    features[2] = line("platform_edge", (0, 0), (12, 0), name="line", doors=3)
    series = {"platform": "line", "first": 0, "headway": 240, "count": 5, "dwell": 60, "alight": 240}
    result = Scene(features, {"end": 1500, "train": [series]}).run()
    assert value_of(result, "stair_flow", "london") == pytest.approx(60 / 2, rel=0.05)


def test_each_flight_of_one_feature_has_its_own_flow():
    lines = [[[15, y], [23, y]] for y in (1.5, 10.5)]
    stairs = feature("stair", "MultiLineString", lines, name="stair", from_level=0, to_level=1, width=2)
    result = Scene(
        two_levels(stairs, line("wall", (15, 6), (0, 9))),
        {"end": 900, "flow": [stream(60, 600, "lower street", "upper street")]},
    ).run()
    busiest = result.crossings["part"].value_counts().max()
    assert busiest > 400
    assert value_of(result, "stair_flow", "london") == pytest.approx(busiest / 10 / 2, rel=0.06)


def test_whoever_waited_for_a_train_is_trapped_only_from_when_their_way_is_lost():
    scenario = {"end": 400, "crowd": [{"zone": "platform", "count": 10, "to": "line"}]}
    scenario["train"] = [{"platform": "line", "times": [300]}]
    scenario["event"] = [{"at": 150, "evacuate": True}, {"at": 150, "close": "street"}]
    row = verdict_of(Scene(platform(), scenario | {"evacuation": {"response": 0}}).run()).loc["stranded"]
    assert (row["outcome"], row["t"]) == ("fail", pytest.approx(150, abs=4))


def test_those_who_wait_wall_nobody_in():
    series = {"platform": "line", "first": 180, "headway": 180, "count": 6, "alight": 80}
    for result in Scene(
        platform(4), {"end": 1200, "flow": [stream(40, 900, "street", "line")], "train": [series]}
    ).run_seeds(12):
        assert value_of(result, "queue_wait_s") < 30


def test_a_queue_is_one_wait_across_a_dividing_line_and_is_traced_to_its_head():
    scenario = {"end": 900, "crowd": [{"zone": "start", "count": 150, "to": "east"}]}
    features = [*gated(2), box("zone", 5, 0, 25, 10, name="start")]
    whole, divided = (Scene(features + more, scenario).run() for more in ([], [DIVIDER]))
    assert value_of(divided, "queue_wait_s") == pytest.approx(value_of(whole, "queue_wait_s"), rel=0.08)
    assert verdict_of(divided).at["queue_wait_s", "place"] == "gates"
    assert "near gates" in rank_places(divided).set_index("feature").at["divider", "sentence"]


def test_a_queue_that_reaches_back_through_gates_is_one_wait():
    features = [*corridor(20, 4)[:2], box("zone", 0, 0, 9, 4, name="start")]
    features += [
        line("gates", (16, 0), (16, 4), name="gates", count=4),
        line("entrance", (20, 1), (20, 3), name="east", per_minute=40),
    ]
    result = Scene(features, {"crowd": [{"zone": "start", "count": 160, "to": "east"}]}).run()
    by_person = result.waits.groupby("id")["wait_s"].sum()
    assert result.waits["wait_s"].max() + 5 < value_of(result, "queue_wait_s") == pytest.approx(by_person.max())


def test_those_who_come_the_other_way_serve_nobodys_wait():
    scenario = {"end": 900, "crowd": [{"zone": "lower", "count": 150, "to": "upper street"}]}
    scenario["flow"] = [stream(35, 400, "upper street", "lower street")]
    result = Scene(two_levels(flight("stair", 6, width=1.6)), scenario).run()
    last_up_s = result.crossings.query("direction == 1")["t"].max()
    assert 120 < last_up_s - 40 < value_of(result, "queue_wait_s") < last_up_s + 15


def test_a_jam_at_a_plain_opening_is_placed_there():
    result = Scene(room_with_neck(0.8), {"crowd": [{"zone": "room", "count": 130}]}).run()
    (worst,) = rank_places(result)["sentence"]
    assert "whose head is at this place: near neck" in worst
    assert verdict_of(result).at["queue_wait_s", "place"].startswith("near neck")


def test_a_jam_that_others_are_in_is_not_named_as_the_cause():
    features = [*room_with_neck(0.8), line("entrance", (-9, -1), (-9, 1), name="west", per_minute=20)]
    crowds = [
        {"zone": "room", "count": 100, "to": "street"},
        {"at": [[-8.5, y / 2] for y in range(-8, 8)], "to": "west"},
    ]
    sentences = rank_places(Scene(features, {"crowd": crowds}).run()).set_index("feature")["sentence"]
    assert "near neck" in sentences["street"] and "neck" not in sentences["west"]


def test_a_queue_at_gates_that_are_shut_counts_for_as_long_as_it_stands():
    scenario = {"crowd": [{"at": [[27, 3], [27, 4]], "to": "east"}]}
    scenario["event"] = [{"at": 0, "close": "gates"}, {"at": 300, "open": "gates"}]
    result = Scene(gated(4), scenario).run()
    for criteria, measure in (("fruin", "queue_wait_s"), ("london", "gate_wait_s")):
        assert value_of(result, measure, criteria) == pytest.approx(300, abs=10)
    row = verdict_of(Scene(gated(4), scenario | {"end": 100}).run()).loc["queue_wait_s"]
    assert (row["outcome"], row["result_text"]) == ("undecided", "at least 98 s")


@pytest.mark.parametrize("end", [130, 900])
def test_whoever_waits_in_the_street_at_the_end_counts_with_the_wait_that_they_face(end):
    features = [*corridor(30, 10)[::2], line("entrance", (0, 4), (0, 6), name="door", per_minute=20)]
    result = Scene(features, {"end": end, "flow": [stream(60, 120, "door")]}).run()
    assert failing(result) == {"entry_wait_s", "runaway_queues"}
    assert value_of(result, "entry_wait_s") == pytest.approx(240, rel=0.05)


@pytest.mark.parametrize(("lost_s", "outcome"), [(3, "pass"), (40, "undecided")])
def test_to_be_jostled_as_the_run_ends_is_not_to_stand_in_a_queue_that_has_stopped(lost_s, outcome):
    result = Scene(corridor(30, 10), {"end": 400, "flow": [stream(30, 900)]}).run()
    jostled = table("waits", [(0, "east", 0, 1, 0, lost_s, 340.0, 399.0, np.nan, 1, 0, 10, 5)])
    assert verdict_of(replace(result, waits=jostled)).at["queue_wait_s", "outcome"] == outcome


def test_whoever_queues_inside_at_the_end_counts_with_the_wait_that_they_face():
    scenario = {"crowd": [{"zone": "start", "count": 200, "to": "east"}]}
    features = [*gated(2), box("zone", 12, 0, 29, 10, name="start")]
    cut_off, whole = (value_of(Scene(features, scenario | {"end": end}).run(), "queue_wait_s") for end in (90, 900))
    assert cut_off == pytest.approx(whole, rel=0.1)


@pytest.mark.parametrize(("riders", "copes"), [((100, 100), True), ((260, 20), False), ((20, 260), False)])
def test_every_train_must_clear_within_the_headway_and_so_must_the_last(riders, copes):
    """The exit passes 117 a minute."""
    trains = [{"platform": "line", "times": [at], "alight": count} for at, count in zip((5, 105), riders, strict=True)]
    for more in ([], [line("one_way", (46, 0), (46, 7), direction="both")]):
        row = verdict_of(Scene(platform(1.5, *more), {"train": trains}).run()).loc["clearance_share"]
        assert row["passed"] == copes
        assert row["value"] == pytest.approx((0.95 * max(riders) / 117 * 60 + 8) / 100, abs=0.08)


def test_a_train_that_the_end_cuts_off_is_undecided_unless_one_like_it_has_cleared():
    def outcome(last):
        trains = [{"platform": "line", "times": [at], "alight": count} for at, count in ((5, 100), (155, last))]
        return verdict_of(Scene(platform(), {"end": 175, "train": trains}).run()).at["clearance_share", "outcome"]

    assert (outcome(100), outcome(200)) == ("pass", "undecided")


@pytest.mark.parametrize(("space", "end", "missed"), [(90, 900, 0), (45, 900, 1), (30, 900, 2), (18, 140, 4)])
def test_trains_missed_are_each_persons_own_and_those_still_to_be_missed(space, end, missed):
    series = {"platform": "line", "first": 60, "headway": 90, "count": 6, "space": space}
    scenario = {"end": end, "crowd": [{"zone": "platform", "count": 90, "to": "line"}], "train": [series]}
    assert value_of(Scene(platform(), scenario).run(), "trains_missed") == missed


@pytest.mark.parametrize(("trains", "end", "outcome"), [(6, 900, "pass"), (3, 900, "undecided"), (6, 330, "pass")])
def test_people_who_never_get_a_train_leave_the_verdict_undecided(trains, end, outcome):
    series = {"platform": "line", "first": 90, "headway": 90, "count": trains, "space": 100}
    result = Scene(platform(), {"end": end, "flow": [stream(10, 400, "street", "line")], "train": [series]}).run()
    assert outcome_of(result) == outcome
    assert ("without_train" in verdict_of(result).index) == (outcome == "undecided")
