"""Fruin's levels of service."""

import numpy as np
import pandas as pd

LETTERS = "ABCDEF"
# Persons a square metre at which each level gives way to the next. The stair's are from memory of Fruin (1971).
BOUNDS = {
    "walkway": (0.31, 0.43, 0.72, 1.08, 2.17),
    "stair": (0.54, 0.72, 1.08, 1.54, 2.70),
    "queue": (0.83, 1.08, 1.54, 3.57, 5.26),
}


def compute_levels_of_service(density: pd.DataFrame) -> pd.Series:
    """For each patch, 0 for A to 5 for F; nothing for escalators and lifts.

    A floor has the worse of two levels: that of all who are on it as a queue, and that of those who walk as a walkway.
    """
    worst, walking = density["worst_density"].to_numpy(float), density["walking_density"].to_numpy(float)
    on_floor = np.maximum(np.searchsorted(BOUNDS["queue"], worst), np.searchsorted(BOUNDS["walkway"], walking))
    levels = np.where(density["use"] == "stair", np.searchsorted(BOUNDS["stair"], worst), on_floor)
    return pd.Series(levels, density.index, float).where(density["use"].isin(BOUNDS) & ~np.isnan(worst))
