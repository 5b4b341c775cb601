"""The travel-time fields, against exact distances."""

import numpy as np
import pytest

from stationsim.comparison.scenes import moved
from tests.inputs.plans import box, line
from tests.scenes import Scene, corridor, crowd, exits, flight, flow_at, room_with_neck, tracks_of, two_levels

PLAIN_GROUND = {"flow.wall_slowness": 0, "flow.run_off_slowness": 0}


def field_of(features, start):
    """Cell centres, metres to go and directions, for a scene with one passage."""
    world = Scene(features, crowd(at=[start])).start(PLAIN_GROUND).world()
    raster, packed = world.station.rasters[0], world.read("ways")["packed"]
    centres = raster.frame.centres(raster.row, raster.column) + world.station.layout.frame.offset
    to_go_m = (packed & 0xFFFF) * world.read("passages")["way_unit_m"][0]
    return centres, to_go_m, np.stack([packed >> 24, packed << 8 >> 24], axis=1) / 127


def turned(points, degrees):
    angle = np.radians(degrees)
    return np.asarray(points) @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


@pytest.mark.parametrize("degrees", [0, 30, 45])
def test_in_an_open_hall_the_field_is_the_straight_line_to_the_door(degrees):
    hall = [box("floor", 0, -15, 30, 15), line("entrance", (0, -1), (0, 1))]
    centres, to_go_m, direction = field_of(moved(hall, degrees), turned([5, 0], degrees).tolist())
    x, y = turned(centres, -degrees).T
    to_door = np.stack([-x, np.clip(y, -1, 1) - y], axis=1)
    exact_m = np.linalg.norm(to_door, axis=1)
    # The scheme is first order, on cells of 0.2 m that keep off the walls.
    assert np.abs(to_go_m - exact_m).mean() < 0.3
    assert np.abs(to_go_m - exact_m).max() < 0.9
    clear = (exact_m > 3) & (x > 1) & (x < 29) & (np.abs(y) < 14)
    cosine = (turned(direction, -degrees) * to_door).sum(axis=1) / exact_m / np.linalg.norm(direction, axis=1).clip(0.1)
    off_degrees = np.degrees(np.arccos(cosine[clear].clip(max=1)))
    assert np.median(off_degrees) < 2
    assert off_degrees.max() < 12


def test_behind_a_thin_wall_the_field_is_the_way_round_its_end():
    room = [
        box("floor", 0, 0, 20, 12),
        line("wall", (0, 6), (14, 6), thickness=0.02),
        line("entrance", (0, 0), (0, 5.9)),
    ]
    centres, to_go_m, _ = field_of(room, [2, 2])
    behind = (centres[:, 1] > 6) & (centres[:, 0] < 13)
    exact_m = 14 + np.linalg.norm(centres[behind] - [14, 6], axis=1)
    assert (to_go_m[behind] >= exact_m).all()
    assert to_go_m[behind] == pytest.approx(exact_m + 0.4, rel=0.03)  # cells keep clear of the wall's tip


def test_a_spiral_is_solved_to_its_centre():
    path = [(0, 2), (18, 2), (18, 18), (2, 18), (2, 4), (16, 4), (16, 16), (4, 16), (4, 6), (14, 6), (14, 14)]
    centres, to_go_m, _ = field_of(
        [box("floor", 0, 0, 20, 20), line("wall", *path), line("entrance", (0, 0), (0, 1.9))], [1, 1]
    )
    corners_m = np.linalg.norm(np.diff([*path, (10, 10)], axis=0), axis=1).sum()
    assert 1 < to_go_m[np.linalg.norm(centres - 10, axis=1).argmin()] / corners_m < 1.05


def test_the_crowd_lengthens_the_way_by_the_time_that_it_costs():
    """Across a band of even density the delay has a closed form: its depth times its extra slowness."""
    band = [[15.25 + column / 2, 0.25 + row / 2] for column in range(20) for row in range(20)]
    values = {"flow.memory_s": 0.5, "flow.refresh_s": 0.5, "flow.most_slowness": 20}
    simulation = Scene(corridor(40, 10)[::2], crowd(at=band, speed=0.1)).start(values | {"force.repulsion_mps2": 0})
    simulation.step(0.6)  # until the field knows how far out anybody is
    world = simulation.world()
    delay_m = world.read("crowded_times")["value"] - world.read("empty_times")["value"]
    x = world.station.tables["patches"]["centre"][:, 0]

    def share(density):
        return 1 - np.exp(-1.913 * (1 / density - 1 / 5.4))

    assert delay_m[x > 27].max() == 0
    # A little less, since the grid blurs the edges of the band.
    assert 0.8 < delay_m[x < 10].mean() / (10 * (1 / share(4) - 1 / share(1.5))) < 1.05


def test_a_jam_at_one_opening_sends_people_to_another():
    features = [box("floor", 0, 0, 40, 16), line("entrance", (40, 0), (40, 16), name="street")]
    features += [line("wall", (20, 0), (20, 3)), line("wall", (20, 4), (20, 9)), line("wall", (20, 10), (20, 16))]
    features += [line("count_line", (20, 10), (20, 9), name="far"), box("zone", 8, 0, 18, 6, name="start")]
    scene = Scene(features, crowd(zone="start", count=150))
    steered, blind = scene.run(), scene.run({"flow.most_slowness": 1})
    assert exits(steered) == exits(blind) == {"street": 150}
    assert len(steered.crossings) > len(blind.crossings) + 25
    assert steered.summary["last_exit_s"] < 0.85 * blind.summary["last_exit_s"]


def test_free_walkers_do_not_hug_a_corner():
    features = [box("floor", 0, 0, 30, 6), box("floor", 24, 0, 30, 30), line("entrance", (24, 30), (30, 30))]
    tracks = tracks_of(Scene(features, crowd(at=[[1 + 2.5 * n, 3] for n in range(8)])).start())
    assert np.hypot(tracks["x"] - 24, tracks["y"] - 6).groupby(tracks["id"]).min().median() > 0.5
    assert tracks.loc[tracks["y"].between(10, 24), "x"].min() > 24.45


def flow_per_s(features, scenario, name, degrees):
    return np.mean([flow_at(each, name) for each in Scene(moved(features, degrees), scenario).run_seeds(4)])


@pytest.mark.parametrize("degrees", [30, 45])
def test_a_narrow_stair_passes_as_many_at_any_angle(degrees):
    scene = two_levels(flight("stair", 6, width=1)), crowd(zone="lower", count=130, to="upper street"), "stair"
    assert flow_per_s(*scene, degrees) == pytest.approx(flow_per_s(*scene, 0), rel=0.05)


@pytest.mark.parametrize("degrees", [30, 45])
def test_a_narrow_passage_passes_nearly_as_many_at_any_angle(degrees):
    scene = room_with_neck(1, length=8), crowd(zone="room", count=130), "neck"
    assert flow_per_s(*scene, degrees) == pytest.approx(flow_per_s(*scene, 0), rel=0.1)
