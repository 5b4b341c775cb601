import json

import pytest

from stationsim.inputs.criteria import Criterion
from stationsim.results.seeds import SeedResults, describe_seeds, judge_seeds, summarise_seeds
from tests.results.sample import make_result, people


def test_figures_get_their_spread_over_seeds():
    results = [make_result(seed=seed, last_exit_s=last) for seed, last in [(4, 100), (5, 110), (6, 120)]]
    summary = json.loads(json.dumps(summarise_seeds(results), allow_nan=False))
    assert summary["seeds"] == [4, 5, 6]
    assert [run["last_exit_s"] for run in summary["runs"]] == [100, 110, 120]
    assert summary["statistics"]["last_exit_s"] == pytest.approx({"mean": 110, "min": 100, "max": 120, "sd": 10})
    assert "110.0" in describe_seeds(results)


def test_one_unfinished_seed_is_not_averaged_away():
    results = [make_result(), make_result(seed=2, last_exit_s=None, people=people(left=3, inside=1, stuck=1))]
    summary = summarise_seeds(results)
    assert summary["statistics"]["last_exit_s"]["mean"] is None
    assert summary["statistics"]["mean_journey_s"]["mean"] is None
    assert summary["status"] == 3
    assert "Seed 2. Stuck" in describe_seeds(results)


def test_one_seed_has_no_deviation():
    assert summarise_seeds([make_result()])["statistics"]["entered"] == {"mean": 4, "min": 4, "max": 4, "sd": None}


def test_the_interval_is_students():
    results = [make_result(seed=seed, last_exit_s=last) for seed, last in enumerate((100, 110, 120))]
    half = 4.303 * 10 / 3**0.5  # from a table of t, at two degrees of freedom
    assert summarise_seeds(results)["intervals"]["last_exit_s"] == pytest.approx(
        {"low": 110 - half, "high": 110 + half}, abs=0.01
    )


def test_each_criterion_gets_the_number_of_seeds_that_fail_it():
    results = [make_result(), make_result(seed=2, people=people(left=3, inside=1, stuck=1)), make_result(seed=3)]
    results = SeedResults(results, summarise_seeds(results))
    verdict = judge_seeds(results, [("Own", Criterion(name="Sparse", measure="walkway_density", limit=0.1))])
    assert verdict.set_index("measure")["failing_seeds"].to_dict() == {
        "stranded": 1,
        "runaway_queues": 0,
        "walkway_density": 3,
    }
    assert verdict["seed"].iloc[0] == 2
    assert "Fails in 3 of 3:         Sparse" in describe_seeds(results)
    assert results.summary["verdict"] == "fail"
