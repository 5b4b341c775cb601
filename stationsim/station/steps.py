"""How people get along a flight: where its steps and landings are, how fast they go, and how many it passes."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from stationsim.inputs.features import Flight
from stationsim.inputs.model import Model
from stationsim.station.footprints import Run
from stationsim.station.rows import Floats

_SHORTEST_LANDING_M = 1.0
_WINDING_LOSS = 0.07  # of a stair's flow, as `make facilities` finds it
_BEND = math.radians(40)  # a stair turns more sharply than this only on a landing
_SAMPLE_M = 0.05

_PLANNING_PER_MINUTE = 100.0  # London's, for a tread of 1 m; here at 0.65 m/s
# The people an hour that EN 115-1 plans for that tread at each speed. Only their proportions are used.
_SPEEDS_MPS, _PER_HOUR = (0, 0.5, 0.65, 0.75), (0, 6000, 7300, 8200)
_TREADS_M, _PEOPLE_A_STEP, _STEP_DEPTH_M = (0.6, 1.0), (1, 2), 0.4  # a wider tread carries no more
_MOST_PER_MINUTE = 180.0  # that a queue can get through the mouth


@dataclass(frozen=True)
class Going:
    """On foot, in one direction. Paces are shares of the free speed."""

    per_ms: float  # capacity, in persons a metre a second
    steps_pace: float
    mean_pace: float  # with the landings
    effort_s: float


def going_of(flight: Flight, model: Model, sense: int) -> Going:
    flights, length_m, free_mps = model.flights, flight.geometry.length, model.people.free_speed_mps
    climbing = (flight.to_level > flight.from_level) == (sense == 1)
    if flight.kind == "ramp" or flight.is_level:
        pace = max(1 - flights.ramp_slowing * flight.rise / length_m * climbing, flights.stair_up_mps / free_mps)
        return Going(flights.ramp_per_ms * pace, min(pace, 1), min(pace, 1), 0.0)
    usual_m, level_m = flight.rise / flights.stair_slope, _level_m(flight, model)
    # On steeper steps people gain height no faster.
    steepness = max(usual_m / length_m, 1)
    pace = min((flights.stair_up_mps if climbing else flights.stair_down_mps) / free_mps, 1) / steepness
    effort_spm = model.routes.climb_effort_spm if climbing else model.routes.descent_effort_spm
    per_ms = (flights.stair_up_per_ms if climbing else flights.stair_down_per_ms) / steepness
    turns = _turns(flight)
    # In full from half a turn of winding steps on, or from the third landing of a stairwell.
    winding = max(turns[turns <= _BEND].sum(), (turns.sum() - math.pi) / 2) / math.pi
    per_ms *= 1 - _WINDING_LOSS * min(winding, 1)
    return Going(per_ms, pace, length_m / ((length_m - level_m) / pace + level_m), effort_spm * flight.rise)


def landings_of(flight: Flight, model: Model) -> list[Run]:
    """The length that a stair's rise does not need is landing: at its bends, or else in the middle."""
    length_m = flight.geometry.length
    if flight.is_level:
        return [(0.0, length_m)]
    if not (level_m := _level_m(flight, model)):
        return []
    legs_m = np.linalg.norm(np.diff(shapely.get_coordinates(flight.geometry), axis=0), axis=1)
    is_bend = _turns(flight) > _BEND
    middles_m = np.cumsum(legs_m)[:-1][is_bend] if is_bend.any() else np.array([length_m / 2])
    along_m = np.arange(_SAMPLE_M / 2, length_m, _SAMPLE_M)
    reach_m = np.quantile(np.abs(along_m[:, None] - middles_m).min(axis=1), level_m / length_m)
    return [(max(at_m - reach_m, 0), min(at_m + reach_m, length_m)) for at_m in middles_m]


def longest_steps_m(flight: Flight, model: Model) -> float:
    """Between two landings, in plan."""
    limits_m = [0, *np.ravel(landings_of(flight, model)), flight.geometry.length]
    return float(np.diff(limits_m)[::2].max())


def _turns(flight: Flight) -> Floats:
    """At each inner point of the centre line, in radians."""
    x, y = np.diff(shapely.get_coordinates(flight.geometry), axis=0).T
    turns: Floats = np.abs(np.diff(np.unwrap(np.arctan2(y, x))))
    return turns


def _level_m(flight: Flight, model: Model) -> float:
    spare_m = flight.geometry.length - flight.rise / model.flights.stair_slope
    return spare_m if flight.kind == "stair" and spare_m >= _SHORTEST_LANDING_M else 0.0


def boarding_per_minute(flight: Flight) -> float:
    """Of an escalator. London's figure is for a fast one with a walking side, so that gains nothing from speed."""
    by_speed = float(np.interp(flight.speed, _SPEEDS_MPS, _PER_HOUR)) / _PER_HOUR[2]
    usual = _PLANNING_PER_MINUTE * min(flight.width, _TREADS_M[-1])
    full_steps = 60 * flight.speed / _STEP_DEPTH_M * float(np.interp(flight.width, _TREADS_M, _PEOPLE_A_STEP))
    per_minute = flight.per_minute or usual * (min(by_speed, 1) if flight.walking_share else by_speed)
    return min(per_minute, full_steps, _MOST_PER_MINUTE)


def stopped_haste(flight: Flight, model: Model) -> float:
    """The share of its rate that an escalator passes as a stair or passage of its tread's width."""
    per_ms = min(going_of(flight, model, sense).per_ms for sense in (1, -1))
    return 60 * per_ms * flight.width / boarding_per_minute(flight)
