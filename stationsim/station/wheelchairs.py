"""Where a wheelchair does not fit, though somebody on foot does."""

import numpy as np
import shapely

from stationsim.station.portals import EXACT_M, WHEELCHAIR_M
from stationsim.station.rows import Mask
from stationsim.station.spaces import narrow_gaps
from stationsim.station.station import Station
from stationsim.station.tables import CELL_M


def find_tight_cells(station: Station) -> dict[int, Mask]:
    """For each space that has any, the cells across its gaps that are too narrow."""
    tight = {}
    for number, (space, raster) in enumerate(zip(station.spaces, station.rasters, strict=True)):
        gaps = narrow_gaps(space.polygon, WHEELCHAIR_M - EXACT_M)
        # Anything narrower is closed to everybody already.
        if not space.lift and len(gaps := gaps[shapely.length(gaps) > CELL_M]):
            across = shapely.union_all(shapely.buffer(gaps, 0.75 * CELL_M, quad_segs=1))
            tight[number] = raster.frame.covered_by(across)[raster.is_open]
    return {number: cells for number, cells in tight.items() if np.any(cells)}
