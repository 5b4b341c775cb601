"""A flight in plan: its ends, the runs into which it falls where it lies over itself, and what it takes of a floor."""

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely import LineString, Polygon
from shapely.ops import substring

from stationsim.inputs.features import Flight
from stationsim.inputs.model import Model
from stationsim.station.outline import left_of
from stationsim.station.rows import Floats

HEADROOM_M = 2.0
_SAMPLE_M, _MOST_SAMPLES = 0.1, 2000
_SLACK_M = 0.05
_SHORTEST_RUN_M = 1.0
_WAY_OFF_M = 0.005, 1.0  # from and to, beyond an end

Run = tuple[float, float]  # from and to, in metres along the centre line


def strip(line: LineString, half_width_m: float) -> Polygon:
    return line.buffer(half_width_m, cap_style="flat", join_style="mitre")


def mouth_width(flight: Flight, model: Model) -> float:
    return flight.width + (2 * model.portals.escalator_mouth_m if flight.kind == "escalator" else 0)


def ends_of_line(line: LineString, width_m: float) -> list[LineString]:
    """The line across each end, first point first. The centre line lies on the left of each."""
    points, ends = shapely.get_coordinates(line), []
    for end, inner in ((points[0], points[1]), (points[-1], points[-2])):
        left = left_of(inner - end) / np.linalg.norm(inner - end) * width_m / 2
        ends.append(LineString([end + left, end - left]))
    return ends


def flight_ends(flight: Flight, model: Model) -> list[tuple[float, LineString]]:
    """The level and the line across each end."""
    ends = ends_of_line(flight.geometry, mouth_width(flight, model))
    return list(zip((flight.from_level, flight.to_level), ends, strict=True))


def runs_of(flight: Flight, width_m: float) -> list[Run]:
    """Parts that do not lie over themselves, so that each can have a raster. None if people would bump their heads."""
    line = flight.geometry
    if shapely.get_num_points(line) == 2:
        return [(0.0, line.length)]
    along_m = np.linspace(0, line.length, min(int(line.length / _SAMPLE_M) + 2, _MOST_SAMPLES))
    points = shapely.get_coordinates(shapely.line_interpolate_point(line, along_m))
    pairs = KDTree(points).query_pairs(width_m - _SLACK_M, output_type="ndarray")
    apart_m, off_m = np.diff(along_m[pairs]).ravel(), np.linalg.norm(np.diff(points[pairs], axis=1), axis=2).ravel()
    is_clear = apart_m * flight.rise / line.length >= HEADROOM_M
    # Round a bend, points are near each other without lying over each other.
    is_over = apart_m > np.maximum(3 * off_m, width_m)
    if _is_flat(line, width_m) and not (is_over & is_clear & (off_m < width_m / 2)).any():
        return [(0.0, line.length)]
    runs = _halved(line, (0.0, line.length), along_m[pairs[is_over]])
    # Two parts of a spiral are near each other across its pole too, with no headroom and no need of it.
    left = left_of(np.gradient(points, axis=0))
    left *= (width_m / 2 - 2 * _SLACK_M) / np.linalg.norm(left, axis=1, keepdims=True).clip(1e-9)
    steps = shapely.linestrings(np.stack([points + left, points - left], axis=1))
    collide = shapely.dwithin(*steps[pairs[is_over & ~is_clear].T], along_m[1] / 2).any()
    is_sound = not collide and all(_is_flat(substring(line, *run), width_m) for run in runs)
    return runs if is_sound else []


def _is_flat(line: LineString, width_m: float) -> bool:
    return bool(line.is_simple and strip(line, width_m / 2).area > 0.96 * width_m * line.length)


def _halved(line: LineString, run: Run, stacked_m: Floats) -> list[Run]:
    """Cut in the middle of a long leg, well away from any bend."""
    if not ((stacked_m[:, 0] >= run[0]) & (stacked_m[:, 1] <= run[1])).any():
        return [run]
    legs_m = np.linalg.norm(np.diff(shapely.get_coordinates(line), axis=0), axis=1)
    middles_m = np.cumsum(legs_m) - legs_m / 2
    off_middle = np.abs(middles_m - np.mean(run)) / ((run[1] - run[0]) / 2 - _SHORTEST_RUN_M + 1e-9)
    merit = np.where((off_middle >= 0) & (off_middle < 1), legs_m * (1 - off_middle), 0)
    if not merit.any():
        return [run]
    cut_m = float(middles_m[merit.argmax()])
    return _halved(line, (run[0], cut_m), stacked_m) + _halved(line, (cut_m, run[1]), stacked_m)


def footprints_on(level: float, flights: tuple[Flight, ...], model: Model) -> list[Polygon]:
    """A flight takes all the floor under or over it. But where that would shut the way off a flight, as in a spiral,
    it only takes what has no headroom.
    """
    ends = [(each, at, across) for each in flights for at, across in flight_ends(each, model) if at == level]
    ways_off = shapely.STRtree(
        [LineString([across.offset_curve(-by_m).centroid for by_m in _WAY_OFF_M]) for *_, across in ends]
    )
    footprints = []
    for flight, *_ in ends:
        half_m = mouth_width(flight, model) / 2
        whole, line = strip(flight.geometry, half_m), flight.geometry
        if flight.rise > HEADROOM_M and len(shut := ways_off.query(whole, "intersects")):
            line = line if flight.from_level == level else line.reverse()
            low = strip(substring(line, 0, HEADROOM_M / flight.rise, normalized=True), half_m)
            whole = low if len(ways_off.query(low, "intersects")) < len(shut) else whole
        footprints.append(whole)
    return footprints
