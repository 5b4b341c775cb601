"""Portals: where entrances, gates, train doors and flights open a space's outline, and how fast they pass people."""

import math
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import shapely
from shapely import LineString
from shapely.ops import substring

from stationsim.inputs.errors import InputError
from stationsim.inputs.features import Entrance, Flight, Gates, PlatformEdge
from stationsim.inputs.layout import Layout
from stationsim.inputs.model import Model
from stationsim.station.outline import Outline, Stretch, left_of
from stationsim.station.rows import NONE
from stationsim.station.spaces import NARROWEST_M, ON_EDGE_M, Space, flight_ends
from stationsim.station.tables import KINDS

_EXACT_M = 0.02  # tolerance for edges that were cut along the line itself
_MOST_PER_METER_S = 4.0  # a meter gives one turn a tick, so a wide entrance needs several
_USABLE_M = NARROWEST_M - 2 * _EXACT_M


@dataclass
class Mouth:
    """An opening in one space's outline."""

    label: str
    feature: int
    space: int
    stretches: list[Stretch]
    passage: int = NONE
    meter: int = NONE

    @property
    def width_m(self) -> float:
        return sum(stretch.length_m for stretch in self.stretches)

    @property
    def widest(self) -> Stretch:
        return max(self.stretches, key=lambda stretch: stretch.length_m)


