"""Queues that run away, told from those that come and go."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.ndimage import find_objects, label, minimum_filter1d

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
_GONE = 2  # so few are no queue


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
        ratios = rises / explained_by_chance(count_busiest(passed_s, CHANCE_S))
        if name not in overloads or ratios.max() > overloads[name].ratio:
            place = result.places.feature(name) if wait is None else place_of_wait(result, wait)
            overloads[name] = Overload(float(ratios.max()), float(times_s[np.argmax(ratios > 1)]), place)
    return overloads


def explained_by_chance(busiest: float) -> float:
    return max(_CHANCE * math.sqrt(busiest), _FEWEST)


def standing_rise(queue: Ints, window_s: Callable[[int, int], float | None]) -> Floats:
    """At each sample, how far the queue has risen and will stay risen for a window; 0 unless it grew for long.

    Each spell between two times that the queue was gone stands alone, so nothing later can hide it. The window follows
    from the samples between which it grew, and is None for a spell that does not count.
    """
    rises = np.zeros(len(queue))
    for (spell,) in find_objects(label(queue > _GONE)[0]):
        own = queue[(first := max(spell.start - 1, 0)) : spell.stop]
        risen = own - np.minimum.accumulate(own)
        grown = int(risen.argmax())
        if grown * _SAMPLE_S >= _GROWING_S and (own_s := window_s(first, first + grown)) is not None:
            samples = math.ceil(own_s / _SAMPLE_S) + 1
            standing = minimum_filter1d(own, samples, origin=-(samples // 2), mode="constant")
            rises[first : spell.stop] = standing - np.minimum.accumulate(standing)
    return rises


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
    spells["headway_s"] = spells["origin"].map(result.headways_s).fillna(0)
    times_s = np.arange(period.from_s, period.to_s, _SAMPLE_S, dtype=float)
    for name, rows in rows_by(spells, "feature").items() if len(times_s) else ():
        own = spells[["joined_s", "left_s", "headway_s"]].to_numpy(float)[rows]
        joined, left = (np.searchsorted(np.sort(each), times_s, "right") for each in own.T[:2])
        if (rises := standing_rise(joined - left, partial(_window_s, result, name, own, times_s))).any():
            worst_s = times_s[rises.argmax()]
            then = rows[(own[:, 0] <= worst_s) & (own[:, 1] > worst_s)]
            inside = waits.iloc[then[then < len(waits)]]
            is_inside = 2 * len(inside) > len(then)
            yield name, times_s, rises, inside.iloc[int(inside["wait_s"].argmax())] if is_inside else None


def _window_s(result: Result, name: str, spells: Floats, times_s: Floats, first: int, peak: int) -> float | None:
    """Within which a queue that grew between two samples should fall back. None if it grew because it was shut."""
    from_s, to_s = times_s[first], times_s[peak]
    actions = result.actions[(result.actions["feature"] == name).to_numpy()]
    if (actions["action"].isin(("open", "end hold")) & actions["t"].between(to_s - STEADY_S, to_s + STEADY_S)).any():
        shut_s = actions["t"][actions["action"].isin(("close", "hold")) & (actions["t"] < to_s)].max()
        if shut_s - from_s < _GROWING_S:
            return None
    joined_s, left_s, headway_s = spells.T
    lost_s = (left_s.clip(from_s, to_s) - joined_s.clip(from_s, to_s)).clip(0)
    headways_s = [each for each in np.unique(headway_s) if lost_s[headway_s == each].sum() > _RIDERS * lost_s.sum()]
    is_lift = ((result.capacities["feature"] == name) & (result.capacities["kind"] == "lift")).any()
    return max(STEADY_S, _LIFT_S * bool(is_lift), *headways_s)


def _left_behind(result: Result, period: Period) -> Iterator[_Found]:
    """A rise counts once the next train adds to it: one that is cancelled or full leaves a surge behind."""
    trains = service_trains(result, period)
    if trains is not None and trains["left_behind"].max() > _FEWEST:
        for name, own in trains.groupby("platform"):
            left = own["left_behind"].to_numpy(float)
            rises = np.append(0, (left - np.minimum.accumulate(left))[:-1] * (np.diff(left) > 0))
            yield str(name), own["t"].to_numpy(), rises, None
