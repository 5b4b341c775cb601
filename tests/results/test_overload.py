import numpy as np
import pytest

from stationsim.results.causes import rank_places
from stationsim.results.overload import CHANCE_S, STEADY_S, explained_by_chance, standing_rise
from tests.inputs.plans import line
from tests.results.judging import failing, gated, outcome_of, stream, verdict_of
from tests.results.sample import make_result, table
from tests.scenes import Scene

PER_S = 100 / 60


def queue_of_one_server(arrivals_s):
    turns_s = np.arange(len(arrivals_s)) / PER_S
    served_s = np.maximum.accumulate(arrivals_s - turns_s) + turns_s
    times_s = np.arange(0, served_s[-1] + 10, 5.0)
    return np.searchsorted(arrivals_s, times_s) - np.searchsorted(served_s, times_s)


@pytest.mark.parametrize("demand_s", [300, 900, 3600])
def test_a_queue_of_random_arrivals_runs_away_at_its_capacity(demand_s):
    def runs_away(load, seed):
        count = round(load * PER_S * demand_s)
        queue = queue_of_one_server(np.sort(np.random.default_rng(seed).random(count)) * demand_s)
        return standing_rise(queue, lambda *_: STEADY_S).max() > explained_by_chance(
            count * min(CHANCE_S / demand_s, 1)
        )

    loads = [next(load for load in np.arange(0.8, 1.4, 0.01) if runs_away(load, seed)) for seed in range(30)]
    assert np.mean(loads) == pytest.approx(1, abs=0.025)


@pytest.mark.parametrize(("riders", "runs_away"), [(190, False), (210, True)])
def test_a_surge_from_each_train_counts_only_if_it_outlasts_the_headway(riders, runs_away):
    queue = queue_of_one_server(np.repeat(np.arange(10) * 120.0, riders))
    assert (standing_rise(queue, lambda *_: 120).max() > explained_by_chance(10 * riders)) == runs_away


@pytest.mark.parametrize(
    ("left", "runs_away"), [((0, 0, 0, 0), False), ((0, 20, 40, 60), True), ((0, 2, 90, 40), False)]
)
def test_at_a_platform_those_left_behind_must_keep_growing(left, runs_away):
    trains = table("trains", [("Northbound", 30 * at, 0, 9, count) for at, count in enumerate(left)]).assign(
        headway_s=30
    )
    assert ("runaway_queues" in failing(make_result(trains=trains))) == runs_away


def test_a_queue_that_runs_away_fails_any_criteria_though_its_waits_are_short():
    result = Scene(gated(4), {"flow": [stream(130, 150)]}).run()
    row = verdict_of(result, "nfpa130").loc["runaway_queues"]
    assert (row["outcome"], row["place"]) == ("fail", "gates")
    assert 20 < row["t"] < 150


@pytest.mark.parametrize(
    "later",
    [
        {"flow": [stream(300, 620, start=600)]},
        {"train": [{"platform": "line", "first": 550, "alight": 100, "to": "east"}]},
    ],
    ids=["a surge", "a train"],
)
def test_nothing_that_comes_later_hides_a_queue_that_ran_away(later):
    features = [*gated(4), line("platform_edge", (2, 0), (22, 0), name="line")]
    scenario = later | {"end": 900, "flow": [stream(115, 240), *later.get("flow", [])]}
    assert "runaway_queues" in failing(Scene(features, scenario).run())


def test_a_queue_at_gates_that_are_shut_for_a_while_has_not_run_away():
    events = [{"at": 100, "close": "gates"}, {"at": 195, "open": "gates"}]
    result = Scene(gated(4), {"flow": [stream(25, 300)], "event": events}).run()
    assert outcome_of(result) == "pass"
    assert rank_places(result)["sentence"][0].endswith("It was closed.")


@pytest.mark.parametrize("flow", [stream(85, 900), stream(240, 30)], ids=["steady", "one surge"])
def test_a_queue_that_comes_and_goes_does_not(flow):
    for result in Scene(gated(4), {"end": 1200, "flow": [flow]}).run_seeds(4):
        assert outcome_of(result) == "pass"
