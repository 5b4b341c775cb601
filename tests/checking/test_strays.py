"""Properties on the wrong kind of feature."""

import pytest

import stationsim
from tests.inputs.plans import box, line
from tests.results.judging import outcome_of, stream
from tests.scenes import Scene, corridor


def scene_with(feature):
    return Scene([*corridor(30, 6), feature], {"flow": [stream(10, 60)]})


@pytest.mark.parametrize(
    ("feature", "words"),
    [
        (box("floor", 0, 0, 5, 5, speed=0.5), ['floor (feature 5) has "speed"', "escalator, zone, lift"]),
        (box("zone", 0, 0, 5, 5, Use="queue"), ['"use"', "floor"]),
        (line("count_line", (5, 0), (5, 6), per_minute=20), ['"per_minute"', "entrance"]),
    ],
)
def test_a_property_of_another_kind_is_named_and_keeps_a_run_from_passing(feature, words):
    (problem,) = stationsim.check(scene_with(feature).written()).problems
    assert problem.severity == "warning" and all(word in problem.message for word in words)
    assert outcome_of(scene_with(feature).run()) == "undecided"


def test_unused_columns_of_a_table_are_no_slip():
    scene = scene_with(box("floor", 0, 0, 5, 5, speed=0, count=None, direction="both", safe=False, width=5, owner="us"))
    assert not stationsim.check(scene.written()).problems
    assert outcome_of(scene.run()) == "pass"


@pytest.mark.parametrize(("column", "warnings"), [({"speed": 0}, 0), ({"speed": "slow"}, 1), ({"sped": 0.5}, 1)])
def test_a_zone_with_a_column_that_is_no_speed_still_opens(column, warnings):
    problems = stationsim.check(scene_with(box("zone", 0, 0, 5, 5, **column)).written()).problems
    assert [each.severity for each in problems] == ["warning"] * warnings
