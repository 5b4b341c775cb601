"""Gate lines with some gates in, some out, and some both ways."""

import pytest

import stationsim
from stationsim.verification.bench import steady_flow
from tests.inputs.plans import box, feature, line
from tests.operation.places import crossed
from tests.results.judging import stream, value_of
from tests.scenes import Scene, assert_everybody_left, corridor

EAST = {"zone": "west half", "count": 150, "to": "east"}


def station(**properties):
    gates = line("gates", (20, 10), (20, 0), name="gates", **{"count": 6, "forward": 1, "backward": 4} | properties)
    return [*corridor(40, 10), box("zone", 0, 0, 18, 10, name="west half"), gates]


@pytest.mark.parametrize(
    ("event", "gates"),
    [
        (None, 2),
        ({"reverse": "gates"}, 5),
        ({"split": "gates", "forward": 2, "backward": 3}, 3),
        ({"split": "gates", "backward": 2}, 4),
        ({"release": "gates"}, 12),
    ],
)
def test_a_queue_has_the_gates_of_its_direction_and_the_two_way_ones(event, gates):
    result = Scene(station(), {"crowd": [EAST], "event": [{"at": 0} | event] if event else []}).run()
    assert 60 * steady_flow(crossed(result, "gates")["t"]) == pytest.approx(25 * gates, rel=0.1)
    assert result.capacities.set_index("feature").loc["gates"].tolist()[1:] == [150, 6, 50, 125]


def test_restoring_undoes_a_split():
    events = [{"at": 0, "split": "gates", "forward": 5}, {"at": 30, "restore": "gates"}]
    times_s = crossed(Scene(station(), {"crowd": [EAST], "event": events}).run(), "gates")["t"]
    assert 60 * steady_flow(times_s[times_s > 35]) == pytest.approx(50, rel=0.05)


def test_streams_keep_right_and_wheelchairs_pass_the_wide_gate_both_ways():
    flows = [stream(20, 60), stream(20, 60, "east", "west")]
    flows += [each | {"per_minute": 3, "mix": {"wheelchair": 1}} for each in flows]
    result, tracks = Scene(station(forward=3, backward=2), {"flow": flows}).run_watched()
    assert_everybody_left(result, 46)
    passing = tracks[tracks["x"].between(19.9, 20.1)].groupby("id")["y"].mean()
    people = result.journeys.set_index("id").assign(gate=5 - passing * 6 // 10)
    assert set(people.query("type == 'wheelchair'")["gate"]) == {0}
    assert set(people.query("exit == 'east'")["gate"]) <= {0, 3, 4, 5}
    assert set(people.query("exit == 'west'")["gate"]) <= {0, 1, 2}


def test_flow_is_judged_over_the_gates_that_a_direction_may_use():
    result = Scene(station(), {"flow": [stream(44, 900)], "end": 1000}).run()
    assert value_of(result, "gate_flow", "london") == pytest.approx(22, rel=0.08)


@pytest.mark.parametrize(
    ("properties", "event", "message"),
    [
        ({"forward": 3}, None, "add up to 7, more than the count of 6"),
        ({"direction": "forward"}, None, 'either "direction"'),
        ({}, {"split": "gates", "forward": 7}, 'add up to 7, but "gates" has 6'),
        ({}, {"split": "gates"}, "they go together"),
        ({}, {"split": "east", "forward": 1}, 'no gates named "east"'),
    ],
)
def test_a_split_that_cannot_be_is_refused(properties, event, message):
    with pytest.raises(stationsim.InputError, match=message):
        Scene(station(**properties), {"crowd": [EAST], "event": [{"at": 0} | event] if event else []}).start()


def test_the_two_way_gate_of_a_line_in_two_parts_is_the_wide_one():
    lines = [[(20, 10), (20, 5.5)], [(20, 4.5), (20, 0)]]
    gates = feature("gates", "MultiLineString", lines, name="gates", count=6, forward=3, backward=2)
    flows = [stream(3, 60, *ends) | {"mix": {"wheelchair": 1}} for ends in (("west", "east"), ("east", "west"))]
    result = Scene([*corridor(40, 10), box("obstacle", 19, 4.5, 21, 5.5), gates], {"flow": flows}).run()
    assert len(crossed(result, "gates")) == 6


@pytest.mark.parametrize(("backward", "problems"), [(10, []), (45, ["155 people a minute", "capacity for 150"])])
def test_check_adds_up_each_directions_gates(backward, problems):
    scenario = {"flow": [stream(110, 900), stream(backward, 900, "east", "west")], "end": 1000}
    found = stationsim.check(Scene(station(forward=4, backward=1), scenario).written()).problems
    assert len(found) == bool(problems) and all(each in found[0].message for each in problems)
