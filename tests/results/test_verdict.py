"""The report's figures, on scenes whose answers are known by hand."""

import math

import pytest

from stationsim import InputError
from stationsim.inputs.criteria import read_criteria
from stationsim.results.causes import rank_places
from stationsim.results.figures import compute_feature_use
from stationsim.results.service import LETTERS, compute_levels_of_service
from stationsim.results.verdict import judge
from tests.inputs.plans import box, line
from tests.results.sample import make_result, people, table
from tests.scenes import Scene, corridor, crowd, event, flight, flow, room_with_neck, train, two_levels


def verdict_of(result, *criteria):
    return judge(result, read_criteria(criteria)).drop_duplicates("measure").set_index("measure")


@pytest.fixture(scope="module")
def overloaded_gates():
    """60 a minute come for 5 minutes to gates that pass 25, so the queue grows to 175 and is gone after 12 minutes."""
    features = [*corridor(60, 10), line("gates", (50, 0), (50, 10), name="gates", count=1)]
    return Scene(features, "end = 900\n" + flow(from_="west", to="east", per_minute=60, end=300)).run()


def test_the_worst_place_is_named_with_its_delay_and_cause(overloaded_gates):
    worst = rank_places(overloaded_gates).iloc[0]
    assert worst["feature"] == "gates"
    assert worst["person_minutes"] == pytest.approx(175 * 12 / 2, rel=0.12)
    assert worst["lasted_s"] == pytest.approx(720 - 10 / 35 * 60 - 10 / 25 * 60, rel=0.05)
    assert "ran at its capacity of 25 a minute" in worst["sentence"]
    assert overloaded_gates.journeys["delay_s"].mean() == pytest.approx(210, rel=0.12)
    assert compute_feature_use(overloaded_gates).at["gates", "mean_wait_s"] == pytest.approx(210, rel=0.12)


def test_an_overloaded_gate_fails(overloaded_gates):
    wait = verdict_of(overloaded_gates).loc["queue_wait_s"]
    assert (wait["passed"], wait["place"]) == (False, "gates")
    assert wait["value"] == pytest.approx(175 / 25 * 60, rel=0.12)


def test_a_queue_at_gates_that_are_shut_counts_for_as_long_as_it_stands():
    features = [*corridor(30, 6), line("gates", (20, 0), (20, 6), name="gates", count=4)]
    shut = event(at=0, close="gates") + event(at=300, open="gates")
    result = Scene(features, crowd(at=[[17, 3], [17, 4]], to="east") + shut).run()
    for criteria, measure in (("fruin", "queue_wait_s"), ("london", "gate_wait_s")):
        assert verdict_of(result, criteria).at[measure, "value"] == pytest.approx(300, abs=10)


def test_people_who_are_turned_back_fail_the_station():
    result = Scene(corridor(30, 6), crowd(zone="all", count=9, to="east") + event(at=0, close="east")).run()
    assert verdict_of(result).at["stranded", "value"] == 9


@pytest.mark.parametrize(
    ("boarded", "left_behind", "missed"),
    [
        ([50, 50], [0, 0], 0),
        ([50, 50], [50, 10], 1),
        ([50, 50, 50], [60, 10, 0], 2),
        ([50], [250], 5),
        ([0], [3], math.inf),
    ],
)
def test_trains_missed_follow_from_how_many_board_and_stay(boarded, left_behind, missed):
    rows = [("Northbound", 10 * number, 0, *pair) for number, pair in enumerate(zip(boarded, left_behind, strict=True))]
    assert verdict_of(make_result(trains=table("trains", rows))).at["trains_missed", "value"] == missed


def test_a_late_alarm_does_not_erase_what_went_before():
    features = [*corridor(40, 3), line("gates", (30, 0), (30, 3), name="gates", count=1)]
    rush = flow(from_="west", to="east", per_minute=70, end=300)
    plain, alarmed = (
        verdict_of(Scene(features, each + rush).run()) for each in ("end = 240\n", event(at=240, evacuate=True))
    )
    for measure in ("walkway_density", "queue_density", "queue_wait_s"):
        assert alarmed.at[measure, "value"] == pytest.approx(plain.at[measure, "value"], rel=0.05)
    assert not alarmed.at["queue_wait_s", "passed"]
    assert "evacuation_s" in alarmed.index


def test_a_jam_at_a_plain_opening_is_placed_there():
    (worst,) = rank_places(Scene(room_with_neck(0.8), crowd(zone="room", count=120)).run())["sentence"]
    assert "the crowd jams near neck" in worst


