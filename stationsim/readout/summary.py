"""A whole result: the summary, with the tables and the plan."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from stationsim.inputs.model import Model
from stationsim.readout import tables
from stationsim.readout.densities import crowding_of, density_of, zones_of
from stationsim.readout.doubts import doubts_of
from stationsim.readout.plan import plan_of
from stationsim.readout.platforms import platforms_of, street_exits_of
from stationsim.readout.stranded import Stranded, describe_places, find_stranded
from stationsim.readout.trains import trains_of
from stationsim.readout.waits import waits_of
from stationsim.readout.world import World
from stationsim.results.result import FORMAT, Result
from stationsim.station.rows import NONE
from stationsim.station.tables import REGIMES


def result_of(world: World, model: Model, regime: str) -> Result:
    trains = trains_of(world)
    return Result(
        summary=_summary(world, model, regime) | {"doubts": doubts_of(world, trains)},
        journeys=tables.journeys_of(world),
        crossings=tables.crossings_of(world),
        trains=trains,
        actions=tables.actions_of(world),
        occupancy=tables.occupancy_of(world),
        queues=tables.queues_of(world),
        capacities=tables.capacities_of(world.engine.schedule.operation),
        density=density_of(world),
        crowding=crowding_of(world),
        zones=zones_of(world),
        waits=waits_of(world),
        plan=plan_of(world.station),
    )


def _summary(world: World, model: Model, regime: str) -> dict[str, Any]:
    engine, people, now_ms = world.engine, world.people, int(world.clock["now_ms"])
    layout, scenario = world.station.layout, engine.schedule.scenario
    entered, left = people["in_ms"] != NONE, people["out_ms"] != NONE
    stranded, is_outside = find_stranded(world), ~entered & (people["due_ms"] <= now_ms)
    stay_ms = np.where(left, people["out_ms"], now_ms)[entered].astype(np.int64) - people["in_ms"][entered]
    rounds = np.array([people[f"{name}_rounds"].sum(dtype=np.int64) for name in REGIMES])
    return {
        "format": FORMAT,
        "partial": not engine.finished and not world.is_empty,
        "title": Path(layout.source).stem,
        "people": {
            "entered": int(entered.sum()),
            "left": int(left.sum()),
            "inside": len(world.bodies[0]),  # counted from the bodies on the floor, so that the balance is a check
            "waiting_outside": int(is_outside.sum()),
            "trapped": int(stranded.trapped.sum()),
            "stuck": int(stranded.stuck.sum()),
        },
        "needing_help": int(stranded.needing_help.sum()),
        "dropped_errands": int(world.minds["has_dropped_errand"].sum()),
        "in_lifts": int((world.station.tables["spaces"]["lift"][people["space"][world.inside]] != NONE).sum()),
        "on_trains": int((is_outside & (world.travellers["stop"] != NONE)).sum()),
        "waiting_for_train": int(stranded.waiting_for_train.sum()),
        "last_exit_s": int(people["out_ms"].max(initial=0)) / 1000 if world.is_empty else None,
        "evacuation": _evacuation(world, stranded),
        "part_sizes": {name: parts for name, parts in tables.sizes_of(world.station).items() if len(parts) > 1},
        "gates_by_direction": tables.gates_by_direction(world.engine.schedule.operation),
        "hazards": list(_hazards(world)),
        "stranded": describe_places(world, stranded),
        "simulated_s": world.simulated_ms / 1000,
        "warm_up_s": world.warm_up_s,
        "person_seconds": int(stay_ms.sum()) / 1000,
        "regime_shares": dict(zip(REGIMES, (rounds / max(rounds.sum(), 1)).tolist(), strict=True)),
        "person_steps": engine.logs[world.number].person_steps,
        "engine_wall_s": round(engine.wall_s, 4),
        "device": engine.device,
        "version": version("stationsim"),
        "seed": engine.populations[world.number].seed,
        "regime": regime,
        "start_clock_s": scenario.start_clock_s,
        "default_scenario": scenario.is_default,
        "inputs": {"layout": layout.document, "scenario": scenario.document, "model": model.model_dump(mode="json")},
    }


def _evacuation(world: World, stranded: Stranded) -> dict[str, Any] | None:
    """It lasts until everybody has left, or is in a place of safety and has stayed there."""
    alarm_s, people = world.engine.schedule.alarm_s, world.people
    if alarm_s is None or 1000 * alarm_s > world.clock["now_ms"]:
        return None
    safe_ms = np.where(people["safe_ms"] != NONE, people["safe_ms"], people["out_ms"])
    at_risk = safe_ms[world.inside] == NONE
    cut_off = bool((at_risk & ~stranded.needing_help).any()) or bool(world.engine.still_due()[world.number])
    unaided_s = None if cut_off else round(max(int(safe_ms.max(initial=0)) / 1000 - alarm_s, 0), 3)
    duration_s = None if at_risk.any() else unaided_s
    times = {"start_s": alarm_s, "duration_s": duration_s, "unaided_s": unaided_s, "cut_off": cut_off}
    platforms = platforms_of(world, alarm_s, stranded.needing_help)
    return times | {"platforms": platforms, "street_exits": street_exits_of(world, alarm_s)}


def _hazards(world: World) -> Iterator[dict[str, Any]]:
    station = world.station
    for name, state in zip(station.names, world.read("feature_states"), strict=True):
        if state["hazard_ms"]:
            landing = station.tables["patches"][state["hazard_patch"]]
            x, y = (landing["centre"] + station.layout.frame.offset).round(1).tolist()
            place = {"level": float(station.tables["spaces"]["level"][landing["space"]]), "x": x, "y": y}
            times = {"first_s": int(state["first_hazard_ms"]) / 1000, "seconds": int(state["hazard_ms"]) / 1000}
            yield {"feature": name, "kind": "full landing"} | times | place
