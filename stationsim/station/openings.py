"""The portals that are drawn as a line on one level: entrances, train doors, gates, one-way lines and services."""

import math
from typing import Any

import numpy as np
import shapely
from shapely import LineString
from shapely.ops import substring

from stationsim.inputs.features import Entrance, Gates, OneWay, PlatformEdge, Service
from stationsim.station.portals import EXACT_M, MOST_PER_METER_S, Mouth, Portals
from stationsim.station.rows import NONE
from stationsim.station.spaces import NARROWEST_M, floors_on

_DESK_M = 0.8


def add_entrance(portals: Portals, entrance: Entrance) -> None:
    whole = portals.require_opening(entrance)
    width_m = sum(mouth.width_m for mouth in whole)
    usual_m = width_m - entrance.spare_width
    if usual_m < min(NARROWEST_M, width_m):
        raise portals.refusal(entrance, f"is {width_m:.1f} m wide, and its spare_width must leave 0.5 m of that")
    per_s = entrance.per_minute / 60 if entrance.per_minute else portals.model.portals.door_per_ms * usual_m
    haste = portals.released_haste[entrance.name] = width_m / usual_m
    for mouth in whole:
        source = portals.add_source() if entrance.direction in ("both", "in") else NONE
        if entrance.direction != "in":
            portals.add_passage(mouth, None, per_s * mouth.width_m / width_m, has_apron=1)
        # A meter narrower than a person would never be the nearest, and its share would be lost.
        lanes = math.ceil(haste * per_s * mouth.width_m / width_m / MOST_PER_METER_S)
        for lane in mouth.split(min(lanes, max(int(mouth.width_m), 1))):
            lane.passage = mouth.passage
            portals.add_meter([lane], per_s * lane.width_m / width_m, source=source)
            portals.mouths.append(lane)


def add_doors(portals: Portals, edge: PlatformEdge) -> None:
    model, length_m = portals.model, edge.geometry.length
    doors = edge.doors or max(round(length_m / model.portals.door_pitch_m), 1)
    if doors * edge.door_width > length_m + EXACT_M:
        raise portals.refusal(edge, f"is {length_m:.1f} m long, too short for {doors} doors of {edge.door_width:g} m")
    for mouth in _spread_on_edge(portals, edge, doors, edge.door_width):
        per_s = model.portals.train_door_per_ms * mouth.width_m
        portals.add_passage(mouth, None, per_s, taste_s=model.routes.door_taste_s, most_places=1)
        portals.add_meter([mouth], per_s, source=portals.add_source())
        portals.mouths.append(mouth)
    if len(portals.meters) == portals.features[-1]["first_meter"]:
        raise portals.refusal(edge, "has an obstacle at every one of its doors")


def add_service(portals: Portals, service: Service) -> None:
    desks = _spread_on_edge(portals, service, service.count, _DESK_M)
    if len(desks) < service.count:
        raise portals.refusal(service, f"has too little unobstructed edge for {service.count}, at 0.5 m or more each")
    spread = portals.model.errands.spread if service.service_sd is None else service.service_sd / service.service_time
    for desk in desks:
        portals.add_passage(
            desk,
            None,
            1 / service.service_time,
            direction=1,
            needs_feet=0,
            service_s=service.service_time,
            service_spread=spread,
        )
        portals.add_meter([desk], 1 / service.service_time)
        portals.mouths.append(desk)


def add_gates(portals: Portals, gates: Gates) -> None:
    runs, per_s = _runs_across(portals, gates), gates.per_minute / 60
    if sum(int(run.length / NARROWEST_M) for run in runs) < gates.count:
        clear_m = sum(run.length for run in runs)
        raise portals.refusal(gates, f"crosses {clear_m:.1f} m of floor, too little for {gates.count} gates")
    portals.released_haste[gates.name] = max(portals.model.portals.released_gate_per_minute / gates.per_minute, 1)
    for number, aisle in enumerate(_spread(runs, gates.count, portals.model.portals.gate_aisle_m)):
        sides = _open_line(portals, gates, aisle, per_s, has_apron=1, needs_feet=number >= gates.wide)
        portals.add_meter(sides, per_s)


def add_one_way(portals: Portals, line: OneWay) -> None:
    if not (runs := _runs_across(portals, line)):
        raise portals.refusal(line, f"crosses no floor on level {line.level:g}")
    for run in runs:
        sides = _open_line(portals, line, run, portals.model.portals.door_per_ms * run.length)
        if sides[0].space == sides[1].space:
            raise portals.refusal(line, "can be walked round, so it would not be used. Draw it from wall to wall")


def _open_line(portals: Portals, record: Gates | OneWay, line: LineString, per_s: float, **columns: Any) -> list[Mouth]:
    """The mouths to the right and left of an opening in a line that cuts the floor."""
    right, left = (portals.beside(record, line, record.level, on_left) for on_left in (False, True))
    if not (right and left):
        raise portals.refusal(record, f"has an opening at {portals.place(line)} without floor on both sides")
    for sense in portals.senses(record.name, record.direction):
        near, far = (right[0], left[0])[::sense]
        portals.add_passage(near, far, per_s, sense=sense, direction=sense, **columns)
    portals.join(right[:1], left[0])
    return [right[0], left[0]]


def _runs_across(portals: Portals, record: Gates | OneWay) -> list[LineString]:
    on_level = [portals.spaces[floor].polygon for floor in floors_on(portals.spaces, record.level)]
    floors = shapely.union_all([floor for floor in on_level if floor.dwithin(record.geometry, EXACT_M)])
    runs = shapely.line_merge(record.geometry.intersection(floors.buffer(EXACT_M / 2)), directed=True)
    return [run for run in shapely.get_parts(runs) if run.length >= NARROWEST_M]


def _spread_on_edge(portals: Portals, record: PlatformEdge | Service, count: int, width_m: float) -> list[Mouth]:
    """Evenly spaced mouths, less those that fall at a column."""
    portals.require_opening(record)
    found = [portals.on_edge(record, opening) for opening in _spread([record.geometry], count, width_m)]
    return [max(mouths, key=lambda mouth: mouth.width_m) for mouths in found if mouths]


def _spread(runs: list[LineString], count: int, width_m: float) -> list[LineString]:
    """Openings evenly spaced along the runs; each next one goes to the run where it has most room."""
    shares = [0] * len(runs)
    for _ in range(count):
        shares[max(range(len(runs)), key=lambda run: runs[run].length / (shares[run] + 1))] += 1
    openings = []
    for run, share in zip(runs, shares, strict=True):
        for centre_m in (np.arange(share) + 0.5) * run.length / max(share, 1):
            half_m = min(width_m, run.length / share) / 2
            openings.append(substring(run, centre_m - half_m, centre_m + half_m))
    return openings
