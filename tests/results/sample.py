"""A made-up result small enough to check by hand: four people, of whom two take a train and two leave one."""

import pandas as pd

from stationsim.results.result import Result
from stationsim.results.tables import COLUMNS


def table(name, rows=()):
    """Columns that the rows leave out at the end are zero."""
    columns = list(COLUMNS[name])
    return pd.DataFrame([(*row, *[0] * (len(columns) - len(row))) for row in rows], columns=columns)


def feature(kind, name, geometry_type, coordinates, level=0):
    geometry = {"type": geometry_type, "coordinates": coordinates}
    return {"type": "Feature", "properties": {"kind": kind, "name": name, "level": level}, "geometry": geometry}


def people(**counts):
    return {"entered": 4, "left": 4, "inside": 0, "waiting_outside": 0, "trapped": 0, "stuck": 0} | counts


def make_result(street="Street", gates="Gates", platform="Northbound", **changes):
    """The sample, with any table or key of the summary replaced."""
    summary = {
        "format": 3,
        "partial": False,
        "people": people(),
        "last_exit_s": 110.0,
        "simulated_s": 120.0,
        "person_seconds": 100.0,
        "regime_shares": {"force": 0.5, "continuum": 0.3, "cellular": 0.2},
        "person_steps": 1000,
        "engine_wall_s": 0.5,
        "device": "cpu",
        "version": "0.1.0",
        "seed": 1,
        "regime": "hybrid",
        "title": "halt",
        "start_clock_s": None,
        "default_scenario": False,
        **dict.fromkeys(
            ("needing_help", "dropped_errands", "in_lifts", "on_trains", "waiting_for_train", "warm_up_s"), 0
        ),
        "evacuation": None,
        "hazards": [],
        "stranded": [],
        "doubts": [],
        "part_sizes": {},
        "inputs": {"layout": {"features": []}, "scenario": {"end": 120}, "model": {"name": "commuter"}},
    }
    times = range(0, 121, 30)
    journeys = [
        (0, street, platform, platform, 0.0, 0.0, 40.0),
        (1, street, platform, platform, 3.0, 10.0, 40.0),
        (2, platform, "", street, 40.0, 40.0, 60.0),
        (3, platform, "", street, 100.0, 100.0, 110.0),
    ]
    hall = [[[0, 0], [6, 0], [6, 4], [0, 4], [0, 0]], [[1, 1], [2, 1], [2, 2], [1, 2], [1, 1]]]
    plan = [
        feature("walkable", None, "Polygon", hall),
        feature("entrance", street, "LineString", [[0, 1], [0, 3]]),
        feature("gates", gates, "LineString", [[3, 0], [3, 4]]),
        feature("platform_edge", platform, "LineString", [[6, 0], [6, 4]]),
    ]
    squares = [(x + 0.5, y + 0.5) for x in range(6) for y in range(4) if (x, y) != (1, 1)]
    fields = {
        "journeys": table("journeys", journeys),
        "crossings": table(
            "crossings", [(gates, 0, 5.0, 1), (gates, 1, 15.0, 1), (gates, 2, 50.0, -1), (gates, 3, 105.0, -1)]
        ),
        "trains": table("trains", [(platform, 40.0, 1, 2, 0, 0, 40.0), (platform, 100.0, 1, 0, 0, 0, 100.0)]).assign(
            headway_s=60
        ),
        "actions": table("actions"),
        "occupancy": table("occupancy", zip(times, [1, 2, 0, 0, 0], [0] * 5, strict=True)),
        "queues": table("queues", [(t, gates, queue, 0) for t, queue in zip(times, [1, 2, 0, 0, 0], strict=True)]),
        "capacities": table(
            "capacities",
            [(street, "entrance", 100.0, 2), (gates, "gates", 25.0, 1), (platform, "platform_edge", None, 1)],
        ),
        "density": table(
            "density", [(0, "", x, y, 1.0, x / 10, x / 3, 1.0, 0.0, x / 10, 0, "walkway", "force") for x, y in squares]
        ),
        "crowding": table("crowding", [(120, "walkway", 0.55, 0, "", 5.5, 0.5), (120, "queue", 0.55, 0, "", 5.5, 0.5)]),
        "zones": table("zones"),
        "waits": table("waits"),
        "plan": {"type": "FeatureCollection", "features": plan},
        "trajectories": None,
    }
    summary |= {key: value for key, value in changes.items() if key not in fields}
    fields |= {key: value for key, value in changes.items() if key in fields}
    return Result(summary=summary, **fields)


def make_empty_result():
    """A run that nobody came to."""
    tables = {name: table(name) for name in COLUMNS}
    return make_result(people=people(entered=0, left=0), last_exit_s=None, simulated_s=0, engine_wall_s=0, **tables)
