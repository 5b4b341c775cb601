"""Which platform edges share a track: those that overlap, such as a long train's and a short one's."""

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stationsim.inputs.layout import Layout
from stationsim.station.spaces import ON_EDGE_M

_OVERLAP_M = 1.0  # less is two berths end to end


def tracks_of(layout: Layout) -> dict[str, int]:
    """For each platform edge, a number that it shares with the others on its track."""
    edges, names = layout.platform_edges, list(dict.fromkeys(edge.name for edge in layout.platform_edges))
    lines = np.array([edge.geometry for edge in edges], object)
    bands = shapely.buffer(lines, 2 * ON_EDGE_M, cap_style="flat")
    first, second = shapely.STRtree(bands).query(lines, "intersects")
    level, number = np.array([edge.level for edge in edges]), np.array([names.index(edge.name) for edge in edges], int)
    overlap_m = shapely.length(shapely.intersection(lines[first], bands[second]))
    shares = (level[first] == level[second]) & (overlap_m > _OVERLAP_M)
    links = coo_array((np.ones(shares.sum()), (number[first[shares]], number[second[shares]])), (len(names),) * 2)
    return dict(zip(names, connected_components(links, directed=False)[1].tolist(), strict=True))
