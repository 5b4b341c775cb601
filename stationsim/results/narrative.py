"""A result in words: what went wrong, and the short summary for a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from stationsim.results.figures import (
    completed_journeys,
    compute_bottleneck_queues,
    compute_headline,
    compute_platform_use,
)

if TYPE_CHECKING:
    from stationsim.results.result import Result

MOST_NAMED = 5
DEFAULT_SCENARIO_NOTICE = "No scenario was given, so this run is an evacuation at a default occupancy."
_STRANDED_CAUSES = {
    "trapped": "with no open way out",
    "needing help": "with no step-free way out",
    "stuck": "making no progress though the way is open",
}


@dataclass(frozen=True)
class Finding:
    """Something a planner must know before trusting the averages."""

    subject: str
    detail: str
    severe: bool


def format_time(t_s: float, start_clock_s: float | None) -> str:
    """A moment of the run: the time of day if the scenario has a clock, otherwise seconds from the start."""
    if start_clock_s is None:
        return f"{t_s:,.0f} s"
    minutes, seconds = divmod(round(start_clock_s + t_s), 60)
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}:{seconds:02}"


def format_duration(duration_s: float) -> str:
    """Seconds up to two minutes, then minutes and seconds."""
    minutes, seconds = divmod(round(duration_s), 60)
    return f"{duration_s:.0f} s" if minutes < 2 else f"{minutes} min {seconds:02} s"


def format_people(count: float) -> str:
    """A count with its noun: "1 person", "1,200 people"."""
    return "1 person" if count == 1 else f"{count:,.0f} people"


def describe_regimes(summary: dict[str, Any]) -> str:
    """Each regime's share of the time that people spent inside."""
    return ", ".join(f"{regime} {share:.0%}" for regime, share in summary["regime_shares"].items())


def describe_speed(summary: dict[str, Any]) -> str:
    """How long the stepping took."""
    wall_s = summary["engine_wall_s"]
    rate = f" ({summary['person_steps'] / wall_s:,.0f} person-steps a second)" if wall_s else ""
    return f"{format_duration(summary['simulated_s'])} simulated in {wall_s:.1f} s on {summary['device']}{rate}"


def list_findings(result: Result) -> list[Finding]:
    """Everything that went wrong in the run, the severe first."""
    return [*_find_stranded(result.summary), *_find_hazards(result.summary), *_find_unserved(result)]


def describe_result(result: Result) -> str:
    """A run's summary for a terminal."""
    summary, headline = result.summary, compute_headline(result)
    rows = [("People", "{entered:,} entered = {left:,} left + {inside:,} inside".format(**summary["people"]))]
    if headline["evacuation_s"] is not None:
        rows.append(("Evacuation", format_duration(headline["evacuation_s"])))
    elif headline["unaided_s"] is not None:
        rows.append(("Evacuation", f"{format_duration(headline['unaided_s'])} for those who need no help"))
    mean_s, p95_s = headline["mean_journey_s"], headline["p95_journey_s"]
    if mean_s is not None and p95_s is not None:
        counted = f"of the {len(completed_journeys(result)):,} finished" + " after the warm-up" * bool(
            summary["warm_up_s"]
        )
        rows.append(
            ("Journeys", f"mean {format_duration(mean_s)}, 95th percentile {format_duration(p95_s)}, {counted}")
        )
    queues = compute_bottleneck_queues(result)
    for label, column in (("Longest queues", "longest"), ("Held outside", "most_outside")):
        if longest := [f"{name} {people:,.0f}" for name, people in queues[column].nlargest(3).items() if people]:
            rows.append((label, ", ".join(longest)))
    rows += [(finding.subject, finding.detail) for finding in list_findings(result)]
    rows += [("Regimes", describe_regimes(summary)), ("Speed", describe_speed(summary))]
    notices = [DEFAULT_SCENARIO_NOTICE] if summary["default_scenario"] else []
    lines = [f"  {label:<15} {text}" for label, text in rows]
    return "\n".join([f"{summary['title']}, seed {summary['seed']}", *notices, *lines])


