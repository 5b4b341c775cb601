"""A scenario's demand as rates: who sets off from where for which goal, in its busiest minutes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stationsim.inputs.demand import Travellers
from stationsim.inputs.profiles import share_by
from stationsim.station.rows import NONE, Floats
from stationsim.station.schedule import Schedule

WINDOW_S = 300.0
_LONGEST_HEADWAY_S = 900.0  # a lone train's riders are spread over this long
_MOST_STARTS = 2000
_MOST_PEAKS = 12


@dataclass(frozen=True)
class Peak:
    start_s: float
    end_s: float
    per_s: dict[tuple[int, int], float]  # by the feature that they come from, and their goal


@dataclass(frozen=True)
class _Stream:
    origin: int
    goal: int
    people: float
    start_s: float
    end_s: float
    profile: tuple[float, ...] = (1.0,)


def peaks_of(schedule: Schedule) -> list[Peak]:
    """The busiest windows of the whole station, of each origin and of each goal, until the alarm or the end."""
    streams = [stream for stream in _streams(schedule) if stream.start_s < schedule.last_arrival_s]
    if not streams:
        return []
    first_s = min(stream.start_s for stream in streams)
    last_s = min(max(stream.end_s for stream in streams), schedule.last_arrival_s)
    window_s = min(WINDOW_S, last_s - first_s)
    changes_s = [at_s for each in streams for at_s in np.linspace(each.start_s, each.end_s, len(each.profile) + 1)]
    steps_s = [step.at_s for step in schedule.operation.steps]
    starts_s = np.unique(np.clip([*changes_s, *steps_s], first_s, last_s - window_s))
    starts_s = np.union1d(starts_s[:: len(starts_s) // _MOST_STARTS + 1], starts_s[np.isin(starts_s, steps_s)])
    rates = defaultdict[tuple[int, int], Floats](lambda: np.zeros(len(starts_s)))
    for each in streams:
        before, after = share_by([starts_s, starts_s + window_s], each.profile, each.start_s, each.end_s)
        rates[each.origin, each.goal] += each.people * (after - before) / window_s
    sums = defaultdict[tuple[str, int], Floats](lambda: np.zeros(len(starts_s)))
    for (origin, goal), per_s in rates.items():
        for key in (("all", 0), ("from", origin), ("to", goal)):
            sums[key] += per_s
    # Each setting of the station has its own busiest window, since it has its own ways.
    settings = np.searchsorted(np.unique(steps_s), starts_s + window_s / 2, "right")
    busiest = [int(np.where(settings == each, sums["all", 0], -1).round(6).argmax()) for each in np.unique(settings)]
    others = [int(per_s.round(6).argmax()) for per_s in sorted(sums.values(), key=lambda per_s: -per_s.max())]
    return [
        Peak(starts_s[at], starts_s[at] + window_s, {key: per_s[at] for key, per_s in rates.items() if per_s[at] > 0})
        for at in dict.fromkeys(others[:_MOST_PEAKS] + busiest[:_MOST_PEAKS])
    ]


def busiest_per_s(schedule: Schedule, from_s: float, to_s: float, window_s: float) -> float:
    """The whole station's demand, in the busiest window that starts between two times."""
    streams = list(_streams(schedule))
    changes_s = [at_s for each in streams for at_s in np.linspace(each.start_s, each.end_s, len(each.profile) + 1)]
    starts_s = np.unique(np.clip([from_s, *changes_s], from_s, to_s))
    starts_s, people = starts_s[:: len(starts_s) // _MOST_STARTS + 1], np.zeros(1)
    for each in streams:
        before, after = share_by([starts_s, starts_s + window_s], each.profile, each.start_s, each.end_s)
        people = people + each.people * (after - before)
    return float(people.max()) / window_s


def _streams(schedule: Schedule) -> Iterator[_Stream]:
    """A train's riders have until the next train to get away."""

    def split(who: Travellers, count: int, entrance: int) -> Iterator[tuple[int, float]]:
        goals, shares = schedule.goals_of(who, entrance) if count else ([], [])
        return ((goal, share * count) for goal, share in zip(goals, shares, strict=True))

    for flow in schedule.scenario.flows:
        origin = schedule.feature(flow.origin)
        for goal, people in split(flow, flow.count, origin):
            yield _Stream(origin, goal, people, flow.start, flow.end, flow.profile or (1.0,))
    for platform, calls in schedule.scenario.timetable.items():
        calls = [call for call in calls if call.alight]
        gaps_s = np.diff([call.due_s for call in calls]).clip(1, _LONGEST_HEADWAY_S).tolist()
        for call, gap_s in zip(calls, gaps_s + (gaps_s[-1:] or [_LONGEST_HEADWAY_S]), strict=False):
            for who, count in call.alighting:
                for goal, people in split(who, count, NONE):
                    yield _Stream(schedule.feature(platform), goal, people, call.due_s, call.due_s + gap_s)
