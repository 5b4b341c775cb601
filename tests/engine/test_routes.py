"""Choosing the way."""

from unittest.mock import ANY

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from stationsim.results.verdict import judge
from stationsim.station.rows import NONE
from tests.inputs.plans import box, line
from tests.scenes import Scene, assert_everybody_left, corridor, crowd, event, exits, flight, flow, train, two_levels

AT_ONCE = event(at=0, evacuate=True) + "[evacuation]\nresponse = 0\nfamiliar = 0\n"


def test_the_times_to_each_goal_equal_dijkstras():
    flights = [flight("stair", 2, width=2), flight("escalator", 6), flight("ramp", 10, width=2, rise=0.5)]
    features = [
        *two_levels(*flights),
        line("gates", (5, 0), (5, 12), count=3),
        line("gates", (30, 0), (30, 12), count=2, level=1),
    ]
    simulation = Scene(features, crowd(zone="lower", count=150, to="upper street")).start()
    simulation.step(20.5)
    world = simulation.world()
    passages, spaces, links = (
        world.station.tables["passages"],
        world.station.tables["spaces"],
        world.read("links")["seconds"],
    )
    graph = np.full((len(passages), len(passages)), np.inf)
    for number, passage in enumerate(passages):
        if passage["next_space"] != NONE:
            first, end = spaces[passage["next_space"]][["first_passage", "end_passage"]]
            graph[first:end, number] = links[passage["first_link"] :][: end - first]
    remaining = world.read("remaining")["value"].reshape(-1, len(passages))
    for goal, seconds in zip(world.engine.schedule.goals.listed, remaining, strict=True):
        exact = dijkstra(graph, indices=np.flatnonzero(np.isin(passages["feature"], goal.ends)), min_only=True)
        assert np.where(seconds < 1e8, seconds, np.inf) == pytest.approx(exact, rel=1e-5)


def test_nobody_takes_gates_as_a_short_cut():
    """The paid area lies straight between the entrances, and the free way goes a long way round it."""
    features = [box("floor", 0, 0, 40, 40), line("wall", (10, 4), (10, 36), (30, 36), (30, 4))]
    features += [line("gates", (x, 0), (x, 4), name=f"gates {x}", count=4) for x in (10, 30)]
    features += [line("entrance", (0, 0), (0, 4), name="west"), line("entrance", (40, 0), (40, 4), name="east")]
    result = Scene(features, flow(from_="west", to="east", per_minute=60, end=20)).run()
    assert_everybody_left(result, 20)
    assert result.crossings.empty


def test_one_way_gates_pass_people_only_towards_the_lines_left():
    lines = [line("gates", (10, 5), (10, 0), name="in", count=3, direction="forward")]
    lines += [line("gates", (10, 10), (10, 5), name="out", count=3, direction="backward")]
    flows = [flow(from_=a, to=b, per_minute=30, end=40) for a, b in (("west", "east"), ("east", "west"))]
    result = Scene([*corridor(20, 10), *lines], "".join(flows)).run()
    passed = result.crossings.merge(result.journeys, on="id").groupby(["origin", "feature", "direction"]).size()
    assert passed.to_dict() == {("east", "out", -1): 20, ("west", "in", 1): 20}


def test_two_way_gates_share_their_rate_between_the_directions():
    features = [*corridor(30, 8), line("gates", (15, 0), (15, 8), name="gates", count=4)]
    features += [box("zone", 2, 0, 12, 8, name="a"), box("zone", 18, 0, 28, 8, name="b")]
    result = Scene(features, crowd(zone="a", count=80, to="east") + crowd(zone="b", count=80, to="west")).run()
    assert_everybody_left(result, 160)
    assert 0.85 * 100 <= result.crossings["t"].between(15, 75).sum() <= 104


def test_most_take_an_empty_escalator_and_many_the_stair_when_it_has_a_queue():
    features = two_levels(flight("escalator", 4.5), flight("stair", 7, width=2))

    def stair_share(demand):
        return Scene(features, demand).run().crossings["feature"].eq("stair").mean()

    quiet = stair_share(flow(from_="lower street", to="upper street", per_minute=20, end=300))
    busy = stair_share(crowd(zone="lower", count=250, to="upper street"))
    assert quiet < 0.2 < busy < 0.6


def test_people_do_not_dither_between_two_equal_queues():
    doors = [line("entrance", (0, y), (0, y + 1)) for y in (3, 10)]
    simulation = Scene(
        [box("floor", 0, 0, 14, 14), *doors, box("zone", 2, 0, 14, 14, name="a")], crowd(zone="a", count=200)
    ).start()
    choices = []
    while not simulation.finished:
        simulation.step(0.5)
        choices.append(simulation.world().people["passage"])
    changes = ((np.diff(choices, axis=0) != 0) & (np.array(choices[1:]) != NONE)).sum(axis=0)
    assert changes.max() <= 2
    assert changes.mean() < 0.3


def test_people_wait_for_a_door_that_will_open_and_are_not_called_trapped():
    closure = event(at=0, close="east") + event(at=200, open="east")
    scene = Scene(corridor(20, 6), crowd(zone="all", count=30, to="east") + closure)
    simulation = scene.start()
    simulation.step(190)
    assert simulation.result().summary["people"] == {
        "entered": 30, "left": 0, "inside": 30, "waiting_outside": 0, "trapped": 0, "stuck": 0,
    }  # fmt: skip
    assert np.hypot(*simulation.positions()[["vx", "vy"]].to_numpy().T).max() < 0.05
    simulation.step(100)
    assert exits(simulation.result()) == {"east": 30}


