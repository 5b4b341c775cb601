"""Which patches of floor adjoin each other, and over what width. A wall leaves no border."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stationsim.station.outline import left_of
from stationsim.station.raster import Raster
from stationsim.station.rows import NONE, Ints, Row, Table
from stationsim.station.tables import CELL_M, GATES, ONE_WAY

_BESIDE_M = 0.15


class Border(Row):
    first: int  # patches
    second: int
    width_m: float
    has_gate: int


def find_borders(rasters: list[Raster], spaces: Table, passages: Table, features: Table) -> Table:
    """Within each space, and across the gates and one-way lines that cut a floor into spaces."""
    borders = [
        Border.table(len(first), first=first + start, second=second + start, width_m=width_m)
        for raster, start in zip(rasters, spaces["first_patch"], strict=True)
        for first, second, width_m in [raster.patch_borders]
    ]
    kinds = features["kind"][passages["feature"]]
    is_first_sense = (passages["sense"] == 1) | (passages["back"] == NONE)
    for number in np.flatnonzero(np.isin(kinds, (GATES, ONE_WAY)) & is_first_sense):
        sides = passages[number][["space", "next_space"]].tolist()
        outline = rasters[sides[0]].outline
        for edge in outline[outline["passage"] == number]:
            count = max(round(edge["length_m"] / CELL_M), 1)
            points = edge["start"] + np.outer((np.arange(count) + 0.5) / count * edge["length_m"], edge["along"])
            first, second = (
                spaces["first_patch"][space] + rasters[space].patch_at(points + by_m * left_of(edge["along"]))
                for space, by_m in zip(sides, (_BESIDE_M, -_BESIDE_M), strict=True)
            )
            columns = {"width_m": edge["length_m"] / count, "has_gate": kinds[number] == GATES}
            borders.append(Border.table(count, first=first, second=second, **columns))
    return np.concatenate(borders)


def connected_parts(borders: Table, patches: int) -> Ints:
    """For each patch, a number that it shares with all that these borders join it to."""
    links = coo_array((np.ones(len(borders), bool), (borders["first"], borders["second"])), (patches, patches))
    parts: Ints = connected_components(links, directed=False)[1]
    return parts
