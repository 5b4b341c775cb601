"""Published curves that results are held against."""

import numpy as np
from numpy.typing import ArrayLike

from stationsim.station.rows import Floats


def weidmann_mps(density: ArrayLike) -> Floats:
    """Weidmann's (1993) speed on the level, at so many persons a square metre."""
    speed_mps: Floats = 1.34 * np.maximum(1 - np.exp(-1.913 * (1 / np.asarray(density) - 1 / 5.4)), 0)
    return speed_mps
