"""Positions at a moment, and a file of them over time."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from stationsim.readout.world import World
from stationsim.station.tables import REGIMES

_SCHEMA = pa.schema(
    {"t": pa.float64(), "id": pa.int32(), "x": pa.float64(), "y": pa.float64(), "level": pa.float64()}
    | {"vx": pa.float32(), "vy": pa.float32(), "regime": pa.dictionary(pa.int8(), pa.string())}
)
_GROUP_ROWS = 500_000


def frame_of(world: World) -> dict[str, Any]:
    """The columns of a trajectory frame at the engine's time, with `regime` as a number."""
    bodies, regime = world.bodies
    # A tick may have carried the world a little past that time.
    past_s = (int(world.clock["now_ms"]) - world.engine.now_ms) / 1000
    position = bodies["position"].astype(float) - bodies["velocity"] * past_s + world.station.layout.frame.offset
    return {
        "t": np.full(len(bodies), world.engine.now_ms / 1000),
        "id": bodies["person"],
        "x": position[:, 0].round(4),
        "y": position[:, 1].round(4),
        "level": bodies["level"].astype(float).round(4),
        "vx": bodies["velocity"][:, 0],
        "vy": bodies["velocity"][:, 1],
        "regime": regime.astype(np.int8),
    }


def as_arrow(frames: list[dict[str, Any]]) -> pa.Table:
    columns = {name: np.concatenate([frame[name] for frame in frames]) for name in _SCHEMA.names}
    return pa.table(columns | {"regime": pa.DictionaryArray.from_arrays(columns["regime"], REGIMES)}, _SCHEMA)


class TrajectoryFile:
    """Writes frames as they come, so that a long run needs no more memory than a short one."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._writer = pq.ParquetWriter(path, _SCHEMA, use_dictionary=["t", "regime"])
        self._frames: list[dict[str, Any]] = []
        self._rows = 0

    def add(self, world: World) -> None:
        self._frames.append(frame_of(world))
        self._rows += len(self._frames[-1]["id"]) + 100  # an empty frame takes memory too
        if self._rows >= _GROUP_ROWS:
            self._flush()

    def close(self) -> None:
        self._flush()
        self._writer.close()

    def _flush(self) -> None:
        if self._frames:
            self._writer.write_table(as_arrow(self._frames))
        self._frames, self._rows = [], 0
