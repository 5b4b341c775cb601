"""Measures of waiting, from each person's own record. Whoever still waits at the end counts with what they face."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stationsim.results.figures import SECONDS_PER_MINUTE, rows_by
from stationsim.results.period import Period
from stationsim.results.places import Place
from stationsim.results.reading import Reading
from stationsim.station.rows import Floats
from stationsim.station.tables import BREAK_MS

if TYPE_CHECKING:
    from stationsim.results.result import Result

_RATE_S = 120.0  # how fast a queue moves is taken from this long at most
_NOMINAL_S = 10.0  # and from the nominal rate, as if that had held for this long
_DOOR_PER_MINUTE = 60.0  # for a platform edge, which has none
_STALLED = 20  # a queue has stopped if nobody got through while this many could have
_STALLED_S = 20.0  # and for this long: to be jostled on the way to a wide exit is no stop


def service_waits(result: Result, period: Period) -> pd.DataFrame:
    """The rows of `waits` up to the end of the period. None of them spans an alarm."""
    return result.waits[result.waits["t_end"] < period.to_s] if period.has_alarm else result.waits


def measure_queue_wait(result: Result, period: Period, only: Collection[str] | None = None) -> Reading:
    """A queue that reaches back through a portal is one wait, unless `only` some features are asked about."""
    waits = service_waits(result, period)
    waits = waits if only is None else waits[waits["feature"].isin(only)]
    person, start_s, end_s, lost_s, place = (
        waits[name].to_numpy(float) for name in ("id", "t_start", "t_end", "wait_s", "place_in_line")
    )
    faced_s = np.zeros(len(waits))
    if place.any():
        for (name, *_), rows in rows_by(waits, ["feature", "part", "direction", "on_feature"]).items():
            if len(line := rows[place[rows] > 0]):
                served_s = end_s[rows[place[rows] == 0]]
                since_s = period.to_s - lost_s[line].max()
                faced_s[line] = place[line] / _rate_per_s(result, name, served_s, since_s, period.to_s)
    is_new = np.append(True, (np.diff(person) != 0) | (start_s[1:] - end_s[:-1] > BREAK_MS / 1000))[: len(waits)]
    queue, own_s = np.cumsum(is_new) - 1, lost_s + np.nan_to_num(faced_s)
    ends_s = np.zeros(int(is_new.sum()))
    np.maximum.at(ends_s, queue, np.where(place > 0, period.to_s + np.nan_to_num(faced_s), end_s))
    counted = np.flatnonzero(ends_s > period.from_s)

    def place_of(number: int) -> Place:
        rows = np.flatnonzero(queue == counted[number])
        return place_of_wait(result, waits.iloc[int(rows[own_s[rows].argmax()])])

    stalled = _stalled(waits["feature"][np.isnan(faced_s)], period)
    return Reading(np.bincount(queue, own_s).astype(float)[counted], ends_s[counted], place_of, 1.0, *stalled)


def measure_entry_wait(result: Result, period: Period) -> Reading | None:
    """In the street, or aboard a train."""
    journeys = result.journeys
    came = journeys[(journeys["origin"].isin(result.ways_in) & (journeys["t_due"] < period.to_s)).to_numpy()]
    if came.empty:
        return None
    due_s, in_s = came["t_due"].to_numpy(float), came["t_in"].to_numpy(float)
    is_outside, faced_s = ~(in_s <= period.to_s), np.zeros(len(came))
    if is_outside.any():
        for name, rows in rows_by(came, "origin").items():
            if len(line := rows[is_outside[rows]]):
                rate = _rate_per_s(result, str(name), in_s[rows[~is_outside[rows]]], due_s[line].min(), period.to_s)
                faced_s[line] = np.arange(1, len(line) + 1) / rate
    in_s = np.where(is_outside, period.to_s + np.nan_to_num(faced_s), in_s)
    counted = np.flatnonzero(in_s > period.from_s)
    return Reading(
        (in_s - due_s)[counted],
        in_s[counted],
        lambda number: result.places.feature(came["origin"].iloc[counted[number]]),
        1.0,
        *_stalled(came["origin"][np.isnan(faced_s)], period),
    )


def place_of_wait(result: Result, wait: pd.Series) -> Place:
    """The feature, if the head of the queue was at it; or else the place on the way where people were held."""
    level, x, y, name = float(wait["level"]), float(wait["x"]), float(wait["y"]), str(wait["feature"])
    if result.places.is_near(name, np.array([x]), np.array([y]))[0]:
        return Place(name, level, x, y, name)
    return result.places.floor(level, x, y)


def _rate_per_s(result: Result, name: str, served_s: Floats, since_s: float, now_s: float) -> float:
    """At which a queue has lately moved; NaN if it has stopped."""
    per_minute = result.capacities["per_minute"][result.capacities["feature"] == name].fillna(_DOOR_PER_MINUTE).max()
    nominal, window_s = float(per_minute) / SECONDS_PER_MINUTE, min(now_s - since_s, _RATE_S)
    served = int((served_s > now_s - window_s).sum())
    if not served and ((window_s >= _STALLED_S and nominal * window_s >= _STALLED) or window_s == _RATE_S):
        return math.nan
    return (served + nominal * _NOMINAL_S) / (window_s + _NOMINAL_S)


def _stalled(features: pd.Series, period: Period) -> tuple[float, str]:
    """An alarm ends every wait, so then nothing is left in doubt."""
    if features.empty or period.has_alarm:
        return 0.0, ""
    return math.inf, f'The run ends while people wait at "{features.iloc[0]}", which lets nobody through.'
