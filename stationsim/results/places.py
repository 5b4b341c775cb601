"""Words for a place on the plan."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from stationsim.station.rows import Floats, Mask
from stationsim.station.spaces import ON_EDGE_M

NEAR_M = 3.0
_LANDMARK_M = 25.0  # anything farther off does not help to find a place
_LANDMARKS = ("attraction", "count_line", "one_way")  # they say where a place is, and cannot be what fails
_THIN_WALL_M = 0.02


@dataclass(frozen=True)
class Place:
    text: str = ""
    level: float = math.nan
    x: float = math.nan
    y: float = math.nan
    element: str = ""  # the feature that is there, or else words for the floor that do not change from seed to seed


class Gazetteer:
    def __init__(self, plan: dict[str, Any]) -> None:
        self._features = plan["features"]
        self._names, self._kinds, self._levels = (
            np.array([each["properties"][key] or default for each in self._features])
            for key, default in (("name", ""), ("kind", ""), ("level", 0.0))
        )

    @cached_property
    def _shapes(self) -> np.ndarray:
        return np.array([shape(each["geometry"]) for each in self._features], object)

    def is_near(self, name: str | None, x: Floats, y: Floats) -> Mask:
        """Whether each point is near a feature, in plan."""
        near: Mask = shapely.dwithin(self._shapes[self._names == name, None], shapely.points(x, y), NEAR_M).any(axis=0)
        return near

    def feature(self, name: str) -> Place:
        """At its middle; a flight or lift on its lowest level."""
        if not name or not len(own := np.flatnonzero(self._names == name)):
            return Place(name, element=name)
        first = self._shapes[own[0]]
        x, y = shapely.get_coordinates(shapely.shortest_line(first, first.centroid))[0].round(1).tolist()
        return Place(name, float(self._levels[own[0]]), x, y, name)

    def floor(self, level: float, x: float, y: float) -> Place:
        """By the nearest named feature that no wall hides."""
        where, point, is_here = f"level {level:g} ({x:.0f}, {y:.0f})", shapely.Point(x, y), self._levels == level
        floors = self._shapes[is_here & (self._kinds == "walkable")]
        named = np.flatnonzero(is_here & (self._names != ""))
        distances_m = shapely.distance(point, self._shapes[named])
        for number, distance_m in sorted(zip(named, distances_m, strict=True), key=lambda pair: pair[1]):
            if distance_m <= _LANDMARK_M and not _is_hidden(shapely.shortest_line(point, self._shapes[number]), floors):
                name = str(self._names[number])
                beside = f"near {name}" if distance_m <= NEAR_M else f"{distance_m:.0f} m from {name}"
                is_its_own = distance_m <= NEAR_M and self._kinds[number] not in _LANDMARKS
                return Place(f"{beside}, {where}", level, x, y, name if is_its_own else f"the floor towards {name}")
        return Place(where, level, x, y, f"the floor of level {level:g}")


def _is_hidden(sight: shapely.LineString, floors: np.ndarray) -> bool:
    """A line may be drawn a little beyond its floor's edge, so the last of the way does not count."""
    if sight.length <= ON_EDGE_M:
        return False
    way = shapely.LineString([sight.coords[0], sight.interpolate(-ON_EDGE_M)])
    return bool(way.length - shapely.length(shapely.intersection(way, floors)).sum() > _THIN_WALL_M)
