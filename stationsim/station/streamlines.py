"""The lines along which a crowd flows. Shortest ways all graze the same corner; these keep their distance."""

import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import splu

from stationsim.station.rows import Floats, Ints, Table

MOST_PATCHES = 400_000  # a larger space has no streamlines: solving it would take gigabytes
_SIDES = ("east", "west", "north", "south")


class Streamlines:
    """Solves u = reach^2 laplace(u) over a space's patches, with no flow through walls. The gradient is an ideal
    fluid's flow over distances shorter than the reach, and the shortest way over longer ones.
    """

    def __init__(self, nodes: Table, reach_m: float) -> None:
        self._nodes, count = nodes, len(nodes)
        self._factors = None
        if count > MOST_PATCHES:
            return
        # A node is its own neighbour across a wall, and that link cancels.
        beside = np.concatenate([nodes[side] for side in _SIDES])
        links = coo_array((np.ones(len(beside)), (np.tile(np.arange(count), len(_SIDES)), beside)), (count, count))
        self._factors = splu((diags_array(np.full(count, len(_SIDES) + reach_m**-2)) - links).tocsc(), "MMD_AT_PLUS_A")

    def directions(self, sinks: Ints) -> Floats:
        """A unit vector for each patch, towards the given ones; zero where they are out of reach."""
        if self._factors is None:
            return np.zeros((len(self._nodes), 2))
        source = np.zeros(len(self._nodes))
        source[sinks] = 1
        east, west, north, south = self._factors.solve(source)[[self._nodes[side] for side in _SIDES],]
        slope = np.stack([east - west, north - south], axis=1)
        directions: Floats = slope / np.hypot(*slope.T).clip(1e-300)[:, None]
        return directions
