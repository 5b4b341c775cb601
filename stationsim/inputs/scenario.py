"""Reading a TOML scenario and checking it against its layout."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
import shapely
from pydantic import Field

from stationsim.inputs import limits
from stationsim.inputs.clock import ClockTime, Time
from stationsim.inputs.demand import Crowd, Entry, Errand, Flow, Groups, Mix, Train
from stationsim.inputs.errors import FIRST_REFUSAL, InputError, Refusals
from stationsim.inputs.features import Guide
from stationsim.inputs.layout import Layout, no_floor_on
from stationsim.inputs.model import DEFAULT_MODEL, PersonType
from stationsim.inputs.names import LayoutNames
from stationsim.inputs.operations import AutomaticResponse, Control, Evacuation, Event
from stationsim.inputs.overrides import merged, overridden
from stationsim.inputs.places import places_of
from stationsim.inputs.records import Given, Name, Record, as_plain_data, check_format, checked, document_of, read_toml
from stationsim.inputs.shipped import is_file_name
from stationsim.inputs.timetable import Timetable, Unbrought, disrupt, fill, timetable_of
from stationsim.inputs.trips import Demand, share_out, with_rows

_LISTS: dict[str, type[Entry]] = {"crowd": Crowd, "flow": Flow, "demand": Demand, "train": Train}
_LISTS |= {"errand": Errand, "event": Event, "control": Control}


class _Clock(Record):
    start: ClockTime | None = None


class ScenarioFile(_Clock):
    """The keys of a scenario file."""

    format: int = limits.NEWEST_FORMAT
    based_on: str | None = Field(default=None, min_length=1, pattern=r"^[^\x00]*$")
    model: str = Field(default=DEFAULT_MODEL, min_length=1, pattern=r"^[^\x00]*$")
    seed: int = Field(default=1, ge=0, le=2**31 - 1)
    end: Time | None = None
    warm_up: Time = 0.0
    growth: float = Field(default=1.0, gt=0, le=100)
    through_growth: float | None = Field(default=None, ge=0, le=100)  # of those who stay aboard; else as `growth`
    mix: Mix = Field(default={"commuter": 1.0})
    groups: Groups = Field(default={})
    types: dict[Name, PersonType] = Field(default={})
    crowd: tuple[Crowd, ...] = ()
    flow: tuple[Flow, ...] = ()
    demand: tuple[Demand, ...] = ()
    train: tuple[Train, ...] = ()
    errand: tuple[Errand, ...] = Field(default=(), max_length=limits.MAX_ERRANDS)
    event: tuple[Event, ...] = Field(default=(), max_length=limits.MAX_EVENTS)
    control: tuple[Control, ...] = ()
    evacuation: Evacuation = Evacuation()
    automatic_response: AutomaticResponse | None = None


@dataclass(frozen=True)
class Scenario:
    """Who comes, where they go, and what happens. Times are seconds from the start, and counts include the growth."""

    source: str
    document: dict[str, Any]  # as used, with overrides applied and other files' content in it; JSON-serialisable
    model: str  # a name under models/, or a file's path
    seed: int
    end: float | None
    warm_up_s: float
    start_clock_s: float | None  # seconds after midnight
    is_default: bool  # no file: an evacuation at the model's default occupancy
    growth: float
    mix: dict[str, float]
    groups: dict[int, float]
    types: dict[str, PersonType]
    crowds: tuple[Crowd, ...]
    flows: tuple[Flow, ...]
    trains: tuple[Train, ...]
    timetable: Timetable
    unbrought: tuple[Unbrought, ...]
    errands: tuple[Errand, ...]
    events: tuple[Event, ...]
    guides: tuple[tuple[float, Guide], ...]  # the layout's and the events', each with the time from which it stands
    controls: tuple[Control, ...]
    evacuation: Evacuation
    automatic_response: AutomaticResponse | None
    occupied_m2: dict[float, float] | None = None  # by level: another layout's floor, for the default occupancy

    @property
    def alarm_s(self) -> float | None:
        alarms = [0.0] if self.is_default else [event.at for event in self.events if event.evacuate]
        return min((at for at in alarms if at < (self.end or np.inf)), default=None)


def read_scenario(
    given: Given | None,
    layout: Layout,
    overrides: Mapping[str, object] = MappingProxyType({}),
    refusals: Refusals = FIRST_REFUSAL,
) -> Scenario:
    """Read and check a scenario; with none, the default one. Override keys are dotted: "flow.0.per_minute"."""
    document, source = ({}, "the default scenario") if given is None else document_of(given, read_toml, "the scenario")
    folder = Path(given).parent if isinstance(given, str | Path) else Path()
    document = as_plain_data(overridden(_with_base(document, folder, source), overrides, source))
    check_format(document, source)
    start_clock_s = checked(_Clock, {"start": document.get("start")}, source).start
    file = _checked_file(document, source, start_clock_s, refusals)
    if file.end == 0:
        raise InputError(f"{source}: end: must be after the start.")
    model_folder = Path() if "model" in overrides else folder
    guides = _guides(file.event, layout, source, refusals)
    names = LayoutNames(layout, file.train, [guide for _, guide in guides], source)
    trains = refusals.passing(names.check_platform, file.train)
    timetable = timetable_of(trains, file.growth, source, refusals)
    flows = refusals.each(lambda flow: _ended(flow, file, source), file.flow)
    tables = {_label("demand", number): keys for number, keys in enumerate(document["demand"] if file.demand else ())}
    for demand in file.demand:
        with refusals:
            places = places_of(layout, trains, demand, f"{source}: {demand.label}")
            demand = with_rows(demand, tables[demand.label], folder, places, names, start_clock_s, refusals)
            flows += share_out(demand, file.end, file.growth, timetable, names, refusals)
    crowds = refusals.each(lambda crowd: _placed(crowd, file.growth, layout, names), file.crowd)
    same = ("seed", "end", "growth", "mix", "groups", "types", "evacuation", "automatic_response")
    scenario = Scenario(
        **{key: getattr(file, key) for key in same},
        source=source,
        document=document,
        model=str((model_folder / file.model).absolute()) if is_file_name(file.model) else file.model,
        warm_up_s=file.warm_up,
        start_clock_s=start_clock_s,
        is_default=given is None and not (file.crowd or file.flow or file.train or file.demand),
        crowds=tuple(crowds),
        flows=tuple(flows),
        trains=trains,
        timetable=timetable,
        unbrought=(),
        errands=file.errand,
        events=file.event,
        guides=guides,
        controls=file.control,
    )
    scenario = _with_known_names(scenario, names, refusals)
    with refusals:
        disrupt(timetable, scenario.events, source)
    through_growth = file.growth if file.through_growth is None else file.through_growth
    scenario = replace(scenario, unbrought=tuple(fill(timetable, file.growth, through_growth)))
    _check_headcount(scenario, is_whole=not refusals.found)
    return scenario


def scenario_beside(layout: object) -> Path | None:
    """The scenario that a layout's file has when none is named."""
    is_there = isinstance(layout, str | Path) and Path(layout).name and Path(layout).with_suffix(".toml").exists()
    return Path(str(layout)).with_suffix(".toml") if is_there else None


