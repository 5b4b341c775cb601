"""Origin-destination tables, profiles, growth, and scenarios that build on each other."""

import json

import pytest
import tomli_w

from stationsim.inputs.errors import InputError
from stationsim.inputs.scenario import read_scenario
from tests.inputs.plans import every_kind, layout_of

CLEAN = """from,to,start,end,people
west,northbound,08:00,08:10,1250
west,east,08:00,08:10,2.5
northbound,east,08:00,08:20,90
"""
TRAINS = [{"platform": "northbound", "first": "08:01", "headway": 240, "count": 8}]


@pytest.fixture
def read(tmp_path):
    layout = layout_of(tmp_path, *every_kind())

    def read(table=CLEAN, encoding="utf-8", demand=None, **keys):
        (tmp_path / "od.csv").write_bytes(table.encode(encoding))
        document = {"start": "08:00", "train": TRAINS, "demand": [{"file": "od.csv"} | (demand or {})]} | keys
        (tmp_path / "rush.toml").write_text(tomli_w.dumps(document))
        return read_scenario(tmp_path / "rush.toml", layout)

    read.layout = layout
    return read


def people(scenario):
    flows = [(flow.origin, flow.start, flow.end, flow.count, flow.to, flow.shares) for flow in scenario.flows]
    return flows, [call.alight for call in scenario.timetable["northbound"]]


def test_rows_become_flows_from_the_street_and_riders_of_the_trains_in_their_band(read):
    flows, alighting = people(read())
    assert flows == [("west", 0, 600, 1253, ("northbound", "east"), (1250 / 1252.5, 2.5 / 1252.5))]
    assert alighting == [18] * 5 + [0] * 3


def test_the_stored_scenario_holds_the_files_rows(read):
    scenario = read()
    assert people(read_scenario(json.loads(json.dumps(scenario.document)), read.layout)) == people(scenario)


