"""The force rule: against a plain NumPy reference, and the effect of each table by density."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from stationsim.inputs.model import read_model
from tests.inputs.plans import box, line
from tests.scenes import Scene, corridor, crowd, flow_at, room_with_neck, tracks_of

FLAT = {"density.speed": [[0, 1]], "density.repulsion": [[0, 1]], "density.view": [[0, 0]], "density.step": [[0, 1]]}


def table_at(rows, density):
    return np.interp(np.floor(density * 50) / 50, *np.array(rows).T)


def reference_step(model, people, bodies, direction, step_s):
    """Everybody's next velocity and felt density on open floor, from all pairs at once."""
    force, heading = model.force, people["heading"].astype(float)
    left = heading[:, ::-1] * [-1, 1]
    offset = bodies["position"][None].astype(float) - bodies["position"][:, None]
    distance = np.linalg.norm(offset, axis=2) + 1e3 * np.eye(len(people))
    seen, towards = distance < force.sight_m, offset / distance[..., None]
    ahead, beside = (np.einsum("ijk,ik->ij", offset, axis) for axis in (heading, left))
    cosine, nearness = ahead / distance, np.maximum(1 - (distance / force.sight_m) ** 2, 0)
    width = bodies["radius_m"][None] + bodies["radius_m"][:, None]
    leader = heading @ bodies["velocity"].T
    stranger = bodies["passage"][None] != bodies["passage"][:, None]
    opposes = -(heading @ bodies["heading"].T) * stranger
    deference = (
        (bodies["precedence"][None] - bodies["precedence"][:, None]) * stranger * np.clip(1.5 + 2 * opposes, 0, 1)
    )
    gives_way, has_way = np.clip(deference, 0, 1), np.clip(-deference, 0, 1)
    oncoming = np.clip(2 * opposes, 0, 1) * (1 - gives_way)
    avoided = np.clip(2 * opposes, 0, 1) * (1 + gives_way - has_way)

    view = np.cos(np.radians(force.view_degrees - table_at(model.density.view, people["density"])) / 2)
    in_view = np.clip(0.5 + 3 * (cosine - view[:, None]) + 10 * gives_way, 0, 1)
    strength = np.exp(np.minimum(width - distance, 0) / force.repulsion_range_m) * seen
    urgency = np.minimum(2 * (strength * (gives_way + has_way)).max(axis=1), 1)
    backing = np.clip(-np.einsum("ik,ik->i", bodies["velocity"], direction) / 0.04, 0, 1)[:, None]
    ease, drive = people["ease"][:, None], people["drive"][:, None]
    behind = force.behind + (1 - force.behind) * np.maximum(backing, 1 - drive)
    weight = (behind + (1 - behind) * in_view) * (
        1 - np.maximum(force.squeeze * oncoming, force.passing * has_way) + force.yielding * gives_way
    )
    push = -((strength * weight)[..., None] * towards).sum(axis=1)

    disc = np.maximum(1 - ((ahead - force.density_ahead_m) ** 2 + beside**2) / force.density_radius_m**2, 0) * seen
    disc *= 1 + (force.oncoming_density - 1) * np.maximum(oncoming, has_way)
    felt = disc.sum(axis=1) * 2 / np.pi / force.density_radius_m**2
    density = people["density"] + (felt - people["density"]) * step_s / 0.3

    leads = stranger | (bodies["to_go_m"][None] < bodies["to_go_m"][:, None])
    in_way = seen & leads & (ahead > 0) & (np.abs(beside) < force.lane * width)
    headway = np.maximum(distance - width, 0) / force.time_gap_s + force.follow * np.maximum(leader, 0)
    allowed = np.where(in_way, headway, np.inf).min(axis=1)
    closing = np.clip(np.einsum("ik,ik->i", bodies["velocity"], heading)[:, None] - leader, 0, 1)
    dodge = closing * np.clip(4 * beside / width, -1, 1) * np.maximum(1 - np.abs(beside / width) / 1.5, 0)
    forward = np.einsum("ik,ik->i", bodies["velocity"], heading).clip(0)[:, None]
    rightward = np.maximum(cosine, 0) * (force.dodge * dodge + force.keep_side * avoided)
    rightward += np.maximum(cosine + 0.75, 0) * beside / distance * (force.spread * forward + force.shun * avoided)
    steer = -(nearness * rightward).sum(axis=1)

    free = people["free_mps"][:, None]
    wished = free * drive * table_at(model.density.speed, density)[:, None] * direction
    wished += free * ease**2 * np.clip(steer, -1, 1)[:, None] * direction[:, ::-1] * [-1, 1]
    wished += force.relaxation_s * force.repulsion_mps2 * table_at(model.density.repulsion, density)[:, None] * push
    most = np.minimum(
        force.top_speed * free[:, 0], np.maximum(allowed, np.maximum(force.creep_mps, force.give_way_mps * urgency))
    )
    wished *= np.minimum(most / np.linalg.norm(wished, axis=1), 1)[:, None]
    return people["velocity"] + (wished - people["velocity"]) * (1 - np.exp(-step_s / force.relaxation_s)), density


