"""Figures worked out from a result's tables, shared by the terminal summary and the report. None counts the warm-up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from stationsim.results.result import Result

SECONDS_PER_MINUTE = 60
JOURNEY_KEYS = ("origin", "destination", "type")


def compute_headline(result: Result) -> dict[str, float | None]:
    """The figures by which runs are compared; None where the run gives no value.

    Journey times cover finished journeys only. `left_behind` counts a person once for each train missed.
    """
    summary, durations_s = result.summary, completed_journeys(result)["duration_s"]
    result = result.after_warm_up
    until_s = np.full(len(result.journeys), summary["simulated_s"], float)
    if summary["evacuation"]:  # the alarm sends away those in the street, but not those aboard a train
        until_s[~result.journeys["origin"].isin(_platform_edges(result))] = summary["evacuation"]["start_s"]
    waits_s = result.journeys["t_in"].fillna(pd.Series(until_s, result.journeys.index)) - result.journeys["t_due"]
    figures = {
        **summary["people"],
        "peak_inside": result.occupancy["inside"].max(),
        "mean_journey_s": durations_s.mean(),
        "p95_journey_s": durations_s.quantile(0.95),
        "longest_wait_outside_s": waits_s.clip(lower=0).max(),
        "longest_queue": result.queues["queue"][~result.queues["feature"].isin(_platform_edges(result))].max(),
        "left_behind": result.trains["left_behind"].sum(),
        "last_exit_s": summary["last_exit_s"],
        "evacuation_s": summary["evacuation"] and summary["evacuation"]["duration_s"],
        "unaided_s": summary["evacuation"] and summary["evacuation"]["unaided_s"],
        "needing_help": summary["needing_help"],
    }
    return {name: None if pd.isna(value) else np.asarray(value).item() for name, value in figures.items()}


def count_stranded(result: Result) -> int:
    """Stuck, trapped or turned back. Those who need help for want of a step-free way have a figure of their own."""
    people = result.summary["people"]
    return int(people["stuck"] + people["trapped"] - result.summary["needing_help"] + result.journeys["diverted"].sum())


def completed_journeys(result: Result) -> pd.DataFrame:
    """Those who got where they were going. Somebody who gave up would flatter the journey times."""
    journeys = result.after_warm_up.journeys
    return journeys[(journeys["diverted"] == 0) & journeys["duration_s"].notna()]


def compute_queues(result: Result) -> pd.DataFrame:
    """For each feature, longest first: its `longest` queue inside, when (`longest_t`), its `mean`, `most_outside`,
    and the `person_minutes` spent in either.
    """
    result = result.after_warm_up
    by_feature = result.queues.groupby("feature", sort=False)
    table = by_feature.agg(longest=("queue", "max"), mean=("queue", "mean"), most_outside=("outside", "max"))
    table["longest_t"] = result.queues["t"].loc[by_feature["queue"].idxmax()].to_numpy()
    # Each sample stands for the time since the one before.
    times_s = np.unique(result.queues["t"])
    spans_s = np.diff(times_s, prepend=result.summary["warm_up_s"])
    waiting = (result.queues["queue"] + result.queues["outside"]) * spans_s[
        np.searchsorted(times_s, result.queues["t"])
    ]
    table["person_minutes"] = waiting.groupby(result.queues["feature"]).sum() / SECONDS_PER_MINUTE
    return table.sort_values("longest", ascending=False, kind="stable")


def compute_bottleneck_queues(result: Result) -> pd.DataFrame:
    """`compute_queues` without platform edges, where people wait for the timetable and not for each other."""
    return compute_queues(result).drop(index=_platform_edges(result), errors="ignore")


def _platform_edges(result: Result) -> list[str]:
    return list(capacities_of_kind(result, "platform_edge", "size").index)


def capacities_of_kind(result: Result, kind: str, column: str) -> pd.Series[float]:
    """A column of `capacities` for the features of one kind, by name."""
    own = result.capacities["kind"].to_numpy() == kind
    return pd.Series(result.capacities[column].to_numpy()[own], result.capacities["feature"].array[own])


def compute_passages(result: Result) -> pd.DataFrame:
    """`feature, t` for everybody who passes a feature in either direction, entrances and platform edges included."""
    journeys = result.journeys
    coming_in = journeys.loc[journeys["origin"].isin(result.ways_in), ["origin", "t_in"]]
    parts = [result.crossings[["feature", "t"]], coming_in, journeys[["exit", "t_out"]]]
    return pd.concat([part.set_axis(["feature", "t"], axis=1) for part in parts], ignore_index=True).dropna()


def compute_flows(result: Result) -> pd.DataFrame:
    """People passing each feature (columns) in the minute up to each sampled time (index), both directions added."""
    times_s = result.occupancy["t"].to_numpy()
    flows = {}
    for feature, passages in compute_passages(result).groupby("feature")["t"]:
        passed_s = np.sort(passages.to_numpy())
        so_far = np.searchsorted(passed_s, [times_s - SECONDS_PER_MINUTE, times_s], side="right")
        flows[feature] = so_far[1] - so_far[0]
    return pd.DataFrame(flows, index=times_s)


def compute_feature_use(result: Result) -> pd.DataFrame:
    """For each feature: `kind`, `per_minute` (capacity), `people`, `busiest_minute`, `peak_use`, and its queues.

    `busiest_minute` is the most people in any 60 s, and `peak_use` is that over the capacity.
    """
    passages = compute_passages(result).query(f"t >= {result.summary['warm_up_s']}").groupby("feature")["t"]
    flows = pd.DataFrame({"people": passages.size(), "busiest_minute": passages.agg(count_busiest)})
    capacities = result.capacities.set_index("feature")
    table = capacities.reindex(capacities.index.union(flows.index, sort=False)).join(flows)
    table = table.fillna({"kind": "count_line", "people": 0, "busiest_minute": 0})
    table = table.assign(peak_use=table["busiest_minute"] / table["per_minute"]).join(compute_queues(result))
    return table.assign(
        mean_wait_s=SECONDS_PER_MINUTE * table["person_minutes"] / table["people"].where(table["people"] > 0)
    )


def compute_journey_times(result: Result, by: Sequence[str] = ("origin", "exit")) -> pd.DataFrame:
    """Finished journeys, commonest first: `people`, `mean_s`, `p95_s`, `mean_delay_s`, `p95_delay_s`."""
    groups = completed_journeys(result).groupby(list(by))
    durations_s, delays_s = groups["duration_s"], groups["delay_s"]
    times = {"people": groups.size(), "mean_s": durations_s.mean(), "p95_s": durations_s.quantile(0.95)}
    table = pd.DataFrame(times | {"mean_delay_s": delays_s.mean(), "p95_delay_s": delays_s.quantile(0.95)})
    return table.sort_values("people", ascending=False, kind="stable").reset_index()


def compute_platform_clearance(result: Result) -> pd.DataFrame:
    """For each platform edge: `mean_clearance_s`, `longest_clearance_s`, and the `worst_share` of a headway."""
    trains = result.after_warm_up.trains
    return (
        trains.assign(share=trains["clearance_s"] / trains["headway_s"])
        .groupby("platform")
        .agg(
            mean_clearance_s=("clearance_s", "mean"),
            longest_clearance_s=("clearance_s", "max"),
            worst_share=("share", "max"),
        )
    )


def compute_platforms(result: Result) -> pd.DataFrame:
    """A row for each `platform` edge, with its use and its clearance."""
    return compute_platform_use(result).join(compute_platform_clearance(result)).reset_index()


def compute_exit_use(result: Result) -> pd.DataFrame:
    """After the alarm, for each `exit`: `people`, their `share`, and `last_s`."""
    alarm_s = result.summary["evacuation"]["start_s"]
    left_s = result.journeys[result.journeys["t_out"] > alarm_s].groupby("exit")["t_out"]
    table = pd.DataFrame(
        {"people": left_s.size(), "share": left_s.size() / left_s.size().sum(), "last_s": left_s.max() - alarm_s}
    )
    return table.sort_values("people", ascending=False, kind="stable").reset_index()


def compute_platform_use(result: Result) -> pd.DataFrame:
    """For each platform edge: `trains`, totals of `alighted`, `boarded` and `left_behind`, and `most_left_behind`."""
    return result.after_warm_up.trains.groupby("platform").agg(
        trains=("t", "size"),
        alighted=("alighted", "sum"),
        boarded=("boarded", "sum"),
        left_behind=("left_behind", "sum"),
        most_left_behind=("left_behind", "max"),
    )


def rows_by(table: pd.DataFrame, keys: str | list[str]) -> dict[Any, Any]:
    """The positions of each group's rows."""
    return table.groupby(keys).indices if len(table) else {}


def count_busiest(times_s: pd.Series[float], window_s: float = SECONDS_PER_MINUTE) -> int:
    """The most of these moments that any window so long holds."""
    passed_s = np.sort(times_s.to_numpy())
    return int((np.searchsorted(passed_s, passed_s + window_s) - np.arange(len(passed_s))).max(initial=0))