def _label(table: str, index: int) -> str:
    return f"[[{table}]] {index + 1}"


def _checked_file(
    document: dict[str, Any], source: str, start_clock_s: float | None, refusals: Refusals
) -> ScenarioFile:
    """Each key and each [[table]] is checked alone, so that one fault hides no other."""
    sound = {}
    for key, value in document.items():
        if key in _LISTS and isinstance(value, list):
            entries: list[Entry] = []
            for index, keys in enumerate(value):
                with refusals:
                    entry = checked(_LISTS[key], keys, f"{source}: {_label(key, index)}", start_clock_s)
                    entries.append(entry.model_copy(update={"label": _label(key, index)}))
            if key == "train" and len(entries) < len(value):
                named = {str(keys.get("platform")) for keys in value if isinstance(keys, dict)}
                refusals.left_out |= named - {vars(train)["platform"] for train in entries}
            value = entries
        with refusals:
            checked(ScenarioFile, {key: value}, source, start_clock_s)
            sound[key] = value
    return checked(ScenarioFile, sound, source, start_clock_s)


def _with_base(document: dict[str, Any], folder: Path, source: str, depth: int = 0) -> dict[str, Any]:
    """A file's keys over those of the file that it is `based_on`. Its [[tables]] follow that file's."""
    check_format(document, source)
    if (name := checked(ScenarioFile, {"based_on": document.get("based_on")}, source).based_on) is None:
        return document
    if depth == limits.MAX_NESTING:
        raise InputError(f"{source}: based_on: the files are based on each other in a circle.")
    path = folder / name
    base = _with_base(read_toml(path), path.parent, str(path), depth + 1)
    if isinstance(base.get("model"), str) and is_file_name(base["model"]):
        base["model"] = str(Path(name).parent / base["model"])
    for demand in base["demand"] if isinstance(base.get("demand"), list) else ():
        if isinstance(demand, dict) and isinstance(demand.get("file"), str):
            demand["file"] = str(Path(name).parent / demand["file"])
    whole = {key: document[key] for key in ("mix", "groups") if key in document}
    joined = {
        key: base[key] + document[key] for key in _LISTS if type(base.get(key)) is type(document.get(key)) is list
    }
    return {key: value for key, value in (merged(base, document) | whole | joined).items() if key != "based_on"}


def _guides(
    events: tuple[Event, ...], layout: Layout, source: str, refusals: Refusals
) -> tuple[tuple[float, Guide], ...]:
    guides = [(0.0, guide) for guide in layout.guides]
    taken = {each.name for records in vars(layout).values() if isinstance(records, tuple) for each in records}
    for event in events:
        if not (posted := event.guide):
            continue
        with refusals:
            if posted.name in taken:
                raise InputError(f'{source}: {event.label}: guide: the layout already has a "{posted.name}".')
            point = shapely.Point(_local([posted.at], posted.level, layout, f"{source}: {event.label}: guide")[0])
            filled = {"name": posted.name or f"guide of {event.label}", "label": f"{event.label}: guide"}
            keys: dict[str, Any] = posted.model_dump(exclude={"at"}) | filled | {"geometry": point}
            guides.append((event.at, Guide.model_construct(**keys)))
    return tuple(guides)


