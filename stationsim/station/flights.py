"""The portals of stairs, ramps and escalators: at their ends, and between the runs of one that lies over itself."""

import math
from itertools import pairwise
from typing import Any

from stationsim.inputs.features import Flight
from stationsim.station.footprints import ends_of_line, flight_ends, mouth_width
from stationsim.station.portals import MOST_PER_METER_S, Mouth, Portals
from stationsim.station.spaces import NARROWEST_M, spaces_of
from stationsim.station.steps import boarding_per_minute, going_of, longest_steps_m
from stationsim.station.tables import EITHER_SIDE, STANDING_SIDE, WALKING_SIDE

_STEEPEST = 1 / 8 + 1e-3  # for a wheelchair: codes ask for 1 in 12, and allow this for a short rise
_SHORT_M = 4.0  # of steps between landings

End = tuple[int, list[tuple[Mouth, Mouth]]]  # the sense of those who get on there; each landing, and the step it faces


def add_flight(portals: Portals, flight: Flight) -> None:
    runs = spaces_of(portals.spaces, flight)
    ends = []
    for sense, run, (level, across) in zip(
        (1, -1), (runs[0], runs[-1]), flight_ends(flight, portals.model), strict=True
    ):
        if not (landings := portals.beside(flight, across, level, on_left=False)):
            raise portals.refusal(flight, f"ends at {portals.place(across)}, where level {level:g} has no open floor")
        ends.append((sense, [(landing, portals.facing(landing, run)) for landing in landings]))
    (_add_escalator if flight.kind == "escalator" else _add_walkway)(portals, flight, ends)
    for first, second in pairwise(runs):
        across = ends_of_line(portals.spaces[first].centre_line, mouth_width(flight, portals.model))[1]
        near, far = (portals.mouth_in(flight, across, run) for run in (first, second))
        _add_way_off(portals, flight, near, far, 1, is_joint=1)
        _add_way_off(portals, flight, far, near, -1, is_joint=1)
        portals.join([near], far)


def _add_walkway(portals: Portals, flight: Flight, ends: list[End]) -> None:
    """A few steps are over before they can slow a crowd, so meters hold them to the rate of a long stair."""
    goings = {sense: going_of(flight, portals.model, sense) for sense in (1, -1)}
    is_short = flight.kind == "stair" and longest_steps_m(flight, portals.model) < _SHORT_M
    per_ms = min(going.per_ms for going in goings.values())
    metered = [list[Mouth]() for _ in range(math.ceil(per_ms * flight.width / MOST_PER_METER_S) if is_short else 0)]
    for sense, landings in ends:
        for landing, step in landings:
            lanes = [landing]
            if sense in portals.senses(flight.name, flight.direction):
                columns = {"sense": sense, "effort_s": goings[sense].effort_s} | _for_wheels(flight)
                columns["haste"] = goings[sense].per_ms / per_ms
                portals.add_passage(landing, step, goings[sense].per_ms * landing.width_m, **columns)
                lanes = landing.split(len(metered)) if is_short else lanes
                for lane, mouths in zip(lanes, metered[::sense], strict=False):
                    lane.passage = landing.passage
                    mouths.append(lane)
            _add_way_off(portals, flight, step, landing, -sense)
            portals.join(lanes, step)
    usable_m = min(sum(landing.width_m for landing, _ in landings) for _, landings in ends)
    for mouths in metered:
        portals.add_meter(mouths, per_ms * usable_m / len(metered))


def _add_escalator(portals: Portals, flight: Flight, ends: list[End]) -> None:
    """Both ends share each side's meter, so that a stopped one passes no more in two directions than in one."""
    sides = [STANDING_SIDE, WALKING_SIDE] if flight.walking_share else [EITHER_SIDE]
    sides = sides[:: 1 if flight.standing_side == "right" else -1]
    per_s, metered = boarding_per_minute(flight) / 60 / len(sides), [list[Mouth]() for _ in sides]
    for sense, landings in ends:
        going = going_of(flight, portals.model, sense)
        walking_mps = flight.speed + going.steps_pace * portals.model.people.free_speed_mps
        columns = _for_wheels(flight) | {"sense": sense, "steps_pace": going.steps_pace}
        columns |= {"steps_effort_s": going.effort_s, "walking_share": flight.walking_share}
        columns["walking_saves_s"] = flight.geometry.length * (1 / flight.speed - 1 / walking_mps)
        for landing, step in landings:
            lanes = [landing]
            if sense in portals.senses(flight.name, "forward"):
                if len(sides) > 1 and landing.width_m < 2 * NARROWEST_M:
                    raise portals.refusal(flight, "is too narrow for a walking side. Leave out walking_share")
                lanes = landing.split(len(sides))
                share = landing.width_m / sum(other.width_m for other, _ in landings)
                for lane, side, mouths in zip(lanes, sides, metered, strict=True):
                    portals.add_passage(lane, step, share * per_s, side=side, **columns)
                    mouths.append(lane)
            _add_way_off(portals, flight, step, landing, -sense)
            portals.join(lanes, step)
    for mouths in metered:
        portals.add_meter(mouths, per_s)


def _add_way_off(portals: Portals, flight: Flight, near: Mouth, far: Mouth, sense: int, is_joint: int = 0) -> None:
    """On foot people may always turn round. An escalator has no way against its belt, unless it may stop or turn."""
    going, is_belt = going_of(flight, portals.model, sense), flight.kind == "escalator"
    if not is_belt or sense in portals.senses(flight.name, "forward"):
        columns = {"pace": going.mean_pace, "steps_pace": going.steps_pace, "belt_mps": flight.speed * is_belt}
        columns |= {"sense": sense, "on_stairs": flight.kind == "stair", "is_joint": is_joint}
        portals.add_passage(near, far, math.inf, closable=0, **columns)


def _for_wheels(flight: Flight) -> dict[str, Any]:
    has_steps = flight.kind == "stair" or (flight.kind == "escalator" and not flight.is_level)
    return {"needs_feet": 1} if has_steps or flight.rise > _STEEPEST * flight.geometry.length else {}
