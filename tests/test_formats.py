"""Files that were stored with earlier releases open whole. `formats/N` has a sample of each format N.

Those of a later release are refused as such.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import tomli_w

import stationsim
from stationsim.comparison.experiments import read_experiments
from stationsim.importers.mapping import read_mapping
from stationsim.inputs.criteria import read_criteria
from stationsim.inputs.layout import read_layout
from stationsim.inputs.model import read_model
from stationsim.inputs.scenario import read_scenario
from stationsim.report.page import write_report
from stationsim.results.verdict import judge

FIRST = Path(__file__).parent / "formats" / "1"


def test_a_layout_scenario_and_model_of_format_1_run():
    result = stationsim.run(FIRST / "station.geojson")
    assert result.summary["people"]["left"] == 7
    assert result.summary["inputs"]["model"]["force"]["keep_side"] == -0.3


def test_a_result_of_format_1_keeps_every_value_and_gives_a_report(tmp_path):
    result = stationsim.read_result(FIRST / "result")
    for path in (FIRST / "result").glob("*.csv"):
        stored = pd.read_csv(path).dropna(axis=1)
        pd.testing.assert_frame_equal(getattr(result, path.stem)[stored.columns], stored, check_dtype=False)
    assert result.journeys["type"].eq("commuter").all() and result.actions.empty
    assert "7 entered = 7 left" in result.describe()
    write_report([result], tmp_path / "report.html")
    assert "gates" in (tmp_path / "report.html").read_text(encoding="utf-8")


def read_scenario_of_first(given):
    return read_scenario(given, read_layout(FIRST / "station.geojson"))


@pytest.mark.parametrize(
    ("name", "read"),
    [
        pytest.param("later.geojson", read_layout, id="layout"),
        pytest.param("later.toml", read_scenario_of_first, id="scenario"),
        pytest.param("later.toml", lambda path: read_scenario_of_first({"based_on": str(path)}), id="based_on"),
        pytest.param("later.toml", read_model, id="model"),
        pytest.param("later.toml", read_criteria, id="criteria"),
        pytest.param("later.toml", read_mapping, id="mapping"),
        pytest.param("later.toml", read_experiments, id="experiments"),
        pytest.param("summary.json", lambda path: stationsim.read_result(path.parent), id="result"),
        pytest.param("summary.json", lambda path: stationsim.make_report(path.parent), id="report"),
    ],
)
def test_a_newer_format_is_told_apart_from_a_mistake(name, read, tmp_path):
    path, dumps = tmp_path / name, tomli_w.dumps if name.endswith(".toml") else json.dumps
    path.write_text(dumps({"format": 99, "key_to_come": 1}), encoding="utf-8")
    with pytest.raises(stationsim.InputError, match=rf"{name}: format 99 is newer than .*\. Upgrade stationsim\.$"):
        read(path)


def test_a_result_of_format_2_keeps_every_value_and_gives_its_report_with_replay_and_criteria(tmp_path):
    folder = shutil.copytree(FIRST.parent / "2" / "result", tmp_path / "result")
    result = stationsim.read_result(folder)
    for path in folder.glob("*.csv"):
        stored = pd.read_csv(path).dropna(axis=1)
        pd.testing.assert_frame_equal(getattr(result, path.stem)[stored.columns], stored, check_dtype=False)
    page = stationsim.make_report(folder).read_text(encoding="utf-8")
    assert "Out in a second" in page and 'id="viewer-frames"' in page
    assert stationsim.make_report(folder, criteria=FIRST / "criteria.toml").read_text(encoding="utf-8") == page
    assert (folder / "summary.json").read_bytes() == (FIRST.parent / "2" / "result" / "summary.json").read_bytes()


@pytest.mark.parametrize("version", ["1", "2"])
def test_what_an_earlier_format_did_not_record_is_undecided(version):
    verdict = judge(stationsim.read_result(FIRST.parent / version / "result"), read_criteria(["fruin", "london"]))
    outcomes = verdict.set_index("measure")["outcome"]
    assert outcomes["stranded"] == "pass"
    assert set(
        outcomes[["unrecorded", "walkway_density", "runaway_queues", "queue_density", "queue_wait_s", "gate_flow"]]
    ) == {"undecided"}


def test_a_result_of_format_3_keeps_every_value_and_its_verdict(tmp_path):
    folder = shutil.copytree(FIRST.parent / "3" / "result", tmp_path / "result")
    result = stationsim.read_result(folder)
    for path in folder.glob("*.csv"):
        stored = pd.read_csv(path).dropna(axis=1)
        pd.testing.assert_frame_equal(getattr(result, path.stem)[stored.columns], stored, check_dtype=False)
    assert judge(result, read_criteria())["outcome"].tolist() == result.verdict["outcome"].tolist()
    assert 'id="viewer-frames"' in stationsim.make_report(folder).read_text(encoding="utf-8")