def _find_stranded(summary: dict[str, Any]) -> Iterator[Finding]:
    if summary["partial"]:
        stopped = format_time(summary["simulated_s"], summary["start_clock_s"])
        yield Finding("Partial", f"The run had only got as far as {stopped}.", severe=True)
    counts = summary["people"] | {"needing help": summary["needing_help"]}
    counts["trapped"] -= summary["needing_help"]
    for state, cause in _STRANDED_CAUSES.items():
        if count := counts[state]:
            groups = [group for group in summary["stranded"] if group["state"] == state]
            places = [
                f"{group['people']:,} on level {group['level']:g} near ({group['x']:.1f}, {group['y']:.1f}) "
                f"since {format_time(group['since_s'], summary['start_clock_s'])}"
                for group in sorted(groups, key=lambda group: -group["people"])
            ]
            yield Finding(state.capitalize(), _list_after(f"{format_people(count)} {cause}", places), severe=True)
    if summary["evacuation"] and summary["evacuation"]["cut_off"]:
        lasted = format_duration(summary["simulated_s"] - summary["evacuation"]["start_s"])
        yield Finding("Cut off", f"The evacuation was unfinished when the run ended, {lasted} into it.", severe=True)


def _find_hazards(summary: dict[str, Any]) -> Iterator[Finding]:
    for hazard in sorted(summary["hazards"], key=lambda hazard: -hazard["seconds"]):
        lasted = format_duration(hazard["seconds"]) if hazard["seconds"] >= 1 else "under 1 s"
        first = format_time(hazard["first_s"], summary["start_clock_s"])
        yield Finding("Hazard", f"{hazard['feature']}: {hazard['kind']} for {lasted}, first at {first}.", severe=True)


def _find_unserved(result: Result) -> Iterator[Finding]:
    if diverted := int(result.journeys["diverted"].sum()):
        detail = "had no open way to their destination and left by the street. Journey times leave them out."
        yield Finding("Turned back", f"{format_people(diverted)} {detail}", severe=True)
    if dropped := result.summary["dropped_errands"]:
        yield Finding("Errands dropped", f"{format_people(dropped)} had no open way to a service.", severe=True)
    yield from _find_train_faults(result)
    yield from _find_interventions(result)
    people, for_train = result.summary["people"], result.summary["waiting_for_train"]
    is_evacuated = result.summary["evacuation"] and not result.summary["evacuation"]["cut_off"]
    if (people["inside"] or people["waiting_outside"]) and not is_evacuated:
        detail = (
            f"The run ended with {format_people(people['inside'])} inside ({for_train:,} waiting for a train) and "
            f"{people['waiting_outside']:,} waiting to get in. Journey times leave them out."
        )
        yield Finding("Unfinished", detail, severe=False)


def _find_train_faults(result: Result) -> Iterator[Finding]:
    if (trains := result.after_warm_up.trains).empty:
        return
    overruns = trains.groupby("platform")["overrun_s"].max().sort_values(ascending=False)
    if places := [f"{platform} by up to {format_duration(late_s)}" for platform, late_s in overruns.items() if late_s]:
        yield Finding("Dwell overrun", _list_after("Alighting outlasted the dwell", places), severe=True)
    left_behind = compute_platform_use(result)["left_behind"].sort_values(ascending=False)
    if places := [f"{count:,} at {platform}" for platform, count in left_behind.items() if count]:
        opening = f"{format_people(left_behind.sum())}, counted once for each train missed"
        yield Finding("Left behind", _list_after(opening, places), severe=False)
    lateness = (trains["t"] - trains["t_due"]).groupby(trains["platform"]).max().sort_values(ascending=False)
    if places := [f"{name} by up to {format_duration(late_s)}" for name, late_s in lateness.items() if late_s >= 1]:
        yield Finding("Late trains", _list_after("Trains were delayed or held back", places), severe=False)


def _find_interventions(result: Result) -> Iterator[Finding]:
    if result.actions.empty:
        return
    holds = result.actions.query("action == 'hold'")["feature"].value_counts()
    if places := [f"{name} {count:,} {'time' if count == 1 else 'times'}" for name, count in holds.items()]:
        yield Finding("Crowd control", _list_after("People were held back", places), severe=False)
    if responses := int((result.actions["cause"] == "automatic response").sum()):
        detail = (
            f"It acted {responses:,} {'time' if responses == 1 else 'times'}. The figures count on staff who do so."
        )
        yield Finding("Auto response", detail, severe=False)


def _list_after(opening: str, places: list[str]) -> str:
    rest = [f"and {len(places) - MOST_NAMED} more"] if len(places) > MOST_NAMED else []
    return f"{opening}: {'; '.join([*places[:MOST_NAMED], *rest])}." if places else f"{opening}."
