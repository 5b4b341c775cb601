"""Local density and the levels of service, on scenes whose answers are known by hand."""

import numpy as np
import pandas as pd
import pytest

import stationsim
from stationsim.comparison.scenes import moved
from stationsim.results.service import LETTERS, compute_levels_of_service
from tests.inputs.plans import box, line
from tests.results.judging import failing, gated, outcome_of, stream, value_of, verdict_of
from tests.results.sample import table
from tests.scenes import Scene, corridor, flight, room_with_neck, two_levels

# The middle of each band of Fruin's flow tables, in people a metre a minute, and a flow beyond the last.
WALKWAY_FLOWS, STAIR_FLOWS = (15, 28, 41, 57, 74, 90), (10, 19.5, 28, 38, 49.5, 62)


def worst_level(result, use=("walkway", "queue")):
    return compute_levels_of_service(result.density)[result.density["use"].isin(use)].max()


def open_corridor(width):
    ends = [line("entrance", (x, 0), (x, width), name=name, per_minute=2000) for x, name in ((0, "west"), (30, "east"))]
    return [box("floor", 0, 0, 30, width), *ends]


@pytest.mark.parametrize("width", [2, 6])
def test_a_corridor_is_within_one_band_of_the_flow_table(width):
    scenes = (Scene(open_corridor(width), {"end": 340, "flow": [stream(each * width, 340)]}) for each in WALKWAY_FLOWS)
    assert [worst_level(scene.run()) for scene in scenes] == pytest.approx(range(6), abs=1)


@pytest.mark.parametrize(
    ("width", "ends"), [(0.9, ("lower street", "upper street")), (3, ("upper street", "lower street"))]
)
def test_a_stair_is_within_one_band_of_the_flow_table(width, ends):
    features = two_levels(flight("stair", 6, width=width))
    scenes = (Scene(features, {"end": 360, "flow": [stream(each * width, 360, *ends)]}) for each in STAIR_FLOWS)
    assert [worst_level(scene.run(), ["stair"]) for scene in scenes] == pytest.approx(range(6), abs=1)


def test_a_gate_line_is_within_one_band_of_the_flow_table():
    """The gates are so quick that they pass the 82 a metre a minute at which the table's level F begins."""
    features = gated(5, length=30, width=4, per_minute=82 * 4 / 5)
    scenes = (Scene(features, {"end": 360, "flow": [stream(each * 4, 360)]}) for each in WALKWAY_FLOWS)
    assert [worst_level(scene.run()) for scene in scenes] == pytest.approx(range(6), abs=1)


@pytest.mark.parametrize(("degrees", "shift"), [(0, (0, 0)), (0, (0.25, 0.5)), (8, (0, 0)), (45, (0.3, 0))])
@pytest.mark.parametrize("width", [0.7, 2])
def test_density_is_flow_over_speed_however_the_plan_lies_and_however_narrow_it_is(width, degrees, shift):
    result = Scene(moved(corridor(40, width), degrees, shift), {"end": 900, "flow": [stream(18 * width, 600)]}).run()
    journeys, window_s = result.journeys, np.arange(300, 661, 15)[:, None]
    inside_s = np.minimum(journeys["t_out"].to_numpy(), window_s) - np.maximum(
        journeys["t_in"].to_numpy(), window_s - 300
    )
    assert value_of(result, "walkway_density") == pytest.approx(
        inside_s.clip(0).sum(1).max() / 300 / 40 / width, rel=0.08
    )
    person_seconds = result.density["mean_density"] @ result.density["area_m2"] * result.measured_s
    assert person_seconds == pytest.approx(result.summary["person_seconds"], rel=0.03)


def test_no_density_passes_a_wall():
    features = [box("floor", 0, 0, 20, 6), line("wall", (0, 3.4), (20, 3.4), thickness=0.02)]
    features += [line("entrance", (x, 0), (x, 3.3), name=name) for x, name in ((0, "west"), (20, "east"))]
    density = Scene(moved(features, 0), {"flow": [stream(150, 120)]}).run().density
    assert density.query("y < 3")["worst_density"].min() > 0.1
    assert density.query("y > 4")["worst_density"].max() == 0


