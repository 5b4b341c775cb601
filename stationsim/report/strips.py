"""The small flow and queue charts of each feature.

A station can have hundreds, and Matplotlib needs about a tenth of a second for one, so the page draws them itself
from the outlines made here.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stationsim.results.figures import compute_flows
from stationsim.results.result import Result

_MOST_POINTS = 300
_LEAST_QUEUE_SCALE = 10


@dataclass(frozen=True)
class Strip:
    """SVG outlines with seconds along x and people along y, and the top of each chart's scale."""

    flow: str
    flow_top: float
    queue: str
    outside: str
    queue_top: float


def outline_strips(result: Result, use: pd.DataFrame) -> dict[str, Strip]:
    """A strip for each feature in `use` that anybody passed or queued for."""
    busy = use[use[["people", "longest", "most_outside"]].gt(0).any(axis=1)]
    flows = compute_flows(result).reindex(columns=busy.index, fill_value=0)
    queues, outside = (
        result.queues.pivot_table(column, "t", "feature", "max").reindex(columns=busy.index).fillna(0)
        for column in ("queue", "outside")
    )
    flow_tops = busy[["busiest_minute", "per_minute"]].max(axis=1).clip(lower=1)
    queue_tops = busy[["longest", "most_outside"]].max(axis=1).fillna(0).clip(lower=_LEAST_QUEUE_SCALE)
    return {
        name: Strip(
            flow=_outline(flows[name]),
            flow_top=flow_tops[name],
            queue=_outline(queues[name]),
            outside=_outline(outside[name]),
            queue_top=queue_tops[name],
        )
        for name in busy.index
    }


def keep_peaks(times_s: NDArray[np.float64], people: NDArray[np.floating]) -> list[tuple[float, float]]:
    """No more points than a strip can show, each the highest of those that it stands for."""
    starts = np.arange(0, len(people), math.ceil(len(people) / _MOST_POINTS))
    return list(zip(times_s[starts].tolist(), np.maximum.reduceat(people, starts).tolist(), strict=True))


def _outline(people: "pd.Series[float]") -> str:
    if not people.any():
        return ""
    points = keep_peaks(people.index.to_numpy(), people.to_numpy())
    return " ".join(f"{t_s:g},{count:g}" for t_s, count in [(points[0][0], 0), *points, (points[-1][0], 0)])
