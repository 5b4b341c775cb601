"""Measures of trains and platforms."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stationsim.results.figures import rows_by
from stationsim.results.narrative import format_time
from stationsim.results.period import Period
from stationsim.results.reading import Reading
from stationsim.station.rows import Floats

if TYPE_CHECKING:
    from stationsim.results.result import Result

_ALIKE = 0.9  # a train with this share of another's riders shows how that one would clear


def measure_clearance(result: Result, period: Period) -> Reading | None:
    if (trains := service_trains(result, period)) is None or trains.empty:
        return _without_trains(trains)
    opened_s, headway_s = trains["t"].to_numpy(float), trains["headway_s"].to_numpy(float)
    clearance_s = np.minimum(trains["clearance_s"].fillna(0).to_numpy(float), period.to_s - opened_s)
    is_open = (trains["uncleared"] > 0).to_numpy() & (not period.has_alarm)
    riders, may_reach, doubt = np.maximum(trains["alighted"].to_numpy(), trains["uncleared"].to_numpy()), 0.0, ""
    for number in np.flatnonzero(is_open):
        name = trains["platform"].iloc[number]
        whole = riders[(trains["platform"] == name).to_numpy() & ~is_open]
        if whole.max(initial=0) < _ALIKE * riders[number]:
            when = format_time(opened_s[number], result.summary["start_clock_s"])
            may_reach, doubt = math.inf, f'The run ends before "{name}" has cleared of the train of {when}.'
    return _by_train(result, trains, clearance_s / headway_s, opened_s + clearance_s, headway_s, may_reach, doubt)


def measure_left_behind(result: Result, period: Period) -> Reading | None:
    if (trains := service_trains(result, period)) is None or trains.empty:
        return _without_trains(trains)
    left_s = (trains["t"] + trains["dwell_s"]).fillna(period.to_s).to_numpy(float)
    return _by_train(result, trains, trains["left_behind"].to_numpy(float), left_s)


def measure_trains_missed(result: Result, period: Period) -> Reading | None:
    """Those still waiting go in turn, on trains that each take as many as the fullest did."""
    if (trains := service_trains(result, period)) is None or trains.empty:
        return _without_trains(trains)
    journeys = result.journeys
    people = journeys[((journeys["trains_missed"] > 0) & ~(journeys["t_out"] <= period.from_s)).to_numpy()]
    missed, boarded_s = people["trains_missed"].to_numpy(float, copy=True), people["t_out"].to_numpy(float, copy=True)
    headway_s = np.zeros(len(people))
    for name, rows in rows_by(people, "missed_at").items():
        own = result.trains[result.trains["platform"] == name]
        headway_s[rows], room = own["headway_s"].median(), own["boarded"].max()
        line = rows[~(boarded_s[rows] <= period.to_s)]
        line = line[np.argsort(-missed[line], kind="stable")]
        more = np.arange(len(line)) // room if room else np.zeros(len(line))
        missed[line] += more
        boarded_s[line] = own.loc[own["left_behind"] > 0, "t"].max() + (more + 1) * headway_s[line]
    return Reading(missed, boarded_s, lambda number: result.places.feature(people["missed_at"].iloc[number]), headway_s)


def service_trains(result: Result, period: Period) -> pd.DataFrame | None:
    """None if no train came at all before the period ended."""
    opened_s = result.trains["t"].to_numpy()
    if not (opened_s < period.to_s).any():
        return None
    return result.trains[(opened_s >= period.from_s) & (opened_s < period.to_s)]


def _without_trains(trains: pd.DataFrame | None) -> Reading | None:
    return None if trains is None else Reading.unknown("Every train came during the warm_up.")


def _by_train(
    result: Result,
    trains: pd.DataFrame,
    values: Floats,
    times_s: Floats,
    seconds_a_unit: Floats | float = 0.0,
    may_reach: float = 0.0,
    doubt: str = "",
) -> Reading:
    names = trains["platform"]
    return Reading(values, times_s, lambda at: result.places.feature(names.iloc[at]), seconds_a_unit, may_reach, doubt)
