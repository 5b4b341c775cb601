"""The warnings that stop a run from passing, since the run would look better for what they warn of."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from stationsim.checking.loads import WINDOW_S, busiest_per_s
from stationsim.checking.problems import Problem
from stationsim.checking.slips import stray_properties, wide_entrances
from stationsim.checking.ways import areas_of, bypassed_gates, cut_off_areas
from stationsim.results.narrative import format_people, format_time
from stationsim.station.schedule import Schedule

_found: "WeakKeyDictionary[Schedule, list[Problem]]" = WeakKeyDictionary()  # every seed asks
_cut_short: "WeakKeyDictionary[Schedule, list[Problem]]" = WeakKeyDictionary()
_BUSIER = 1.2


def flattering(schedule: Schedule) -> list[Problem]:
    if schedule not in _found:
        _found[schedule] = _find(schedule)
    return _found[schedule]


def cut_short(schedule: Schedule) -> list[Problem]:
    """The scenario's `end` comes before its alarm, or before its rush."""
    if schedule not in _cut_short:
        _cut_short[schedule] = [Problem("warning", message) for message in _left_out_by_end(schedule)]
    return _cut_short[schedule]


def unbrought(schedule: Schedule) -> list[Problem]:
    """Some who should have come within the run find no room on any train, however late."""
    return [
        Problem(
            "warning",
            f'the trains at "{each.platform}" have no room to bring {format_people(each.people)} who would alight. '
            "Add later trains.",
            each.platform,
        )
        for each in schedule.scenario.unbrought
        if each.since_s < schedule.last_arrival_s
    ]


def _left_out_by_end(schedule: Schedule) -> Iterator[str]:
    end_s, alarm_s, scenario = schedule.end_s, schedule.alarm_s, schedule.scenario
    end = format_time(end_s, scenario.start_clock_s)
    last_s = max(
        [
            0,
            *(flow.end for flow in scenario.flows),
            *(calls[-1].due_s for calls in scenario.timetable.values() if calls),
        ]
    )
    if alarm_s is None and any(event.evacuate for event in scenario.events):
        yield f"the run ends at {end}, before its alarm."
    elif alarm_s is None and last_s >= end_s:
        window_s = min(WINDOW_S, end_s)
        before = 60 * busiest_per_s(schedule, 0, end_s - window_s, window_s)
        if (after := 60 * busiest_per_s(schedule, end_s, last_s, window_s)) > _BUSIER * before:
            yield f"the run ends at {end}, before demand rises from {before:,.0f} a minute to {after:,.0f}."


def _find(schedule: Schedule) -> list[Problem]:
    station = schedule.station
    problems = [*bypassed_gates(station), *wide_entrances(station.layout), *stray_properties(station.layout)]
    if schedule.scenario.is_default:  # which places nobody where there is no way out
        problems += cut_off_areas(station, areas_of(station, ~schedule.operation.usual.is_against))
    return problems
