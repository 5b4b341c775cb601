"""Reading a TOML scenario and checking it against its layout."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeVar

import numpy as np
from pydantic import Field

from stationsim.inputs import limits
from stationsim.inputs.clock import ClockTime, Time
from stationsim.inputs.demand import Crowd, Entry, Event, Flow, Train, Travellers
from stationsim.inputs.errors import InputError, did_you_mean
from stationsim.inputs.features import Entrance, Feature
from stationsim.inputs.layout import Layout, no_floor_on
from stationsim.inputs.model import DEFAULT_MODEL, is_model_file
from stationsim.inputs.overrides import overridden
from stationsim.inputs.records import Record, as_plain_data, check_format, checked, document_of, read_toml

AnyEntry = TypeVar("AnyEntry", bound=Entry)
Named = TypeVar("Named", bound=Feature)


class _Clock(Record):
    start: ClockTime | None = None


class ScenarioFile(_Clock):
    """The keys of a scenario file."""

    format: int = limits.NEWEST_FORMAT
    model: str = Field(default=DEFAULT_MODEL, min_length=1, pattern=r"^[^\x00]*$")
    seed: int = Field(default=1, ge=0, le=2**31 - 1)
    end: Time | None = None
    crowd: tuple[Crowd, ...] = ()
    flow: tuple[Flow, ...] = ()
    train: tuple[Train, ...] = ()
    event: tuple[Event, ...] = ()


@dataclass(frozen=True)
class Scenario:
    """Who comes, where they go, and what happens. Times are seconds from the start."""

    source: str
    document: dict[str, Any]  # the file as used, with overrides applied; JSON-serialisable
    model: str  # a name under models/, or a file's path
    seed: int
    end: float | None
    start_clock_s: float | None  # seconds after midnight
    is_default: bool  # no file: an evacuation at the model's default occupancy
    crowds: tuple[Crowd, ...]
    flows: tuple[Flow, ...]
    trains: tuple[Train, ...]
    events: tuple[Event, ...]


def read_scenario(
    given: Path | str | Mapping[str, Any] | None, layout: Layout, overrides: Mapping[str, object] = MappingProxyType({})
) -> Scenario:
    """Read and check a scenario; with none, the default one. Override keys are dotted: "flow.0.per_minute"."""
    document, source = ({}, "the default scenario") if given is None else document_of(given, read_toml, "the scenario")
    document = as_plain_data(overridden(document, overrides, source))
    check_format(document, source)
    start_clock_s = checked(_Clock, {"start": document.get("start")}, source).start
    file = checked(ScenarioFile, document, source, context=start_clock_s)
    if file.end == 0:
        raise InputError(f"{source}: end: must be after the start.")
    model_folder = Path(given).parent if isinstance(given, str | Path) and "model" not in overrides else Path()
    names = _Names(layout, file.train, source)
    scenario = Scenario(
        source=source,
        document=document,
        model=str((model_folder / file.model).absolute()) if is_model_file(file.model) else file.model,
        seed=file.seed,
        end=file.end,
        start_clock_s=start_clock_s,
        is_default=given is None and not (file.crowd or file.flow or file.train),
        crowds=tuple(_placed(crowd, layout, names, source) for crowd in _labelled("crowd", file.crowd)),
        flows=tuple(_ended(flow, file.end, source) for flow in _labelled("flow", file.flow)),
        trains=_labelled("train", file.train),
        events=_labelled("event", file.event),
    )
    names.check(scenario)
    _check_timetable(scenario)
    _check_headcount(scenario)
    return scenario


def _labelled(table: str, entries: tuple[AnyEntry, ...]) -> tuple[AnyEntry, ...]:
    return tuple(
        entry.model_copy(update={"label": f"[[{table}]] {number}"}) for number, entry in enumerate(entries, start=1)
    )


def _by_name(*groups: Iterable[Named]) -> dict[str, Named]:
    return {feature.name: feature for feature in itertools.chain(*groups)}


class _Names:
    """The layout's features, by what a scenario may use them for."""

    def __init__(self, layout: Layout, trains: Iterable[Train], source: str) -> None:
        self.source, self.layout_source = source, layout.source
        self.zones = _by_name(layout.zones)
        self.entrances = _by_name(layout.entrances)
        self.edges = _by_name(layout.platform_edges)
        self.destinations: dict[str, Feature] = {**self.entrances, **self.edges}
        self.closable: dict[str, Feature] = _by_name(self.destinations.values(), layout.gates, layout.flights)
        self.everything: dict[str, Feature] = _by_name(
            self.closable.values(), layout.zones, layout.count_lines, layout.floors, layout.obstacles, layout.walls
        )
        self.served = {train.platform for train in trains if train.count}

    def find(self, name: str, among: Mapping[str, Named], what: str, place: str) -> Named:
        if name in among:
            return among[name]
        other = f" That name belongs to {self.everything[name].label}." if name in self.everything else ""
        raise InputError(
            f'{self.source}: {place}: {self.layout_source} has no {what} named "{name}".'
            f"{other}{did_you_mean(name, among)}"
        )

    def check(self, scenario: Scenario) -> None:
        for train in scenario.trains:
            self.find(train.platform, self.edges, "platform edge", f"{train.label}: platform")
        for train in scenario.trains:
            self._check_destinations(train, train.platform)
        for crowd in scenario.crowds:
            self._check_destinations(crowd, None)
        for flow in scenario.flows:
            entrance = self.find(flow.origin, self.entrances, "entrance", f"{flow.label}: from")
            if entrance.direction == "out":
                raise InputError(f'{self.source}: {flow.label}: from: {entrance.label} has the direction "out".')
            self._check_destinations(flow, flow.origin)
        for event in scenario.events:
            for key, name in (("close", event.close), ("open", event.open)):
                if name is not None:
                    what = "entrance, gates, stair, ramp, escalator or platform edge"
                    self.find(name, self.closable, what, f"{event.label}: {key}")

    def _check_destinations(self, entry: Travellers, origin: str | None) -> None:
        place = f"{entry.label}: to"
        for name in entry.to:
            destination = self.find(name, self.destinations, "entrance or platform edge", place)
            refusal = f"{self.source}: {place}: {destination.label}"
            if name == origin:
                raise InputError(f"{refusal} is where these people come from.")
            if isinstance(destination, Entrance) and destination.direction == "in":
                raise InputError(f'{refusal} has the direction "in", so nobody can leave by it.')
            if name in self.edges and name not in self.served:
                raise InputError(f'{refusal} is served by no train. Add a [[train]] with platform = "{name}".')


