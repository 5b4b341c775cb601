"""Random stations that are loaded near their limits, and the changes that a verdict must answer to, or ignore.

A street hall leads through gates, a passage or a doorway to an inner hall, and by flights to a platform or a hall.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from stationsim.comparison.scenes import Drawn, Scene, box, line, moved, shape

_DEMAND_S, _HEADWAY_S, _FLIGHT_M = 360, 120, 9.0


@dataclass(frozen=True)
class Design:
    half_m: float  # of the halls' depth
    hall_m: float  # the length of each
    barrier: str
    barrier_m: float  # its width; gates take 0.6 m each
    stair_m: float
    second_flight: str
    pillars: tuple[tuple[float, float], ...]  # as shares of the inner hall
    use: str  # "flows", "trains" or "evacuation"
    inward: float  # people a minute
    outward: float
    # The changes.
    growth: float = 1.0
    pace: float = 1.0  # times the usual speeds
    is_closed: bool = False
    degrees: float = 0.0
    shift: tuple[float, float] = (0.0, 0.0)
    is_mirrored: bool = False
    is_split: bool = False
    has_unused: bool = False
    quiet_s: float = 0.0


def generate(seed: int) -> Design:
    random = np.random.default_rng(seed)
    barrier, stair_m = str(random.choice(["gates", "passage", "doorway"])), random.uniform(1.2, 3)
    barrier_m, second = random.uniform(1.2, 3), str(random.choice(["", "stair", "escalator"]))
    per_minute = min({"gates": 42, "passage": 50, "doorway": 65}[barrier] * barrier_m, 40 * stair_m + 40 * bool(second))
    demand, outward = random.uniform(0.5, 1.2) * per_minute, random.choice([0, 0.3, 0.7, 1])
    return Design(
        half_m=random.uniform(5, 7),
        hall_m=random.uniform(10, 16),
        barrier=barrier,
        barrier_m=barrier_m,
        stair_m=stair_m,
        second_flight=second,
        pillars=tuple(map(tuple, random.uniform(0.35, 0.65, (random.integers(2), 2)))),
        use=str(random.choice(["flows", "flows", "trains", "trains", "evacuation"])),
        inward=demand * (1 - outward),
        outward=demand * outward,
    )


Change = Callable[[Design, np.random.Generator], Design]
HARDER: dict[str, Change] = {
    "more demand": lambda design, random: replace(design, growth=random.uniform(1.1, 1.6)),
    "a narrower barrier": lambda design, _: replace(design, barrier_m=design.barrier_m - 0.6),
    "a narrower stair": lambda design, random: replace(design, stair_m=design.stair_m * random.uniform(0.6, 0.85)),
    "a closed way": lambda design, _: replace(design, is_closed=bool(design.second_flight)),
    "a slower crowd": lambda design, random: replace(design, pace=random.uniform(0.7, 0.9)),
}
ALIKE: dict[str, Change] = {
    "moved": lambda design, random: replace(design, shift=tuple(random.uniform(0, 1000, 2))),
    "turned": lambda design, random: replace(design, degrees=random.uniform(0, 360)),
    "mirrored": lambda design, _: replace(design, is_mirrored=True),
    "split": lambda design, _: replace(design, is_split=True),
    "unused features": lambda design, _: replace(design, has_unused=True),
    "quiet time": lambda design, random: replace(design, quiet_s=round(random.uniform(100, 900))),
}


def scene_of(design: Design) -> Scene:
    features = _features(design)
    if design.is_mirrored:
        flipped = (
            shapely.transform(shapely.geometry.shape(each["geometry"]), lambda xy: xy * (1, -1)) for each in features
        )
        features = [each | {"geometry": own.__geo_interface__} for each, own in zip(features, flipped, strict=True)]
    return Scene(moved(features, design.degrees, design.shift), _scenario(design))


def _features(design: Design) -> list[Drawn]:
    half_m, hall_m, gap_m = design.half_m, design.hall_m, design.barrier_m / 2
    inner = hall_m + {"gates": 0, "passage": 8, "doorway": 0.3}[design.barrier]
    top = inner + hall_m
    foot, far = top + _FLIGHT_M, top + _FLIGHT_M + 2 * hall_m
    down, below = (
        {"from_level": 0, "to_level": -1},
        {"level": -1, "use": "walkway" if design.use == "flows" else "platform"},
    )
    features = [
        box("floor", 0, -half_m, hall_m, half_m),
        box("floor", inner, -half_m, top, half_m),
        box("zone", foot + 2, -half_m, far, half_m, level=-1, name="below"),
        line("entrance", (0, -3), (0, 3), name="street"),
        line("stair", (top, 1), (foot, 1), name="stair", width=design.stair_m, **down),
    ]
    if design.barrier == "gates":
        count = max(round(design.barrier_m / 0.6), 1)
        features.append(line("gates", (hall_m, -half_m), (hall_m, half_m), name="gates", count=count))
    else:
        features.append(box("floor", hall_m - 1, -gap_m, inner + 1, gap_m))
    if design.second_flight == "stair":
        features.append(line("stair", (top, -3), (foot, -3), name="second", width=1.2, **down))
    elif design.second_flight:
        features.append(line("escalator", (foot, -3), (top, -3), name="second", from_level=-1, to_level=0))
    for along, across in design.pillars:
        features.append(shape("obstacle", shapely.Point(inner + along * hall_m, (2 * across - 1) * half_m).buffer(0.4)))
    if design.use == "flows":
        features.append(line("entrance", (far, -3), (far, 3), name="far", level=-1))
    else:
        features.append(line("platform_edge", (foot + 3, half_m), (far, half_m), name="far", level=-1, doors=4))
    middle = (foot + far) / 2
    ends = [(foot, middle), (middle, far)] if design.is_split else [(foot, far)]
    features += [box("floor", west, -half_m, east, half_m, **below) for west, east in ends]
    if design.is_split:  # by a line too, where people walk and do not wait
        features.append(line("one_way", (hall_m / 2, -half_m), (hall_m / 2, half_m), name="divider", direction="both"))
    if design.has_unused:
        wall = gap_m if design.barrier == "passage" else half_m
        shut = {"direction": "emergency"} if design.use != "evacuation" else {"direction": "in"}
        features += [
            line("entrance", (hall_m + 3, wall), (hall_m + 4.5, wall), name="unused door", **shut),
            line("count_line", (3, -half_m), (3, half_m), name="unused line"),
            box("floor", -9.3, -20.4, -5, -15),
            line("entrance", (-9.3, -20.4), (-5, -20.4), name="unused hall"),
        ]
    return features


def _scenario(design: Design) -> dict[str, Any]:
    start, end = design.quiet_s, design.quiet_s + _DEMAND_S
    events: list[dict[str, Any]] = [{"at": 0, "close": "second"}] if design.is_closed else []
    rates = {("street", "far"): design.inward, ("far", "street"): design.outward * (design.use == "flows")}
    flows = [
        {"from": origin, "to": to, "per_minute": per_minute, "start": start, "end": end}
        for (origin, to), per_minute in rates.items()
        if per_minute
    ]
    scenario: dict[str, Any] = {"end": end + 1200 + design.quiet_s, "growth": design.growth, "event": events}
    if design.use == "evacuation":
        crowd = {"zone": "below", "count": round(3 * (design.inward + design.outward))}
        return scenario | {"crowd": [crowd], "event": [*events, {"at": 0, "evacuate": True}]}
    if design.use == "trains":
        series = {"platform": "far", "headway": _HEADWAY_S, "dwell": 40, "space": 400}
        busy = {"first": start + 60, "count": 3, "alight": round(design.outward * _HEADWAY_S / 60), "to": "street"}
        scenario["train"] = [series | busy, series | {"first": end + 60, "count": 8}]
    return scenario | {"flow": flows}
