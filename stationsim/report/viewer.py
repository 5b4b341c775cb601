"""What the viewer in the page is given: the plan, the people, and their positions packed small."""

import zlib
from typing import Any

import numpy as np
import pandas as pd

from stationsim.results.result import Result
from stationsim.station.tables import REGIMES

_MARGIN_M = 10
_MOST_UNITS = 2**16 - 1


def describe_scene(result: Result, people: pd.DataFrame, unit_m: float) -> dict[str, Any]:
    """`people` has the `id`, `destination` and `type` of all who may appear."""
    places = result.density[["x", "y"]].to_numpy()
    corners = places.min(axis=0) - _MARGIN_M
    people = people.set_index("id").reindex(range(int(people["id"].to_numpy().max(initial=0)) + 1), fill_value="")
    groups = {name: pd.factorize(people[name], sort=True) for name in ("destination", "type")}
    return {
        "plan": result.plan["features"],
        "corner": corners.tolist(),
        "unit": max(unit_m, float((places - corners).max() + _MARGIN_M) / _MOST_UNITS),
        "clock": result.summary["start_clock_s"],
        "tables": result.summary["inputs"]["model"].get("density"),
        "groups": {name: {"names": names.tolist(), "of": codes.tolist()} for name, (codes, names) in groups.items()},
        "regimes": REGIMES,
    }


def pack(frames: pd.DataFrame, scene: dict[str, Any]) -> bytes:
    """What `unpack` in viewer.js reads. Ids and positions are differences, and each byte of them a plane of its own,
    which leaves the compressor long runs of zeros.
    """
    times_s, counts = np.unique(frames["t"].to_numpy(), return_counts=True)
    ids = frames["id"].to_numpy(np.int32)
    order = np.argsort(ids, kind="stable")
    is_first = np.diff(ids[order], prepend=-1) != 0
    columns = [np.diff(ids, prepend=0).astype("<i4")]
    for name, origin in zip("xy", scene["corner"], strict=True):
        place = ((frames[name].to_numpy() - origin) / scene["unit"] + 0.5).astype("<u2")[order]
        steps = np.empty_like(place)
        steps[order] = place - np.roll(place, 1) * ~is_first
        columns.append(steps)
    columns += [(frames["level"].to_numpy() * 100).round().astype("<i2"), frames["regime"].to_numpy(np.uint8)]
    for name in ("density", "local_density" if "local_density" in frames else "density"):  # format 2 has only the first
        columns.append((frames[name].to_numpy() * 10).round().clip(0, 255).astype(np.uint8))
    columns += [
        (frames[name].to_numpy() * 10).clip(-127, 127).astype(np.int8) for name in ("fx", "fy") if name in frames
    ]
    head = np.concatenate([[len(times_s), len(ids), "fx" in frames], np.round(1000 * times_s), counts])
    planes = [column.view(np.uint8).reshape(-1, column.itemsize).T.tobytes() for column in columns]
    return zlib.compress(head.astype("<i4").tobytes() + b"".join(planes), 1)