def _placed(crowd: Crowd, growth: float, layout: Layout, names: LayoutNames) -> Crowd:
    """The crowd with its zone's level, or with its points counted and in local metres."""
    where = f"{names.source}: {crowd.label}"
    if crowd.zone is not None:
        zone = names.find(crowd.zone, names.zones, "zone", f"{crowd.label}: zone")
        if "level" in crowd.model_fields_set and crowd.level != zone.level:
            raise InputError(f"{where}: level: {zone.label} is on level {zone.level:g}, not {crowd.level:g}.")
        return crowd.model_copy(update={"level": zone.level, "count": round(growth * crowd.count)})
    local = _local(crowd.at, crowd.level, layout, where)
    return crowd.model_copy(update={"at": tuple(map(tuple, local.tolist())), "count": len(local)})


def _local(points: Any, level: float, layout: Layout, where: str) -> np.ndarray:
    if not any(floor.level == level for floor in layout.floors):
        raise InputError(f"{where}: level: {no_floor_on(level, layout)}")
    given = np.array(points).reshape(-1, 2)
    local = layout.frame.to_local(given)
    astray = ~(np.abs(local) <= 2 * limits.MAX_SPAN_M).all(axis=1)
    if astray.any():
        raise InputError(
            f"{where}: at: {given[astray][0].tolist()} is far from the plan. Use the layout's coordinates."
        )
    return local


def _ended(flow: Flow, file: ScenarioFile, source: str) -> Flow:
    end = flow.end if "end" in flow.model_fields_set else file.end
    if end is None:
        raise InputError(f'{source}: {flow.label}: needs an "end", its own or the scenario\'s.')
    if end <= flow.start:
        raise InputError(
            f"{source}: {flow.label}: ends at {end:g} s, which is not after its start at {flow.start:g} s."
        )
    return flow.model_copy(update={"end": end, "per_minute": file.growth * flow.per_minute})


def _with_known_names(scenario: Scenario, names: LayoutNames, refusals: Refusals) -> Scenario:
    """Where refusals are gathered, it is left without the entries that use a wrong name."""
    trains = refusals.passing(lambda train: names.check_destinations(train, train.platform), scenario.trains)
    for platform, calls in scenario.timetable.items() if len(trains) < len(scenario.trains) else ():
        scenario.timetable[platform] = [call for call in calls if call.train in trains]
    origins = {flow.origin for flow in scenario.flows}
    others = {crowd.zone for crowd in scenario.crowds} | set(scenario.timetable)

    def check_errand(errand: Errand) -> None:
        names.check_errand(errand)
        if not ((origins | others) & set(errand.origins) if errand.origins else origins):
            place = (
                " or ".join(f'"{name}"' for name in errand.origins) or 'the street. Say "from" where its people come'
            )
            raise InputError(f"{scenario.source}: {errand.label}: nobody comes from {place}.")

    def check_event(event: Event) -> None:
        names.check_event(event)
        if event.guide and not (scenario.is_default or any(event.evacuate for event in scenario.events)):
            raise InputError(
                f"{scenario.source}: {event.label}: a guide acts only in an evacuation, and there is none."
            )

    return replace(
        scenario,
        trains=trains,
        crowds=refusals.passing(lambda crowd: names.check_destinations(crowd, None), scenario.crowds),
        flows=refusals.passing(names.check_flow, scenario.flows),
        errands=refusals.passing(check_errand, scenario.errands),
        controls=refusals.passing(names.check_control, scenario.controls),
        guides=refusals.passing(lambda posted: names.check_guide(posted[1]), scenario.guides),
        events=refusals.passing(check_event, scenario.events),
        evacuation=scenario.evacuation.model_copy(
            update={"empty_trains": refusals.passing(names.check_emptied, scenario.evacuation.empty_trains)}
        ),
    )


def _check_headcount(scenario: Scenario, is_whole: bool) -> None:
    people = sum(crowd.count for crowd in scenario.crowds) + sum(flow.count for flow in scenario.flows)
    people += sum(call.alight for calls in scenario.timetable.values() for call in calls)
    if scenario.alarm_s is not None:
        people += sum(max((call.staying for call in calls), default=0) for calls in scenario.timetable.values())
    if people > limits.MAX_PEOPLE:
        raise InputError(f"{scenario.source}: has {people:,} people; the limit is {limits.MAX_PEOPLE:,}.")
    if people == 0 and is_whole and not scenario.is_default:
        raise InputError(f'{scenario.source}: has nobody in it. Add a [[crowd]], a [[flow]] or a train\'s "alight".')
