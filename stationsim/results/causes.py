"""Where most time was lost, and why: told from the records of those who lost it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from stationsim.results.figures import SECONDS_PER_MINUTE, compute_feature_use, compute_flows
from stationsim.results.narrative import format_duration, format_time
from stationsim.results.places import NEAR_M

if TYPE_CHECKING:
    from stationsim.results.result import Result

LONG_QUEUE = 10
AT_CAPACITY = 0.9  # of the nominal rate
_WORTH_TELLING = 0.25  # of the time lost on the way to a feature
_LAG_S = 10  # a queue is at its longest about when what held it ends
_MOST_HEADS = 2000  # among which the busiest place is looked for


def rank_places(result: Result, most: int = 5) -> pd.DataFrame:
    """Where people queued, worst first: `feature`, `person_minutes`, when the queue first became long (`first_s`),
    for how long it was so in all (`lasted_s`), and a `sentence` on when and why.
    """
    use = compute_feature_use(result).query("kind != 'platform_edge' and person_minutes >= 1")
    ranked, flows = use.nlargest(most, "person_minutes"), compute_flows(result)
    rows = [
        (name, row["person_minutes"], *_explain(result, str(name), row.to_dict(), flows))
        for name, row in ranked.iterrows()
    ]
    return pd.DataFrame(rows, columns=["feature", "person_minutes", "first_s", "lasted_s", "sentence"])


def _explain(result: Result, name: str, use: dict[Any, Any], flows: pd.DataFrame) -> tuple[float, float, str]:
    samples, clock_s = result.after_warm_up.queues, result.summary["start_clock_s"]
    queue = samples[samples["feature"] == name].set_index("t")[["queue", "outside"]].sum(axis=1)
    peak_s, is_long = float(queue.index[int(queue.argmax())]), queue >= LONG_QUEUE
    first_s, lasted_s = queue.index[is_long].min(), np.diff(queue.index, prepend=queue.index[0])[is_long].sum()
    when = f"The queue reached {queue.max():,.0f} at {format_time(peak_s, clock_s)}"
    if lasted_s:
        when += f", and was {LONG_QUEUE} or more for {format_duration(lasted_s)} in all"
    waits = _waits_on_the_way(result, name, use["kind"])
    parts = (
        _state(result, name, use, peak_s, flows),
        _riders(result, waits, peak_s),
        _held_short(result, name if use["kind"] != "one_way" else None, waits),
    )
    return first_s, lasted_s, " ".join([f"{when}.", *filter(None, parts)])


def _waits_on_the_way(result: Result, name: str, kind: str) -> pd.DataFrame:
    """A queue goes on across a one-way line, and is recorded at the portal beyond it."""
    waits = result.waits[result.waits["t_end"] > result.summary["warm_up_s"]]
    if kind != "one_way":
        return waits[waits["feature"] == name]
    crossed = waits.merge(result.crossings.loc[result.crossings["feature"] == name, ["id", "t"]], on="id")
    return crossed[(crossed["t_start"] <= crossed["t"]) & ~(crossed["t_passed"] < crossed["t"])]


def _state(result: Result, name: str, use: dict[Any, Any], peak_s: float, flows: pd.DataFrame) -> str:
    actions = result.actions[(result.actions["feature"] == name) & (result.actions["t"] <= peak_s - _LAG_S)][
        "action"
    ].tolist()
    states = {"close": "was closed", "hold": "was held by crowd control", "stop": "stood still, and served as a stair"}
    if actions and actions[-1] in states:
        return f"It {states[actions[-1]]}."
    nominal = f"{use['per_minute']:,.{int(use['per_minute'] < 10)}f}"
    around = flows.loc[(flows.index >= peak_s) & (flows.index <= peak_s + SECONDS_PER_MINUTE), flows.columns == name]
    if (passed := around.to_numpy().max(initial=0)) >= AT_CAPACITY * use["per_minute"]:
        return f"It ran at its capacity of {nominal} a minute."
    held_s = sum(each["seconds"] for each in result.summary["hazards"] if each["feature"] == name)
    held = f" A full landing held boarding for {format_duration(held_s)} in all." if held_s else ""
    return f"It passed {passed:,.0f} of a nominal {nominal} in the busiest minute then.{held}"


def _riders(result: Result, waits: pd.DataFrame, peak_s: float) -> str:
    """Of those who were in the queue at its longest."""
    then = waits[(waits["t_start"] <= peak_s) & ((waits["t_end"] >= peak_s) | (waits["place_in_line"] > 0))]
    origins = result.journeys["origin"][result.journeys["id"].isin(then["id"])]
    counts = origins[origins.isin(result.headways_s)].value_counts()
    if not (named := list(counts.index[counts > _WORTH_TELLING * len(origins)])):
        return ""
    return f"Of those held up then, {counts[named].sum() / len(origins):.0%} came off trains at {' and '.join(named)}."


def _held_short(result: Result, name: str | None, waits: pd.DataFrame) -> str:
    """Somebody's queueing ends at whatever held them up. `name` is the feature, if that can hold anybody."""
    away = waits[
        ~result.places.is_near(name, waits["x"].to_numpy(), waits["y"].to_numpy()) & (waits["place_in_line"] == 0)
    ]
    total_s = waits["wait_s"].sum()
    if not away["wait_s"].sum() > _WORTH_TELLING * total_s:
        return ""
    heads, lost_s = away[["x", "y"]].to_numpy(), away["wait_s"].to_numpy()
    tried = np.argsort(-lost_s, kind="stable")[:_MOST_HEADS]
    near = max(KDTree(heads).query_ball_point(heads[tried], NEAR_M), key=lambda rows: lost_s[rows].sum())
    if (share := lost_s[near].sum() / total_s) <= _WORTH_TELLING:
        return ""
    centre = np.average(heads[near], axis=0, weights=lost_s[near])
    head = away.iloc[near[int(np.linalg.norm(heads[near] - centre, axis=1).argmin())]]
    place = result.places.floor(head["level"], head["x"], head["y"])
    return f"Of the time lost, {share:.0%} was in a queue on the way, whose head is at this place: {place.text}."
