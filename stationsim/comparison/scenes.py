"""Small layouts and scenarios, drawn in code."""

from dataclasses import dataclass, field, replace
from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

Point = tuple[float, float]
Drawn = dict[str, Any]  # a GeoJSON feature

UNMETERED_PER_MINUTE = 5000  # for a way out that must never be the bottleneck


def shape(kind: str, geometry: BaseGeometry, /, **properties: Any) -> Drawn:
    return {"type": "Feature", "properties": {"kind": kind, **properties}, "geometry": geometry.__geo_interface__}


def box(kind: str, left: float, bottom: float, right: float, top: float, /, **properties: Any) -> Drawn:
    return shape(kind, shapely.box(left, bottom, right, top), **properties)


def line(kind: str, start: Point, end: Point, /, **properties: Any) -> Drawn:
    return shape(kind, shapely.LineString([start, end]), **properties)


def open_end(start: Point, end: Point, name: str, **properties: Any) -> Drawn:
    return line("entrance", start, end, name=name, per_minute=UNMETERED_PER_MINUTE, **properties)


def moved(features: list[Drawn], degrees: float = 0.0, shift: Point = (0, 0)) -> list[Drawn]:
    """Features turned anticlockwise about the origin, and then shifted."""
    turned = (shapely.affinity.rotate(shapely.geometry.shape(each["geometry"]), degrees, (0, 0)) for each in features)
    return [
        feature | {"geometry": shapely.affinity.translate(geometry, *shift).__geo_interface__}
        for feature, geometry in zip(features, turned, strict=True)
    ]


@dataclass(frozen=True)
class Scene:
    features: list[Drawn]
    scenario: dict[str, Any] = field(default_factory=dict)

    @property
    def layout(self) -> dict[str, Any]:
        return {"type": "FeatureCollection", "features": self.features}

    def turned(self, degrees: float) -> "Scene":
        """For scenes whose crowds stand in zones."""
        return replace(self, features=moved(self.features, degrees))