@dataclass
class Portals:
    """Features, passages and meters as records with the columns of their tables, and the mouths they make."""

    layout: Layout
    model: Model
    spaces: list[Space]
    outline: Outline
    names: list[str] = field(default_factory=list)
    features: list[dict[str, Any]] = field(default_factory=list)
    passages: list[dict[str, Any]] = field(default_factory=list)
    meters: list[dict[str, Any]] = field(default_factory=list)
    mouths: list[Mouth] = field(default_factory=list)
    sources: list[int] = field(default_factory=list)  # the feature of each line of people outside

    def __post_init__(self) -> None:
        layout = self.layout
        kinds: list[tuple[str, Any, Any]] = [
            ("entrance", layout.entrances, self._add_entrance),
            ("gates", layout.gates, self._add_gates),
            ("platform_edge", layout.platform_edges, self._add_doors),
            ("", layout.flights, self._add_flight),
            ("count_line", layout.count_lines, lambda line: None),
        ]
        for kind, records, add in kinds:
            for name, group in groupby(records, key=lambda record: record.name):
                parts = list(group)
                self.names.append(name)
                self.features.append({"kind": KINDS.index(kind or parts[0].kind), "first_meter": len(self.meters)})
                for part in parts:
                    add(part)
                self.features[-1]["end_meter"] = len(self.meters)
        self._order_passages_by_space()

    def _add_entrance(self, entrance: Entrance) -> None:
        whole = self._require_opening(entrance)
        width_m = sum(mouth.width_m for mouth in whole)
        per_s = entrance.per_minute / 60 if entrance.per_minute else self.model.portals.door_per_ms * width_m
        for mouth in whole:
            source = self._new_source() if entrance.direction != "out" else NONE
            passage = NONE
            if entrance.direction != "in":
                passage = self._new_passage(mouth, None, per_s * mouth.width_m / width_m, metered=1, has_apron=1)
            # A meter narrower than a person would never be the nearest, and its share would be lost.
            lanes = min(math.ceil(per_s * mouth.width_m / width_m / _MOST_PER_METER_S), max(int(mouth.width_m), 1))
            for lane in _split(mouth, lanes):
                lane.passage = passage
                self._new_meter([lane], per_s * lane.width_m / width_m, source)
                self.mouths.append(lane)

    def _add_doors(self, edge: PlatformEdge) -> None:
        portals, length_m = self.model.portals, edge.geometry.length
        doors = edge.doors or max(round(length_m / portals.door_pitch_m), 1)
        if doors * edge.door_width > length_m + _EXACT_M:
            raise self._refusal(edge, f"is {length_m:.1f} m long, too short for {doors} doors of {edge.door_width:g} m")
        self._require_opening(edge)
        for door in _spread([edge.geometry], doors, edge.door_width):
            # A door that stops at a column is not used.
            if not (mouths := self._on_edge(edge, door)):
                continue
            mouth = max(mouths, key=lambda mouth: mouth.width_m)
            per_s = portals.train_door_per_ms * mouth.width_m
            mouth.passage = self._new_passage(mouth, None, per_s, metered=1, taste_s=self.model.routes.door_taste_s)
            self._new_meter([mouth], per_s, self._new_source())
            self.mouths.append(mouth)
        if len(self.meters) == self.features[-1]["first_meter"]:
            raise self._refusal(edge, "has an obstacle at every one of its doors")

    def _add_gates(self, gates: Gates) -> None:
        floors = self._floors(gates.level)
        beside = shapely.union_all([self.spaces[floor].polygon for floor in floors]).buffer(_EXACT_M / 2)
        runs = shapely.get_parts(shapely.line_merge(gates.geometry.intersection(beside), directed=True))
        runs = [run for run in runs if run.length >= NARROWEST_M]
        if sum(int(run.length / NARROWEST_M) for run in runs) < gates.count:
            clear_m = sum(run.length for run in runs)
            raise self._refusal(gates, f"crosses {clear_m:.1f} m of floor, too little for {gates.count} gates")
        for aisle in _spread(runs, gates.count, self.model.portals.gate_aisle_m):
            stretches = self.outline.under(aisle, floors, _EXACT_M)
            right, left = (self._mouths(gates, [s for s in stretches if s.on_left == side]) for side in (False, True))
            if not (right and left):
                raise self._refusal(gates, f"has a gate at {self._place(aisle)} without floor on both sides")
            for direction, word, near, far in ((1, "forward", right[0], left[0]), (-1, "backward", left[0], right[0])):
                if gates.direction in ("both", word):
                    columns = {"metered": 1, "has_apron": 1, "direction": direction}
                    near.passage = self._new_passage(near, far, gates.per_minute / 60, **columns)
            self._new_meter([right[0], left[0]], gates.per_minute / 60, NONE)
            self._join(right[0], left[0])

    def _add_flight(self, flight: Flight) -> None:
        space = next(index for index, space in enumerate(self.spaces) if space.flight is flight)
        for end, (level, across) in enumerate(flight_ends(flight, self.model)):
            stretches = self.outline.under(across, self._floors(level), _EXACT_M)
            landings = self._mouths(flight, [stretch for stretch in stretches if not stretch.on_left])
            if not landings:
                raise self._refusal(flight, f"ends at {self._place(across)}, where level {level:g} has no open floor")
            climbing = (flight.to_level > flight.from_level) == (end == 0)
            for landing in landings:
                lines = [LineString(self.outline.ends(stretch)) for stretch in landing.stretches]
                inner = [stretch for line in lines for stretch in self.outline.under(line, [space], _EXACT_M)]
                step = Mouth(flight.label, landing.feature, space, inner)
                share = landing.width_m / sum(other.width_m for other in landings)
                if flight.kind != "escalator":
                    per_ms, _, effort_s = _flight_rates(flight, self.model, climbing)
                    landing.passage = self._new_passage(landing, step, per_ms * landing.width_m, effort_s=effort_s)
                    # Whoever leaves by this end came the other way.
                    _, pace, _ = _flight_rates(flight, self.model, not climbing)
                    columns = {"pace": pace, "on_stairs": flight.kind == "stair", "closable": 0}
                    step.passage = self._new_passage(step, landing, math.inf, **columns)
                elif end == 0:
                    landing.passage = self._new_passage(landing, step, share * flight.per_minute / 60, metered=1)
                    self._new_meter([landing], share * flight.per_minute / 60, NONE)
                else:
                    step.passage = self._new_passage(step, landing, math.inf, belt_mps=flight.speed, closable=0)
                self._join(landing, step)

    def _on_edge(self, record: Any, line: LineString) -> list[Mouth]:
        stretches = self.outline.under(line, self._floors(record.level), ON_EDGE_M)
        # Beside a thin wall there are two edges within reach; the line is on the nearer.
        nearest = min(stretches, key=lambda stretch: stretch.distance_m, default=None)
        return self._mouths(record, [s for s in stretches if nearest and s.on_left == nearest.on_left])

    def _require_opening(self, record: Any) -> list[Mouth]:
        if mouths := self._on_edge(record, record.geometry):
            return mouths
        raise self._refusal(
            record,
            f"has no opening at {self._place(record.geometry)}: it must run for 0.5 m or more "
            f"within {ON_EDGE_M} m of an unobstructed floor edge on level {record.level:g}",
        )

    def _mouths(self, record: Any, stretches: list[Stretch]) -> list[Mouth]:
        """One mouth for each space that the stretches open widely enough."""
        by_space: dict[int, list[Stretch]] = {}
        for stretch in stretches:
            by_space.setdefault(int(self.outline.polygon[stretch.edge]), []).append(stretch)
        mouths = [Mouth(record.label, len(self.names) - 1, space, found) for space, found in by_space.items()]
        return [mouth for mouth in mouths if mouth.width_m >= _USABLE_M]

    def _new_passage(self, near: Mouth, far: Mouth | None, per_s: float, **columns: Any) -> int:
        passage = {"feature": near.feature, "space": near.space, "per_s": min(per_s, 1e6), "closable": 1}
        passage["taste_s"] = self.model.routes.taste_s
        if far:
            inward = left_of(self.outline.along[far.widest.edge])
            passage |= {"next_space": far.space, "arrival": self.outline.ends(far.widest).mean(axis=0) + 0.2 * inward}
        self.passages.append(passage | columns)
        return len(self.passages) - 1

    def _new_meter(self, mouths: list[Mouth], per_s: float, source: int) -> None:
        for mouth in mouths:
            mouth.meter = len(self.meters)
        start, end = self.outline.ends(mouths[0].widest)
        place = {"start": start, "end": end, "space": mouths[0].space, "passage": mouths[0].passage}
        self.meters.append({"interval_s": 1 / per_s, "source": source} | place)

    def _new_source(self) -> int:
        self.sources.append(len(self.names) - 1)
        return len(self.sources) - 1

    def _join(self, first: Mouth, second: Mouth) -> None:
        self.mouths += [first, second]
        if NONE not in (first.passage, second.passage):
            self.passages[first.passage]["back"] = second.passage
            self.passages[second.passage]["back"] = first.passage

    def _order_passages_by_space(self) -> None:
        order = sorted(range(len(self.passages)), key=lambda index: self.passages[index]["space"])
        renumbered = {old: new for new, old in enumerate(order)} | {NONE: NONE}
        self.passages = [
            self.passages[old] | {"back": renumbered[self.passages[old].get("back", NONE)]} for old in order
        ]
        for mouth in self.mouths:
            mouth.passage = renumbered[mouth.passage]
        for meter in self.meters:
            meter["passage"] = renumbered[meter["passage"]]

    def _floors(self, level: float) -> list[int]:
        return [index for index, space in enumerate(self.spaces) if space.level == level and not space.flight]

    def _place(self, line: LineString) -> str:
        x, y = shapely.get_coordinates(line.centroid)[0] + self.layout.frame.offset
        return f"({x:.1f}, {y:.1f})"

    def _refusal(self, record: Any, cause: str) -> InputError:
        return InputError(f"{self.layout.source}: {record.label} {cause}.")


