"""A seed fixes the result, whatever the threads, the company or the steps."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import stationsim
from stationsim.engine import runtime
from tests.inputs.plans import box, line
from tests.scenes import Scene, crowd, flight, flow, train, two_levels

TABLES = ("journeys", "crossings", "trains", "occupancy", "queues", "density")


def busy_station(extra_people=0):
    """All three rules, every kind of portal, and traffic both ways."""
    features = [*two_levels(flight("stair", 3, width=2.4), flight("escalator", 7)), box("floor", -60, -25, 0, 0)]
    features += [box("floor", -1, -2, 3, 1), line("gates", (29, 0), (29, 12), count=6, level=1)]
    features += [line("platform_edge", (-60, -25), (0, -25), name="line"), box("zone", -60, -22, 0, 0, name="hall")]
    scenario = (
        "end = 60\n"
        + crowd(zone="lower", count=100, to="upper street")
        + crowd(zone="hall", count=extra_people, to="line")
    )
    scenario += flow(from_="upper street", to="line", per_minute=60) + train(
        platform="line", first=10, alight=80, space=50
    )
    return Scene(features, scenario)


def assert_same(first, second):
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


def test_one_thread_and_two_give_the_same_files(tmp_path):
    """The crowd is large enough that two threads share its people, while one thread runs the other kernel."""
    layout = busy_station(extra_people=1500).written(tmp_path)
    for threads in "12":
        command = [sys.executable, "-m", "stationsim", "run", layout, "--out", tmp_path / threads, "--no-report"]
        command += ["--trajectories", "2", "--device", "cpu"]
        subprocess.run(command, env=os.environ | {"STATIONSIM_THREADS": threads}, check=True, capture_output=True)
    for name in [*(f"{table}.csv" for table in TABLES), "trajectories.parquet"]:
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes(), name
    assert set(pd.read_parquet(tmp_path / "1" / "trajectories.parquet")["regime"]) == {"force", "continuum", "cellular"}


@pytest.mark.parametrize("model", ["commuter", "table"])
def test_a_seed_gives_the_same_result_alone_and_in_company(model):
    together = busy_station().run_seeds(3, seed=4, model=model)
    assert_same(together[2], busy_station().run(seed=6, model=model))
    assert not together[0].journeys["t_out"].equals(together[1].journeys["t_out"])


def test_how_a_run_is_cut_into_steps_changes_nothing():
    simulation = busy_station().start(model="table")
    for seconds in np.random.default_rng(1).uniform(0.01, 0.9, 200):
        simulation.step(seconds)
        simulation.result() if seconds < 0.03 else simulation.positions()
    assert simulation.finished
    assert_same(simulation.result(), busy_station().run(model="table"))


def test_the_gpus_way_of_sharing_out_work_changes_nothing(tmp_path):
    """Every item on a thread of its own, tried on the CPU."""
    layout = busy_station(extra_people=1000).written(tmp_path)
    script = f"""
import stationsim
from stationsim.engine import runtime
runtime.on_gpu = lambda: True
stationsim.run_seeds({str(layout)!r}, seeds=2, device="cpu", out={str(tmp_path / "out")!r}, report=False)"""
    subprocess.run([sys.executable, "-c", script], check=True)
    journeys = stationsim.read_result(tmp_path / "out" / "seed-2").journeys
    pd.testing.assert_frame_equal(journeys, stationsim.run(layout, seed=2, device="cpu").journeys)


def test_the_gpu_agrees_with_the_cpu(tmp_path):
    if not runtime.has_gpu():
        pytest.skip("there is no CUDA GPU here")
    layout, left = busy_station().written(tmp_path), {}
    for device in ("cpu", "gpu"):
        command = [sys.executable, "-m", "stationsim", "run", layout, "--out", tmp_path / device, "--no-report"]
        subprocess.run([*command, "--seeds", "8", "--device", device], check=True, capture_output=True)
        left[device] = np.mean(
            [pd.read_csv(path)["t_out"].count() for path in (tmp_path / device).glob("*/journeys.csv")]
        )
    assert left["gpu"] == pytest.approx(left["cpu"], rel=0.05)
