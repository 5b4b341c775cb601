"""Which way each gate of a line passes people."""

from collections.abc import Sequence

import numpy as np

from stationsim.inputs.features import Gates, apportioned
from stationsim.station.rows import Ints

Split = tuple[int, int]  # how many gates pass people only forward, and only backward


def senses_of(parts: Sequence[Gates], split: Split) -> Ints:
    """1 forward, -1 backward or 0 either. Two-way gates start each line, as wide ones do; streams keep right."""
    counts, wide = np.transpose([(part.count, part.wide) for part in parts])
    two_way = _shared(min(counts.sum() - sum(split), wide.sum()), wide)
    two_way += _shared(counts.sum() - sum(split) - two_way.sum(), counts - two_way)
    forward = _shared(split[0], counts - two_way)
    return np.repeat(np.tile([0, -1, 1], len(parts)), np.ravel([two_way, counts - two_way - forward, forward], "F"))


def _shared(total: int, places: Ints) -> Ints:
    return np.array(apportioned(total, places / max(places.sum(), 1), least=0))