def _flight_rates(flight: Flight, model: Model, climbing: bool) -> tuple[float, float, float]:
    """Capacity in persons a metre a second, share of the free speed, and effort in seconds."""
    flights, length_m, free_mps = model.flights, flight.geometry.length, model.people.free_speed_mps
    if flight.kind == "ramp":
        pace = max(1 - flights.ramp_slowing * flight.rise / length_m * climbing, flights.stair_up_mps / free_mps)
        return flights.ramp_per_ms * pace, min(pace, 1), 0.0
    steps_m = flight.rise / flights.stair_slope
    stair_mps = min(flights.stair_up_mps if climbing else flights.stair_down_mps, free_mps)
    time_s = steps_m / stair_mps + max(length_m - steps_m, 0) / free_mps
    effort_spm = model.routes.climb_effort_spm if climbing else model.routes.descent_effort_spm
    per_ms = flights.stair_up_per_ms if climbing else flights.stair_down_per_ms
    return per_ms, length_m / time_s / free_mps, effort_spm * flight.rise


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


def _split(mouth: Mouth, lanes: int) -> list[Mouth]:
    """A mouth in lanes of equal width."""
    lane_m, passed_m = mouth.width_m / lanes, 0.0
    split = [Mouth(mouth.label, mouth.feature, mouth.space, []) for _ in range(lanes)]
    for stretch in mouth.stretches:
        for number, lane in enumerate(split):
            start_m, end_m = np.clip(np.array([number, number + 1]) * lane_m - passed_m, 0, stretch.length_m)
            if end_m - start_m > 1e-6:
                limits = (stretch.start_m + start_m, stretch.start_m + end_m)
                lane.stretches.append(Stretch(stretch.edge, *limits, stretch.on_left, stretch.distance_m))
        passed_m += stretch.length_m
    return split
