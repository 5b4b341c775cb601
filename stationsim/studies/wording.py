"""A study's answer in words, for the terminal and the report alike."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from stationsim.results.narrative import DEFAULT_SCENARIO_NOTICE
from stationsim.studies.differences import BETTER, TOO_FEW, UNCLEAR, UNFINISHED, WORSE, has_as_many_people
from stationsim.studies.limits import QUEUES, Limit, Test, first_of, lead_of
from stationsim.studies.outcome import LABELS
from stationsim.studies.study import Case

_ORDINALS = ("First", "Second", "Third")
_MOST_VARIANTS_TOLD = 40
_DASH = "\N{EN DASH}"


def tell_value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def tell_values(values: Mapping[str, object]) -> str:
    return ", ".join(f"{key.removeprefix('feature.')}={tell_value(value)}" for key, value in values.items())


def tell_number(value: float | None, form: str = ",.1f") -> str:
    return _DASH if value is None or not math.isfinite(value) else format(value, form)


def tell_interval(row: Mapping[Any, Any], form: str = ",.1f") -> str:
    is_known = row["low"] is not None and not math.isnan(row["low"])
    return f"{tell_number(row['low'], form)} to {tell_number(row['high'], form)}" if is_known else _DASH


def tell_comparison(table: pd.DataFrame, cases: Sequence[Case]) -> list[str]:
    """A sentence for each option, and under it the figures that differ."""
    lines = []
    for case in cases[1:]:
        rows = table[table["option"] == case.name].to_dict("records")
        summed = _sum_up([row["verdict"] for row in rows])
        if not has_as_many_people(cases[0], case):
            own, first = (tell_number(pd.Series(each.values("people")).mean(), ",g") for each in (case, cases[0]))
            summed = f"not comparable, as it does not have the same number of people: {own} against {first}"
        lines.append(f"{case.name}, against {cases[0].name}: {summed}.")
        for row in rows:
            if row["verdict"] != UNCLEAR or row["figure"] in ("mean_time_s", "unaided_s"):
                means = f"{tell_number(row['baseline'])} to {tell_number(row['mean'])}"
                change = f"{tell_number(row['difference'], '+,.1f')} ({tell_interval(row, '+,.1f')})"
                lines.append(f"  {LABELS[row['figure']]:31} {means:20} {change:30} {row['verdict']}")
    if any(case.variant.occupied_m2 for case in cases):
        lines.append(f"The occupancy of each level is reckoned on the floor of {cases[0].name}.")
    return lines + _tell_unfinished(cases)


def _sum_up(verdicts: list[str]) -> str:
    if not verdicts or TOO_FEW in verdicts:
        return "too few runs to tell"
    counts = [f"{each} in {verdicts.count(each)}" for each in (BETTER, WORSE) if each in verdicts]
    summed = f"{' and '.join(counts)} of {len(verdicts)} figures" if counts else UNCLEAR
    if not counts and {"lower", "higher"} & set(verdicts):
        summed = "neither clearly better nor clearly worse"
    return summed + f"; unfinished runs leave {verdicts.count(UNFINISHED)} not comparable" * (UNFINISHED in verdicts)


def tell_sweep(table: pd.DataFrame, keys: list[str], cases: Sequence[Case]) -> list[str]:
    """The main figures of each variant as a table, with their 95% intervals."""
    first = "unaided_s" if (table["figure"] == "unaided_s").any() else "mean_time_s"
    columns: dict[str, list[str]] = {}
    for figure in (first, "delay_person_min", "longest_queue", "criteria_failed", "criteria_undecided"):
        if rows := table[table["figure"] == figure].to_dict("records"):
            columns |= {key: [tell_value(row[key]) for row in rows] for key in keys}
            columns[LABELS[figure]] = [tell_mean(row) for row in rows]
    text = pd.DataFrame(columns).to_string(index=False, max_rows=_MOST_VARIANTS_TOLD)
    heading = f"{len(cases):,} variants of {cases[0].variant.title}."
    means = table[table["figure"] == first].reset_index().dropna(subset="mean").sort_values("mean")
    if len(means) > 1:
        ends = [f"{means['mean'].iloc[end]:,.1f} with {cases[means.index[end]].name}" for end in (0, -1)]
        heading += f" {LABELS[first]} runs from {ends[0]} to {ends[1]}"
        heading += f", and {len(cases) - len(means):,} have none." if len(means) < len(cases) else "."
    return [heading, *(f"  {line}" for line in text.splitlines()), *_tell_unfinished(cases)]


def tell_mean(row: Mapping[Any, Any]) -> str:
    if math.isnan(row["mean"]):
        return "failed" if not row["runs"] else "unfinished" if row["unfinished"] else _DASH
    return tell_number(row["mean"]) + f" ± {tell_number(row['high'] - row['mean'])}" * (row["runs"] > 1)


def _tell_unfinished(cases: Sequence[Case]) -> list[str]:
    lines = [DEFAULT_SCENARIO_NOTICE] * any(case.variant.is_default for case in cases)
    outcomes = [outcome for case in cases for outcome in case.outcomes.values()]
    if stranding := sum(bool(outcome.status) for outcome in outcomes):
        lines.append(
            f"In {stranding:,} of {len(outcomes):,} runs somebody is stuck or trapped, or time ran out to leave."
        )
    if unfinished := sum(bool(outcome.figures["unfinished"]) for outcome in outcomes):
        lines.append(
            f"{unfinished:,} of {len(outcomes):,} runs ended with journeys unfinished. "
            '"Time taken" and "delay" count them until the end; "journey" leaves them out.'
        )
    return lines


def name_test(test: Test) -> str:
    return f"The queue at {test.name} stays bounded" if test.set == QUEUES else test.name


def tell_demand(limit: Limit, rounded: Callable[[float], int] = math.ceil) -> str:
    """A demand that fails is rounded up, and one that passes down, so that neither is taken for the other."""
    low, high = limit.interval
    if not any(each.below for each in limit.brackets.values()):
        return f"every demand tried, down to {high:.0f}%"
    if math.isinf(high):
        return f"{rounded(limit.percent)}% or more (in {len(limit.failing)} of {len(limit.brackets)} seeds)"
    return f"{rounded(limit.percent)}% ({math.floor(low)} to {math.ceil(high)})"


def _tell_event(limit: Limit) -> str:
    if limit.test.set == QUEUES and limit.element != limit.test.name:
        return f"a queue on the way to {limit.test.name} grows without bound, with its head {limit.place}"
    if limit.test.set == QUEUES:
        return f"the queue at {limit.test.name} grows without bound" + (f" ({limit.place})" if limit.place else "")
    where = f"at {limit.place}" if limit.place == limit.element else limit.place
    return f'"{limit.test.name}" fails' + (f" {where}" if limit.place else "")


def tell_headroom(
    limits: list[Limit],
    undecided: tuple[float, dict[str, Any]] | None,
    percents: list[float],
    refusals: Mapping[float, str],
    most: int,
) -> list[str]:
    if not limits:
        return ["No run finished, so the headroom is not known."]
    first, failing, highest = first_of(limits), [limit for limit in limits if limit.failing], max(percents)
    if failing:
        failing.insert(0, failing.pop(failing.index(lead_of(limits))))
    earliest = min((limit.earliest for limit in limits if not math.isnan(limit.earliest)), default=math.inf)
    if undecided:
        percent, row = undecided
        lines = [f'The headroom is undecided: at {percent:g}%, "{row["criterion"]}" cannot be judged. {row["reason"]}']
    elif not failing:
        lines = [f"Copes with every demand tried, up to {first.percent:.0f}%."]
    elif not any(each.below for each in first.brackets.values()):
        lines = [f"Does not cope even with {earliest:g}% of its demand: {_tell_event(limits[0])}."]
    else:
        lines = [f"Copes up to {tell_demand(first, math.floor)} of its demand; then {_tell_event(failing[0])}."]
    if earliest < first.interval[0]:
        lines.append(f"One seed or more failed already at {earliest:g}%.")
    elements = list(dict.fromkeys(limit.element for limit in failing if limit.element))
    for ordinal, element in zip(_ORDINALS[:most], elements, strict=False):
        own = [limit for limit in limits if limit.failing and limit.element == element]
        lines += [
            f"  {ordinal} to fail: {element}",
            *(f"    at {tell_demand(each)} {_tell_event(each)}" for each in own),
        ]
    for limit in failing:
        if limit.element not in elements[:most] and limit.test.set != QUEUES:
            lines.append(f"  At {tell_demand(limit)} {_tell_event(limit)}")
    lines += [f"  Nothing else fails up to {highest:g}%."] * (0 < len(elements) < most)
    if higher := [percent for percent in refusals if percent > highest]:
        lines.append(f"At {min(higher):g}% the scenario is refused: {refusals[min(higher)]}")
    return lines


def tell_scaling(through_growth: float | None) -> str:
    if through_growth is None:
        return "Scaled: the station's own demand, and the load that stays on its trains. Set through_growth to hold it."
    return f"Scaled: the station's own demand. The load that stays on its trains has through_growth {through_growth:g}."


def tell_remedies(table: pd.DataFrame, percent: float) -> list[str]:
    if table.empty:
        return [f"At {percent:g}% none of the simple remedies fits a place where people queue."]
    lines = [f"Remedies at {percent:g}%, by the person-minutes that they save:"]
    for row in table.to_dict("records"):
        saved = f"{tell_number(row['saved_person_min'], ',.0f')} ({tell_interval(row, ',.0f')}), " * bool(row["pairs"])
        lines.append(f"  {row['remedy']}: {saved}{row['verdict']}")
    return lines
