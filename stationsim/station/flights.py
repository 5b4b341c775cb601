"""The portals at the ends of stairs, ramps and escalators."""

import math

from stationsim.inputs.features import Flight
from stationsim.inputs.model import Model
from stationsim.station.portals import Mouth, Portals
from stationsim.station.spaces import NARROWEST_M, flight_ends
from stationsim.station.tables import EITHER_SIDE, STANDING_SIDE, WALKING_SIDE

_STEEPEST = 1 / 8 + 1e-3  # ramp for a wheelchair: codes ask for 1 in 12, and allow this for a short rise

End = tuple[int, list[tuple[Mouth, Mouth]]]  # the sense of those who get on there; each landing, and the step it faces


def add_flight(portals: Portals, flight: Flight) -> None:
    space = next(index for index, space in enumerate(portals.spaces) if space.flight is flight)
    ends = []
    for sense, (level, across) in zip((1, -1), flight_ends(flight, portals.model), strict=True):
        if not (landings := portals.beside(flight, across, level, on_left=False)):
            raise portals.refusal(flight, f"ends at {portals.place(across)}, where level {level:g} has no open floor")
        ends.append((sense, [(landing, portals.facing(landing, space)) for landing in landings]))
    (_add_escalator if flight.kind == "escalator" else _add_walkway)(portals, flight, ends)


def _add_walkway(portals: Portals, flight: Flight, ends: list[End]) -> None:
    is_stair = flight.kind == "stair"
    for sense, landings in ends:
        per_ms, _, effort_s = _rates(flight, portals.model, sense)
        _, pace, _ = _rates(flight, portals.model, -sense)  # whoever leaves by this end came the other way
        for landing, step in landings:
            if sense in portals.senses(flight.name, flight.direction):
                steps = {"needs_feet": 1} if is_stair or flight.rise > _STEEPEST * flight.geometry.length else {}
                portals.add_passage(landing, step, per_ms * landing.width_m, sense=sense, effort_s=effort_s, **steps)
            portals.add_passage(step, landing, math.inf, sense=-sense, pace=pace, on_stairs=is_stair, closable=0)
            portals.join([landing], step)


def _add_escalator(portals: Portals, flight: Flight, ends: list[End]) -> None:
    """Both ends share each side's meter, so that a stopped one passes no more in two directions than in one."""
    sides = [STANDING_SIDE, WALKING_SIDE] if flight.walking_share else [EITHER_SIDE]
    sides = sides[:: 1 if flight.standing_side == "right" else -1]
    senses, per_s = portals.senses(flight.name, "forward"), flight.per_minute / 60 / len(sides)
    metered: list[list[Mouth]] = [[] for _ in sides]
    for sense, landings in ends:
        _, pace, effort_s = _rates(flight, portals.model, sense)
        steps = {"steps_pace": pace, "steps_effort_s": effort_s, "walking_share": flight.walking_share}
        for landing, step in landings:
            lanes = [landing]
            if sense in senses:
                if len(sides) > 1 and landing.width_m < 2 * NARROWEST_M:
                    raise portals.refusal(flight, "is too narrow for a walking side. Leave out walking_share")
                lanes = landing.split(len(sides))
                share = landing.width_m / sum(other.width_m for other, _ in landings)
                for lane, side, mouths in zip(lanes, sides, metered, strict=True):
                    portals.add_passage(lane, step, share * per_s, sense=sense, side=side, needs_feet=1, **steps)
                    mouths.append(lane)
            if -sense in senses:
                carried = {"belt_mps": flight.speed, "steps_pace": _rates(flight, portals.model, -sense)[1]}
                portals.add_passage(step, landing, math.inf, sense=-sense, closable=0, **carried)
            portals.join(lanes, step)
    for mouths in metered:
        portals.add_meter(mouths, per_s)


def stopped_haste(flight: Flight, model: Model) -> float:
    """The share of its rate that an escalator passes as a stair of its tread's width."""
    per_ms = min(model.flights.stair_up_per_ms, model.flights.stair_down_per_ms)
    return 60 * per_ms * flight.width / flight.per_minute


def _rates(flight: Flight, model: Model, sense: int) -> tuple[float, float, float]:
    """On foot: capacity in persons a metre a second, share of the free speed, and effort in seconds."""
    flights, length_m, free_mps = model.flights, flight.geometry.length, model.people.free_speed_mps
    climbing = (flight.to_level > flight.from_level) == (sense == 1)
    if flight.kind == "ramp":
        pace = max(1 - flights.ramp_slowing * flight.rise / length_m * climbing, flights.stair_up_mps / free_mps)
        return flights.ramp_per_ms * pace, min(pace, 1), 0.0
    steps_m = flight.rise / flights.stair_slope
    stair_mps = min(flights.stair_up_mps if climbing else flights.stair_down_mps, free_mps)
    time_s = steps_m / stair_mps + max(length_m - steps_m, 0) / free_mps
    effort_spm = model.routes.climb_effort_spm if climbing else model.routes.descent_effort_spm
    per_ms = flights.stair_up_per_ms if climbing else flights.stair_down_per_ms
    return per_ms, length_m / time_s / free_mps, effort_spm * flight.rise
