"""Each facility at odd sizes, slopes, curves and angles, with a queue before it: `make facilities`.

Its flow must be no more than the handbook's, and near what `capacities.csv` says.
"""

import argparse
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely
from shapely import LineString, affinity

import stationsim
from stationsim.comparison.scenes import Drawn, Scene, box, line, moved, open_end, shape
from stationsim.verification.bench import steady_flow

TOLERANCE = 0.15
_ROUNDING = 1.02  # a meter's flow is measured to within this
_QUEUE_S = 100.0
_STAIR_PER_MS = {True: 1.0, False: 4200 / 3600}  # up: the top of the usual range; down: GB 50157
_OPENING_PER_MS = 81.9 / 60  # NFPA 130
_EN_115_PER_HOUR = (0.5, 0.65, 0.75), (6000, 7300, 8200)  # for each metre of tread
_TRAIN_DOOR_PER_MS = 1.0  # TCQSM: 1.4 a second at a double door

Random = np.random.Generator


@dataclass(frozen=True)
class Facility:
    """The feature is named "it"."""

    described: str
    features: list[Drawn]
    scenario: dict[str, Any]
    handbook_per_s: float
    passings: Callable[[stationsim.Result], pd.Series] = lambda result: result.crossings.query("feature == 'it'")["t"]
    stated_per_s: float | None = None  # where `capacities.csv` has no figure


def _queue(per_s: float, seconds: float = _QUEUE_S) -> dict[str, Any]:
    return {"crowd": [{"zone": "queue", "count": max(round(per_s * seconds), 40), "to": "street"}]}


def _between_halls(kind: str, centre: LineString, climb: int, **properties: Any) -> list[Drawn]:
    """A hall square to each end of a flight."""
    features, points = [shape(kind, centre, name="it", from_level=0, to_level=climb, **properties)], centre.coords
    for level, (x, y), inner, last in ((0, points[0], points[1], False), (climb, points[-1], points[-2], True)):
        own = [box("floor", 0, -8, 16, 8, level=level)]
        own.append(
            open_end((16, -8), (16, 8), "street", level=level) if last else box("zone", 2.5, -8, 16, 8, name="queue")
        )
        features += moved(own, math.degrees(math.atan2(y - inner[1], x - inner[0])), (x, y))
    return features


def _stair(centre: LineString, width_m: float, rise_m: float, climbs: bool, form: str) -> Facility:
    features = _between_halls("stair", centre, 1 if climbs else -1, width=width_m, rise=rise_m)
    sizes = f"{width_m:.2f} m wide, {centre.length:.1f} m long, {rise_m:.1f} m {'up' if climbs else 'down'}"
    return Facility(f"{form}, {sizes}", features, _queue(0.9 * width_m), _STAIR_PER_MS[climbs] * width_m)


def straight_stair(random: Random) -> Facility:
    rise_m, slope = math.exp(random.uniform(-0.5, 2.3)), math.tan(math.radians(random.uniform(15, 40)))
    centre = LineString([(0, 0), (rise_m / slope, 0)])
    return _stair(centre, random.uniform(1, 4), rise_m, random.random() < 0.5, "straight")


