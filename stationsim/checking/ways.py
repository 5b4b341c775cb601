"""What connects to what, and the floors and features that lead nowhere."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from stationsim.checking.problems import Problem, place_of, warning_at
from stationsim.station.rows import NONE, Ints, Mask
from stationsim.station.station import Station, are_ways_off, goes_along_with
from stationsim.station.tables import ENTRANCE, KINDS, ONE_WAY

_LEAST_ROOM_M2 = 2.0  # a pocket smaller than this is a nook behind a column
_NEARLY_JOINED_M = 0.3


@dataclass(frozen=True)
class Area:
    """A connected floor. `ways` gives, for each way off it, the areas that it leads to, or "street" or "trains"."""

    name: str
    level: float
    area_m2: float
    place: tuple[float, float]
    ways: dict[str, list[str]]
    reaches_street: bool
    is_step_free: bool  # it has a way to the street for a wheelchair


def leading_out(station: Station, is_end: Mask, is_open: Mask) -> Mask:
    """For each space, whether open passages lead from it through one of the ends."""
    passages, outside = station.tables["passages"], len(station.spaces)
    is_used = is_open & (is_end | (passages["next_space"] != NONE))
    beyond = np.where(is_end, outside, passages["next_space"])[is_used]
    backwards = coo_array((np.ones(len(beyond)), (beyond, passages["space"][is_used])), (outside + 1,) * 2).tocsr()
    reaches: Mask = np.isfinite(dijkstra(backwards, indices=outside, unweighted=True))[:-1]
    return reaches


def areas_of(station: Station, is_open: Mask) -> dict[int, Area]:
    """By space, from the top level down and the largest first."""
    passages, spaces = station.tables["passages"], station.spaces
    kinds: Ints = station.tables["features"]["kind"][passages["feature"]]
    reaches = leading_out(station, kinds == ENTRANCE, is_open)
    is_step_free = leading_out(station, kinds == ENTRANCE, is_open & (passages["needs_feet"] == 0))
    floors = [number for number, space in enumerate(spaces) if space.is_floor]
    floors.sort(key=lambda number: (-spaces[number].level, -spaces[number].polygon.area))
    names = {number: _letters(rank) for rank, number in enumerate(floors)}
    ways = defaultdict[int, dict[str, dict[str, None]]](lambda: defaultdict(dict))
    for passage, kind in zip(passages[is_open], kinds[is_open], strict=True):
        here, beyond = passage["space"], passage["next_space"]
        if here not in names or KINDS[kind] == "service":
            continue
        if beyond == NONE:
            ends = ["street" if kind == ENTRANCE else "trains"]
        elif beyond in names:
            ends = [names[beyond]]
        else:
            far = passages["next_space"][goes_along_with(passages, passage) & are_ways_off(passages)]
            ends = [names[each] for each in far if each != here]
        ways[here][f'{KINDS[kind].replace("_", " ")} "{station.names[passage["feature"]]}"'] |= dict.fromkeys(ends)
    return {
        number: Area(
            name,
            spaces[number].level,
            spaces[number].polygon.area,
            place_of(shapely.get_point(shapely.maximum_inscribed_circle(spaces[number].polygon, 1), 0), station.layout),
            {way: list(ends) for way, ends in ways[number].items()},
            bool(reaches[number]),
            bool(is_step_free[number]),
        )
        for number, name in names.items()
    }


def cut_off_areas(station: Station, areas: dict[int, Area]) -> Iterator[Problem]:
    served = [number for number, area in areas.items() if area.reaches_street]
    tree = shapely.STRtree([station.spaces[number].polygon for number in served])
    for number, area in areas.items():
        if not area.reaches_street and (area.ways or area.area_m2 >= _LEAST_ROOM_M2):
            touching = tree.query(station.spaces[number].polygon, "dwithin", _NEARLY_JOINED_M)
            near = [areas[served[each]] for each in touching]
            beside = next((f" It lies against area {other.name}." for other in near if other.level == area.level), "")
            yield Problem("warning", f"{_about(area)} has no way to the street.{beside}", None, area.level, area.place)


def platforms_with_steps(areas: dict[int, Area]) -> Iterator[Problem]:
    for area in areas.values():
        if area.reaches_street and not area.is_step_free and ["trains"] in area.ways.values():
            fault = "has trains but no step-free way to the street, and the scenario has people who need one."
            yield Problem("warning", f"{_about(area)} {fault}", None, area.level, area.place)


def bypassed_gates(station: Station) -> Iterator[Problem]:
    """In every direction that they pass. A way out beside gates that let people in is no slip."""
    passages = station.tables["passages"]
    lines = passages[station.tables["features"]["kind"][passages["feature"]] == ONE_WAY]
    freely = coo_array((np.ones(len(lines)), (lines["space"], lines["next_space"])), (len(station.spaces),) * 2).tocsr()
    for gates in {gates.name: gates for gates in station.layout.gates}.values():
        own = passages[station.passages_of(gates.name)]
        is_needless = np.isfinite(dijkstra(freely, indices=own["space"])[np.arange(len(own)), own["next_space"]])
        if any(is_needless[own["part"] == part].all() for part in set(own["part"])):
            yield warning_at(gates, f"{gates.label} can be walked round, so nobody will use them.", station.layout)


def empty_zones(station: Station) -> Iterator[Problem]:
    for zone in station.layout.zones:
        if not any(zone.level in space.levels and zone.geometry.intersects(space.polygon) for space in station.spaces):
            yield warning_at(zone, f"{zone.label} covers no floor.", station.layout)


def _about(area: Area) -> str:
    return f"area {area.name} ({area.area_m2:,.0f} m2)"


def _letters(rank: int) -> str:
    """A to Z, then AA, as a spreadsheet's columns go."""
    return (_letters(rank // 26 - 1) if rank >= 26 else "") + chr(ord("A") + rank % 26)