def test_a_line_that_divides_a_floor_does_not_divide_its_density():
    crowd = {"at": [[9.5, 2 + row / 2] for row in range(5)]}
    scenario = {"end": 60, "crowd": [crowd], "event": [{"at": 59, "evacuate": True}]}
    divider = line("one_way", (10, 0), (10, 6), direction="both")
    whole, divided = (Scene(corridor(20, 6) + more, scenario).run().density for more in ([], [divider]))
    beyond = [each.query("x == 11.5")["mean_density"].max() for each in (whole, divided)]
    assert beyond[1] == pytest.approx(beyond[0], rel=0.25)
    assert divided["mean_density"].max() == pytest.approx(whole["mean_density"].max(), rel=0.08)


def test_quiet_time_changes_nothing_and_a_rush_of_six_minutes_fails_a_stair():
    features, ends = two_levels(flight("stair", 6, width=1.5)), ("lower street", "upper street")
    rush, late = stream(80, 360, *ends), stream(1, 1260, *ends, start=1200)
    flows = ([rush], [rush, late], [stream(80, 1260, *ends, start=900)])
    results = [Scene(features, {"end": 3000, "flow": each}).run() for each in flows]
    assert [value_of(each, "stair_density") for each in results] == pytest.approx(
        [value_of(results[0], "stair_density")] * 3, rel=0.08
    )
    assert all("stair_density" in failing(each) for each in results)


@pytest.mark.parametrize("direction", ["emergency", "both", "in"])
def test_a_door_that_nobody_uses_changes_nothing(direction):
    features = [*room_with_neck(2, length=6), line("entrance", (-9, -4), (-9, 4), name="west")]
    door = line("entrance", (2, 1), (4, 1), name="door", direction=direction)
    scenario = {"flow": [stream(100, 360, to="street")]}
    without, with_door = (value_of(Scene(features + more, scenario).run(), "walkway_density") for more in ([], [door]))
    assert with_door == pytest.approx(without, rel=0.05)


@pytest.mark.parametrize(
    "features", [gated(4), [*room_with_neck(1.2), line("entrance", (-9, -4), (-9, 4), name="west")]]
)
def test_floor_where_people_queue_is_on_the_queue_scale_whatever_they_queue_for(features):
    to = "east" if features[-1]["properties"]["name"] == "gates" else "street"
    surges = [stream(300, start + 20, to=to, start=start) for start in range(0, 400, 100)]
    result = Scene(features, {"end": 900, "flow": surges}).run()
    assert value_of(result, "queue_density") > 0.83
    assert "queue" in set(result.density["use"])
    assert outcome_of(result) == "pass"


def test_a_crowded_passage_fails_as_a_walkway_though_it_is_all_near_entrances():
    result = Scene(corridor(7, 2), {"flow": [stream(130, 360)]}).run()
    assert failing(result) == {"walkway_density"}
    row = verdict_of(result).loc["walkway_density"]
    assert row["level"] == 0 and 0 < row["x"] < 7 and 0 < row["y"] < 2
    assert row["t"] == pytest.approx(300 * row["limit"] / row["value"], abs=40)


def test_a_wide_entrance_is_used_over_its_whole_width():
    density = Scene(open_corridor(8), {"flow": [stream(120, 300)]}).run().density.query("x < 3")
    assert density.query("y < 4")["mean_density"].mean() == pytest.approx(
        density.query("y > 4")["mean_density"].mean(), rel=0.2
    )


def test_a_floor_has_the_worse_of_its_two_levels():
    uses = (("walkway", 1.2), ("stair", 0), ("queue", 0), ("queue", 0.8), ("escalator", 0))
    rows = [(0, "", 0.5, 0.5, 1, 0, 0, 0, 0, 1.2, 0, use, "", 0, walking) for use, walking in uses]
    levels = compute_levels_of_service(table("density", rows))
    assert "".join(LETTERS[int(level)] for level in levels.dropna()) == "EDCD"


def test_zones_the_maps_and_the_replay_agree_on_an_even_crowd(tmp_path):
    features = [*corridor(12, 10), box("obstacle", 0, 0, 2, 5)]
    scenario = {"end": 61, "crowd": [{"zone": "all", "count": 165}], "event": [{"at": 60, "evacuate": True}]}
    result = stationsim.run(Scene(features, scenario).written(), out=tmp_path)
    assert result.zones.iloc[3].tolist() == [20, "all", 165, 1.5]
    assert np.average(result.density["mean_density"], weights=result.density["area_m2"]) == pytest.approx(1.5, rel=0.02)
    assert pd.read_parquet(result.replay).query("t == 20")["local_density"].mean() == pytest.approx(1.5, rel=0.06)
