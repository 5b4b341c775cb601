"""What design criteria put limits on. A measure gives a reading, or None if the station has nothing of its kind."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from stationsim.options import PEAK_S
from stationsim.results import trains, waits
from stationsim.results.demand import measure_flow
from stationsim.results.figures import capacities_of_kind
from stationsim.results.period import Period
from stationsim.results.places import Place
from stationsim.results.reading import Reading

if TYPE_CHECKING:
    from stationsim.results.result import Result

UNRECORDED = "An earlier release stored this result, and did not record that. Run it again."


@dataclass(frozen=True)
class Measure:
    read: Callable[[Result, Period], Reading | None]
    form: str
    is_of_evacuation: bool = False


def _density(result: Result, period: Period, scale: str) -> Reading | None:
    windows = result.crowding[(result.crowding["scale"] == scale).to_numpy()]
    if windows.empty:
        return (
            Reading()
            if result.is_migrated and (scale != "stair" or "stair" in set(result.capacities["kind"]))
            else None
        )

    def place_of(number: int) -> Place:
        level, x, y, flight = windows[["level", "x", "y", "flight"]].iloc[number]
        return result.places.feature(flight) if flight else result.places.floor(level, x, y)

    densities = windows["density"].to_numpy(float)
    own_mean = densities.max() * PEAK_S / max(period.length_s, 1)
    return Reading(densities, windows["t"].to_numpy(float), place_of, 0.0, *period.if_too_short(own_mean))


def _gate_wait(result: Result, period: Period) -> Reading | None:
    gates = list(capacities_of_kind(result, "gates", "size").index)
    return waits.measure_queue_wait(result, period, gates) if gates else None


def _evacuation(result: Result, period: Period) -> Reading:
    """Those who need help fail a criterion of their own."""
    left = result.journeys.dropna(subset="t_out")
    last_exit = left["exit"].iloc[int(left["t_out"].argmax())] if len(left) else ""
    unaided_s = result.summary["evacuation"]["unaided_s"]
    return _until_clear(period, [unaided_s], lambda _: result.places.feature("" if unaided_s is None else last_exit))


def _platform_evacuation(result: Result, period: Period) -> Reading | None:
    if not (platforms := result.summary["evacuation"]["platforms"]):
        return None

    def place_of(number: int) -> Place:
        own = platforms[number]
        return Place(own["name"], element=own["name"], **{key: own[key] for key in ("level", "x", "y") if key in own})

    return _until_clear(period, [each["cleared_s"] for each in platforms], place_of)


def _until_clear(period: Period, times_s: list[float | None], place_of: Callable[[int], Place]) -> Reading:
    """What was not clear when the run ended took at least until then."""
    least_s = np.array([period.length_s if each is None else each for each in times_s])
    unfinished = (math.inf, "The run ends before the evacuation does.") if None in times_s else (0.0, "")
    return Reading(least_s, period.from_s + least_s, place_of, 1.0, *unfinished)


def _recorded(read: Callable[[Result, Period], Reading | None], form: str) -> Measure:
    """For a measure that needs tables which the first two formats lack."""

    def read_if_recorded(result: Result, period: Period) -> Reading | None:
        reading = read(result, period)
        return Reading.unknown(UNRECORDED) if reading and result.is_migrated else reading

    return Measure(read_if_recorded, form)


MEASURES = {
    **{
        f"{scale}_density": _recorded(partial(_density, scale=scale), "{:.2f} people/m²")
        for scale in ("walkway", "stair", "queue")
    },
    "clearance_share": _recorded(trains.measure_clearance, "{:.0%}"),
    "left_behind": Measure(trains.measure_left_behind, "{:,.0f} by one train"),
    "trains_missed": _recorded(trains.measure_trains_missed, "{:,.0f}"),
    "gate_flow": _recorded(partial(measure_flow, kind="gates"), "{:.1f} a minute"),
    "escalator_flow": _recorded(partial(measure_flow, kind="escalator"), "{:.0f} a minute"),
    "stair_flow": _recorded(partial(measure_flow, kind="stair"), "{:.1f} a minute"),
    "gate_wait_s": _recorded(_gate_wait, "{:.0f} s"),
    "queue_wait_s": _recorded(waits.measure_queue_wait, "{:.0f} s"),
    "entry_wait_s": Measure(waits.measure_entry_wait, "{:.0f} s"),
    "platform_evacuation_s": Measure(_platform_evacuation, "{:.0f} s", is_of_evacuation=True),
    "evacuation_s": Measure(_evacuation, "{:.0f} s", is_of_evacuation=True),
}
