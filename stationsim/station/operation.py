"""How the station is run at each moment, as the scenario's events and evacuation plan have it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from stationsim.inputs.features import Flight
from stationsim.inputs.layout import Layout
from stationsim.inputs.operations import FEATURE_ACTIONS
from stationsim.inputs.scenario import Scenario
from stationsim.station.gate_lines import Split, senses_of
from stationsim.station.rows import NONE, Floats, Ints, Mask, Table
from stationsim.station.station import Station, are_ways_off, goes_along_with
from stationsim.station.steps import stopped_haste
from stationsim.station.tables import CLOSED_FOR_GOOD, CLOSED_FOR_NOW, EITHER_SIDE, ESCALATOR, OPEN

_SENSES = {"forward": 1, "backward": -1}
_BEFORE_M = 0.2


@dataclass(frozen=True)
class Step:
    at_s: float
    action: str
    name: str
    cause: str  # "event", "evacuation", or nothing for the end of an escalator's changeover
    split: Split = (0, 0)


@dataclass(frozen=True)
class Mode:
    closed: bool = False
    stopped: bool = False
    released: bool = False
    sense: int = 0  # in which people pass: 1 forward, -1 backward, 0 either
    next_sense: int = 0  # while an escalator runs empty before it turns
    turns_at_s: float = 0.0
    split: Split | None = None  # of gates that do not all pass people alike


@dataclass(frozen=True)
class Setting:
    """The station from one moment until the next step."""

    modes: dict[str, Mode]
    is_against: Mask  # by passage: it leads the way in which nobody goes at present
    is_closed: Mask
    lets_in: Mask  # by meter

    @property
    def closed_names(self) -> set[str]:
        return {name for name, mode in self.modes.items() if mode.closed}


def two_way_names(layout: Layout, scenario: Scenario) -> set[str]:
    """The one-way features that people may come to pass the other way."""
    names = {event.subject for event in scenario.events if event.action in ("stop", "reverse", "release", "split")}
    if scenario.alarm_s is not None:
        plan = scenario.evacuation
        names |= {gates.name for gates in layout.gates if plan.gates == "release"}
        names |= set(_escalators(layout)) if plan.escalators in ("stop", "outward") else set()
    return names


class Operation:
    def __init__(self, station: Station, scenario: Scenario) -> None:
        self.station, self._scenario = station, scenario
        layout = station.layout
        self._escalators, self._zones = _escalators(layout), {zone.name: zone for zone in layout.zones}
        one_way = {way.name: _SENSES.get(way.direction, 0) for way in layout.gates + layout.one_ways + layout.flights}
        self._usual = {
            name: Mode(sense=sense) for name, sense in (one_way | dict.fromkeys(self._escalators, 1)).items()
        }
        splits = {each.name: (each.forward, each.backward) for each in layout.gates}
        self._usual |= {name: Mode(split=split) for name, split in splits.items() if any(split)}
        self._usual |= {each.name: Mode(closed=True) for each in layout.entrances if each.direction == "emergency"}
        self.steps: list[Step] = []
        self.usual = self._setting(self._usual)
        self._settings = dict(self._run_through())
        self._times_s = list(self._settings)

    def setting_at(self, time_s: float) -> Setting:
        return self._settings[self._times_s[bisect_right(self._times_s, time_s) - 1]]

    def next_step_s(self, after_s: float) -> float:
        return [*self._times_s, np.inf][bisect_right(self._times_s, after_s)]

    def closures_at(self, time_s: float) -> Ints:
        """By passage."""
        opens_later = np.where(self._last_open_s > time_s, CLOSED_FOR_NOW, CLOSED_FOR_GOOD)
        return np.where(self.setting_at(time_s).is_closed, opens_later, OPEN)

    def is_never_open_before(self, time_s: float) -> Mask:
        """By passage. How it starts counts in any case."""
        closed: Mask = np.all(
            [each.is_closed for at_s, each in self._settings.items() if at_s < time_s or not at_s], axis=0
        )
        return closed

    def closed_zones_at(self, time_s: float) -> set[str]:
        return self.setting_at(time_s).closed_names & self._zones.keys()

    def reopening(self, names: set[str], time_s: float) -> set[str]:
        return {step.name for step in self.steps if step.action == "open" and step.at_s > time_s} & names

    @property
    def closes_zones(self) -> bool:
        return any(step.name in self._zones for step in self.steps)

    def barred_cells(self, zones: set[str]) -> Mask:
        barred = []
        for space, raster in zip(self.station.spaces, self.station.rasters, strict=True):
            here = [
                self._zones[name].geometry
                for name in zones
                if space.is_floor and self._zones[name].level == space.level
            ]
            covered = raster.frame.covered_by(shapely.union_all(here)) if here else np.zeros_like(raster.is_open)
            barred.append(covered[raster.is_open])
        return np.concatenate(barred)

    def haste(self, setting: Setting) -> Floats:
        """By feature: how many times its usual rate it passes."""
        haste = np.ones(len(self.station.names))
        for number, name in enumerate(self.station.names):
            mode = setting.modes.get(name, Mode())
            if mode.released:
                haste[number] = self.station.released_haste[number]
            if mode.stopped:
                haste[number] = stopped_haste(self._escalators[name], self.station.model)
        return haste

    def changed_columns(self, setting: Setting) -> dict[str, dict[str, Table | Ints | Floats]]:
        """What a setting makes of the station's constant tables."""
        tables, passages = self.station.tables, self.station.tables["passages"].copy()
        is_stopped = np.array([setting.modes.get(name, Mode()).stopped for name in self.station.names], bool)
        on, off = (is_stopped[passages["feature"]] & (passages["closable"] == closable) for closable in (1, 0))
        passages["effort_s"][on], passages["side"][on] = passages["steps_effort_s"][on], EITHER_SIDE
        passages["belt_mps"][off], passages["on_stairs"][off] = 0, 1
        landing_patch = np.full(len(tables["features"]), NONE)
        ways_off = passages[(passages["belt_mps"] > 0) & are_ways_off(passages) & ~setting.is_against]
        landing_patch[ways_off["feature"]] = ways_off["arrival_patch"]
        # A mouth without a passage only lets people in, and others keep clear of it.
        edge_passage = tables["edges"]["passage"]
        return {
            "passages": {name: passages[name] for name in ("effort_s", "side", "belt_mps", "on_stairs")},
            "features": {"landing_patch": landing_patch},
            "edges": {"passage": np.where(np.append(setting.is_against, [True])[edge_passage], NONE, edge_passage)},
        }

    @cached_property
    def _last_open_s(self) -> Floats:
        last_s = np.full(len(self.usual.is_closed), -np.inf)
        for at_s, setting in self._settings.items():
            last_s[~setting.is_closed] = at_s
        return last_s

    def _run_through(self) -> Iterator[tuple[float, Setting]]:
        """Explicit events follow the evacuation plan's steps of the same moment, and so overrule them."""
        due = defaultdict[float, list[Step]](list)
        for event in self._scenario.events:
            steps = due[event.at]  # a guide's or an alarm's time is a moment of change too
            if event.action in FEATURE_ACTIONS:
                split = event.forward or 0, event.backward or 0
                steps.append(Step(event.at, event.action, event.subject, "event", split))
        due.setdefault(0.0, [])
        modes = dict(self._usual)
        while due:
            steps = due.pop(at_s := min(due))
            for step in [*self._alarm_steps(at_s, modes), *steps]:
                mode = modes[step.name] = self._after(step, modes.get(step.name, Mode()))
                if mode.next_sense and mode.turns_at_s > at_s:
                    due[mode.turns_at_s].append(Step(mode.turns_at_s, "turn", step.name, ""))
                self.steps.append(step)
            yield at_s, self._setting(dict(modes))

    def _alarm_steps(self, at_s: float, modes: dict[str, Mode]) -> list[Step]:
        if at_s != self._scenario.alarm_s:
            return []
        layout, plan = self.station.layout, self._scenario.evacuation
        actions = {each.name: "open" for each in layout.entrances if each.direction == "emergency"}
        actions = {name: action for name, action in actions.items() if all(step.name != name for step in self.steps)}
        actions |= {gates.name: "release" for gates in layout.gates if plan.gates == "release"}
        actions |= {lift.name: "close" for lift in layout.lifts}
        street_levels = np.array([each.level for each in layout.entrances if each.direction != "in"])
        for name, flight in self._escalators.items():
            ends = np.array([flight.from_level, flight.to_level])[:: modes[name].next_sense or modes[name].sense]
            start, end = np.abs(ends[:, None] - street_levels).min(axis=1, initial=np.inf)
            if plan.escalators in ("stop", "close") or (plan.escalators == "outward" and end >= start):
                actions[name] = "close" if plan.escalators == "close" else "stop"
        return [Step(at_s, action, name, "evacuation") for name, action in actions.items()]

    def _after(self, step: Step, mode: Mode) -> Mode:
        match step.action:
            case "close" | "open":
                return replace(mode, closed=step.action == "close")
            case "stop":
                return replace(mode, stopped=True)
            case "release":
                return replace(mode, released=True)
            case "split":
                return replace(mode, sense=0, released=False, split=step.split)
            case "reverse" if mode.split:
                return replace(mode, split=mode.split[::-1])
            case "reverse":
                return self._turned(step, mode, -(mode.next_sense or mode.sense))
            case "restore":
                usual = self._usual.get(step.name, Mode())
                return replace(self._turned(step, mode, usual.sense), stopped=False, released=False, split=usual.split)
        is_due = mode.next_sense and mode.turns_at_s == step.at_s
        return replace(mode, sense=mode.next_sense, next_sense=0) if is_due else mode

    def _turned(self, step: Step, mode: Mode, sense: int) -> Mode:
        """An escalator first takes nobody on, for as long as its riders need and a little more."""
        if step.name not in self._escalators or (sense == mode.sense and not mode.stopped):
            return replace(mode, sense=sense, next_sense=0)
        flight = self._escalators[step.name]
        empty_s = flight.geometry.length / flight.speed + self.station.model.portals.changeover_s
        return replace(mode, next_sense=sense, turns_at_s=step.at_s + empty_s)

    def _setting(self, modes: dict[str, Mode]) -> Setting:
        tables = self.station.tables
        passages, meters = tables["passages"], tables["meters"]
        own = [modes.get(name, Mode()) for name in self.station.names]
        sense = np.array([mode.sense * (not mode.stopped and not mode.released) for mode in own], int)
        sense = sense[passages["feature"]]
        for number, (name, mode) in enumerate(zip(self.station.names, own, strict=True)):
            if mode.split and not mode.released:
                senses = senses_of([each for each in self.station.layout.gates if each.name == name], mode.split)
                gates = passages["feature"] == number
                sense[gates] = senses[passages["meter"][gates] - tables["features"]["first_meter"][number]]
        is_shut = np.array([mode.closed or bool(mode.next_sense) for mode in own], bool)
        kind, is_way_on = tables["features"]["kind"][passages["feature"]], passages["closable"] == 1
        # On a one-way stair people may still turn round; on a running escalator they cannot.
        is_against = (passages["sense"] == -sense) & (is_way_on | (kind == ESCALATOR))
        is_closed = is_against | (is_shut[passages["feature"]] & is_way_on)
        lets_in = ~np.repeat(is_shut, tables["features"]["end_meter"] - tables["features"]["first_meter"])
        for zone in (name for name, mode in modes.items() if mode.closed and name in self._zones):
            is_closed |= self._leads_into(zone)
            lets_in &= ~self._is_within(zone, meters["space"], meters["middle"], _BEFORE_M)
        return Setting(modes, is_against, is_closed, lets_in)

    def _leads_into(self, zone: str) -> Mask:
        """The ways into a zone, onto the flights that end in it, and to the trains, lifts and desks in it."""
        passages = self.station.tables["passages"]
        starts_in = self._is_within(zone, passages["space"], passages["mouth"] + _BEFORE_M * passages["inward"])
        ends_in = self._is_within(zone, passages["next_space"], passages["arrival"])
        is_way_off = are_ways_off(passages) & (passages["in_lift"] == 0)
        is_waited_at = (passages["most_places"] > 0) | (passages["service_s"] > 0)
        leads = (ends_in & ~starts_in & ~is_way_off) | (starts_in & is_waited_at)
        for way_off in passages[ends_in & is_way_off]:
            leads |= goes_along_with(passages, way_off) & (passages["closable"] == 1)
        return leads

    def _is_within(self, name: str, spaces: Ints, points: Floats, margin_m: float = 0.0) -> Mask:
        zone = self._zones[name]
        floors = self.station.floors_on(zone.level)
        within: Mask = np.isin(spaces, floors) & shapely.dwithin(zone.geometry, shapely.points(points), margin_m)
        return within


def _escalators(layout: Layout) -> dict[str, Flight]:
    return {flight.name: flight for flight in layout.flights if flight.kind == "escalator"}
