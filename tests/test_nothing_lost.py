"""Interruptions, kills, full disks and company."""

import errno
import gc
import os
import signal
import subprocess
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import stationsim
from stationsim.cli import main
from stationsim.results import folder
from stationsim.results.staging import staged
from tests.scenes import Scene, corridor, crowd, flow


def short_run(out, *options):
    layout = Scene(corridor(10, 3), crowd(zone="all", count=5)).written()
    return main(["run", str(layout), "--out", str(out), "--no-report", *options])


def contents(out):
    return {path: path.read_bytes() for path in out.iterdir() if path.is_file()}


def long_run():
    return Scene(
        corridor(30, 4), "end = 200000\n" + flow(from_="west", to="east", per_minute=60, end=200_000)
    ).written()


@pytest.mark.parametrize("has_earlier", [False, True])
def test_ctrl_c_writes_what_was_simulated_as_partial_and_spares_earlier_results(
    has_earlier, tmp_path, monkeypatch, capsys
):
    earlier = contents(tmp_path) if has_earlier and short_run(tmp_path) == 0 else {}
    step = stationsim.Simulation.step

    def step_and_interrupt(simulation, seconds):
        step(simulation, seconds)
        if simulation.time_s >= 60:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(stationsim.Simulation, "step", step_and_interrupt)
    assert main(["run", str(long_run()), "--out", str(tmp_path), "--trajectories", "1"]) == 130
    out = tmp_path / "partial" if has_earlier else tmp_path
    assert str(out) in capsys.readouterr().err
    result = stationsim.read_result(out)
    assert (result.summary["partial"], result.summary["simulated_s"]) == (True, 60)
    assert result.summary["people"]["left"] > 10
    assert "The run is partial, and the verdict is undecided" in (out / "report.html").read_text(encoding="utf-8")
    assert earlier.items() <= contents(tmp_path).items()
    assert not list(tmp_path.glob(".unfinished*"))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_kill_leaves_earlier_results_whole(tmp_path):
    short_run(tmp_path)
    earlier = contents(tmp_path)
    command = [sys.executable, "-m", "stationsim", "run", long_run(), "--out", tmp_path, "--trajectories", "1"]
    with subprocess.Popen(command) as run:
        while run.poll() is None and not list(tmp_path.glob(".unfinished*/*")):
            time.sleep(0.05)
        run.kill()
    assert run.returncode != 0
    assert contents(tmp_path) == earlier
    assert short_run(tmp_path, "--seed", "2") == 0


def test_a_full_disk_is_one_message_and_leaves_earlier_results_whole(tmp_path, monkeypatch, capsys):
    short_run(tmp_path)
    earlier = contents(tmp_path)

    def fail(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(folder, "write_summary", fail)
    assert short_run(tmp_path, "--seed", "2") == 2
    assert "no room" in capsys.readouterr().err
    assert set(tmp_path.iterdir()) == set(earlier) and contents(tmp_path) == earlier


def test_runs_that_end_at_once_in_one_folder_do_not_mix_their_files(tmp_path):
    def write(number):
        with staged(tmp_path) as staging:
            for name in ("summary.json", *(f"{part}.txt" for part in range(30))):
                (staging / name).write_text(str(number))

    for _ in range(5):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(write, range(4)))
        assert len({text for path, text in contents(tmp_path).items() if not path.name.startswith(".")}) == 1


def test_simulations_live_side_by_side_and_free_their_memory():
    scene = Scene(corridor(10, 3), crowd(zone="all", count=20))
    first, second = scene.start(), scene.start()
    for simulation in (first, second, second, first):
        simulation.step(1)
    assert first.positions().equals(second.positions())
    words, result = weakref.ref(first.world().engine.memory.words), first.result()
    del first, simulation
    gc.collect()
    assert words() is None
    assert result.summary["people"]["entered"] == 20