def test_people_whose_way_out_closes_for_good_take_another():
    result = Scene(corridor(20, 6), crowd(zone="all", count=30, to="east") + event(at=0, close="east")).run()
    assert exits(result) == {"west": 30}
    assert result.journeys["diverted"].all()
    assert "Turned back" in result.describe()
    assert "Journeys" not in result.describe()


def island(doors=6):
    edges = [line("platform_edge", (0, y), (40, y), name=name, doors=doors) for y, name in ((0, "south"), (8, "north"))]
    return [*corridor(40, 8)[::3], line("entrance", (0, 2), (0, 6), name="west"), *edges]


def test_people_with_a_choice_of_platform_edges_take_the_first_train():
    trains = train(platform="south", first=30) + train(platform="north", first=200)
    assert exits(Scene(island(), crowd(zone="all", count=50, to=["south", "north"]) + trains).run()) == {"south": 50}


def test_alighting_that_outlasts_the_dwell_is_reported():
    result = Scene(island(doors=2), train(platform="south", first=10, dwell=20, alight=120)).run()
    assert result.trains["overrun_s"][0] == pytest.approx(60 / (0.85 * 1.4) - 20, abs=3)
    assert "Dwell overrun" in result.describe()


def test_in_an_evacuation_people_use_exits_beyond_the_gates_too():
    features = [
        *corridor(30, 8)[::2],
        line("entrance", (0, 3), (0, 3.8), name="door"),
        box("zone", 0, 0, 14, 8, name="a"),
    ]
    features += [line("gates", (15, 0), (15, 8), count=8)]
    evacuation = Scene(features, crowd(zone="a", count=200) + AT_ONCE).run()
    assert exits(evacuation)["east"] > 100
    assert evacuation.crossings["id"].is_unique
    assert exits(Scene(features, crowd(zone="a", count=200)).run()) == {"door": 200}


def test_those_on_a_stair_that_closes_finish_it_and_the_rest_go_round():
    features = two_levels(flight("stair", 6, width=2), flight("stair", 1.5, width=2, name="spare"))
    result = Scene(features, crowd(zone="lower", count=120, to="upper street") + event(at=15, close="stair")).run()
    assert_everybody_left(result, 120)
    middle_s = result.crossings.query("feature == 'stair'")["t"]
    assert 15 < middle_s.max() < 35


def test_a_full_landing_holds_the_escalator_and_is_a_hazard():
    features = [box("floor", 0, 0, 15, 12), box("zone", 0, 0, 14, 12, name="a"), flight("escalator", 6)]
    features += [box("floor", 23, 4.5, 26, 7.5, level=1), line("entrance", (26, 5), (26, 7), level=1, per_minute=30)]
    result, _ = Scene(features, crowd(zone="a", count=100)).run_watched()
    assert_everybody_left(result, 100)
    (hazard,) = result.summary["hazards"]
    assert (hazard["feature"], hazard["kind"]) == ("escalator", "full landing")
    assert hazard["seconds"] > 30
    row = judge(result, []).set_index("measure").loc["full_landing_s"]
    assert (row["outcome"], row["level"]) == ("fail", 1)
    assert 23 <= row["x"] <= 25


def test_a_rider_who_slows_behind_another_on_an_open_landing_is_no_hazard():
    mixed = {
        "mix": {"commuter": 8, "elderly": 1, "luggage": 1},
        "crowd": [{"zone": "lower", "count": 250, "to": "upper street"}],
    }
    for result in Scene(two_levels(flight("escalator", 6, speed=0.75, walking_share=0.3)), mixed).run_seeds(4):
        assert result.summary["hazards"] == []


def test_an_evacuation_stops_arrivals_and_trains_and_sends_everybody_to_the_street():
    features = [*corridor(40, 6)[:2], line("platform_edge", (10, 0), (40, 0), name="line")]
    scenario = flow(from_="west", to="line", per_minute=60, end=200) + train(platform="line", first=100, alight=50)
    result = Scene(features, scenario + event(at=50, evacuate=True)).run()
    assert result.journeys["t_due"].max() < 50
    assert result.trains.empty
    assert set(result.journeys["exit"]) - {""} == {"west"}
    assert result.summary["evacuation"] == {
        "platforms": ANY,
        "street_exits": ANY,
        "start_s": 50,
        "duration_s": pytest.approx(result.summary["last_exit_s"] - 50),
        "unaided_s": pytest.approx(result.summary["last_exit_s"] - 50),
        "cut_off": False,
    }


def test_an_evacuation_ends_at_a_place_of_safety_and_fails_if_cut_off():
    features = corridor(60, 4)[::2]
    scenario = "end = 25\n" + crowd(at=[[1, 2]], speed=1.0) + AT_ONCE
    assert Scene(features, scenario).run().status == 3
    sheltered = Scene([*features, box("zone", 21, 0, 60, 4, safe=True)], scenario).run()
    assert sheltered.status == 0
    assert sheltered.summary["evacuation"]["duration_s"] == pytest.approx(20.4, abs=0.4)


def test_a_body_too_wide_for_the_only_door_is_reported_stuck():
    features = [*corridor(20, 6)[::2], line("wall", (10, 0), (10, 2.75)), line("wall", (10, 3.25), (10, 6))]
    scene = Scene(features, "end = 150\n" + crowd(at=[[5, 3]], speed=0.5))
    result = scene.run({"people.radius_m": 0.5, "people.radius_spread_m": 0}, model="helbing2000", regime="force")
    assert (result.status, result.summary["people"]["stuck"]) == (3, 1)
    assert result.summary["stranded"][0]["x"] == pytest.approx(9.5, abs=0.5)
