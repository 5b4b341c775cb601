"""The three outcomes, evacuations, and the one verdict that every command gives."""

import json

import pandas as pd
import pytest

import stationsim
from stationsim import InputError
from stationsim.cli import main
from stationsim.inputs.criteria import read_criteria
from tests.inputs.plans import box, line
from tests.results.judging import failing, gated, outcome_of, platform, stream, value_of, verdict_of
from tests.results.sample import make_result, people, table
from tests.scenes import Scene, corridor, flight, two_levels

AT_ONCE = {"event": [{"at": 0, "evacuate": True}], "evacuation": {"response": 0, "familiar": 0}}


def test_people_who_are_turned_back_fail_the_station():
    scenario = {"crowd": [{"zone": "all", "count": 9, "to": "east"}], "event": [{"at": 0, "close": "east"}]}
    row = verdict_of(Scene(corridor(30, 6), scenario).run()).loc["stranded"]
    assert (row["outcome"], row["value"], row["place"]) == ("fail", 9, "east")


def test_a_late_alarm_does_not_erase_what_went_before():
    features, rush = gated(1, width=3), {"flow": [stream(70, 400)]}
    plain, alarmed = (
        verdict_of(Scene(features, rush | each).run())
        for each in ({"end": 330}, {"end": 1200, "event": [{"at": 330, "evacuate": True}]})
    )
    for measure in ("walkway_density", "queue_density", "queue_wait_s", "entry_wait_s"):
        assert alarmed.at[measure, "value"] == pytest.approx(plain.at[measure, "value"], rel=0.05)
        assert alarmed.at[measure, "to_s"] == 330
    assert alarmed.at["queue_wait_s", "outcome"] == "fail"
    assert alarmed.at["evacuation_s", "from_s"] == 330


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"warm_up": 85}, "warm_up"),
        ({"warm_up": 85, "end": 900, "flow": [stream(1, 800, start=740)]}, "warm_up"),
        ({"end": 3}, "end"),
        ({"warm_up": 60, "end": 50}, "end"),
    ],
    ids=["all warm-up", "and one late passenger", "ended at once", "ended within the warm-up"],
)
def test_a_run_that_shows_too_little_is_undecided_and_drops_no_criterion(keys, why):
    scenario = {"crowd": [{"zone": "all", "count": 110, "to": "east"}]}
    whole, cut = (verdict_of(Scene(gated(2, width=3), scenario | each).run()) for each in ({}, keys))
    assert set(cut.index) >= set(whole.index)
    assert set(cut.loc[["walkway_density", "queue_density", "queue_wait_s"], "outcome"]) == {"undecided"}
    assert why in cut.at["queue_density", "reason"]


@pytest.mark.parametrize(("per_minute", "outcome"), [(40, "pass"), (125, "undecided")])
def test_under_five_minutes_pass_only_if_their_own_mean_does(per_minute, outcome):
    result = Scene(corridor(20, 2), {"end": 150, "flow": [stream(per_minute, 150)]}).run()
    assert verdict_of(result).at["walkway_density", "outcome"] == outcome


def test_a_long_warm_up_before_steady_service_is_no_doubt():
    assert outcome_of(Scene(gated(2), {"warm_up": 900, "end": 1500, "flow": [stream(10, 1500)]}).run()) == "pass"


def test_a_warm_up_that_lasts_until_the_alarm_hides_nothing():
    scenario = {"warm_up": 200, "end": 900, "flow": [stream(90, 300)], "event": [{"at": 200, "evacuate": True}]}
    assert "runaway_queues" in failing(Scene(gated(2), scenario).run())


def test_the_evacuation_is_no_part_of_the_service_before_it():
    scenario = {"crowd": [{"zone": "all", "count": 90, "to": "east"}], "event": [{"at": 5, "evacuate": True}]}
    result = Scene(corridor(30, 10), scenario).run()
    assert outcome_of(result) == "pass"
    assert value_of(result, "queue_density") * 300 / 5 < 2 * 90 / 300


@pytest.mark.parametrize(
    ("more", "outcome"),
    [
        ({"flow": [stream(10, 900)]}, "pass"),
        ({"flow": [stream(10, 400), stream(300, 900, start=400)]}, "undecided"),
        ({"flow": [stream(10, 900, start=500)]}, "undecided"),
        ({"flow": [stream(10, 900)], "event": [{"at": 600, "evacuate": True}]}, "undecided"),
    ],
    ids=["steady", "rush", "everybody", "alarm"],
)
def test_an_end_that_comes_before_the_rush_or_the_alarm_stops_a_pass(more, outcome):
    scene = Scene(gated(2), {"end": 400} | more)
    assert outcome_of(scene.run()) == outcome
    assert any("no run can pass" in each.message for each in stationsim.check(scene.written()).problems) == (
        outcome != "pass"
    )


