"""The kinds of scene that break crowd simulators. Every run here is also checked for jumps, walls and overlaps."""

import itertools

import numpy as np
import pytest

from stationsim import InputError
from stationsim.comparison.scenes import moved
from tests.inputs.plans import box, line
from tests.scenes import (
    Scene,
    assert_everybody_left,
    corridor,
    crowd,
    event,
    exits,
    flight,
    flow,
    flow_at,
    room_with_neck,
    steady_flow,
    train,
    two_levels,
)

REGIMES = ["hybrid", "force", "continuum", "cellular"]


def two_doors():
    return [
        box("floor", 0, 0, 28, 9),
        line("entrance", (0, 4), (0, 5.1), name="side door"),
        line("entrance", (28, 2), (28, 6.5), name="main door"),
        box("zone", 1, 0, 11, 9, name="by the side door"),
    ]


def lone_journey_s(result, exit_name):
    return result.journeys.set_index("exit").loc[exit_name, "duration_s"]


@pytest.mark.parametrize("regime", REGIMES)
@pytest.mark.parametrize("degrees", [0, 20, 45])
def test_a_lone_walker_keeps_their_speed_at_any_angle(regime, degrees):
    start = [np.cos(np.radians(degrees + 45)) * 2**0.5, np.sin(np.radians(degrees + 45)) * 2**0.5]
    scene = Scene(moved(corridor(37, 2), degrees), crowd(at=[start], speed=1.2, to="east"))
    result, _ = scene.run_watched(regime=regime)
    assert lone_journey_s(result, "east") == pytest.approx(36 / 1.2, abs=1.2)


def test_people_given_one_spot_part_gently():
    result, tracks = Scene(corridor(14, 5), crowd(at=[[4, 2.5]] * 7, to="east")).run_watched()
    assert_everybody_left(result, 7)
    assert np.hypot(tracks["vx"], tracks["vy"]).max() < 2.5


@pytest.mark.parametrize("shift", [(0, 0), (455_000, 6_210_000)], ids=["near the origin", "in survey coordinates"])
def test_a_narrow_door_never_freezes_and_counts_each_person_once(shift):
    scene = Scene(moved(room_with_neck(0.7), shift=shift), crowd(zone="room", count=70))
    result, tracks = scene.run_watched()
    assert_everybody_left(result, 70)
    assert sorted(result.crossings["id"]) == list(range(70))
    assert 0.6 < flow_at(result, "neck") < 1.3
    assert abs(tracks["x"].mean() - shift[0]) < 10


def test_a_plan_in_degrees_behaves_like_the_same_plan_in_metres():
    def in_degrees(coordinates):
        if isinstance(coordinates[0], list):
            return [in_degrees(part) for part in coordinates]
        return [10.75 + coordinates[0] / 55_800, 60 + coordinates[1] / 111_412]  # metres in a degree at 60 north

    features = room_with_neck(1.2)
    mapped = [
        f | {"geometry": f["geometry"] | {"coordinates": in_degrees(f["geometry"]["coordinates"])}} for f in features
    ]
    flows = [
        np.mean([flow_at(result, "neck") for result in Scene(each, crowd(zone="room", count=80)).run_seeds(4)])
        for each in (features, mapped)
    ]
    assert flows[1] == pytest.approx(flows[0], rel=0.08)


@pytest.mark.parametrize("regime", REGIMES)
@pytest.mark.parametrize("degrees", [0, 45])
def test_a_lane_one_person_wide_is_walked_in_single_file(regime, degrees):
    scene = Scene(moved(room_with_neck(0.55, length=2.5), degrees), crowd(zone="room", count=40))
    result, _ = scene.run_watched(regime=regime)
    assert_everybody_left(result, 40)
    assert (0.3 if regime == "continuum" else 0.45) < flow_at(result, "neck") < 1.2  # its grid is wider than the lane


@pytest.mark.parametrize("regime", REGIMES)
def test_nobody_catches_on_an_inner_corner(regime):
    bend = [box("floor", 0, 0, 16, 2), box("floor", 14, -12, 16, 2), line("entrance", (14, -12), (16, -12))]
    scene = Scene([*bend, box("zone", 0, 0, 12, 2, name="start")], crowd(zone="start", count=48))
    result, _ = scene.run_watched(regime=regime)
    assert_everybody_left(result, 48)
    assert result.summary["last_exit_s"] < 60