@pytest.mark.parametrize(
    ("table", "encoding"),
    [
        (CLEAN.replace(",", ";").replace("2.5", "2,5"), "cp1252"),
        (CLEAN.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
        ("Counts of 3 May, morning\n,,\n" + CLEAN.upper().replace("\n", "\n\n") + "Total,,,,1342.5\n", "utf-8-sig"),
        (CLEAN.replace("from,to", "Origin , Destination").replace("1250", '"1,250"'), "utf-8"),
        (CLEAN.replace("08:00", "8:00 AM").replace("08:10", "08:10:00").replace("\n", ",note\n"), "utf-8"),
        (
            ",northbound,east,start,end,Total\nwest,1250,2.5,08:00,08:10,1252.5\nnorthbound,-,90,08:00,08:20,90\n",
            "utf-8",
        ),
    ],
    ids=["semicolons", "unicode text", "title and total", "other headings", "times and notes", "matrix"],
)
def test_a_table_reads_the_same_however_it_was_saved(read, table, encoding):
    assert people(read(table, encoding)) == people(read())


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (CLEAN.replace("west,east", "west,eastt"), r'od.csv, line 3: to: .*Did you mean "east"'),
        (CLEAN.replace("2.5", "some"), 'line 3: "some" is not a number'),
        (CLEAN.replace("2.5", ""), 'line 3: "" is not a number'),
        (CLEAN.replace("2.5", "2,5"), "line 3: has more cells than the header"),
        (CLEAN.replace("2.5", "-2"), "line 3: people: should be greater than or equal to 0"),
        (CLEAN.replace(",", ";").replace("1250", "1.250"), "may be 1250 or a fraction"),
        (CLEAN.replace("08:00,08:20", "09:00,09:20"), 'line 4: no train calls at "northbound"'),
        (CLEAN.replace("08:00,08:20", "08:20,08:10"), 'line 4: needs an "end" after its start'),
        (CLEAN.replace("west,east", "way out,east"), 'has the direction "out"'),
        (CLEAN.split("\n", 1)[1], "has no header"),
        ("", "has no header"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(read, table, message):
    with pytest.raises(InputError, match=message):
        read(table)


def test_small_fractions_add_up(read):
    rows = "".join(f"west,east,{minute * 60},{minute * 60 + 60},0.25\n" for minute in range(40))
    assert sum(flow.count for flow in read("from,to,start,end,people\n" + rows).flows) == 10


def test_a_profile_shapes_the_period_and_keeps_its_totals(read):
    table = "from,to,people\nwest,east,600\nnorthbound,east,140\n"
    flows, alighting = people(read(table, demand={"end": "08:20", "profile": [1, 2]}))
    assert [flow[1:4] for flow in flows] == [(0, 600, 200), (600, 1200, 400)]
    assert alighting == [20, 20, 20, 40, 40, 0, 0, 0]


def test_growth_multiplies_all_demand_and_fills_the_trains(read):
    trains = [TRAINS[0] | {"alight": 10, "capacity": 300, "load": 200}]
    flow = [{"from": "east", "per_minute": 10, "end": 600}]
    scenario = read(growth=1.2, train=trains, flow=flow, crowd=[{"zone": "hall", "count": 50}])
    assert [scenario.crowds[0].count, *(flow.count for flow in scenario.flows)] == [60, 120, 1503]
    assert scenario.timetable["northbound"][-1].space == 300 - 240 + 12


def test_a_scenario_adds_to_the_one_that_it_is_based_on(read, tmp_path):
    base = read(event=[{"at": 5, "close": "east"}], mix={"elderly": 1}, evacuation={"urgency": 1})
    (tmp_path / "more").mkdir()
    changes = {"event": [{"at": 9, "open": "east"}], "mix": {"child": 1}, "evacuation": {"familiar": 0}}
    (tmp_path / "more" / "b.toml").write_text(tomli_w.dumps({"based_on": "../rush.toml"} | changes))
    scenario = read_scenario(tmp_path / "more" / "b.toml", read.layout)
    assert people(scenario) == people(base) and scenario.mix == {"child": 1}
    assert [event.action for event in scenario.events] == ["close", "open"]
    assert (scenario.evacuation.urgency, scenario.evacuation.familiar) == (1, 0)
    with pytest.raises(InputError, match="in a circle"):
        read(based_on="more/b.toml")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"event": [{"at": 1, "stop": "steps"}]}, 'no escalator named "steps". That name belongs to stair'),
        ({"event": [{"at": 1, "reverse": "gates"}]}, "no escalator, or one-way gates"),
        ({"event": [{"at": 1, "delay": "northbound"}]}, '"by" gives the seconds'),
        ({"event": [{"at": 9000, "cancel": "northbound"}]}, "no train is due"),
        ({"event": [{"at": 1, "guide": {"at": [1, 1], "to": "way in"}}]}, 'has the direction "in"'),
        ({"train": [TRAINS[0] | {"capacity": 9}]}, "load: missing"),
        ({"train": [TRAINS[0] | {"times": [1]}]}, 'has "times", so it cannot have'),
        ({"train": [TRAINS[0] | {"cars": 3, "loading": [1, 2]}]}, "one for each car"),
        ({"event": [{"at": 1, "guide": {"at": [1, 1]}}]}, "only in an evacuation"),
        ({"event": [{"at": 1, "guide": {"at": [1, 1], "name": "east"}}]}, 'already has a "east"'),
        ({"errand": [{"service": "tickets", "share": 1, "from": "hall"}]}, 'nobody comes from "hall"'),
        ({"groups": {"2": 0.7, "3": 0.5}}, "add up to more than 1"),
        ({"control": [{"zone": "hall", "hold": "west", "above": 1, "below": 2}]}, 'more than "above"'),
        ({"evacuation": {"response": {"mean": 30, "longest": 60}}}, '"mean" and "sd" go together'),
    ],
)
def test_a_bad_operation_is_refused(read, keys, message):
    with pytest.raises(InputError, match=message):
        read(**keys)