def turning_stair(random: Random) -> Facility:
    """From one right angle to a stairwell whose flights lie over each other."""
    width_m, run_m, turns = random.uniform(1, 2.5), random.uniform(3, 5), int(random.choice([1, 2, 4, 6]))
    side_m, across_m = run_m + width_m, (width_m + random.uniform(0.1, 1)) * random.choice([-1, 1])
    corners = [(side_m, 0), (side_m, across_m), (0, across_m), (0, 0)] * 2
    points = np.array([(0, 0), *corners[: turns + 1]])
    points[0, 0] += width_m / 2
    if turns == 1:
        points[-1, 1] = np.sign(across_m) * side_m
    else:
        points[-1, 0] += np.sign(points[-2, 0] - points[-1, 0]) * width_m / 2
    rise_m = 0.55 * run_m * max(turns // 2 + 1, 2)
    return _stair(LineString(points), width_m, rise_m, random.random() < 0.5, f"{turns} right angles")


def spiral(radius_m: float, turns: float, hand: int = 1) -> LineString:
    angles = np.linspace(0, 2 * math.pi * turns, round(48 * turns))
    return LineString(radius_m * np.stack([np.cos(angles), hand * np.sin(angles)], axis=1))


def spiral_stair(random: Random) -> Facility:
    width_m, turns = random.uniform(1, 2), random.uniform(0.4, 2.6)
    radius_m = width_m / 2 + random.uniform(0.5, 2)
    centre = spiral(radius_m, turns, random.choice([-1, 1]))
    form = f"{turns:.2f} turns of radius {radius_m:.1f} m"
    return _stair(centre, width_m, centre.length * random.uniform(0.45, 0.6), random.random() < 0.5, form)


def ramp(random: Random) -> Facility:
    width_m, length_m, slope = random.uniform(1.2, 3.5), random.uniform(4, 25), random.uniform(0.03, 0.15)
    climb = int(random.choice([-1, 1]))
    features = _between_halls("ramp", LineString([(0, 0), (length_m, 0)]), climb, width=width_m, rise=slope * length_m)
    described = f"{width_m:.2f} m wide, {length_m:.1f} m long, slope {climb * slope:.2f}"
    return Facility(described, features, _queue(1.2 * width_m), _OPENING_PER_MS * width_m)


def escalator(random: Random) -> Facility:
    """A moving walkway, one time in three."""
    width_m, speed_mps = random.choice([0.6, 0.8, 1.0]), random.uniform(0.5, 0.75)
    length_m, climb = random.uniform(6, 40), int(random.choice([-1, 0, 1]))
    properties = {"width": width_m, "speed": speed_mps} | ({"rise": 0.5 * length_m} if climb else {})
    properties |= {"walking_share": random.uniform(0.1, 0.7)} if width_m == 1 and random.random() < 0.7 else {}
    features = _between_halls("escalator", LineString([(0, 0), (length_m, 0)]), climb, **properties)
    per_s = width_m * float(np.interp(speed_mps, *_EN_115_PER_HOUR)) / 3600
    described = ", ".join(f"{key} {value:.2f}" for key, value in properties.items())
    return Facility(f"{described}, {climb:+} level", features, _queue(per_s), per_s)


def _curved_hall(random: Random, length_m: float) -> tuple[list[Drawn], LineString, str]:
    """A hall with a way to the street, and a line on its other side, which bulges in or out."""
    radius_m, bulge = length_m * random.uniform(0.6, 4), int(random.choice([-1, 1]))
    angles = np.linspace(-1, 1, int(random.choice([4, 13, 90]))) * length_m / 2 / radius_m
    arc = radius_m * np.stack([np.sin(angles), bulge * (np.cos(angles[0]) - np.cos(angles))], axis=1)
    half_m, depth_m = arc[-1, 0] + 6, 18 + length_m / 4
    floor = shapely.Polygon([(-half_m, 0), *arc, (half_m, 0), (half_m, depth_m), (-half_m, depth_m)])
    features = [shape("floor", floor), open_end((-half_m, depth_m), (half_m, depth_m), "street")]
    features.append(box("zone", -half_m, depth_m - 15, half_m, depth_m, name="queue"))
    return (
        features,
        LineString(arc),
        f"{length_m:.1f} m along a radius of {bulge * radius_m:.1f} m, in {len(arc) - 1} pieces",
    )


def _coming_in(result: stationsim.Result) -> pd.Series:
    return result.journeys["t_in"]


def _going_out(result: stationsim.Result) -> pd.Series:
    return result.journeys["t_out"]


def curved_entrance(random: Random) -> Facility:
    features, arc, described = _curved_hall(random, random.uniform(1, 6))
    features.append(shape("entrance", arc, name="it"))
    per_s = _OPENING_PER_MS * arc.length
    if random.random() < 0.5:
        flow = {"from": "it", "to": "street", "per_minute": 1200 * per_s, "end": 3}
        return Facility(f"in, {described}", features, {"flow": [flow]}, per_s, _coming_in)
    crowd = _queue(per_s, 60)["crowd"][0] | {"to": "it"}
    return Facility(f"out, {described}", features, {"crowd": [crowd]}, per_s, _going_out)


def curved_platform(random: Random) -> Facility:
    doors, width_m = int(random.integers(2, 6)), random.uniform(1.2, 1.8)
    features, arc, described = _curved_hall(random, doors * random.uniform(5, 8))
    features.append(shape("platform_edge", arc, name="it", doors=doors, door_width=width_m))
    train, clear_m = {"platform": "it", "first": 40, "dwell": 200}, doors * width_m
    if random.random() < 0.5:
        way, scenario, passings = "off", {"train": [train | {"alight": 50 * doors}]}, _coming_in
    else:
        crowd = {"zone": "queue", "count": 60 * doors, "to": "it"}
        way, scenario, passings = "on", {"train": [train], "crowd": [crowd]}, _going_out
    described = f"{way}, {doors} doors of {width_m:.1f} m, {described}"
    return Facility(described, features, scenario, _TRAIN_DOOR_PER_MS * clear_m, passings, stated_per_s=0.85 * clear_m)


def gate_line(random: Random) -> Facility:
    count, per_minute = int(random.integers(3, 11)), random.uniform(20, 35)
    backward = int(random.integers(count - 1))
    forward, width_m = int(random.integers(count - backward)), count * random.uniform(0.8, 1.6)
    features = [box("floor", -24, 0, 8, width_m), box("zone", -24, 0, -2, width_m, name="queue")]
    split = {"count": count, "forward": forward, "backward": backward}
    features.append(line("gates", (random.uniform(-1, 1), width_m), (0, 0), name="it", per_minute=per_minute, **split))
    features.append(open_end((8, 0), (8, width_m), "street"))
    per_s = (count - backward) * per_minute / 60
    return Facility(f"{split}, {width_m:.1f} m", features, _queue(per_s, 90), per_s)


def lift(random: Random) -> Facility:
    capacity, rise_m, speed_mps = int(random.integers(6, 27)), random.uniform(4, 40), random.uniform(1, 1.6)
    stops, side_m = int(random.integers(2, 6)), math.sqrt(capacity / 3)
    car = affinity.translate(shapely.box(0, -side_m / 2, side_m, side_m / 2), 14, 6)
    features = [box("floor", 0, 0, 14, 12, level=level) for level in range(stops)]
    features += [box("zone", 0, 0, 11, 12, name="queue"), open_end((0, 0), (0, 12), "street", level=stops - 1)]
    sizes = {"capacity": capacity, "rise": rise_m, "speed": speed_mps}
    features.append(shape("lift", car, name="it", levels=[0, stops - 1], **sizes))
    round_trip_s = 2 * rise_m / speed_mps + 2 * 10 + 2 * 1.2 * capacity

    def passings(result: stationsim.Result) -> pd.Series:
        """Spread evenly over the round trips."""
        firsts_s = np.sort(result.crossings["t"])[capacity:-capacity:capacity]
        return pd.Series(np.linspace(firsts_s[0], firsts_s[-1], capacity * (len(firsts_s) - 1) + 1))

    described = ", ".join(f"{key} {value:.3g}" for key, value in sizes.items())
    return Facility(described, features, _queue(6 * capacity, 1), capacity / round_trip_s, passings)


KINDS = straight_stair, turning_stair, spiral_stair, ramp, escalator, curved_entrance, curved_platform, gate_line, lift


def try_facility(kind: Callable[[Random], Facility], seed: int) -> dict[str, Any]:
    """Its flow as a share of the stated capacity and of the handbook's, and whether both hold."""
    random = np.random.default_rng([seed, KINDS.index(kind)])
    facility = kind(random)
    scene = Scene(moved(facility.features, random.uniform(0, 360), tuple(random.uniform(0, 100, 2))))
    result = stationsim.run(scene.layout, facility.scenario | {"seed": seed, "end": 1500}, device="cpu")
    per_s, capacities = steady_flow(facility.passings(result)), result.capacities.set_index("feature")
    stated_per_s = (
        facility.stated_per_s or capacities.loc["it", ["forward_per_minute", "per_minute"]].dropna().iloc[0] / 60
    )
    of_stated = per_s / stated_per_s
    of_handbook = per_s / facility.handbook_per_s
    holds = abs(of_stated - 1) <= TOLERANCE and of_handbook <= _ROUNDING and result.summary["last_exit_s"] is not None
    row = {"kind": kind.__name__, "seed": seed, "of_stated": of_stated, "of_handbook": of_handbook, "holds": holds}
    return row | {"described": facility.described}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1)
    parser.add_argument("--count", type=int, default=50, help="of each kind")
    parser.add_argument("--kind", action="append", choices=[kind.__name__ for kind in KINDS])
    options = parser.parse_args()
    kinds = [kind for kind in KINDS if kind.__name__ in (options.kind or [kind.__name__])]
    seeds = range(options.first, options.first + options.count)
    table = pd.DataFrame([try_facility(kind, seed) for kind in kinds for seed in seeds]).round(2)
    ranges = {"of_stated": ["min", "mean", "max"], "of_handbook": ["max"], "holds": ["sum", "size"]}
    print(table.groupby("kind", sort=False).agg(ranges).round(2).to_string())
    if not table["holds"].all():
        print(table[~table["holds"]].drop(columns="holds").to_string(index=False))
    return int(not table["holds"].all())


if __name__ == "__main__":
    sys.exit(main())