@pytest.mark.parametrize("regime", REGIMES)
def test_runners_go_round_a_thin_wall_and_never_through_it(regime):
    features = [box("floor", 0, 0, 14, 6), line("wall", (0, 3), (11, 3), thickness=0.02)]
    features += [line("entrance", (0, 0), (0, 2.9)), box("zone", 0, 3.1, 9, 6, name="start")]
    result, tracks = Scene(features, crowd(zone="start", count=50, speed=3.0)).run_watched(regime=regime)
    assert_everybody_left(result, 50)
    assert (tracks.groupby("id")["x"].max() > 11).all()


def test_obstacles_may_touch_overlap_and_leave_a_slit_that_nobody_tries():
    blocks = [(7, -1, 8, 3), (7.5, 2, 10, 4), (7.5, 4.2, 10, 6), (13, 7, 14, 8)]
    features = [*corridor(18, 8)[:3], *(box("obstacle", *block) for block in blocks), box("zone", 0, 0, 5, 8, name="a")]
    result, tracks = Scene(features, crowd(zone="a", count=50, to="east")).run_watched()
    assert_everybody_left(result, 50)
    assert tracks.loc[tracks["x"].between(8, 9.5), "y"].min() > 6


@pytest.mark.parametrize("regime", REGIMES)
@pytest.mark.parametrize("between", ["wall", "floor"])
def test_a_crowd_behind_a_wall_or_above_does_not_touch_a_walker(regime, between):
    lane = [box("floor", 0, 0, 25, 4), line("entrance", (25, 0), (25, 0.9), name="lone")]
    # Open at the west end, so that both sides are one floor.
    lane += [line("wall", (1, 1), (25, 1), thickness=0.04)]
    level = int(between == "floor")
    others = [box("floor", 0, 0, 25, 4, level=1)] * level + [
        line("entrance", (25, 2), (25, 3), name="many", level=level)
    ]
    others += [box("zone", 4, 1.1 * (1 - level), 25, 4, name="crowd", level=level)]
    walker = crowd(at=[[3, 0.5]], speed=1.3, to="lone")
    result, _ = Scene(lane + others, walker + crowd(zone="crowd", count=170, to="many")).run_watched(regime=regime)
    alone = Scene(lane + others, walker).run(regime=regime)
    assert lone_journey_s(result, "lone") == pytest.approx(lone_journey_s(alone, "lone"), abs=0.45)


@pytest.mark.parametrize("regime", REGIMES)
def test_opposing_streams_pass_a_narrowing(regime):
    features = [*corridor(26, 4), box("obstacle", 10, 0, 16, 1.1), box("obstacle", 10, 2.8, 16, 4)]
    streams = [flow(from_=a, to=b, per_minute=35, end=120) for a, b in (("west", "east"), ("east", "west"))]
    result, _ = Scene(features, "".join(streams)).run_watched(regime=regime)
    assert_everybody_left(result, 140)
    assert result.journeys["duration_s"].mean() < 32


@pytest.mark.parametrize("regime", ["hybrid", "force"])
def test_two_crowds_that_meet_on_a_stair_both_get_through(regime):
    crowds = crowd(zone="lower", count=110, to="upper street") + crowd(zone="upper", count=110, to="lower street")
    result, _ = Scene(two_levels(flight("stair", 6, width=2.4)), crowds).run_watched(regime=regime)
    assert_everybody_left(result, 220)
    assert 0.5 < flow_at(result, "stair") / 2.4 < 1.0


@pytest.mark.parametrize("regime", REGIMES)
def test_a_gate_line_passes_its_rate(regime):
    features = [*corridor(28, 9), line("gates", (17, 9), (17, 0), name="gates", count=5, per_minute=20)]
    scene = Scene([*features, box("zone", 0, 0, 14, 9, name="unpaid")], crowd(zone="unpaid", count=180, to="east"))
    result, _ = scene.run_watched(regime=regime)
    assert_everybody_left(result, 180)
    assert flow_at(result, "gates") == pytest.approx(100 / 60, rel=0.04)
    assert result.crossings["direction"].tolist() == [1] * 180


