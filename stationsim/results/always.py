"""The criteria that every run has, whichever are chosen. Each has a limit of 0."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from stationsim.results.figures import compute_feature_use, count_stranded
from stationsim.results.measures import UNRECORDED
from stationsim.results.narrative import format_time
from stationsim.results.period import Period
from stationsim.results.places import Place
from stationsim.results.reading import Reading

if TYPE_CHECKING:
    from stationsim.results.result import Result

_SIZES, _BUSY = {"width", "count", "capacity"}, 0.5
# The name of each, and the form of its value.
ALWAYS = {
    "stranded": ("Nobody is stuck in a jam, trapped or turned back", "{:,.0f}"),
    "runaway_queues": ("No queue runs away", "{:,.0f}"),
    "needing_help": ("Everybody who needs a step-free way has one", "{:,.0f} without"),
    "full_landing_s": ("No escalator's landing fills", "{:g} s"),
    "cut_off": ("The evacuation finishes within the run", ""),
    "partial": ("The run went on to its end", ""),
    "warm_up": ("The run goes on past its warm-up", ""),
    "unsimulated": ("The run covers the busiest time and any alarm", ""),
    "unrecorded": ("The result has all that the verdict needs", ""),
    "plan_slips": ("The plan has no slip that flatters the run", ""),
    "assumed_sizes": ("No busy feature has an assumed size", ""),
    "without_train": ("Everybody who is bound for a train gets one", ""),
    "train_loads": ("The load of the trains is known", ""),
    "unbrought": ("The trains have room to bring everybody", ""),
    "narrow_ways_in": ("Everybody who needs a step-free way can come in", ""),
    "dropped_errands": ("Everybody can do their errands", ""),
    "applicable": ("Some of the chosen criteria apply", ""),
}


def read_always(result: Result, whole: Period) -> Iterator[tuple[str, Reading, Period]]:
    summary = result.summary
    yield "stranded", _stranded(result, count_stranded(result), ("stuck", "trapped")), whole
    if result.service:
        yield "runaway_queues", _runaways(result), result.service
    if summary["needing_help"]:
        yield "needing_help", _stranded(result, summary["needing_help"], ("needing help",)), whole
    if (result.capacities["kind"] == "escalator").any():
        yield "full_landing_s", _full_landings(result), whole
    if summary["evacuation"]:
        is_cut_off = summary["evacuation"]["cut_off"]
        yield "cut_off", Reading.unknown("The run ends first. Give it a later end.") if is_cut_off else Reading(), whole
    if summary["partial"]:
        stopped = format_time(summary["simulated_s"], summary["start_clock_s"])
        yield "partial", Reading.unknown(f"It had only got as far as {stopped}."), whole
    if result.is_migrated:
        yield "unrecorded", Reading.unknown(UNRECORDED), whole
    doubts = [*summary["doubts"], *_assumed_sizes(result)]
    for measure in dict.fromkeys(each["measure"] for each in doubts):
        yield measure, _doubted(result, [each for each in doubts if each["measure"] == measure]), whole


def _stranded(result: Result, count: int, states: tuple[str, ...]) -> Reading:
    """Placed at the largest group; or, of those turned back, at what they could not reach."""
    if not count:
        return Reading()
    if groups := [each for each in result.summary["stranded"] if each["state"] in states]:
        largest, since_s = max(groups, key=lambda each: each["people"]), min(each["since_s"] for each in groups)
        place = result.places.floor(largest["level"], largest["x"], largest["y"])
    else:
        turned = result.journeys[result.journeys["diverted"] == 1]
        place, since_s = result.places.feature(next(iter(turned["destination"].mode()), "")), turned["t_out"].min()
    return Reading(np.array([count]), np.array([since_s]), lambda _: place)


def _runaways(result: Result) -> Reading:
    if result.is_migrated:
        return Reading.unknown(UNRECORDED)
    found = sorted((each for each in result.overloads.values() if each.ratio > 1), key=lambda each: -each.ratio)
    times_s = np.array([each.first_s for each in found])
    return Reading(np.full(len(found), len(found)), times_s, lambda number: found[number].place)


def _full_landings(result: Result) -> Reading:
    hazards = sorted(result.summary["hazards"], key=lambda each: -each["seconds"])
    values = np.full(len(hazards), round(sum(each["seconds"] for each in hazards), 1))
    times_s = np.array([each["first_s"] for each in hazards])
    return Reading(values, times_s, lambda number: _place_of(result, hazards[number]))


def _assumed_sizes(result: Result) -> Iterator[dict[str, Any]]:
    """An import marks what it had to guess. A guess matters where half of the capacity that it gives is used."""
    guessed = {
        str(properties.get("name")): ", ".join(sorted(sizes))
        for feature in result.summary["inputs"].get("layout", {}).get("features", [])
        for properties in [feature.get("properties") or {}]
        if (sizes := _SIZES.intersection(str(properties.get("assumed")).split(", ")))
    }
    if guessed:
        use = compute_feature_use(result)["peak_use"].reindex(list(guessed)).sort_values(ascending=False)
        for name, share in use[use > _BUSY].items():
            reason = (
                f'The import assumed the {guessed[str(name)]} of "{name}", which ran at {share:.0%} of its capacity.'
            )
            advice = 'Give the real figure, and take it out of the feature\'s "assumed".'
            yield {"measure": "assumed_sizes", "reason": f"{reason} {advice}", "feature": name}


def _doubted(result: Result, doubts: list[dict[str, Any]]) -> Reading:
    first = doubts[0]
    more = f" There are {len(doubts) - 1:,} more of this kind." if len(doubts) > 1 else ""
    unknown = Reading.unknown(first["reason"][0].upper() + first["reason"][1:] + more)
    return replace(unknown, values=np.zeros(1), times_s=np.array([math.nan]), place=lambda _: _place_of(result, first))


def _place_of(result: Result, record: dict[str, Any]) -> Place:
    """Its own spot on a feature, where it has one."""
    if record.get("x") is None:
        return result.places.feature(record["feature"])
    return Place(record["feature"], record["level"], record["x"], record["y"], record["feature"])