def test_a_way_out_beside_gates_that_let_people_in_is_no_slip():
    gates = line("gates", (30, 0), (30, 7), name="gates", count=3, direction="backward")
    features = [*corridor(40, 10), gates, line("one_way", (30, 7), (30, 10))]
    assert outcome_of(Scene(features, {"flow": [stream(20, 120), stream(20, 120, "east", "west")]}).run()) == "pass"


def test_criteria_that_do_not_apply_pass_nothing():
    result = Scene(corridor(20, 2), {"flow": [stream(10, 60)]}).run()
    assert (outcome_of(result), outcome_of(result, "nfpa130")) == ("pass", "undecided")


@pytest.mark.parametrize("more", [[], [line("one_way", (30, 8), (30, 10), direction="both")]], ids=["open", "divided"])
def test_gates_that_can_be_walked_round_stop_a_run_from_passing(more):
    features = [*corridor(40, 10), line("gates", (30, 0), (30, 8), name="gates", count=2), *more]
    scene = Scene(features, {"flow": [stream(20, 60)]})
    row = verdict_of(scene.run()).loc["plan_slips"]
    assert (row["outcome"], row["place"], row["x"]) == ("undecided", "gates", 30)
    (warning,) = stationsim.check(scene.written()).problems
    assert warning.message.lower() == f"{row['reason']} Until that is fixed, no run can pass.".lower()


@pytest.mark.parametrize(("per_minute", "outcome"), [(10, "pass"), (35, "undecided")])
def test_a_size_that_an_import_assumed_stops_a_pass_where_it_matters(per_minute, outcome):
    assert outcome_of(Scene(gated(2, assumed="count"), {"flow": [stream(per_minute, 180)]}).run()) == outcome


def platform_with_flights(*flights):
    edge = line("platform_edge", (1, 0), (14, 0), name="trains", doors=4)
    return [each for each in two_levels(*flights, edge) if each["properties"].get("name") != "lower street"]


def test_the_hand_calculation_is_the_load_over_the_stairs_rate():
    """250 people and a stair of 1.5 m take 3 minutes at NFPA 130's 55.5 a metre a minute."""
    features = platform_with_flights(flight("stair", 6, width=1.5))
    result = Scene(features, AT_ONCE | {"crowd": [{"zone": "lower", "count": 250}]}).run()
    (own,) = result.summary["evacuation"]["platforms"]
    assert (own["load"], own["hand_s"]) == (250, pytest.approx(180, abs=0.5))
    assert 5 < result.crossings["t"].max() - own["cleared_s"] < 25  # the last one's climb
    assert result.summary["evacuation"]["street_exits"]["hand_s"] == pytest.approx(60 * 250 / 8 / 81.9, abs=0.1)
    assert value_of(result, "platform_evacuation_s", "china") == own["cleared_s"]
    assert value_of(result, "evacuation_s", "china") == result.summary["last_exit_s"]


@pytest.mark.parametrize(("closed", "escalators"), [([], 2), (["a"], 2), (["a", "b"], 1)])
def test_the_hand_calculation_loses_one_escalator_unless_the_scenario_has(closed, escalators):
    flights = [flight("escalator", y, name=name) for name, y in (("a", 1.5), ("b", 3.5), ("c", 5.5))]
    scenario = AT_ONCE | {"crowd": [{"zone": "lower", "count": 5}]}
    scenario["event"] = scenario["event"] + [{"at": 0, "close": name} for name in closed]
    result = Scene(platform_with_flights(*flights, flight("stair", 9, width=3)), scenario).run()
    assert result.summary["evacuation"]["platforms"][0]["hand_per_minute"] == pytest.approx(
        55.5 * (3 + escalators), abs=1
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda features: [*features, line("one_way", (20, 0), (20, 7), direction="both")],
        lambda features: [*features, line("gates", (20, 0), (20, 7), count=10)],
        lambda features: [
            box("floor", 0, 0, 25, 7, use="platform"),
            box("floor", 25, 0, 50, 7, use="platform"),
            *features[1:],
        ],
        lambda features: [
            box("floor", 0, 0, 50, 7),
            *features[1:],
            line("one_way", (47, 0), (47, 7), direction="both"),
        ],
        lambda features: [features[0], *features[2:]],
    ],
    ids=["a line", "gates", "two floors", "no use", "no edge"],
)
def test_a_platform_is_all_its_connected_floor(change):
    result = Scene(change(platform()), AT_ONCE | {"crowd": [{"zone": "platform", "count": 200}]}).run()
    (own,) = result.summary["evacuation"]["platforms"]
    assert (own["load"], own["cleared_s"]) == (200, pytest.approx(result.summary["last_exit_s"], abs=0.5))