def _placed(crowd: Crowd, layout: Layout, names: _Names, source: str) -> Crowd:
    """The crowd with its zone's level, or with its points counted and in local metres."""
    where = f"{source}: {crowd.label}"
    if crowd.zone is not None:
        zone = names.find(crowd.zone, names.zones, "zone", f"{crowd.label}: zone")
        if "level" in crowd.model_fields_set and crowd.level != zone.level:
            raise InputError(f"{where}: level: {zone.label} is on level {zone.level:g}, not {crowd.level:g}.")
        return crowd.model_copy(update={"level": zone.level})
    if not any(floor.level == crowd.level for floor in layout.floors):
        raise InputError(f"{where}: level: {no_floor_on(crowd.level, layout)}")
    given = np.array(crowd.at).reshape(-1, 2)
    local = layout.frame.to_local(given)
    astray = ~(np.abs(local) <= 2 * limits.MAX_SPAN_M).all(axis=1)
    if astray.any():
        raise InputError(
            f"{where}: at: {given[astray][0].tolist()} is far from the plan. Use the layout's coordinates."
        )
    return crowd.model_copy(update={"at": tuple(map(tuple, local.tolist())), "count": len(local)})


def _ended(flow: Flow, scenario_end: float | None, source: str) -> Flow:
    end = flow.end if "end" in flow.model_fields_set else scenario_end
    if end is None:
        raise InputError(f'{source}: {flow.label}: needs an "end", its own or the scenario\'s.')
    if end <= flow.start:
        raise InputError(
            f"{source}: {flow.label}: ends at {end:g} s, which is not after its start at {flow.start:g} s."
        )
    return flow.model_copy(update={"end": end})


def _check_timetable(scenario: Scenario) -> None:
    count = sum(train.count for train in scenario.trains)
    if count > limits.MAX_TRAINS:
        raise InputError(f"{scenario.source}: has {count:,} trains; the limit is {limits.MAX_TRAINS:,}.")
    stops = sorted(
        (train.platform, opens, opens + train.dwell, train.label) for train in scenario.trains for opens in train.times
    )
    for (platform, _, closes, label), (next_platform, opens, _, next_label) in itertools.pairwise(stops):
        if platform == next_platform and label != next_label and opens < closes:
            raise InputError(
                f'{scenario.source}: {next_label}: opens its doors at "{platform}" at {opens:g} s, '
                f"but {label} stands there until {closes:g} s."
            )


def _check_headcount(scenario: Scenario) -> None:
    people = sum(crowd.count for crowd in scenario.crowds) + sum(flow.count for flow in scenario.flows)
    people += sum(train.alight * train.count for train in scenario.trains)
    if people > limits.MAX_PEOPLE:
        raise InputError(f"{scenario.source}: has {people:,} people; the limit is {limits.MAX_PEOPLE:,}.")
    if people == 0 and not scenario.is_default:
        raise InputError(f'{scenario.source}: has nobody in it. Add a [[crowd]], a [[flow]] or a train\'s "alight".')
