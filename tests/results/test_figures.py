import pytest

from stationsim.results.figures import compute_feature_use, compute_flows, compute_headline, compute_journey_times
from tests.results.sample import make_empty_result, make_result, table


def test_a_journey_lasts_from_coming_in_to_going_out():
    journeys = make_result().journeys
    assert journeys.columns[-1] == "duration_s"
    assert journeys["duration_s"].tolist() == [40, 30, 20, 10]


def test_headline_figures():
    headline = compute_headline(make_result())
    assert headline["mean_journey_s"] == 25
    assert headline["p95_journey_s"] == pytest.approx(38.5)
    assert headline["longest_wait_outside_s"] == 7
    assert headline["longest_queue"] == 2


def test_somebody_who_never_got_in_has_waited_until_the_end():
    journeys = table("journeys", [(0, "Street", "", None, 20.0, None, None)])
    headline = compute_headline(make_result(journeys=journeys))
    assert headline["longest_wait_outside_s"] == 100
    assert headline["mean_journey_s"] is None


def test_an_alarm_ends_a_wait_in_the_street():
    journeys = table("journeys", [(0, "Street", "", None, 20.0, None, None)])
    evacuation = {"start_s": 25.0, "duration_s": 85.0, "unaided_s": 85.0, "cut_off": False}
    assert compute_headline(make_result(journeys=journeys, evacuation=evacuation))["longest_wait_outside_s"] == 5


def test_flow_counts_both_directions_over_the_last_minute():
    flows = compute_flows(make_result())
    assert flows["Gates"].tolist() == [0, 2, 3, 1, 1]
    assert flows["Street"].tolist() == [1, 2, 2, 1, 1]


def test_the_busiest_minute_is_set_against_capacity():
    use = compute_feature_use(make_result())
    assert use.loc["Gates", ["people", "busiest_minute", "longest", "longest_t"]].tolist() == [4, 3, 2, 30]
    assert use.loc["Gates", "peak_use"] == pytest.approx(3 / 25)
    assert use.loc["Street", "people"] == 4


def test_a_feature_without_a_capacity_is_a_count_line():
    use = compute_feature_use(make_result(crossings=table("crossings", [("Tally", 0, 5.0, 1)])))
    assert use.loc["Tally", ["kind", "people"]].tolist() == ["count_line", 1]
    assert use.loc["Gates", "people"] == 0


def test_journey_times_by_origin_and_exit():
    times = compute_journey_times(make_result()).set_index(["origin", "exit"])
    assert times.loc["Street", "Northbound"].tolist() == pytest.approx([2, 35, 39.5, 0, 0])


def test_an_empty_run_has_no_figures():
    result = make_empty_result()
    assert compute_headline(result)["longest_queue"] is None
    assert compute_feature_use(result).empty
    assert compute_journey_times(result).empty


def test_waiting_for_a_train_is_not_the_longest_queue():
    queues = table("queues", [(0, "Northbound", 150, 0), (0, "Gates", 4, 0)])
    assert compute_headline(make_result(queues=queues))["longest_queue"] == 4
