"""Shapes that can be simulated, but are more likely a slip in the drawing."""

from collections.abc import Iterator

import numpy as np
import shapely

from stationsim.checking.problems import Problem, place_of, records_of, warning_at
from stationsim.inputs.layout import Layout
from stationsim.inputs.properties import kinds_with
from stationsim.station.outline import outline_of

_STRAY_M = 100.0
_SPIKE_COSINE = -0.99  # the outline turns back on itself, to within 8 degrees
_WIDEST_ENTRANCE_M = 100.0


def spikes(layout: Layout) -> Iterator[Problem]:
    for floor in layout.floors:
        outline = outline_of(shapely.get_parts(floor.geometry))
        is_far = np.minimum(outline.length_m, outline.length_m[outline.previous]) > _STRAY_M
        turns_back = (outline.along * outline.along[outline.previous]).sum(axis=1) < _SPIKE_COSINE
        for corner in np.flatnonzero(is_far & turns_back):
            message = f"{floor.label} has a spike {outline.length_m[corner]:,.0f} m long. Is its tip a stray point?"
            yield Problem(
                "warning", message, floor.name, floor.level, place_of(shapely.Point(outline.start[corner]), layout)
            )


def stray_properties(layout: Layout) -> Iterator[Problem]:
    """They are not refused, since a layout that once opened must always open."""
    for record in {record.label: record for record in records_of(layout) if record.strays}.values():
        for key in record.strays:
            if kinds_with(key) and key not in record.lenient:
                advice = f"It is for: {', '.join(kinds_with(key))}. Move, rename or remove it."
            else:
                advice = f"Give a number as {' or '.join(record.lenient)}, or remove it."
            yield warning_at(record, f'{record.label} has "{key}", which has no effect on it. {advice}', layout)


def wide_entrances(layout: Layout) -> Iterator[Problem]:
    for entrance in layout.entrances:
        if (width_m := entrance.geometry.length) > _WIDEST_ENTRANCE_M:
            message = f"{entrance.label} is {width_m:,.0f} m wide. Is the plan drawn in metres?"
            yield warning_at(entrance, message, layout)
