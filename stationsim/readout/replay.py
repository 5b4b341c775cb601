"""A recording of the crowd for the replay, thinned as it grows so that a run of any size gives a page that opens."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stationsim.readout.frames import frame_of
from stationsim.readout.world import World

FINEST_S, COARSEST_S = 0.5, 2.0
SPEED_STEP_MPS = 0.05  # positions are rounded so that speeds from them are this good
MOST_POINTS = 3_200_000
_FRAME_POINTS = 50  # what an empty frame counts for


class Recorder:
    """Halves its frame rate down to `COARSEST_S`, and then the share of people in it, whenever it is full."""

    def __init__(self, forces: bool) -> None:
        self.frames: list[dict[str, Any]] = []
        self.every_s, self.one_in, self.next_s = FINEST_S, 1, 0.0
        self._names = ["t", "id", "x", "y", "level", "regime", "density", "local_density", *["fx", "fy"] * forces]
        self._points = 0

    @property
    def unit_m(self) -> float:
        return min(self.every_s, COARSEST_S) * SPEED_STEP_MPS

    def add(self, world: World) -> None:
        filings = world.filings
        shared_out = world.engine.memory.read_column("patch_states", "density", world.number)
        local = world.station.smoothing(shared_out)[filings["patch"]]
        frame = frame_of(world) | {"density": filings["density"].round(1), "local_density": local.round(1)}
        frame |= dict(zip(("fx", "fy"), filings["push"].T.round(1), strict=True))
        time_s = world.engine.now_ms / 1000
        if len(frame["id"]):
            self.frames.append(self._thinned({name: frame[name] for name in self._names}))
            self._points += len(self.frames[-1]["id"]) + _FRAME_POINTS
        while self._points > MOST_POINTS:
            if self.every_s < COARSEST_S or self._points < 2 * _FRAME_POINTS * len(self.frames):
                self.every_s *= 2
            else:
                self.one_in *= 2
            kept = (
                self._thinned(frame) for frame in self.frames if len(frame["t"]) and frame["t"][0] % self.every_s == 0
            )
            self.frames = list(kept)
            self._points = sum(len(frame["id"]) + _FRAME_POINTS for frame in self.frames)
        self.next_s = (
            max(time_s, int(world.clock["wake_ms"]) / 1000 - self.every_s) // self.every_s + 1
        ) * self.every_s

    def table(self, after_s: float = -1) -> pd.DataFrame:
        """Sorted by time and person."""
        frames = [frame for frame in self.frames if len(frame["t"]) and frame["t"][0] > after_s]
        columns = {name: np.concatenate([frame[name] for frame in frames] or [[]]) for name in self._names}
        return pd.DataFrame(columns, copy=False)

    def write(self, path: Path) -> None:
        table = self.table()
        table[["x", "y"]] = ((table[["x", "y"]] / self.unit_m).round() * self.unit_m).round(4)
        table["level"] = table["level"].round(2)
        # Rounded values are few, and a dictionary of them is a third of the size.
        rounded = [name for name in self._names if name != "id"]
        table.astype({"id": np.int32}).to_parquet(
            path, compression="zstd", index=False, use_dictionary=rounded, column_encoding={"id": "DELTA_BINARY_PACKED"}
        )

    def _thinned(self, frame: dict[str, Any]) -> dict[str, Any]:
        return (
            frame if self.one_in == 1 else {name: each[frame["id"] % self.one_in == 0] for name, each in frame.items()}
        )
