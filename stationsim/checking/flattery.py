"""The warnings that stop a run from passing, since the run would look better for what they warn of."""

from weakref import WeakKeyDictionary

from stationsim.checking.problems import Problem
from stationsim.checking.slips import wide_entrances
from stationsim.checking.ways import areas_of, bypassed_gates, cut_off_areas
from stationsim.station.schedule import Schedule

_found: "WeakKeyDictionary[Schedule, list[Problem]]" = WeakKeyDictionary()  # every seed asks


def flattering(schedule: Schedule) -> list[Problem]:
    if schedule not in _found:
        _found[schedule] = _find(schedule)
    return _found[schedule]


def _find(schedule: Schedule) -> list[Problem]:
    station = schedule.station
    problems = [*bypassed_gates(station), *wide_entrances(station.layout)]
    if schedule.scenario.is_default:  # which places nobody where there is no way out
        problems += cut_off_areas(station, areas_of(station, ~schedule.operation.usual.is_against))
    return problems
