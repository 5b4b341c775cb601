import math

import pandas as pd
import pytest

import stationsim
from stationsim import InputError
from stationsim.studies.limits import find_limits
from stationsim.studies.outcome import Outcome
from stationsim.studies.study import Case
from stationsim.studies.wording import tell_demand
from tests.inputs.plans import line
from tests.operation.places import halt
from tests.scenes import Scene, corridor, crowd, event, flight, flow, room_with_neck, two_levels
from tests.studies.places import gate_line, room


def test_headroom_finds_the_capacity_of_a_gate_line_and_names_it(tmp_path):
    table = stationsim.headroom(gate_line(3, per_minute=60, minutes=15).written(), most=150, out=tmp_path)
    first, capacity = table.iloc[0], 100 * 3 * 25 / 60
    assert first["element"] == "gates"
    assert first["percent"] == pytest.approx(capacity, rel=0.05)
    assert first["low"] < capacity < first["high"]
    assert table.attrs["answer"][0].startswith(f"Copes up to {math.floor(first['percent'])}% (")
    remedy = pd.read_csv(tmp_path / "remedies.csv").iloc[0]
    assert (remedy["remedy"], remedy["verdict"]) == ("One more gate at gates", "better")
    assert 0 < remedy["low"] < remedy["saved_person_min"] < remedy["high"]
    assert "One more gate" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_overloaded_station_is_told_so_and_an_idle_escalator_is_turned_round():
    down = line("escalator", (23, 8), (15, 8), name="down", from_level=1, to_level=0)
    arrivals = flow(from_="lower street", to="upper street", per_minute=60, end=300)
    layout = Scene(
        two_levels(flight("escalator", 4, name="up", per_minute=40), down), "end = 900\n" + arrivals
    ).written()
    table = stationsim.headroom(layout, most=100, seeds=3, tolerance=10)
    assert table.iloc[0]["element"] == "up"
    assert table.attrs["copes"]["percent"] == pytest.approx(100 * 40 / 60, rel=0.15)
    assert [(each["remedy"], each["verdict"]) for each in table.attrs["remedies"]] == [("Reverse down", "better")]


def test_an_evacuation_is_judged_by_its_criterion_until_the_crowd_outgrows_its_zone(tmp_path):
    criteria = tmp_path / "own.toml"
    criteria.write_text(
        "".join(f'[[criterion]]\nname = "In {s} s"\nmeasure = "evacuation_s"\nlimit = {s}\n' for s in (60, 900))
    )
    layout = room(60, event(at=0, evacuate=True) + "[evacuation]\nresponse = 0\n").written()
    table = stationsim.headroom(layout, criteria=criteria, seeds=2, most=1000, remedies=False)
    rows = table.set_index("criterion")
    assert rows.loc["In 60 s", "percent"] == pytest.approx(100 * 1.3, rel=0.06)  # a metre of door passes 1.3 a second
    assert rows.loc["In 900 s", "failing_seeds"] == 0
    assert "cannot hold" in table.attrs["answer"][-1]
    assert table.attrs["status"] == 0


def test_people_at_given_points_cannot_be_scaled():
    with pytest.raises(InputError, match="no demand to scale"):
        stationsim.headroom(Scene(corridor(9, 3), crowd(at=[[1, 1]])).written())


def at(*values, limit=10):
    """A case whose seeds have these values; None for a run that failed."""
    row = {"set": "Own", "criterion": "c", "measure": "m", "limit": limit, "place": "", "element": ""}
    rows = {seed: row | {"value": value} for seed, value in enumerate(values) if value is not None}
    rows = {seed: own | {"outcome": "fail" if own["value"] > limit else "pass"} for seed, own in rows.items()}
    return Case("", None, {seed: Outcome(0, {}, False, [own], {}) for seed, own in rows.items()}, {})


def test_the_first_failure_counts_and_a_failed_run_is_no_pass():
    (limit,) = find_limits({100: at(5, 5, 5), 120: at(15, None, 5), 140: at(5, 25, 5)})
    assert [each[:3] for each in limit.brackets.values()] == [(100, 120, 110), (100, 140, 110), (140, math.inf, 140)]
    assert limit.interval[1] == math.inf


@pytest.mark.parametrize(
    "cases",
    [
        pytest.param({100: at(1, 1, limit=1), 103: at(2, 2, limit=1)}, id="a count at its limit"),
        pytest.param({100: at(9.99, 9.99), 103: at(20, 20)}, id="rounding"),
        pytest.param({44: at(5, 5), 67: at(11, 5), 100: at(9, 9), 150: at(20, 20)}, id="a failure by chance"),
    ],
)
def test_a_demand_that_every_seed_passed_is_never_given_as_failing(cases):
    (limit,) = find_limits(cases)
    assert int(tell_demand(limit).partition("%")[0]) > 100


def test_what_cannot_pass_has_no_headroom():
    scene = gate_line(per_minute=20, minutes=2)
    scene.features[-1] = line("gates", (14, 8), (14, 0), name="gates", count=4)
    table = stationsim.headroom(scene.written(), most=100, seeds=2, remedies=False)
    assert "copes" not in table.attrs
    assert "undecided" in table.attrs["answer"][0] and "can be walked round" in table.attrs["answer"][0]


def test_a_jam_at_a_plain_opening_is_not_put_down_to_the_exit_beyond_it():
    features = [*room_with_neck(0.8), line("entrance", (-9, -4), (-9, 4), name="west")]
    scene = Scene(features, "end = 600\n" + flow(from_="west", to="street", per_minute=80, end=180))
    table = stationsim.headroom(scene.written(), most=100, seeds=2, tolerance=20)
    assert "street" not in set(table["element"])
    assert "with its head near neck" in "\n".join(table.attrs["answer"])
    assert table.attrs["remedies"] == []


@pytest.mark.parametrize(
    ("keys", "words"), [({}, "and the load that stays"), ({"through_growth": 1}, "has through_growth 1")]
)
def test_headroom_says_whether_it_scales_the_load_that_stays_aboard(keys, words):
    train = {"platform": "line", "first": 10, "capacity": 200, "load": 100, "alight": 10}
    table = stationsim.headroom(Scene(halt(), {"train": [train]} | keys).written(), most=100, seeds=2, remedies=False)
    assert words in table.attrs["answer"][-1]
