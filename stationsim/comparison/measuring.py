"""Flow, density, speed, lanes and the profile before a door. Recordings and simulations share this code."""

from dataclasses import dataclass, field

import numpy as np
import shapely

from stationsim.comparison.tracks import Tracks
from stationsim.station.outline import left_of
from stationsim.station.rows import Floats, Ints, Mask

PROFILE_EDGES_M = np.arange(0, 2.6, 0.5)  # before the line
_PROFILE_WIDTH_M = 2.0
_LANE_HALF_WIDTH_M = 0.3
_LANE_REACH_M = 3.0  # to each side of the line


@dataclass(frozen=True)
class Gauge:
    """Where and when an experiment is measured. `window_s`, if given, replaces the shares of the crossings."""

    line: shapely.LineString
    area: shapely.Polygon
    level: float
    window: tuple[float, float]
    window_s: tuple[float, float] | None = None
    count_edges_s: Floats = field(default_factory=lambda: np.zeros(0))

    @property
    def reach(self) -> tuple[float, float, float, float]:
        """Bounds outside which no sample matters."""
        near = shapely.union(self.line.buffer(_LANE_REACH_M + 1), self.area.buffer(1.5))
        bounds: tuple[float, float, float, float] = near.bounds
        return bounds

    def in_frame(self, position_m: Floats) -> tuple[Floats, Floats]:
        """Metres along the line from its middle, and beyond it to the left."""
        start, end = shapely.get_coordinates(self.line)[[0, -1]]
        along = (end - start) / np.linalg.norm(end - start)
        offset = position_m - (start + end) / 2
        return offset @ along, offset @ left_of(along)


def find_crossings(tracks: Tracks, gauge: Gauge) -> tuple[Ints, Floats, Ints]:
    """Who crosses the line, when they first do, and in which direction: 1 towards its left."""
    along_m, beyond_m = gauge.in_frame(tracks.position_m)
    step = np.flatnonzero(tracks.continues & ((beyond_m[:-1] > 0) != (beyond_m[1:] > 0)))
    share = beyond_m[step] / (beyond_m[step] - beyond_m[step + 1])
    on_line = np.abs(along_m[step] + share * (along_m[step + 1] - along_m[step])) <= gauge.line.length / 2
    step, share = step[on_line], share[on_line]
    person, first = np.unique(tracks.person[step], return_index=True)
    step, share = step[first], share[first]
    t_s = tracks.t_s[step] + share * (tracks.t_s[step + 1] - tracks.t_s[step])
    return person, t_s, np.where(beyond_m[step] > 0, -1, 1)


def measure(tracks: Tracks, gauge: Gauge, *, patterns: bool = False) -> dict[str, float | list[float]]:
    """The figures of one run. Density is the mean head count in the area over its size, and speed the mean of
    those same samples. With `patterns`, also the order of lanes and the density profile before the line.
    """
    person, crossed_s, direction = find_crossings(tracks, gauge)
    start_s, end_s, passed = _steady_spell(np.sort(crossed_s), tracks, gauge)
    steady = (tracks.t_s >= start_s) & (tracks.t_s < end_s)
    inside = steady.copy()
    inside[steady] = shapely.contains_xy(gauge.area, tracks.position_m[steady])
    speeds_mps = np.hypot(*tracks.velocity_mps[inside].T)
    speeds_mps = speeds_mps[np.isfinite(speeds_mps)]
    frames = (end_s - start_s) / tracks.frame_s
    figures: dict[str, float | list[float]] = {
        "flow_per_s": passed / (end_s - start_s),
        "density_per_m2": float(inside.sum() / frames / gauge.area.area),
        "speed_mps": float(speeds_mps.mean()) if len(speeds_mps) else 0.0,
        "last_crossing_s": tracks.end_s if tracks.unfinished else float(crossed_s.max(initial=0)),
    }
    if len(gauge.count_edges_s):
        figures["counts"] = np.histogram(crossed_s, gauge.count_edges_s)[0].tolist()
    if patterns and len(person):
        along_m, beyond_m = gauge.in_frame(tracks.position_m)
        if np.ptp(direction):
            place = np.minimum(np.searchsorted(person, tracks.person), len(person) - 1)
            near = steady & (person[place] == tracks.person) & (np.abs(beyond_m) < _LANE_REACH_M)
            figures["lane_order"] = _lane_order(tracks, near, along_m, direction[place])
        else:
            before_m = -direction[0] * beyond_m[steady & (np.abs(along_m) < _PROFILE_WIDTH_M / 2)]
            heads = np.histogram(before_m, PROFILE_EDGES_M)[0] / frames
            figures["profile_per_m2"] = (heads / (_PROFILE_WIDTH_M * np.diff(PROFILE_EDGES_M))).tolist()
    return figures


def _steady_spell(crossed_s: Floats, tracks: Tracks, gauge: Gauge) -> tuple[float, float, int]:
    """Its start and end, and how many cross in it. A jam lengthens it to the end of the run."""
    if gauge.window_s:
        start_s, end_s = gauge.window_s
        return start_s, end_s, int(((crossed_s >= start_s) & (crossed_s < end_s)).sum())
    due = len(crossed_s) + tracks.unfinished
    first, last = int(gauge.window[0] * due), int(gauge.window[1] * due) - 1
    if first < last < len(crossed_s) and crossed_s[first] < crossed_s[last]:
        return float(crossed_s[first]), float(crossed_s[last]), last - first
    start_s = float(crossed_s[first]) if first < len(crossed_s) else 0.0
    return start_s, max(tracks.end_s, start_s + tracks.frame_s), max(len(crossed_s) - first - 1, 0)


def _lane_order(tracks: Tracks, near: Mask, along_m: Floats, direction: Ints) -> float:
    """Rex and Loewen's (2007) order parameter: the square of the mean direction of those in one's own strip of
    corridor. It is 1 where every strip goes one way, and tends to 0 in a thick, even mix.
    """
    chosen = np.flatnonzero(near)
    frame = np.round(tracks.t_s / tracks.frame_s)
    # Frames lie side by side on one axis, so that one sorted search finds every strip.
    place_m = along_m[chosen] + frame[chosen] * 2 * (np.abs(along_m[chosen]).max(initial=0) + 1)
    order = np.argsort(place_m)
    place_m, summed = place_m[order], np.append([0], np.cumsum(direction[chosen][order]))
    first, end = np.searchsorted(place_m, [place_m - _LANE_HALF_WIDTH_M, place_m + _LANE_HALF_WIDTH_M])
    return float(np.mean(((summed[end] - summed[first]) / (end - first)) ** 2)) if len(chosen) else 0.0
