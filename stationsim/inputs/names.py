"""Checking the names that a scenario uses against its layout."""

import itertools
from collections.abc import Iterable, Mapping
from typing import TypeVar

from stationsim.inputs.demand import Errand, Flow, Train, Travellers
from stationsim.inputs.errors import InputError, did_you_mean
from stationsim.inputs.features import Entrance, Feature, Guide
from stationsim.inputs.layout import Layout
from stationsim.inputs.operations import Control, Event

Named = TypeVar("Named", bound=Feature)


def _by_name(*groups: Iterable[Named]) -> dict[str, Named]:
    return {feature.name: feature for feature in itertools.chain(*groups)}


class LayoutNames:
    """The layout's features, by what a scenario may use them for."""

    def __init__(self, layout: Layout, trains: Iterable[Train], guides: Iterable[Guide], source: str) -> None:
        self.source, self.layout_source = source, layout.source
        self.zones, self.services = _by_name(layout.zones), _by_name(layout.services)
        self.entrances, self.edges = _by_name(layout.entrances), _by_name(layout.platform_edges)
        self.destinations: dict[str, Feature] = {**self.entrances, **self.edges}
        self.ways: dict[str, Feature] = _by_name(
            layout.entrances, layout.gates, layout.flights, layout.one_ways, layout.lifts
        )
        closable: dict[str, Feature] = _by_name(
            self.ways.values(), layout.platform_edges, layout.services, layout.zones, guides
        )
        self.everything: dict[str, Feature] = _by_name(
            closable.values(), layout.count_lines, layout.attractions, layout.floors, layout.obstacles, layout.walls
        )
        escalators = [flight for flight in layout.flights if flight.kind == "escalator"]
        one_way = [way for way in layout.gates + layout.flights + layout.one_ways if way.direction != "both"]
        one_way += [gates for gates in layout.gates if gates.forward or gates.backward]
        self._gates = layout.gates
        releasable = [*layout.gates, *(entrance for entrance in layout.entrances if entrance.spare_width)]
        shuts = "entrance, gates, flight, lift, one-way line, platform edge, service, zone or guide"
        self.subjects: dict[str, tuple[Mapping[str, Feature], str]] = {
            **dict.fromkeys(("close", "open"), (closable, shuts)),
            **dict.fromkeys(("cancel", "delay"), (self.edges, "platform edge")),
            "stop": (_by_name(escalators), "escalator"),
            "reverse": (_by_name(escalators, one_way), "escalator, or one-way gates, flight or line,"),
            "release": (_by_name(releasable), 'gates, or entrance with a "spare_width",'),
            "split": (_by_name(layout.gates), "gates"),
            "restore": (_by_name(escalators, one_way, releasable), "feature that can be stopped, reversed or released"),
        }
        self.served = {train.platform for train in trains if train.times}

    def find(self, name: str, among: Mapping[str, Named], what: str, place: str) -> Named:
        if name in among:
            return among[name]
        other = f" That name belongs to {self.everything[name].label}." if name in self.everything else ""
        raise InputError(
            f'{self.source}: {place}: {self.layout_source} has no {what} named "{name}".'
            f"{other}{did_you_mean(name, among)}"
        )

    def check_platform(self, train: Train) -> None:
        self.find(train.platform, self.edges, "platform edge", f"{train.label}: platform")

    def check_emptied(self, platform: str) -> None:
        self.find(platform, self.edges, "platform edge", "evacuation.empty_trains")

    def check_flow(self, flow: Flow) -> None:
        entrance = self.find(flow.origin, self.entrances, "entrance", f"{flow.label}: from")
        if entrance.direction in ("out", "emergency"):
            cause = f'{entrance.label} has the direction "{entrance.direction}"'
            raise InputError(f"{self.source}: {flow.label}: from: {cause}.")
        self.check_destinations(flow, flow.origin)

    def check_destinations(self, entry: Travellers, origin: str | None) -> None:
        place = f"{entry.label}: to"
        for name in entry.to:
            destination = self.find(name, self.destinations, "entrance or platform edge", place)
            refusal = f"{self.source}: {place}: {destination.label}"
            if name == origin:
                raise InputError(f"{refusal} is where these people come from.")
            if isinstance(destination, Entrance) and destination.direction in ("in", "emergency"):
                raise InputError(f'{refusal} has the direction "{destination.direction}", so nobody can leave by it.')
            if name in self.edges and name not in self.served:
                raise InputError(f'{refusal} is served by no train. Add a [[train]] with platform = "{name}".')

    def check_event(self, event: Event) -> None:
        if event.subject:
            self.find(event.subject, *self.subjects[event.action], f"{event.label}: {event.action}")
        count = sum(gates.count for gates in self._gates if gates.name == event.split)
        if (one_way := (event.forward or 0) + (event.backward or 0)) > count:
            cause = f'forward and backward add up to {one_way}, but "{event.split}" has {count} gates'
            raise InputError(f"{self.source}: {event.label}: {cause}.")

    def check_errand(self, errand: Errand) -> None:
        for name in errand.service:
            self.find(name, self.services, "service", f"{errand.label}: service")
        for name in errand.origins:
            self.find(name, self.destinations | self.zones, "entrance, platform edge or zone", f"{errand.label}: from")

    def check_control(self, control: Control) -> None:
        self.find(control.zone, self.zones, "zone", f"{control.label}: zone")
        for name in control.hold:
            self.find(name, self.ways, "entrance, gates, flight, lift or one-way line", f"{control.label}: hold")

    def check_guide(self, guide: Guide) -> None:
        for name in guide.to:
            way = self.find(name, self.ways, "entrance, gates, flight, lift or one-way line", f"{guide.label}: to")
            if isinstance(way, Entrance) and way.direction == "in":
                raise InputError(f'{self.source}: {guide.label}: to: {way.label} has the direction "in".')
