"""Where names go on a map: near what they name, clear of each other, and off the floor if there is room."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

_NARROW_LETTER_EM = 0.56
_LINE_HEIGHT_EM = 1.3
_GAPS_EM = np.array([0.5, 1.5, 2.5, 3.5, 5.0, 6.5])
_DIRECTIONS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
# What a reader would give in distance, in ems, to keep a name off the floor, or its pointer off another's.
_ON_FLOOR_COST_EM = 16.0
_CROSSING_COST_EM = 6.0


@dataclass(frozen=True)
class Label:
    """A name, the box that it fills and the pointer from that box to its feature, in the plan's metres."""

    name: str
    box: shapely.Polygon
    pointer: shapely.LineString


def place_labels(
    anchors: Sequence[tuple[str, shapely.Point]], *, floor: shapely.Geometry, frame: shapely.Polygon, em_m: float
) -> list[Label]:
    """Labels for the anchors, in order, with letters `em_m` high. One that fits nowhere in `frame` is left out."""
    shapely.prepare(floor)
    labels: list[Label] = []
    for name, anchor in anchors:
        width_em = sum(1 if unicodedata.east_asian_width(letter) in "WF" else _NARROW_LETTER_EM for letter in name)
        half_m = np.array([width_em + 0.5, _LINE_HEIGHT_EM]) * em_m / 2
        offsets_m = _DIRECTIONS * (half_m + _GAPS_EM[:, None, None] * em_m)
        centres = (offsets_m + np.array([anchor.x, anchor.y])).reshape(-1, 2)
        boxes = shapely.box(*(centres - half_m).T, *(centres + half_m).T)
        pointers = shapely.shortest_line(boxes, anchor)
        placed = shapely.STRtree([part for label in labels for part in (label.box, label.pointer)])
        costs = shapely.length(pointers) / em_m + _ON_FLOOR_COST_EM * shapely.intersects(floor, boxes)
        costs[placed.query(pointers, predicate="intersects")[0]] += _CROSSING_COST_EM
        costs[placed.query(boxes, predicate="intersects")[0]] = np.inf
        costs[~shapely.contains(frame, boxes)] = np.inf
        if np.isfinite(costs.min()):
            labels.append(Label(name, boxes[costs.argmin()], pointers[costs.argmin()]))
    return labels
