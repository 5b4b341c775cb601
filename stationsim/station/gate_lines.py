"""Which way each gate of a line passes people."""

from collections.abc import Sequence

import numpy as np

from stationsim.inputs.features import Gates, apportioned
from stationsim.station.rows import Ints

Split = tuple[int, int]  # how many gates pass people only forward, and only backward


def senses_of(parts: Sequence[Gates], split: Split) -> Ints:
    """1 forward, -1 backward or 0 either. Two-way gates start each line, as wide ones do; streams keep right."""
    counts = np.array([part.count for part in parts])
    one_way = np.array(apportioned(sum(split), counts / counts.sum(), least=0))
    forward = np.array(apportioned(split[0], one_way / max(one_way.sum(), 1), least=0))
    return np.repeat(np.tile([0, -1, 1], len(parts)), np.ravel([counts - one_way, one_way - forward, forward], "F"))
