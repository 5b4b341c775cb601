"""Portals: the mouths that features open in a space's outline, the passages through them, and their meters."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely
from shapely import LineString

from stationsim.inputs.errors import InputError
from stationsim.inputs.layout import Layout
from stationsim.inputs.model import Model
from stationsim.station.outline import Outline, Stretch
from stationsim.station.rows import NONE, Floats
from stationsim.station.spaces import NARROWEST_M, ON_EDGE_M, Space, floors_on

EXACT_M = 0.02  # tolerance for edges that were cut along the line itself
_USABLE_M = NARROWEST_M - 2 * EXACT_M
_BEYOND_M = 0.2
_JAMB_GAP_M, _SPOT_M = 0.2, 0.05
_STEP_M, _LEDGE_M = 0.1, 0.25  # stretches this near each other are one opening, which must be this wide
MOST_PER_METER_S = 4.0  # a meter gives one turn a tick, so a wide mouth needs several
WHEELCHAIR_M = 0.75  # the narrowest way that one passes

Columns = dict[str, Any]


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
        return _width_m(self.stretches)

    def split(self, lanes: int) -> list["Mouth"]:
        """Lanes of equal width, from the right of somebody who leaves the space by it."""
        lane_m, passed_m = self.width_m / lanes, 0.0
        split = [Mouth(self.label, self.feature, self.space, []) for _ in range(lanes)]
        for stretch in self.stretches:
            for number, lane in enumerate(split):
                start_m, end_m = np.clip(np.array([number, number + 1]) * lane_m - passed_m, 0, stretch.length_m)
                if end_m - start_m > 1e-6:
                    limits = (stretch.start_m + start_m, stretch.start_m + end_m)
                    lane.stretches.append(Stretch(stretch.edge, *limits, stretch.on_left, stretch.distance_m))
            passed_m += stretch.length_m
        return split


@dataclass
class Portals:
    """The rows of the station's tables as they are gathered. The last of `names` is the feature being added."""

    layout: Layout
    model: Model
    spaces: list[Space]
    outline: Outline
    two_way: Collection[str]
    names: list[str] = field(default_factory=list)
    part: int = 0  # of that feature
    features: list[Columns] = field(default_factory=list)
    passages: list[Columns] = field(default_factory=list)
    meters: list[Columns] = field(default_factory=list)
    lifts: list[Columns] = field(default_factory=list)
    landings: list[Columns] = field(default_factory=list)
    places: list[Columns] = field(default_factory=list)
    spots: list[Columns] = field(default_factory=list)
    mouths: list[Mouth] = field(default_factory=list)
    sources: list[int] = field(default_factory=list)  # the feature of each line of people outside
    released_haste: dict[str, float] = field(default_factory=dict)

    def on_edge(self, record: Any, line: LineString) -> list[Mouth]:
        stretches = self.outline.under(line, floors_on(self.spaces, record.level), ON_EDGE_M)
        # Beside a thin wall there are two edges within reach; the line is on the nearer.
        nearest = min(stretches, key=lambda stretch: stretch.distance_m, default=None)
        stretches = [stretch for stretch in stretches if nearest and stretch.on_left == nearest.on_left]
        return self._mouths(record, self._without_ledges(stretches))

    def require_opening(self, record: Any) -> list[Mouth]:
        if mouths := self.on_edge(record, record.geometry):
            return mouths
        raise self.refusal(
            record,
            f"has no opening at {self.place(record.geometry)}: it must run for 0.5 m or more "
            f"within {ON_EDGE_M} m of an unobstructed floor edge on level {record.level:g}",
        )

    def beside(self, record: Any, line: LineString, level: float, on_left: bool) -> list[Mouth]:
        """The floor on one side of a line that was cut into it."""
        stretches = self.outline.under(line, floors_on(self.spaces, level), EXACT_M)
        return self._mouths(record, [stretch for stretch in stretches if stretch.on_left == on_left])

    def facing(self, mouth: Mouth, space: int) -> Mouth:
        """The same opening in the outline of the space beyond."""
        lines = [LineString(self.outline.ends(stretch)) for stretch in mouth.stretches]
        stretches = [stretch for line in lines for stretch in self.outline.under(line, [space], EXACT_M)]
        return Mouth(mouth.label, mouth.feature, space, stretches)

    def mouth_in(self, record: Any, line: LineString, space: int) -> Mouth:
        return Mouth(record.label, len(self.names) - 1, space, self.outline.under(line, [space], EXACT_M))

    def add_passage(self, near: Mouth, far: Mouth | None, per_s: float, **columns: Any) -> int:
        """A mouth that already has a passage keeps it, as the door of this one too."""
        near.passage = len(self.passages) if near.passage == NONE else near.passage
        passage: Columns = {"feature": near.feature, "space": near.space, "door": near.passage, "meter": near.meter}
        passage |= {
            "per_s": min(per_s, 1e6),
            "part": self.part,
            "closable": 1,
            "sense": 1,
            "taste_s": self.model.routes.taste_s,
        }
        passage["mouth"], passage["inward"] = self._middle(near)
        passage |= {"width_m": near.width_m, "needs_feet": _width_m(self._widest_run(near)) < WHEELCHAIR_M}
        if far:
            middle, inward = self._middle(far)
            passage |= {"next_space": far.space, "arrival": middle + _BEYOND_M * inward}
        self.passages.append(passage | columns)
        return len(self.passages) - 1

    def add_meter(self, mouths: list[Mouth], per_s: float, **columns: Any) -> None:
        for mouth in mouths:
            mouth.meter = len(self.meters)
            if mouth.passage != NONE:
                self.passages[mouth.passage]["meter"] = mouth.meter
        meter: Columns = {"interval_s": 1 / per_s, "first_spot": len(self.spots), "space": mouths[0].space}
        meter |= {"middle": self._middle(mouths[0])[0], "width_m": mouths[0].width_m, "passage": mouths[0].passage}
        self.spots += self._spots(mouths[0]) if columns.get("source", NONE) != NONE else []
        self.meters.append(meter | {"end_spot": len(self.spots)} | columns)

    def add_source(self) -> int:
        self.sources.append(len(self.names) - 1)
        return len(self.sources) - 1

    def join(self, firsts: list[Mouth], second: Mouth) -> None:
        """Mouths that face each other."""
        self.mouths += [*firsts, second]
        for first in firsts:
            if NONE not in (first.passage, second.passage):
                self.passages[first.passage]["back"] = second.passage
                self.passages[second.passage]["back"] = first.passage

    def senses(self, name: str, direction: str) -> tuple[int, ...]:
        """In which senses a feature needs passages: 1 forward, -1 backward."""
        return {"both": (1, -1), "forward": (1,), "backward": (-1,)}["both" if name in self.two_way else direction]

    def order_passages_by_space(self) -> None:
        order = sorted(range(len(self.passages)), key=lambda index: self.passages[index]["space"])
        renumbered = {old: new for new, old in enumerate(order)} | {NONE: NONE}
        self.passages = [self.passages[old] for old in order]
        for row in (*self.passages, *self.meters, *self.landings, *map(vars, self.mouths)):
            for column in row.keys() & {"back", "door", "passage", "way_in", "way_out"}:
                row[column] = renumbered[row[column]]

    def place(self, line: LineString) -> str:
        x, y = shapely.get_coordinates(line.centroid)[0] + self.layout.frame.offset
        return f"({x:.1f}, {y:.1f})"

    def refusal(self, record: Any, cause: str) -> InputError:
        return InputError(f"{self.layout.source}: {record.label} {cause}.")

    def _without_ledges(self, stretches: list[Stretch]) -> list[Stretch]:
        """A small step in the wall beside an opening is within reach of its line too, but nobody fits through it."""
        return [each for run in self.outline.runs(stretches, _STEP_M) if _width_m(run) >= _LEDGE_M for each in run]

    def _mouths(self, record: Any, stretches: list[Stretch]) -> list[Mouth]:
        """One mouth for each space that the stretches open widely enough."""
        by_space: dict[int, list[Stretch]] = {}
        for stretch in stretches:
            by_space.setdefault(int(self.outline.polygon[stretch.edge]), []).append(stretch)
        mouths = [Mouth(record.label, len(self.names) - 1, space, found) for space, found in by_space.items()]
        return [mouth for mouth in mouths if mouth.width_m >= _USABLE_M]

    def _widest_run(self, mouth: Mouth) -> list[Stretch]:
        return max(self.outline.runs(mouth.stretches, _STEP_M), key=_width_m)

    def _middle(self, mouth: Mouth) -> tuple[Floats, Floats]:
        """Of its widest opening, and the direction from there into the floor."""
        run = self._widest_run(mouth)
        points, inward = self.outline.along_run(run, np.array([_width_m(run) / 2]))
        return points[0], inward[0]

    def _spots(self, mouth: Mouth) -> list[Columns]:
        """Evenly along all of it, however it curves or is broken, and clear of its jambs."""
        spots = []
        for run in self.outline.runs(mouth.stretches, _STEP_M):
            clear_m = max(_width_m(run) - 2 * _JAMB_GAP_M, 0)
            at_m = _width_m(run) / 2 + np.linspace(-clear_m / 2, clear_m / 2, int(clear_m / _SPOT_M) + 1)
            spots += [
                {"position": point, "inward": inward}
                for point, inward in zip(*self.outline.along_run(run, at_m), strict=True)
            ]
        return spots


def _width_m(stretches: list[Stretch]) -> float:
    return sum(stretch.length_m for stretch in stretches)