@pytest.mark.parametrize("count", [60, 350], ids=["sparse", "dense enough to need several batches"])
def test_a_step_equals_the_reference(count):
    features = [*corridor(60, 30)[:3], box("zone", 24, 9, 36, 21, name="middle")]
    scenario = crowd(zone="middle", count=count, to="east") + crowd(zone="middle", count=count // 2, to="west")
    values = {"flow.most_slowness": 1, "density.view": [[0, 0], [4, 60]], "density.repulsion": [[0, 1], [4, 1.5]]}
    values |= {"force.sight_m": 2.0, "force.density_ahead_m": 0.4, "flow.stream_density": 10}
    simulation = Scene(features, scenario).start(values, regime="force")
    simulation.step(1.2)
    people, (bodies, _) = simulation.world().people, simulation.world().bodies
    direction = np.where(np.arange(len(people))[:, None] < count, [1.0, 0], [-1.0, 0])
    velocity, density = reference_step(read_model("commuter", values), people, bodies, direction, 0.1)
    simulation.step(0.1)
    after = simulation.world().people
    assert after["density"] == pytest.approx(density, abs=1e-3)
    apart = KDTree(bodies["position"]).query(bodies["position"], k=2)[0][:, 1] > 0.42  # the reference has no hard cores
    apart &= people["bracing"] == 0
    assert apart.mean() > 0.4
    assert after["velocity"][apart] == pytest.approx(velocity[apart], abs=0.012)
    assert np.abs(velocity - people["velocity"]).max() > 0.1


def test_a_walker_starting_from_rest_follows_the_relaxation_law():
    scene = Scene(corridor(30, 6), crowd(at=[[5, 3]], speed=1.5, to="east"))
    tracks = tracks_of(scene.start({"force.relaxation_s": 0.5}, regime="force"), 3)
    assert tracks["vx"].to_numpy() == pytest.approx(1.5 * (1 - np.exp(-tracks["t"].to_numpy() / 0.5)), abs=1e-3)


def test_a_zone_sets_its_own_relaxation_time():
    scene = Scene(
        [*corridor(30, 6), box("zone", 0, 0, 9, 6, relaxation_time=2)], crowd(at=[[5, 3]], speed=1, to="east")
    )
    assert tracks_of(scene.start(regime="force"), 1)["vx"].iloc[-1] == pytest.approx(1 - np.exp(-0.5), abs=1e-3)


def test_a_wall_repels_by_its_exponential_however_it_is_drawn():
    force = read_model("commuter").force
    push_mps = (
        force.relaxation_s
        * force.wall_repulsion_mps2
        * np.exp((read_model("commuter").people.radius_m - 0.35) / force.wall_range_m)
    )
    zigzag = [[x / 4, -0.003 * (x % 2)] for x in range(121)]
    for bottom in ([[0, 0], [30, 0]], zigzag):
        floor = {"type": "Feature", "properties": {"kind": "floor"}}
        floor["geometry"] = {"type": "Polygon", "coordinates": [[*bottom, [30, 6], [0, 6], [0, 0]]]}
        scene = Scene([floor, line("entrance", (30, 0), (30, 6))], crowd(at=[[10.1, 0.35]], speed=1.5))
        tracks = tracks_of(scene.start({"flow.wall_slowness": 0}, regime="force"), 0.1)
        assert tracks["vy"].iloc[-1] == pytest.approx(push_mps * (1 - np.exp(-0.1 / force.relaxation_s)), rel=0.08)


def dense_corridor(tables, seconds=6):
    scene = Scene([*corridor(50, 4)[::2], box("zone", 0, 0, 40, 4, name="all")], crowd(zone="all", count=320))
    simulation = scene.start(FLAT | {"density.interpolate": False} | tables, regime="force")
    simulation.step(seconds)
    return simulation


def test_the_speed_table_slows_a_dense_crowd_and_not_a_sparse_one():
    table = {"density.speed": [[0, 1], [0.8, 0.3]]}
    speeds = [dense_corridor(tables).positions().query("10 < x < 30")["vx"].mean() for tables in ({}, table)]
    assert speeds[1] < 0.7 * speeds[0]
    lone = Scene(corridor(30, 4), crowd(at=[[2, 2]], speed=1.3, to="east")).start(FLAT | table, regime="force")
    lone.step(3)
    assert lone.positions()["vx"][0] == pytest.approx(1.3, abs=0.01)


def pushed_sideways(tables, other):
    """How fast somebody is pushed from a neighbour, once they have felt that neighbour's density."""
    scene = Scene(corridor(30, 10), crowd(at=[[10, 5], np.add([10, 5], other).tolist()], speed=0.1, to="east"))
    values = FLAT | {"density.interpolate": False, "force.time_gap_s": 0, "force.top_speed": 3, "force.behind": 0}
    values |= {"force.dodge": 0, "force.repulsion_mps2": 1, "force.repulsion_range_m": 0.3}
    return -tracks_of(scene.start(values | tables, regime="force"), 0.2).query("id == 0")["vy"].iloc[-1]


def test_the_repulsion_table_strengthens_the_push_only_at_its_density():
    plain = pushed_sideways({}, [0.4, 0.5])
    assert pushed_sideways({"density.repulsion": [[0, 1], [0.02, 2]]}, [0.4, 0.5]) > 1.6 * plain > 0
    assert pushed_sideways({"density.repulsion": [[0, 1], [2, 2]]}, [0.4, 0.5]) == plain


def test_the_view_table_hides_people_at_the_side_but_not_those_ahead():
    narrowed = {"density.view": [[0, 0], [0.02, 80]]}
    assert pushed_sideways(narrowed, [0.15, 0.6]) < 0.6 * pushed_sideways({}, [0.15, 0.6])
    assert pushed_sideways(narrowed, [0.6, 0.15]) == pytest.approx(pushed_sideways({}, [0.6, 0.15]), rel=0.02)


def test_the_step_table_shortens_the_step_in_a_crowd_and_leaves_its_speed_alone():
    runs = [
        dense_corridor(tables)
        for tables in ({}, {"density.step": [[0, 1], [1, 0.5]]}, {"density.step": [[0, 1], [9, 0.5]]})
    ]
    steps_s = [run.world().clock["step_s"] for run in runs]
    assert steps_s == pytest.approx([0.1, 0.05, 0.1])
    assert runs[1].result().summary["person_steps"] > 1.8 * runs[0].result().summary["person_steps"]
    assert runs[1].positions()["x"].mean() == pytest.approx(runs[0].positions()["x"].mean(), abs=0.15)


def test_under_helbing2000_faster_is_slower():
    def door_flow(speed):
        scene = Scene(room_with_neck(0.9), "end = 50\n" + crowd(zone="room", count=150, speed=speed))
        return np.mean([len(result.crossings) for result in scene.run_seeds(2, model="helbing2000", regime="force")])

    assert door_flow(5.0) < 0.85 * door_flow(1.5)


@pytest.mark.parametrize("width", [1.0, 2.0])
def test_the_default_model_gives_planning_flows_through_a_plain_opening(width):
    results = Scene(room_with_neck(width), crowd(zone="room", count=130)).run_seeds(4, regime="force")
    assert 1.15 < np.mean([flow_at(result, "neck") for result in results]) / width < 1.4
