import numpy as np
import pytest
from stationsim.studies.overload import compute_overloads, explained_by_chance, standing_rise, steady_window_s

from tests.results.sample import make_result, table

PER_S = 100 / 60


def queue_of_one_server(arrivals_s):
    turns_s = np.arange(len(arrivals_s)) / PER_S
    served_s = np.maximum.accumulate(arrivals_s - turns_s) + turns_s
    times_s = np.arange(5, served_s[-1] + 10, 5.0)
    return times_s, np.searchsorted(arrivals_s, times_s) - np.searchsorted(served_s, times_s)


@pytest.mark.parametrize("demand_s", [120, 300, 900, 3600])
def test_a_queue_of_random_arrivals_gives_way_at_its_capacity(demand_s):
    def gives_way(load, seed):
        count = round(load * PER_S * demand_s)
        arrivals_s = np.sort(np.random.default_rng(seed).random(count)) * demand_s
        return standing_rise(*queue_of_one_server(arrivals_s), steady_window_s(demand_s)) > explained_by_chance(count)

    loads = [next(load for load in np.arange(0.8, 1.4, 0.01) if gives_way(load, seed)) for seed in range(30)]
    assert np.mean(loads) == pytest.approx(1, abs=0.025)


@pytest.mark.parametrize(("riders", "gives_way"), [(190, False), (210, True)])
def test_a_surge_from_each_train_counts_only_if_it_outlasts_the_headway(riders, gives_way):
    arrivals_s = np.repeat(np.arange(10) * 120.0, riders)
    assert (standing_rise(*queue_of_one_server(arrivals_s), 120) > explained_by_chance(10 * riders)) == gives_way


def test_at_a_platform_those_left_behind_count_and_those_who_wait_do_not():
    def overload(left_behind):
        trains = table("trains", [("Northbound", t, 0, 9, left_behind * t // 60, 0, t) for t in (0, 60, 120)])
        queues = table("queues", [(t, "Northbound", t, 0) for t in range(5, 300, 5)])
        return compute_overloads(make_result(trains=trains, queues=queues), {"Northbound": 27})["Northbound"]

    assert overload(0) == 0
    assert overload(10) > 1
