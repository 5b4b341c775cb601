"""Generated stations, and a metro with far too many people. `make stress` runs a thousand of the former."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import stationsim
from stationsim.inputs.criteria import read_criteria
from stationsim.inputs.shipped import shipped_folder
from stationsim.results.verdict import judge
from tests.inputs.plans import box, feature, line
from tests.scenes import Scene, assert_everybody_left, corridor, crowd, flow, tracks_of, train
from validation.stress import try_station


@pytest.mark.parametrize("seed", range(1, 9))
def test_a_generated_station_empties_by_the_laws_of_physics(seed):
    assert not try_station(1000 + seed)


@pytest.mark.parametrize("seed", [50, 98, 102], ids=["wedged by a stair", "waiting in a doorway", "under a landing"])
def test_a_generated_station_that_once_failed(seed):
    assert not try_station(seed)


def test_a_mouth_in_which_an_outline_begins_is_one_mouth():
    ring = [(10, 3), (9.9, 6), (0, 6), (0, 0), (9.9, 0), (10, 3)]
    features = [feature("floor", "Polygon", [ring]), line("entrance", (9.97, 2), (10, 3), (9.97, 4), name="door")]
    tables = Scene(features, crowd(at=[[1, 1]])).start().world().station.tables
    assert np.diff(tables["edges"]["jambs_m"][tables["edges"]["solid"] == 0]).ravel() == pytest.approx([2, 2], abs=0.02)


def test_two_streams_that_overload_an_entrance_pack_no_tighter_than_seven_and_get_out():
    features = [*corridor(30, 6)[:2], line("entrance", (30, 1), (30, 5), name="east")]
    flows = [flow(from_=a, to=b, per_minute=300, end=200) for a, b in (("west", "east"), ("east", "west"))]
    simulation = Scene(features, "end = 1200\n" + "".join(flows)).start()
    frames = [frame[["x", "y"]] for _, frame in tracks_of(simulation, every_s=5).groupby("t")]
    assert 5 < max(KDTree(each).query_ball_point(each, 1, return_length=True).max() for each in frames) / np.pi < 7.1
    assert_everybody_left(simulation.result(), 2000)


@pytest.mark.parametrize("keep_side", [0.36, -0.36])
def test_those_who_meet_in_a_long_neck_for_one_sidle_past_and_slowly(keep_side):
    features = [box("floor", -8, -4, 0, 4), box("floor", -1, -0.275, 5, 0.275), box("floor", 4, -4, 12, 4)]
    features += [line("entrance", (x, -3), (x, 3), name=name) for x, name in ((-8, "west"), (12, "east"))]
    features += [box("zone", -6, -4, -1, 4, name="a"), box("zone", 5, -4, 10, 4, name="b")]
    two_way, one_way = (
        Scene(features, "end = 900\n" + crowd(zone="a", count=20, to="east") + crowd(zone=zone, count=20, to=to))
        for zone, to in (("b", "west"), ("a", "east"))
    )
    result, _ = two_way.run_watched({"force.keep_side": keep_side})
    assert_everybody_left(result, 40)
    assert result.summary["last_exit_s"] > one_way.run().summary["last_exit_s"]


def test_an_overloaded_metro_fails_with_queues_outside_and_possible_densities():
    metro = shipped_folder("layouts") / "metro.geojson"
    result = stationsim.run(metro, overrides={"growth": 10, "end": 200, "warm_up": 0})
    people = result.summary["people"]
    assert people["entered"] == people["left"] + people["inside"]
    assert people["waiting_outside"] > 1000
    assert 4 < result.density.query("area_m2 >= 0.5")["peak_density"].max() < 7
    assert (~judge(result, read_criteria())["passed"]).sum() >= 3


def test_a_station_that_has_stood_empty_wakes_for_the_next_person_and_train():
    features = [*corridor(30, 6), line("platform_edge", (5, 0), (25, 0), name="line")]
    early, late = (flow(from_="west", to="east", per_minute=10, start=start, end=start + 60) for start in (0, 3000))
    result = Scene(features, "end = 4000\n" + early + late + train(platform="line", first=2000, alight=5)).run()
    assert_everybody_left(result, 25)
    assert result.trains["t"].tolist() == [2000]
    assert (result.journeys["t_in"] - result.journeys["t_due"]).max() < 3
    assert result.journeys["duration_s"].max() < 45
