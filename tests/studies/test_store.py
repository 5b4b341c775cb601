"""Nothing is lost, and nothing stale is served."""

import subprocess
import sys
import time

import pandas as pd
import pytest

import stationsim
from stationsim.cli import main
from stationsim.inputs.shipped import shipped_folder
from stationsim.inputs.together import read_inputs
from stationsim.simulation import Simulation
from stationsim.studies import variant
from stationsim.studies.store import Store
from tests.scenes import Scene, corridor
from tests.studies.places import room

LAYOUTS = shipped_folder("layouts")


def test_a_study_that_is_killed_resumes_and_gives_the_same_table(tmp_path):
    layout, counts = room().written(), list(range(30, 38))
    words = ["sweep", layout, "--vary", "crowd.0.count=30..37", "--seeds", 2, "--out", tmp_path]
    with subprocess.Popen([sys.executable, "-m", "stationsim", *map(str, words)]) as process:
        while process.poll() is None and len(list(tmp_path.glob(".runs/*.gz"))) < 4:
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "sweep.csv").exists()
    resumed = stationsim.sweep(layout, vary={"crowd.0.count": counts}, seeds=2, out=tmp_path, report=False)
    assert 4 <= resumed.attrs["stored_runs"] < 16
    whole = stationsim.sweep(layout, vary={"crowd.0.count": counts}, seeds=2)
    pd.testing.assert_frame_equal(resumed, whole, check_exact=True)