def test_a_queue_in_the_street_fails_though_the_station_is_quiet():
    features = [*corridor(30, 10)[::2], line("entrance", (0, 4), (0, 6), name="door", per_minute=20)]
    verdict = verdict_of(Scene(features, flow(from_="door", to="east", per_minute=60, end=120)).run())
    assert verdict.index[~verdict["passed"]].tolist() == ["entry_wait_s"]
    assert verdict.at["entry_wait_s", "value"] == pytest.approx(240, rel=0.05)


def test_density_is_flow_over_speed_right_up_to_the_walls_and_from_the_worst_15_minutes():
    """The walls cut squares of the grid in half."""
    features = [
        box("floor", 0, 0.5, 40, 2.5),
        line("entrance", (0, 0.5), (0, 2.5), name="west"),
        line("entrance", (40, 0.5), (40, 2.5), name="east"),
    ]
    result = Scene(features, "end = 1800\n" + flow(from_="west", to="east", per_minute=24, start=900, end=1800)).run()
    middle = result.density[result.density["x"].between(10, 30)]
    speed_mps = 40 / result.journeys["duration_s"].mean()
    assert middle["area_m2"].sum() == pytest.approx(40, rel=0.03)
    mean, worst = ((middle[name] * middle["area_m2"]).sum() / 40 for name in ("mean_density", "worst_density"))
    assert worst == pytest.approx(24 / 60 / 2 / speed_mps, rel=0.07)
    assert mean == pytest.approx(worst / 2, rel=0.01)
    assert verdict_of(result)["passed"].all()


def test_a_density_has_the_letter_of_its_scale():
    rows = [(0, "", 0.5, 0.5, 1, 0, 0, 0, 0, 1.2, 0, use) for use in ("walkway", "stair", "queue")]
    assert [LETTERS[int(level)] for level in compute_levels_of_service(table("density", rows))] == ["E", "D", "C"]


def platform_with_stair():
    edge = line("platform_edge", (1, 0), (14, 0), name="trains", doors=4)
    return [
        each
        for each in two_levels(flight("stair", 6, width=1.5), edge)
        if each["properties"].get("name") != "lower street"
    ]


def test_the_hand_calculation_is_the_load_over_the_stairs_rate():
    """250 people and a stair of 1.5 m take 3 minutes at NFPA 130's 55.5 a metre a minute."""
    scenario = "evacuation = { response = 0 }\n" + crowd(zone="lower", count=250) + event(at=0, evacuate=True)
    result = Scene(platform_with_stair(), scenario).run()
    (platform,) = result.summary["evacuation"]["platforms"]
    assert (platform["load"], platform["hand_s"]) == (250, pytest.approx(180, abs=0.5))
    assert 5 < result.crossings["t"].max() - platform["cleared_s"] < 25  # the last one's climb
    assert result.summary["evacuation"]["street_exits"]["hand_s"] == pytest.approx(60 * 250 / 8 / 81.9, abs=0.1)
    verdict = verdict_of(result, "china")
    assert verdict.at["platform_evacuation_s", "value"] == platform["cleared_s"]
    assert verdict.at["evacuation_s", "value"] == result.summary["last_exit_s"]


@pytest.mark.parametrize(("headway_s", "copes"), [(150, True), (50, False)])
def test_a_platform_must_clear_within_the_headway(headway_s, copes):
    """The stair takes about 80 a minute."""
    result = Scene(
        platform_with_stair(), train(platform="trains", first=5, headway=headway_s, count=2, dwell=30, alight=100)
    ).run()
    assert 60 < result.trains["clearance_s"].iloc[0] < 140
    assert verdict_of(result).at["clearance_share", "passed"] == copes


def test_a_jam_a_full_landing_and_a_cut_off_evacuation_fail_any_criteria(tmp_path):
    (tmp_path / "lax.toml").write_text('[[criterion]]\nname = "Some day"\nmeasure = "evacuation_s"\nlimit = 1e9')
    result = make_result(
        people=people(left=3, inside=1, stuck=1),
        evacuation={"start_s": 0, "duration_s": None, "unaided_s": None, "cut_off": True},
        hazards=[{"feature": "Up", "kind": "full landing", "first_s": 30, "seconds": 12}],
        capacities=table("capacities", [("Up", "escalator", 100, 1)]),
    )
    verdict = verdict_of(result, tmp_path / "lax.toml")
    assert verdict["value"].to_dict() == {"stranded": 1, "full_landing_s": 12, "cut_off": 1, "evacuation_s": math.inf}
    assert not verdict["passed"].any()


def test_londons_rate_is_for_each_gate():
    assert verdict_of(make_result(), "London").at["gate_flow", "value"] == 2


def test_a_misspelt_preset_is_refused_with_the_right_one():
    with pytest.raises(InputError, match="nfpa130"):
        read_criteria("nfpa13")
