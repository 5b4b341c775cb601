"""Simple changes where people queue longest, ranked by the time that they save."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd

from stationsim.inputs.errors import InputError
from stationsim.inputs.features import Flight
from stationsim.inputs.layout import Layout
from stationsim.results.figures import SECONDS_PER_MINUTE
from stationsim.studies.differences import OTHER_PEOPLE, UNFINISHED, compute_differences
from stationsim.studies.study import Case, Study, tabulate_features
from stationsim.studies.variant import Variant

_WORST_PLACES, _WORST_OF_A_KIND = 6, 2
_LEAST_PERSON_MINUTES, _LEAST_SHARE = 1, 0.1  # of the queueing at the worst place
_WIDER_M = 1.0
_COLUMNS = ["remedy", "saved_person_min", "low", "high", "pairs", "verdict"]

Changes = Mapping[str, object]


def rank_remedies(study: Study, baseline: Case, variant_with: Callable[[Changes], Variant]) -> pd.DataFrame:
    """What is saved is all the time taken, so that a detour or a longer wait further on counts against a remedy."""
    variants, refusals = {}, {}
    for name, changes in dict(_suggest(baseline)).items():
        try:
            variants[name] = variant_with(changes).with_people_of(baseline.variant)
        except InputError as error:
            refusals[name] = str(error)
    cases = study.run(variants)
    refusals |= {case.name: case.refusal for case in cases if case.refusal}
    table = compute_differences(baseline, [case for case in cases if not case.refusal], ["mean_time_s"])
    people = pd.Series(baseline.values("people"), dtype=float).mean()
    saved = -table[["difference", "high", "low"]].astype(float) * people / SECONDS_PER_MINUTE
    table = table.assign(
        remedy=table["option"], saved_person_min=saved["difference"], low=saved["high"], high=saved["low"]
    )
    table = table.assign(counts=~table["verdict"].isin([UNFINISHED, OTHER_PEOPLE]))
    table = table.sort_values(["counts", "saved_person_min"], ascending=False, kind="stable")
    refused = [{"remedy": name, "pairs": 0, "verdict": f"does not fit: {cause}"} for name, cause in refusals.items()]
    return pd.DataFrame([*table[_COLUMNS].to_dict("records"), *refused], columns=_COLUMNS)


def _suggest(baseline: Case) -> Iterator[tuple[str, Changes]]:
    layout, use = baseline.variant.read().layout, tabulate_features([baseline])
    heads = [(name, each["queue_element"]) for run in baseline.outcomes.values() for name, each in run.features.items()]
    held_short = Counter(name for name, element in heads if element != name)  # so that enlarging it would not help
    is_cause = use["feature"].map(held_short) <= len(baseline.outcomes) / 2
    use = use[is_cause & ~use["kind"].isin(["platform_edge", "lift"])].sort_values(
        "person_minutes", ascending=False, kind="stable"
    )
    use = use[use["person_minutes"] >= max(_LEAST_PERSON_MINUTES, _LEAST_SHARE * use["person_minutes"].max())]
    for name in use.groupby("kind").head(_WORST_OF_A_KIND)["feature"][:_WORST_PLACES]:
        yield from _enlarge(layout, name)
        for flight in [each for each in layout.flights if each.name == name][:1]:
            if other := _escalator_to_reverse(layout, flight):
                events = [{"at": 0, "reverse": other}, *baseline.variant.scenario.get("event", [])]
                yield f"Reverse {other}", {"event": events}


def _enlarge(layout: Layout, name: str) -> Iterator[tuple[str, Changes]]:
    def named(records: tuple[Any, ...]) -> list[Any]:
        return [each for each in records if each.name == name]

    key = f"feature.{name}"
    for noun, lines in (("gate", named(layout.gates)), ("machine or desk", named(layout.services))):
        if lines:
            yield f"One more {noun} at {name}", {f"{key}.count": sum(line.count for line in lines) + 1}
    for flight in named(layout.flights)[:1]:
        if flight.kind != "escalator":
            yield f"Widen {name} by {_WIDER_M:g} m", {f"{key}.width": flight.width + _WIDER_M}
    if lines := named(layout.entrances):
        width_m = sum(line.geometry.length for line in lines)
        changes = {f"{key}.width": width_m + _WIDER_M}
        if per_minute := sum(line.per_minute or 0 for line in lines):
            changes[f"{key}.per_minute"] = per_minute * (width_m + _WIDER_M) / width_m
        yield f"Widen {name} by {_WIDER_M:g} m", changes


def _escalator_to_reverse(layout: Layout, crowded: Flight) -> str | None:
    """The nearest other one between the same levels; beside a crowded escalator, one that runs the other way."""
    ways = {(crowded.to_level, crowded.from_level)}
    ways |= set() if crowded.kind == "escalator" else {(crowded.from_level, crowded.to_level)}
    others = [each for each in layout.flights if each.kind == "escalator" and (each.from_level, each.to_level) in ways]
    nearest = min(others, key=lambda each: each.geometry.distance(crowded.geometry), default=None)
    return nearest.name if nearest else None
