"""From series of trains to single calls at a platform, with their riders, delays and cancellations."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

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
    load: int = 0  # on arrival
    handed_on: int = 0  # riders of a cancelled train who stay aboard

    @property
    def alight(self) -> int:
        return sum(count for _, count in self.alighting)

    @property
    def staying(self) -> int:
        return max(self.load - self.alight, 0)

    @property
    def space(self) -> int | None:
        """How many may board. None is no limit."""
        if self.train.capacity is not None:
            return max(self.train.capacity - self.staying, 0)
        return None if self.train.space is None else max(self.train.space - self.handed_on, 0)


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
        alight, load = round(growth * train.alight), round(growth * (train.load or 0))
        timetable[train.platform] += [Call(train, due_s, due_s, [(train, alight)], load) for due_s in train.times]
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
        calls = timetable[event.subject]
        number = next((number for number, call in enumerate(calls) if call.due_s >= event.at), None)
        if number is None:
            raise InputError(f'{source}: {event.label}: no train is due at "{event.subject}" from {event.at:g} s on.')
        if event.by:
            calls[number].opens_s = min(calls[number].opens_s + event.by, limits.MAX_DURATION_S)
        elif calls[number] is calls[-1] and calls[number].alight:
            raise InputError(f"{source}: {event.label}: cancels the last train, and none follows to bring its riders.")
        else:
            _hand_on(calls.pop(number), calls[number:])
    for calls in timetable.values():
        for ahead, behind in pairwise(calls):
            behind.opens_s = max(behind.opens_s, ahead.opens_s)


def _hand_on(cancelled: Call, later: list[Call]) -> None:
    """A cancelled train's riders come on the next ones, as far as those have room. The last takes whoever is left."""
    riders, moved = cancelled.alight + cancelled.staying, 0
    for call in later:
        if moved == riders:
            break
        load = call.alight + call.staying
        is_limited = call.train.capacity is not None and call is not later[-1]
        until = min(riders, moved + max((call.train.capacity or 0) - load, 0)) if is_limited else riders
        call.alighting += [
            (who, count * until // riders - count * moved // riders) for who, count in cancelled.alighting
        ]
        call.handed_on += cancelled.staying * (until - moved) // riders
        call.load, moved = load + until - moved, until
