import csv
import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import meshio
import numpy as np
import pandas as pd
import pedpy
import pytest
import shapely
from matplotlib import colormaps
from PIL import Image

import stationsim
from stationsim.cli import main
from tests.inputs.plans import box, line
from tests.scenes import Scene, corridor, crowd, flow

NAMES = ["</script><b>", "=1+1", "西直门"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Moved away from its inputs, so that the exports rest on the folder alone."""
    lines = [line("count_line", (x, 0), (x, 3), name=name) for x, name in zip((15, 8, 22), NAMES, strict=True)]
    layout = Scene([*corridor(30, 3), *lines], flow(from_="west", to="east", per_minute=120, end=60)).written()
    stationsim.run(layout, out=layout.parent / "out", trajectories=0.2)
    out = shutil.move(layout.parent / "out", tmp_path_factory.mktemp("moved"))
    shutil.rmtree(layout.parent)
    assert main(["report", out, "--export", "csv,svg,trajectories,pedpy,vtk,geojson"]) == 0
    return Path(out)


def test_pedpy_finds_our_flow_and_density(folder):
    result = stationsim.read_result(folder)
    tracks = pedpy.load_trajectory_from_txt(trajectory_file=folder / "exports" / "pedpy-level0.txt")
    _, crossed = pedpy.compute_n_t(traj_data=tracks, measurement_line=pedpy.MeasurementLine([(15, 0), (15, 3)]))
    ours_s = result.crossings.loc[result.crossings["feature"] == NAMES[0], "t"]
    flow_per_s = len(crossed) / np.ptp(crossed["frame"] / tracks.frame_rate)
    assert flow_per_s == pytest.approx(len(ours_s) / np.ptp(ours_s), rel=0.02)
    area = pedpy.MeasurementArea(shapely.box(10, 0, 20, 3))
    theirs = pedpy.compute_classic_density(traj_data=tracks, measurement_area=area)["density"].sum() / tracks.frame_rate
    patches = result.density[result.density["x"].between(10, 20)]
    ours = np.average(patches["mean_density"], weights=patches["area_m2"]) * result.measured_s
    assert theirs == pytest.approx(ours, rel=0.02)


def test_a_vtk_reader_finds_the_people_where_they_were(folder):
    entry = json.loads((folder / "exports/vtk/crowd.vtk.series").read_bytes())["files"][100]
    mesh = meshio.read(folder / "exports/vtk" / entry["name"])
    frame = pd.read_csv(folder / "exports/trajectories.csv").query(f"t == {entry['time']}")
    assert len(frame) > 20
    np.testing.assert_allclose(mesh.points[:, :2], frame[["x", "y"]])
    np.testing.assert_allclose(mesh.point_data["velocity"][:, 0], frame["vx"], atol=1e-5)
    assert mesh.point_data["id"].ravel().tolist() == frame["id"].tolist()


def test_names_stay_text_in_spreadsheets_and_pictures(folder):
    with (folder / "exports/features.csv").open(encoding="utf-8-sig") as file:
        assert {"</script><b>", "'=1+1", "西直门"} <= {row["feature"] for row in csv.DictReader(file)}
    texts = {each.text for each in ElementTree.parse(folder / "exports/service-level0.svg").iterfind(".//{*}text")}
    assert set(NAMES) <= texts


def test_the_maps_of_a_plan_in_degrees_lie_on_it(tmp_path):
    floor = (8.6790, 50.1130, 8.6793, 50.1131)
    features = [
        box("floor", *floor),
        line("entrance", floor[:2], (floor[0], floor[3])),
        box("zone", *floor, name="all"),
    ]
    stationsim.run(Scene(features, crowd(zone="all", count=20)).written(), out=tmp_path, report=False)
    stationsim.make_report(tmp_path, export="geojson")
    squares = shapely.from_geojson((tmp_path / "exports/maps.geojson").read_text())
    assert squares.bounds == pytest.approx(floor, abs=2e-5)


@pytest.mark.parametrize("kind", ["gif", "mp4"])
def test_a_film_moves(kind, tmp_path):
    if kind == "mp4" and not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    stationsim.run(Scene(corridor(8, 3), crowd(zone="all", count=10, to="east")).written(), out=tmp_path)
    stationsim.make_report(tmp_path, export=kind)
    film = tmp_path / f"exports/replay.{kind}"
    if kind == "mp4":
        subprocess.run(["ffmpeg", "-v", "error", "-i", film, film := tmp_path / "decoded.gif"], check=True)
    with Image.open(film) as frames:
        assert frames.n_frames > 8
        foot = np.asarray(frames.convert("RGB"), float)[-frames.height // 10 :].reshape(-1, 1, 3)
    scale = 255 * colormaps["viridis"](np.linspace(0, 1, 5))[:, :3]
    assert np.linalg.norm(foot - scale, axis=2).min(axis=0).max() < 60, "the key shows every colour of speed"


def test_a_rebuilt_report_takes_other_criteria_and_keeps_the_results(folder, tmp_path):
    (tmp_path / "own.toml").write_text(
        '[[criterion]]\nname = "Nearly empty"\nmeasure = "walkway_density"\nlimit = 0.01'
    )
    before = {path: path.read_bytes() for path in folder.rglob("*.*") if path.suffix in (".csv", ".parquet")}
    del before[folder / "verdict.csv"]
    page = stationsim.make_report(folder, criteria=tmp_path / "own.toml").read_text(encoding="utf-8")
    result = stationsim.read_result(folder)
    assert result.summary["verdict"] == "fail"
    assert result.verdict.query("outcome == 'fail'")["criterion"].tolist() == ["Nearly empty"]
    assert "Nearly empty" in page
    assert "does not cope" in page
    assert stationsim.make_report(folder).read_text(encoding="utf-8") == page
    assert before == {path: path.read_bytes() for path in before}


def test_an_export_that_cannot_be_made_says_why_and_changes_nothing(tmp_path, capsys):
    stationsim.run(Scene(corridor(8, 3), crowd(zone="all", count=2)).written(), out=tmp_path, report=False)
    before = set(tmp_path.rglob("*"))
    assert main(["report", str(tmp_path), "--export", "csv,pedpy"]) == 2
    assert "--trajectories" in capsys.readouterr().err
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("name", "text"), [("replay.parquet", "x"), ("summary.json", '{"format": 2}'), ("plan.geojson", "{}")]
)
def test_a_damaged_file_is_refused_by_name(name, text, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("exports"))
    (copy / name).write_text(text)
    with pytest.raises(stationsim.InputError, match=name):
        stationsim.make_report(copy)


def test_a_result_shows_itself_in_a_notebook(folder):
    result = stationsim.read_result(folder)
    assert "120" in result._repr_html_()
    assert "Level of service, level 0" in result.plot("service-level0")._repr_svg_()
