"""Types, groups, errands and attractions."""

import numpy as np
import pytest

import stationsim
from stationsim.verification.bench import steady_flow
from tests.inputs.plans import box, line, point
from tests.operation.places import crossed
from tests.scenes import Scene, assert_everybody_left, corridor, flight, flow_at, room_with_neck, two_levels


def stream(per_minute, end, **keys):
    return {"flow": [{"from": "west", "to": "east", "per_minute": per_minute, "end": end}]} | keys


def test_types_come_in_their_shares_and_walk_at_their_speeds():
    mix = {"commuter": 4, "elderly": 2, "child": 1, "wheelchair": 1, "porter": 2}
    scenario = stream(60, 300, mix=mix, types={"porter": {"speed_mps": 1.0, "speed_sd_mps": 0}})
    by_type = Scene(corridor(30, 30), scenario).run().journeys.groupby("type")["duration_s"]
    assert by_type.size().to_dict() == {name: 30 * share for name, share in mix.items()}
    expected = {"commuter": 1.34, "elderly": 0.82, "child": 1.13, "wheelchair": 0.7, "porter": 1.0}
    assert (30 / by_type.median()).to_dict() == pytest.approx(expected, rel=0.1)


def test_an_unknown_type_is_refused_with_the_nearest():
    with pytest.raises(stationsim.InputError, match=r'mix: there is no type named "eldery". Did you mean "elderly"'):
        Scene(corridor(30, 3), stream(60, 10, mix={"eldery": 1})).start()


def test_luggage_slows_the_flow_through_an_opening():
    def flow_per_s(kind):
        scene = Scene(room_with_neck(1.6), {"crowd": [{"zone": "room", "count": 100}], "mix": {kind: 1}})
        return np.mean([flow_at(result, "neck") for result in scene.run_seeds(3)])

    assert 0.5 < flow_per_s("luggage") / flow_per_s("commuter") < 0.9


def test_those_who_dislike_stairs_wait_longer_for_the_escalator():
    features = two_levels(flight("stair", 4, width=2), flight("escalator", 8))
    crowd = {"zone": "lower", "count": 200, "to": "upper street", "mix": {"commuter": 1, "luggage": 1}}
    result = Scene(features, {"crowd": [crowd]}).run()
    on_stairs = result.journeys.set_index("id")["type"][crossed(result, "stair")["id"]].value_counts()
    assert on_stairs["commuter"] > 2 * on_stairs.get("luggage", 0)


def test_groups_take_one_way_and_arrive_together():
    features = two_levels(flight("stair", 3, width=2), flight("escalator", 8))
    features.append(line("gates", (8, 0), (8, 12), count=5))
    flow = {"from": "lower street", "to": "upper street", "per_minute": 90, "end": 200}
    result, _ = Scene(features, {"flow": [flow], "groups": {"2": 0.2, "4": 0.4}}).run_watched()
    assert_everybody_left(result, 300)
    groups = result.journeys.groupby("group")["t_out"].agg(["size", np.ptp])
    assert groups["size"].value_counts().to_dict() == {1: 120, 2: 30, 4: 30}
    assert groups.query("size > 1")["ptp"].quantile(0.9) < 5 and groups["ptp"].max() < 12
    flights = result.crossings.query("feature != 'gates 1'").merge(result.journeys, on="id")
    assert (flights.groupby("group")["feature"].nunique() == 1).mean() > 0.97


def machines(**properties):
    return [*corridor(30, 10), line("service", (10, 10), (16, 10), name="tickets", **properties)]


@pytest.mark.parametrize("regime", ["hybrid", "force", "continuum", "cellular"])
def test_a_share_queues_for_machines_that_serve_at_their_rate(regime):
    scenario = stream(100, 120, errand=[{"service": "tickets", "share": 0.25}])
    result, _ = Scene(machines(count=3, service_time=15, service_sd=0), scenario).run_watched(regime=regime)
    assert_everybody_left(result, 200)
    served = crossed(result, "tickets")
    assert served["id"].nunique() == len(served) == 50
    assert steady_flow(served["t"]) == pytest.approx(3 / 15, rel=0.08)
    assert served["id"].corr(served["t"], method="spearman") > 0.9
    assert result.queues.query("feature == 'tickets'")["queue"].max() > 15


def test_service_times_have_their_mean_and_spread():
    crowd = [{"zone": "all", "count": 150, "to": "east"}]
    errand = [{"service": "tickets", "share": 1, "from": "all"}]
    scene = Scene(machines(service_time=20, service_sd=6), {"crowd": crowd, "errand": errand, "end": 4000})
    for result in scene.run_seeds(4):  # in most seeds, those who wait come to wall in somebody who is called
        assert_everybody_left(result, 150)
    times_s = np.diff(crossed(result, "tickets")["t"])
    assert times_s.mean() == pytest.approx(20, rel=0.1) and times_s.std() == pytest.approx(6, rel=0.25)


def test_errands_are_done_in_order_and_dropped_if_the_service_closes():
    features = [
        *machines(count=4, service_time=5),
        line("service", (2, 0), (8, 0), name="check", count=4, service_time=4),
    ]
    scenario = stream(20, 120, errand=[{"service": name, "share": 1} for name in ("tickets", "check")])
    result = Scene(features, scenario | {"event": [{"at": 70, "close": "tickets"}]}).run()
    assert_everybody_left(result, 40)
    served_s = result.crossings.pivot(index="id", columns="feature", values="t")
    assert served_s["check"].notna().all() and 5 < served_s["tickets"].count() < 30
    assert not (served_s["tickets"] > served_s["check"]).any()
    assert result.summary["dropped_errands"] == served_s["tickets"].isna().sum()
    events = [{"at": 70, "close": "tickets"}, {"at": 150, "open": "tickets"}]
    assert len(crossed(Scene(features, scenario | {"event": events}).run(), "tickets")) == 40


@pytest.mark.parametrize("regime", ["hybrid", "continuum", "cellular"])
def test_a_shop_draws_its_share_of_passers_by_who_linger_and_go_on(regime):
    features = [*corridor(40, 6), point("attraction", 20, 7, name="shop", share=0.2, linger=20)]
    result, tracks = Scene(features, stream(60, 300)).run_watched(regime=regime)
    assert_everybody_left(result, 300)
    drawn = result.journeys["id"].isin(crossed(result, "shop")["id"])
    assert drawn.mean() == pytest.approx(0.2, abs=0.06)
    assert np.diff(result.journeys.groupby(drawn)["duration_s"].mean())[0] == pytest.approx(22, abs=5)
    standing = tracks[np.hypot(tracks["vx"], tracks["vy"]) < 0.05]
    assert np.hypot(standing["x"] - 20, standing["y"] - 6).quantile(0.95) < 3.2


def test_nobody_is_drawn_through_a_wall():
    features = [*corridor(40, 6), box("floor", 0, 6, 2, 12), box("floor", 0, 6.2, 40, 12)]
    result = Scene([*features, point("attraction", 20, 7, name="shop", share=1)], stream(60, 60)).run()
    assert result.crossings.empty