@pytest.mark.parametrize("regime", REGIMES)
def test_an_escalator_with_a_queue_carries_its_rate(regime):
    scene = Scene(two_levels(flight("escalator", 6)), crowd(zone="lower", count=180, to="upper street"))
    result, _ = scene.run_watched(regime=regime)
    assert_everybody_left(result, 180)
    assert flow_at(result, "escalator") == pytest.approx(100 / 60, rel=0.05)
    assert result.summary["hazards"] == []


def test_nobody_walks_down_an_up_escalator():
    features = two_levels(flight("escalator", 6), flight("stair", 10.5, width=2))
    result, _ = Scene(features, crowd(zone="upper", count=40, to="lower street")).run_watched()
    assert_everybody_left(result, 40)
    assert set(zip(result.crossings["feature"], result.crossings["direction"], strict=True)) == {("stair", -1)}


@pytest.mark.parametrize("regime", ["hybrid", "force"])
def test_a_stair_carries_planning_flows_and_more_down_than_up(regime):
    features = two_levels(flight("stair", 6, width=2))
    up, _ = Scene(features, crowd(zone="lower", count=170, to="upper street")).run_watched(regime=regime)
    down = Scene(features, crowd(zone="upper", count=170, to="lower street")).run(regime=regime)
    assert 0.75 < flow_at(up, "stair") / 2 < flow_at(down, "stair") / 2 < 1.08


def test_demand_beyond_an_entrance_waits_outside():
    features = [*corridor(18, 5)[::2], line("entrance", (0, 2), (0, 3), name="west")]
    result, _ = Scene(features, flow(from_="west", to="east", per_minute=480, end=15)).run_watched()
    assert_everybody_left(result, 120)
    waits = result.journeys["t_in"] - result.journeys["t_due"]
    assert waits.max() == pytest.approx(120 / 1.3 - 15, rel=0.1)
    assert result.journeys["t_in"].is_monotonic_increasing


def test_many_walk_to_a_far_door_rather_than_queue_at_a_near_one():
    result, _ = Scene(two_doors(), crowd(zone="by the side door", count=180)).run_watched()
    assert_everybody_left(result, 180)
    last_s = result.journeys.groupby("exit")["t_out"].max()
    assert 70 < exits(result)["main door"] < 160
    assert abs(last_s["main door"] - last_s["side door"]) < 15


def test_those_queueing_at_a_door_that_shuts_turn_to_the_other():
    scenario = crowd(zone="by the side door", count=50) + event(at=8, close="side door")
    result, _ = Scene(two_doors(), scenario).run_watched()
    assert_everybody_left(result, 50)
    by_side_door = result.journeys.query("exit == 'side door'")
    assert len(by_side_door) >= 3
    assert by_side_door["t_out"].max() <= 8


def test_with_every_door_shut_the_run_ends_and_says_who_is_trapped():
    shut = event(at=0, close="side door") + event(at=0, close="main door")
    result, _ = Scene(two_doors(), "end = 40\n" + crowd(zone="by the side door", count=25) + shut).run_watched()
    assert (result.status, result.summary["people"]["trapped"], result.summary["last_exit_s"]) == (3, 25, None)
    assert sum(place["people"] for place in result.summary["stranded"]) == 25


@pytest.mark.parametrize("regime", REGIMES)
def test_full_trains_leave_people_behind(regime):
    features = [box("floor", 0, 0, 60, 6, use="platform"), line("platform_edge", (0, 0), (60, 0), name="up", doors=9)]
    features += [line("entrance", (28, 6), (32, 6), name="street"), box("zone", 0, 1, 60, 6, name="platform")]
    trains = train(platform="up", first=40, headway=70, count=3, dwell=40, alight=45, space=70)
    result, _ = Scene(features, crowd(zone="platform", count=170, to="up") + trains).run_watched(regime=regime)
    assert_everybody_left(result, 305)
    assert result.trains[["alighted", "boarded", "left_behind"]].to_numpy().tolist() == [
        [45, 70, 100],
        [45, 70, 30],
        [45, 30, 0],
    ]


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        (crowd(zone="cupboard", count=3), ["cupboard", "no way"]),
        (crowd(zone="by the side door", count=900), ["by the side door", "cannot hold"]),
        (crowd(zone="by the side door", count=5, to="mian door"), ["mian door", "main door"]),
        (crowd(at=[[2, 2], [14, 10]]), ["item 2", "no floor"]),
    ],
)
def test_a_crowd_that_cannot_exist_or_leave_is_refused(scenario, words):
    features = [*two_doors(), box("floor", 0, 11, 3, 14), box("zone", 0, 11, 3, 14, name="cupboard")]
    with pytest.raises(InputError) as refusal:
        Scene(features, scenario).start()
    assert all(word in str(refusal.value) for word in ["scene.toml", *words])


