"""Measures of flow. They read demand: when people would have come to a feature if no queue had held them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stationsim.options import PEAK_S
from stationsim.results.figures import SECONDS_PER_MINUTE, capacities_of_kind, rows_by
from stationsim.results.period import Period
from stationsim.results.reading import Reading
from stationsim.results.waits import service_waits
from stationsim.station.rows import Floats

if TYPE_CHECKING:
    from stationsim.results.result import Result

BUSIEST_S = 900
_WINDOWS_S = range(PEAK_S, BUSIEST_S + 1, SECONDS_PER_MINUTE)
_CHANCE = 2.0  # standard deviations
_GOLDEN = 0.6180339887  # its multiples spread evenly


def measure_flow(result: Result, period: Period, kind: str) -> Reading | None:
    """People a minute for each gate, escalator or usable metre of stair, both directions added.

    Where some gates of a line are one-way, each direction is also read over the gates that it may use.
    """
    if (sizes := capacities_of_kind(result, kind, "size")).empty:
        return None
    values, times_s = list[Floats]([np.zeros(0)]), list[Floats]([np.zeros(0)])
    names, own_mean = list[str](), 0.0
    demand = compute_demand(result, period, list(sizes.index))
    for (name, part), rows in rows_by(demand, ["feature", "part"]).items():
        due_s, size = np.sort(demand["t"].to_numpy()[rows]), result.summary["part_sizes"].get(name, [sizes[name]])[part]
        values.append(peak_per_minute(due_s) / size)
        times_s.append(due_s.clip(max=period.to_s))
        names += [str(name)] * len(due_s)
        own_mean = max(own_mean, (due_s <= period.to_s).sum() * SECONDS_PER_MINUTE / period.length_s / size)
    for name in sizes.index.intersection(list(splits := result.summary.get("gates_by_direction", {}))):
        from_s, *by_direction = np.transpose(splits[name])
        for direction, gates in zip((1, -1), by_direction, strict=True):
            due_s = np.sort(demand["t"][(demand["feature"] == name) & (demand["direction"] == direction)].to_numpy())
            shares = 1 / gates[np.searchsorted(from_s, due_s, "right") - 1].clip(1)
            mean_shares = pd.Series(shares, pd.to_timedelta(due_s, "s")).rolling(f"{BUSIEST_S}s").mean()
            values.append(peak_per_minute(due_s) * mean_shares.to_numpy())
            times_s.append(due_s.clip(max=period.to_s))
            names += [str(name)] * len(due_s)
    reading = np.concatenate(values), np.concatenate(times_s)
    return Reading(*reading, lambda number: result.places.feature(names[number]), 0.0, *period.if_too_short(own_mean))


def peak_per_minute(due_s: Floats) -> Floats:
    """Up to each of these sorted times: the mean of the last 15 minutes, or of as few as 5 if that is clearly higher.

    So a short rush is not thinned out by the quiet round it, and a steady one is not judged by its luckiest minutes.
    """
    rates = np.zeros(len(due_s))
    for window_s in _WINDOWS_S:
        count = np.arange(1, len(due_s) + 1) - np.searchsorted(due_s, due_s - window_s, "right")
        rates = np.maximum(rates, (count - _CHANCE * np.sqrt(count * (1 - window_s / BUSIEST_S))) / window_s)
    return SECONDS_PER_MINUTE * rates


def compute_demand(result: Result, period: Period, features: list[str]) -> pd.DataFrame:
    """`feature, part, direction, t` for all who passed one of these or still queue for it.

    Riders are spread over a headway.
    """
    waits, crossings, journeys = service_waits(result, period), result.crossings, result.journeys
    passed = crossings[(crossings["feature"].isin(features) & (crossings["t"] <= period.to_s)).to_numpy()]
    is_waiting = waits["feature"].isin(features) & waits["t_passed"].isna() & (waits["on_feature"] == 0)
    waiting = waits[is_waiting.to_numpy()].assign(t=period.to_s)
    feature, part, direction, person, t = (
        np.append(passed[name].to_numpy(), waiting[name].to_numpy())
        for name in ("feature", "part", "direction", "id", "t")
    )
    # Waits are sorted by person and time, so each person's are a run of one running sum.
    span_s, lost_s = result.summary["simulated_s"] + 1, np.append(0, waits["wait_s"].cumsum())
    keys = (waits["id"] * span_s + waits["t_end"]).to_numpy(float)
    held_s = (
        lost_s[np.searchsorted(keys, person * span_s + t, "right")] - lost_s[np.searchsorted(keys, person * span_s)]
    )
    own = journeys.iloc[np.searchsorted(journeys["id"].to_numpy(), person)]
    due_s = t - held_s - (own["t_in"] - own["t_due"]).to_numpy(float)
    headway_s = own["origin"].map(result.headways_s).fillna(0).to_numpy(float).clip(max=BUSIEST_S)
    return pd.DataFrame(
        {
            "feature": feature,
            "part": part.astype(int),
            "direction": direction,
            "t": due_s + headway_s * (person * _GOLDEN % 1),
        }
    )[due_s >= period.from_s]