def test_a_platform_ends_where_its_floor_does():
    features = [*platform()[:2], box("floor", 50, 0, 110, 7), line("entrance", (110, 0), (110, 7))]
    result = Scene(features, AT_ONCE | {"crowd": [{"at": [[10, 3]], "speed": 1}]}).run()
    assert value_of(result, "platform_evacuation_s") == pytest.approx(40, abs=1.5)


@pytest.mark.parametrize(("load", "outcome"), [({"load": 600}, "fail"), ({"load": 60}, "pass"), ({}, "undecided")])
def test_those_aboard_a_standing_train_are_evacuated_too(load, outcome):
    train = {"platform": "line", "first": 5, "alight": 20} | (load and load | {"capacity": 700})
    result = Scene(platform(), {"end": 900, "train": [train], "event": [{"at": 15, "evacuate": True}]}).run()
    assert result.summary["people"]["left"] == load.get("load", 20)
    assert outcome_of(result) == outcome


@pytest.mark.parametrize(("ran_s", "outcome"), [(120, "undecided"), (400, "fail")])
def test_an_evacuation_that_is_cut_off_fails_once_it_is_over_its_limit(ran_s, outcome):
    evacuation = {"start_s": 0, "duration_s": None, "unaided_s": None, "cut_off": True, "platforms": []}
    result = make_result(people=people(left=3, inside=1), evacuation=evacuation, simulated_s=ran_s)
    assert verdict_of(result)["outcome"].to_dict() == {
        "stranded": "pass",
        "cut_off": "undecided",
        "evacuation_s": outcome,
    }


def test_a_jam_and_a_full_landing_fail_any_criteria():
    result = make_result(
        people=people(left=3, inside=1, stuck=1),
        hazards=[{"feature": "Up", "kind": "full landing", "first_s": 30, "seconds": 12}],
        capacities=table("capacities", [("Up", "escalator", 100, 1)]),
    )
    assert failing(result, "china") == {"stranded", "full_landing_s"}
    assert verdict_of(result, "china").loc["full_landing_s", ["value", "place", "t"]].tolist() == [12, "Up", 30]


def test_a_run_its_seeds_a_study_and_the_report_give_one_verdict(tmp_path, capsys):
    layout = Scene(gated(2), {"end": 600, "flow": [stream(75, 150)]}).written()
    assert main(["run", str(layout), "--no-report", "--out", str(tmp_path / "one")]) == 0
    assert "Fails           No queue runs away. Found: 1, gates. First at" in capsys.readouterr().out
    stationsim.run_seeds(layout, seeds=2, out=tmp_path / "two")
    stationsim.sweep(layout, vary={"growth": [1]}, seeds=1, out=tmp_path / "sweep", report=False)
    one, first, top = (pd.read_csv(tmp_path / name / "verdict.csv") for name in ("one", "two/seed-1", "two"))
    assert list(one)[:10] == ["criterion", "measure", "limit", "value", "outcome", "place", "level", "x", "y", "t"]
    pd.testing.assert_frame_equal(one, first)
    assert pd.read_csv(tmp_path / "sweep" / "criteria.csv")["mean"].tolist() == one["value"].tolist()
    assert top.set_index("measure").at["runaway_queues", "failing_seeds"] == 2
    for name in ("one", "two/seed-2", "two"):
        assert json.loads((tmp_path / name / "summary.json").read_bytes())["verdict"] == "fail"
    assert "The station does not cope." in (tmp_path / "two" / "report.html").read_text(encoding="utf-8")
    lax = tmp_path / "lax.toml"
    lax.write_text('[[criterion]]\nname = "Lax"\nmeasure = "gate_flow"\nlimit = 99')
    for folder in ("two", "two/seed-1"):
        assert "Lax" in stationsim.make_report(tmp_path / folder, criteria=lax).read_text(encoding="utf-8")
    assert "Lax" in set(stationsim.read_result(tmp_path / "two" / "seed-2").verdict["criterion"])


def test_a_misspelt_preset_is_refused_with_the_right_one():
    with pytest.raises(InputError, match="nfpa130"):
        read_criteria("nfpa13")
