"""Queues that run away, told from those that come and go."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.ndimage import minimum_filter1d

from stationsim.results.figures import compute_passages, count_busiest, rows_by
from stationsim.results.period import Period
from stationsim.results.places import Place
from stationsim.results.trains import service_trains
from stationsim.results.waits import place_of_wait, service_waits
from stationsim.station.rows import Floats, Ints

if TYPE_CHECKING:
    from stationsim.results.result import Result

_SAMPLE_S = 5
STEADY_S = 10.0  # a queue that is not overloaded falls back within this time, or within a headway
_LIFT_S = 120.0  # stands in for a lift's round trip
_GROWING_S = 75.0  # a queue that stops growing sooner was one surge, which the limits on waits judge
_RIDERS = 0.1  # a queue comes and goes with the trains whose riders bear this share of it
# When n people come at random times and exactly at capacity, chance alone builds a standing queue of about this
# times the root of n. `tests/results/test_overload.py` holds it to a single-server queue.
_CHANCE = 1.0
CHANCE_S = 1800  # n is counted in the busiest time of this length
_FEWEST = 8


@dataclass(frozen=True)
class Overload:
    ratio: float  # how far the standing queue rose, over what chance explains: above 1, it has run away
    first_s: float  # when that passed 1
    place: Place


def compute_overloads(result: Result, period: Period) -> dict[str, Overload]:
    """By feature. Its queue has those who are held outside it, and at a platform edge those who are left behind."""
    overloads: dict[str, Overload] = {}
    found = [*_queues(result, period), *_left_behind(result, period)]
    passages = compute_passages(result) if found else None
    for name, times_s, rises, wait in found:
        assert passages is not None
        passed_s = passages.loc[passages["feature"] == name, "t"]
        ratios = rises / explained_by_chance(count_busiest(passed_s, CHANCE_S) if len(passed_s) else 0)
        if name not in overloads or ratios.max() > overloads[name].ratio:
            place = result.places.feature(name) if wait is None else place_of_wait(result, wait)
            overloads[name] = Overload(float(ratios.max()), float(times_s[np.argmax(ratios > 1)]), place)
    return overloads


def explained_by_chance(busiest: float) -> float:
    return max(_CHANCE * math.sqrt(busiest), _FEWEST)


def standing_rise(queue: Ints, window_s: float) -> Floats:
    """At each sample, how far the queue has risen and will stay risen for a window; 0 unless it grew for long."""
    samples, growing = math.ceil(window_s / _SAMPLE_S) + 1, round(_GROWING_S / _SAMPLE_S)
    standing = minimum_filter1d(queue, samples, origin=-(samples // 2), mode="constant")
    rises = standing - np.minimum.accumulate(standing)
    # One surge stands as high as it ever will, almost as soon as it has begun.
    peak = int((queue - np.minimum.accumulate(queue)).argmax())
    base = queue[: peak + 1].min()
    began = np.flatnonzero(queue[: peak + 1] <= base + 0.05 * (queue[peak] - base))[-1]
    grown: Floats = rises * (peak - began >= growing)
    return grown


_Found = tuple[str, Floats, Floats, "pd.Series | None"]  # a feature, times, its rises at them, and a typical wait


def _queues(result: Result, period: Period) -> Iterator[_Found]:
    waits, journeys = service_waits(result, period), result.journeys
    origins = journeys["origin"].to_numpy()[np.searchsorted(journeys["id"].to_numpy(), waits["id"].to_numpy())]
    is_outside = (journeys["origin"].isin(result.ways_in) & ~(journeys["t_in"] - journeys["t_due"] < 1)).to_numpy()
    outside = journeys[is_outside]
    if len(waits) + len(outside) <= _FEWEST:
        return
    # A crowd that is there at the start is one surge, however long it takes to come up to the queue.
    joined_s = np.where(np.isin(origins, result.ways_in), waits["t_end"] - waits["wait_s"], 0)
    spells = pd.DataFrame(
        {
            "feature": np.append(waits["feature"].to_numpy(), outside["origin"].to_numpy()),
            "origin": np.append(origins, outside["origin"].to_numpy()),
            "joined_s": np.append(joined_s, outside["t_due"]),
            "left_s": np.append(waits["t_end"].mask(waits["place_in_line"] > 0), outside["t_in"]),
        }
    ).fillna({"left_s": math.inf})
    lifts = set(result.capacities["feature"][result.capacities["kind"] == "lift"])
    times_s = np.arange(period.from_s, period.to_s, _SAMPLE_S, dtype=float)
    for name, rows in rows_by(spells, "feature").items() if len(times_s) else ():
        own = spells.iloc[rows]
        joined, left = (np.searchsorted(np.sort(own[key]), times_s, "right") for key in ("joined_s", "left_s"))
        if (queue := joined - left).max() <= _FEWEST:
            continue
        lost_s = (own["left_s"].clip(upper=period.to_s) - own["joined_s"]).groupby(own["origin"]).sum()
        headways_s = [result.headways_s.get(str(origin), 0) for origin in lost_s.index[lost_s > _RIDERS * lost_s.sum()]]
        rises = standing_rise(queue, max(STEADY_S, _LIFT_S * (name in lifts), *headways_s))
        inside = waits.iloc[rows[rows < len(waits)]]
        is_inside = inside["wait_s"].sum() > lost_s.sum() / 2
        yield str(name), times_s, rises, inside.iloc[int(inside["wait_s"].argmax())] if is_inside else None


def _left_behind(result: Result, period: Period) -> Iterator[_Found]:
    """A rise counts once the next train adds to it: one that is cancelled or full leaves a surge behind."""
    trains = service_trains(result, period)
    if trains is not None and trains["left_behind"].max() > _FEWEST:
        for name, own in trains.groupby("platform"):
            left = own["left_behind"].to_numpy(float)
            rises = np.append(0, (left - np.minimum.accumulate(left))[:-1] * (np.diff(left) > 0))
            yield str(name), own["t"].to_numpy(), rises, None
