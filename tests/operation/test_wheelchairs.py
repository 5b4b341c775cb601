"""A wheelchair needs its width, and a gentle slope, along the whole way."""

import pytest

from stationsim.comparison.scenes import moved
from tests.inputs.plans import box, line
from tests.results.judging import stream, verdict_of
from tests.scenes import Scene, assert_everybody_left, corridor, flight, two_levels

START = box("zone", 1, 0, 8, 10, name="start")


def wheeled(features, zone="start", to="east", **keys):
    return Scene(features, {"mix": {"wheelchair": 1}, "crowd": [{"zone": zone, "count": 4, "to": to}]} | keys)


def wall_with(*gaps, x=12):
    """Each gap is its south side and its width."""
    ends = [-1, *(y for south, width in gaps for y in (south, south + width)), 11]
    return [box("obstacle", x, south, x + 0.2, north) for south, north in zip(ends[::2], ends[1::2], strict=True)]


def hall(*features):
    return [*corridor(24, 10)[::2], START, *features]


@pytest.mark.parametrize("degrees", [0, 37])
@pytest.mark.parametrize(("width", "left"), [(0.6, 0), (0.7, 0), (0.8, 4)])
def test_a_wheelchair_passes_no_narrow_gap_in_a_floor(width, left, degrees):
    result = wheeled(moved(hall(*wall_with((4.5, width))), degrees)).run()
    assert (result.summary["people"]["left"], result.summary["needing_help"]) == (left, 4 - left)


@pytest.mark.parametrize("regime", ["hybrid", "force", "continuum", "cellular"])
def test_a_wheelchair_goes_round_by_a_wide_gap_while_others_take_the_narrow_one(regime):
    features = hall(*wall_with((0.3, 1.2), (6, 0.6)), line("count_line", (12.1, 5.5), (12.1, 7), name="narrow"))
    crowds = [{"at": [[9, 6.3 + row]], "mix": {kind: 1}} for row, kind in enumerate(("commuter", "wheelchair"))]
    result, _ = Scene(features, {"crowd": crowds}).run_watched(regime=regime)
    assert_everybody_left(result, 2)
    assert result.journeys["type"][result.crossings["id"]].tolist() == ["commuter"]


def test_a_gap_beyond_the_next_portal_is_planned_for():
    features = [*corridor(24, 10), START, line("gates", (10, 0), (10, 10), name="gates", count=2)]
    result = wheeled(
        [*features, *wall_with((4.5, 0.6), x=16)], to=["east", "west"], crowd=[{"at": [[9, 5]], "to": "east"}]
    ).run()
    assert result.journeys[["exit", "diverted"]].to_numpy().tolist() == [["west", 1]]
    assert result.crossings.empty


def test_a_column_in_an_entrance_leaves_two_narrow_ways_and_not_a_wide_one():
    features = [box("floor", 0, 0, 10, 10), START, line("entrance", (10, 4), (10, 5.8), name="east")]
    result = wheeled([*features, box("obstacle", 9.5, 4.6, 10.5, 5.2)]).run()
    assert result.summary["needing_help"] == 4


@pytest.mark.parametrize(("rise", "left"), [(0.6, 4), (1.5, 0)])
def test_a_wheelchair_takes_no_ramp_steeper_than_one_in_eight(rise, left):
    result = wheeled(two_levels(flight("ramp", 6, width=2, rise=rise)), "lower", "upper street").run()
    assert (result.journeys["exit"] == "upper street").sum() == left


@pytest.mark.parametrize(("width", "is_doubted"), [(0.6, True), (1, False)])
def test_wheelchairs_that_come_in_by_a_narrow_door_stop_a_pass(width, is_doubted):
    features = hall(line("entrance", (0, 4), (0, 4 + width), name="west"))
    result = Scene(features, {"mix": {"wheelchair": 1}, "flow": [stream(3, 60)]}).run()
    assert ("narrow_ways_in" in verdict_of(result).index) == is_doubted
