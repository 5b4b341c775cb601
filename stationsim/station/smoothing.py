"""Local density, the one definition that maps, criteria and the replay share.

Each person is spread over the floor round them as a Gaussian (Helbing, Johansson and Al-Abideen 2007). The spreading
is done by diffusion between patches, so nothing passes a wall, nobody is lost, and an even crowd keeps its density
right up to the walls. In a passage or on a stair that is narrower than the Gaussian, it is the mean over the width.
"""

import numpy as np
from scipy.sparse import coo_array, diags_array

from stationsim.station.rows import Floats, Table

_SHARE = 1 / 6  # of a difference that crosses a metre of border in a step, which keeps the result round
# A step adds 1/3 m2 to the variance, and sharing people among patches has added 1/6. So the standard deviation is
# 1.35 m, and the result is much like the mean over the nearest 12 to 20 m2.
_STEPS = 5


class Smoothing:
    def __init__(self, patches: Table, borders: Table, places: Floats) -> None:
        borders, area_m2 = borders[borders["has_gate"] == 0], patches["weighted_m2"].astype(float)
        here, there = np.append(borders["first"], borders["second"]), np.append(borders["second"], borders["first"])
        crossing_m2 = _SHARE * np.tile(borders["width_m"], 2)
        # No sliver may give away more than it has.
        afforded = area_m2 / np.maximum(np.bincount(here, crossing_m2, len(patches)), area_m2)
        shares = crossing_m2 * np.minimum(afforded[here], afforded[there]) / area_m2[here]
        kept = diags_array(1 - np.bincount(here, shares, len(patches)))
        self._step = (coo_array((shares, (here, there)), kept.shape) + kept).tocsr().astype(np.float32)
        # A patch that a wall cuts is read where its floor is, between its centre and its neighbours'.
        towards = patches["centre"][there] - patches["centre"][here]
        reach = ((places - patches["centre"])[here] * towards).sum(axis=1).clip(0, 0.5)
        _, pair, parts = np.unique(
            here.astype(np.int64) * len(patches) + there, return_inverse=True, return_counts=True
        )
        reach = reach / parts[pair] / np.maximum(np.bincount(here, reach / parts[pair], len(patches)), 1)[here]
        own = diags_array(1 - np.bincount(here, reach, len(patches)))
        self._read = (coo_array((reach, (here, there)), own.shape) + own).tocsr().astype(np.float32)

    def __call__(self, densities: Floats) -> Floats:
        """Of anything that is counted by the square metre, with a row for each patch."""
        for _ in range(_STEPS):
            densities = self._step @ densities
        local: Floats = self._read @ densities
        return local
