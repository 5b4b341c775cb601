"""From series of trains to single calls at a platform, with their riders, delays and cancellations."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from stationsim.inputs import limits
from stationsim.inputs.demand import Train, Travellers
from stationsim.inputs.errors import InputError, Refusals
from stationsim.inputs.operations import Event

LONE_HEADWAY_S = 300.0  # stands in for the headway of a platform with one train


@dataclass
class Call:
    """One train at one platform edge."""

    train: Train
    due_s: float  # by the timetable
    opens_s: float  # at the earliest; the train ahead may hold it back
    alighting: list[tuple[Travellers, int]] = field(default_factory=list)
    staying: int = 0  # aboard
    handed_on: int = 0  # of those, the riders of earlier trains
    most_space: int = limits.MAX_PEOPLE  # of an overfull train: what would be free had all its riders been cut alike
    comes: bool = True  # unless it is cancelled

    @property
    def alight(self) -> int:
        return sum(count for _, count in self.alighting)

    @property
    def space(self) -> int | None:
        """How many may board. None is no limit."""
        if self.train.capacity is not None:
            return min(self.train.capacity - self.staying, self.most_space)
        return None if self.train.space is None else max(self.train.space - self.handed_on, 0)


@dataclass(frozen=True)
class Unbrought:
    """Riders for this station who are still up the line when a platform's timetable ends."""

    platform: str
    people: int
    since_s: float


Timetable = dict[str, list[Call]]  # by platform edge, in order of time


def headways_s(due_s: Sequence[float]) -> list[float]:
    """From each of a platform's trains to the next. The last has that of the one before it."""
    gaps_s = [behind - ahead for ahead, behind in pairwise(due_s)]
    return [*gaps_s, gaps_s[-1] if gaps_s else LONE_HEADWAY_S][: len(due_s)]


def timetable_of(trains: Sequence[Train], growth: float, source: str, refusals: Refusals) -> Timetable:
    count = sum(train.count if train.listed is None else len(train.listed) for train in trains)
    if count > limits.MAX_TRAINS:
        raise InputError(f"{source}: has {count:,} trains; the limit is {limits.MAX_TRAINS:,}.")
    timetable: Timetable = defaultdict(list)
    for train in trains:
        alight = round(growth * train.alight)
        timetable[train.platform] += [Call(train, due_s, due_s, [(train, alight)]) for due_s in train.times]
    for platform, calls in timetable.items():
        calls.sort(key=lambda call: call.due_s)
        with refusals:
            for ahead, behind in pairwise(calls):
                if behind.due_s < (closes_s := ahead.due_s + ahead.train.dwell) - 1e-6:
                    raise InputError(
                        f'{source}: {behind.train.label}: opens its doors at "{platform}" at {behind.due_s:g} s, '
                        f"but {ahead.train.label} stands there until {closes_s:g} s."
                    )
    return timetable


def disrupt(timetable: Timetable, events: Iterable[Event], source: str) -> None:
    """Each event strikes the first train that is due at or after its time."""
    for event in sorted((event for event in events if event.cancel or event.delay), key=lambda event: event.at):
        call = next((each for each in timetable[event.subject] if each.due_s >= event.at and each.comes), None)
        if call is None:
            raise InputError(f'{source}: {event.label}: no train is due at "{event.subject}" from {event.at:g} s on.')
        if event.by:
            call.opens_s = min(call.opens_s + event.by, limits.MAX_DURATION_S)
        else:
            call.comes = False
    for calls in timetable.values():
        for ahead, behind in pairwise(call for call in calls if call.comes):
            behind.opens_s = max(behind.opens_s, ahead.opens_s)


def fill(timetable: Timetable, growth: float, through_growth: float) -> Iterator[Unbrought]:
    """Load the trains, and drop the cancelled ones. Whoever finds no room up the line comes on a later train.

    A train takes its own riders first, and of them first those who alight here, who are the demand that was asked for.
    """
    for platform, calls in timetable.items():
        waiting, since_s = _Riders(), 0.0
        for call in calls:
            since_s = since_s if waiting.count > waiting.staying else call.due_s
            through = round(through_growth * max((call.train.load or 0) - call.alight / growth, 0))
            alighting, staying = _Riders(call.alighting), _Riders(staying=through)
            if call.comes and not call.train.starts_here:
                aboard, room = _Riders(), math.inf if call.train.capacity is None else call.train.capacity
                if (wanted := call.alight + through) > room:
                    call.most_space = int(room * call.alight / wanted)
                for riders in (alighting, staying, waiting):
                    aboard.add(riders.take(room - aboard.count))
                call.alighting, call.staying = aboard.alighting, aboard.staying
                call.handed_on = max(aboard.staying - through, 0)
            waiting.add(alighting)
            waiting.add(staying)
        if waiting.count > waiting.staying:
            yield Unbrought(platform, waiting.count - waiting.staying, since_s)
        calls[:] = [call for call in calls if call.comes]


@dataclass
class _Riders:
    alighting: list[tuple[Travellers, int]] = field(default_factory=list)
    staying: int = 0

    @property
    def count(self) -> int:
        return sum(count for _, count in self.alighting) + self.staying

    def add(self, others: "_Riders") -> None:
        counts: Counter[int] = Counter()
        for who, count in self.alighting + others.alighting:
            counts[id(who)] += count
        kinds = {id(who): who for who, _ in self.alighting + others.alighting}
        self.alighting = [(kinds[key], count) for key, count in counts.items()]
        self.staying += others.staying

    def take(self, room: float) -> "_Riders":
        """As many as there is room for, of each kind in proportion."""
        counts = np.array([*(count for _, count in self.alighting), self.staying])
        taken = np.diff(np.cumsum([0, *counts]) * int(min(room, self.count)) // max(self.count, 1)).tolist()
        kinds, left = [who for who, _ in self.alighting], (counts - taken).tolist()
        self.alighting, self.staying = [each for each in zip(kinds, left, strict=False) if each[1]], left[-1]
        return _Riders(list(zip(kinds, taken, strict=False)), taken[-1])