@pytest.mark.parametrize("gap", [0.1, 0.2, 0.4])
def test_nobody_sticks_at_the_pier_between_two_flights(gap):
    flights = [line("stair", (10, y), (18, y), from_level=0, to_level=1, width=2) for y in (5, 7 + gap)]
    features = [box("floor", 0, 0, 30, 12, level=level) for level in (0, 1)] + flights
    features += [line("entrance", (0, 2), (0, 10), name="in"), line("entrance", (30, 2), (30, 10), level=1)]
    result, _ = Scene(features, flow(from_="in", per_minute=40, end=150)).run_watched()
    assert_everybody_left(result, 100)
    assert result.journeys["duration_s"].max() < 55


def test_very_slow_people_get_through_a_narrow_door():
    result, _ = Scene(room_with_neck(0.6), crowd(zone="room", count=25, speed=0.3)).run_watched()
    assert_everybody_left(result, 25)


def test_count_lines_on_a_portal_count_both_ways():
    lines = [line("count_line", (x, 12), (x, 0), name=f"at {x}", level=int(x > 15)) for x in (0, 0.1, 15, 23)]
    flows = [
        flow(from_=a, to=b, per_minute=20, end=60) for a, b in itertools.permutations(["lower street", "upper street"])
    ]
    result = Scene(two_levels(flight("stair", 6, width=3), *lines), "".join(flows)).run()
    assert result.crossings.groupby(["feature", "direction"]).size().tolist() == [20] * 10


def test_a_dog_leg_stair_is_used_across_its_width():
    stair = line("stair", (15, 4), (21, 4), (21, 7), (15, 7), name="stair", from_level=0, to_level=1, width=2)
    features = [box("floor", 0, 0, 15, 12, level=level) for level in (0, 1)]
    features += [stair, line("entrance", (0, 2), (0, 10), level=1), box("zone", 0, 0, 15, 12, name="a")]
    assert 0.7 < flow_at(Scene(features, crowd(zone="a", count=170)).run(), "stair") / 2 < 1.05


def test_a_wide_way_out_just_beyond_a_door_does_not_draw_people_through_it():
    features = [box("floor", -9, -4.5, 0, 4.5), box("floor", -1, -0.5, 0.5, 0.5), box("floor", 0.2, -4, 0.8, 4)]
    features += [line("entrance", (0.8, -4), (0.8, 4)), box("zone", -9, -4.5, -1, 4.5, name="room")]
    results = Scene(features, crowd(zone="room", count=120)).run_seeds(3)
    assert np.mean([steady_flow(result.journeys["t_out"]) for result in results]) < 1.33


@pytest.mark.parametrize("model", ["commuter", "laboratory"])
@pytest.mark.parametrize("degrees", [-16, 30, 45])
def test_two_crowds_take_turns_at_a_door_that_only_one_person_fits(model, degrees):
    features = [box("floor", -8, -5, 0, 5), box("floor", -1, -0.275, 1, 0.275), box("floor", 0.4, -5, 20, 5)]
    features += [line("entrance", (x, -3), (x, 3), name=name) for x, name in ((-8, "west"), (20, "east"))]
    features += [box("zone", -6, -4, -1, 4, name="a"), box("zone", 1.4, -4, 6, 4, name="b")]
    scenario = crowd(zone="a", count=60, to="east") + crowd(zone="b", count=50, to="west")
    for result in Scene(moved(features, degrees), scenario).run_seeds(2, model=model):
        assert_everybody_left(result, 110)