def test_a_change_to_any_input_or_to_the_program_is_run_afresh(tmp_path, monkeypatch):
    layout = Scene(corridor(6, 3), 'based_on = "base.toml"').written(tmp_path)
    files = {
        "base.toml": 'model = "own.toml"\nwarm_up = 0\n[[demand]]\nfile = "trips.csv"\nend = 5\n',
        "trips.csv": "from,to,people\nwest,east,3\n",
        "own.toml": "[cellular]\nbeta = 3\n",
        "limits.toml": '[[criterion]]\nname = "c"\nmeasure = "walkway_density"\nlimit = 3\n',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    def stored(**options):
        options |= {"criteria": tmp_path / "limits.toml", "out": tmp_path / "out", "report": False}
        return stationsim.sweep(layout, vary={"growth": [1]}, seeds=1, **options).attrs["stored_runs"]

    assert (stored(), stored()) == (0, 1)
    changes = [("base.toml", "= 0", "= 1"), ("scene.geojson", '"all"', '"hall"')]
    for name, old, new in [*changes, *((name, "3", "4") for name in ("trips.csv", "own.toml", "limits.toml"))]:
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
        assert stored() == 0, name
    assert (stored(seed=2), stored(regime="force"), stored()) == (0, 0, 1)
    monkeypatch.setattr(variant, "program_digest", lambda: "edited")
    assert stored() == 0


def test_damaged_entries_are_run_again(tmp_path):
    def study():
        return stationsim.sweep(room(5).written(), vary={"growth": [1]}, seeds=4, out=tmp_path, report=False)

    first = study()
    cut, flipped, swapped, sound = (tmp_path / ".runs").iterdir()
    cut.write_bytes(cut.read_bytes()[:-9])
    flipped.write_bytes(bytes(byte ^ (place == 99) for place, byte in enumerate(flipped.read_bytes())))
    swapped.write_bytes(sound.read_bytes())
    again = study()
    assert again.attrs["stored_runs"] == 1
    pd.testing.assert_frame_equal(again, first)


@pytest.fixture
def stepped(monkeypatch):
    """The seeds of each batch, in which those in `stepped.faults` raise their error."""

    class Batches(list):
        faults = None

    batches, start = Batches(), Simulation.of_worlds
    batches.faults = {}

    def of_worlds(schedule, models, seeds, *rest):
        for seed in set(seeds) & batches.faults.keys():
            raise batches.faults[seed]
        batches.append(seeds)
        return start(schedule, models, seeds, *rest)

    monkeypatch.setattr(Simulation, "of_worlds", of_worlds)
    return batches


def test_a_failed_run_spares_its_batch_is_counted_and_gets_another_try(tmp_path, stepped):
    def study():
        return stationsim.sweep(room(5).written(), vary={"growth": [1]}, seeds=4, out=tmp_path, report=False)

    stepped.faults[3] = OverflowError("too many crossings")
    table = study()
    assert (set(table["runs"]), set(table["failed"]), table.attrs["status"]) == ({3}, {1}, 4)
    assert pd.read_csv(tmp_path / "runs.csv")["error"].fillna("").str.contains("crossings").tolist() == [0, 0, 1, 0]
    stepped.faults.clear()
    assert set(study()["runs"]) == {4}
    assert stepped[-1] == [3]


def test_seeds_resume_too_and_a_damaged_folder_is_run_again(tmp_path, stepped, monkeypatch):
    layout, options = room(5).written(), {"seeds": 4, "out": tmp_path, "report": False, "trajectories": 1}
    monkeypatch.setattr("stationsim.studies.batches.Machine.most_worlds", lambda *_: 1)
    stepped.faults[4] = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        stationsim.run_seeds(layout, **options)
    journeys = next(tmp_path.glob(".runs/*/journeys.csv"))
    journeys.write_text("\n".join(journeys.read_text().splitlines()[:-1]))
    stepped.faults.clear()
    stepped.clear()
    results = stationsim.run_seeds(layout, **options)
    assert len(stepped) == 2
    assert [result.trajectories for result in results] == sorted(tmp_path.glob("seed-*/trajectories.parquet"))
    assert not (tmp_path / ".runs").exists()
    pd.testing.assert_frame_equal(results.table, stationsim.run_seeds(layout, seeds=4).table, check_exact=True)


def test_a_failed_seed_is_named_in_the_summary(tmp_path, stepped):
    stepped.faults[2] = OverflowError("too many crossings")
    summary = stationsim.run_seeds(room(5).written(), seeds=3, out=tmp_path, report=False).summary
    assert (summary["seeds"], summary["status"]) == ([1, 3], 4)
    assert summary["failed"] == [{"seed": 2, "error": "OverflowError: too many crossings"}]


def test_a_study_in_which_every_run_fails_says_so_and_claims_nothing(tmp_path, stepped):
    stepped.faults |= dict.fromkeys((1, 2), MemoryError("none left"))
    layout = room(5).written()
    tables = [
        stationsim.compare([layout, room(6).written()], seeds=2, out=tmp_path / "compare"),
        stationsim.sweep(layout, vary={"growth": [1, 2]}, seeds=2, out=tmp_path / "sweep"),
        stationsim.headroom(layout, seeds=2, out=tmp_path / "headroom"),
    ]
    assert [table.attrs["status"] for table in tables] == [4] * 3
    assert ["none left" in page.read_text("utf-8") for page in tmp_path.glob("*/report.html")] == [True] * 3


@pytest.mark.parametrize(
    "scenario", [None, *sorted((LAYOUTS / "metro").glob("*.toml"))], ids=lambda path: path and path.stem
)
def test_a_variant_alone_holds_the_whole_scenario(scenario):
    def content(inputs):
        calls = [
            (call.opens_s, call.staying, call.alight) for own in inputs.scenario.timetable.values() for call in own
        ]
        flows = [(flow.origin, flow.count, flow.start, flow.to, flow.shares) for flow in inputs.scenario.flows]
        return calls, flows, inputs.scenario.events, inputs.scenario.document, inputs.model

    given = (LAYOUTS / "metro.geojson", scenario)
    assert content(variant.Variant.of(*given).read()) == content(read_inputs(*given))


@pytest.mark.parametrize("words", [["run"], ["sweep", "--vary", "growth=1,2"], ["headroom"]])
def test_a_file_in_the_place_of_the_store_is_named_and_kept(tmp_path, capsys, words):
    (tmp_path / ".runs").write_text("mine")
    assert main([*words, str(room().written()), "--seeds", "2", "--out", str(tmp_path)]) == 2
    assert ".runs: is in the way" in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {".runs": "mine"}


def test_a_folder_in_the_place_of_an_entry_is_a_damaged_entry(tmp_path):
    (tmp_path / ".runs" / "key.json.gz").mkdir(parents=True)
    Store(tmp_path).write("key", 1)
    assert Store(tmp_path).read("key") == 1
