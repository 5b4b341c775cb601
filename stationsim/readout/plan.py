"""The plan as it was simulated, for drawing."""

from typing import Any

import shapely
from shapely.geometry import mapping
from shapely.geometry.base import BaseGeometry

from stationsim.station.station import Station


def plan_of(station: Station) -> dict[str, Any]:
    layout = station.layout

    def feature(kind: str, name: str, level: float, shape: BaseGeometry) -> dict[str, Any]:
        placed = shapely.transform(shape, lambda points: (points + layout.frame.offset).round(3))
        return {
            "type": "Feature",
            "properties": {"kind": kind, "name": name, "level": level},
            "geometry": mapping(placed),
        }

    features = [feature("walkable", "", space.level, space.polygon) for space in station.spaces if not space.flight]
    features += [
        feature(space.flight.kind, space.flight.name, level, space.polygon)
        for space in station.spaces
        if space.flight
        for level in (space.flight.from_level, space.flight.to_level)
    ]
    lines: dict[str, Any] = {
        "entrance": layout.entrances,
        "gates": layout.gates,
        "platform_edge": layout.platform_edges,
        "count_line": layout.count_lines,
    }
    features += [feature(kind, line.name, line.level, line.geometry) for kind, each in lines.items() for line in each]
    return {"type": "FeatureCollection", "features": features}
