"""Random stations that are valid, and awkward: thin and curved walls, necks, slits, spikes and pillars, at any angle.

A level is a row of rooms. Flights lead from its last room to the first of the level below, which runs back under it or
on beyond it; they may be stacked, or have lobbies. A lift may serve a tower. Every way that the plan seems to have is
open, so everybody must get out.
"""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely
from shapely import affinity
from shapely.ops import substring

from stationsim.comparison.scenes import Drawn, Scene, box, line, moved, shape
from validation.facilities import spiral

NARROWEST_M = 0.55
END_S = 1800
_FLIGHT_M = 9.0
_CLEAR_M = 2.0  # of a room's ends, where no pillar stands


@dataclass
class _Plan:
    random: np.random.Generator
    half_m: float  # of the rooms' depth
    features: list[Drawn] = field(default_factory=list)
    names: dict[str, list[str]] = field(default_factory=dict)

    def between(self, low: float, high: float) -> float:
        return float(self.random.uniform(low, high))

    def maybe(self, chance: float) -> bool:
        return bool(self.random.random() < chance)

    def pick(self, options: list[Any]) -> Any:
        return options[self.random.integers(len(options))]

    def name(self, kind: str) -> str:
        self.names.setdefault(kind, []).append(f"{kind} {len(self.names.get(kind, [])) + 1}")
        return self.names[kind][-1]


def generate(seed: int) -> Scene:
    random = np.random.default_rng(seed)
    plan = _Plan(random, half_m=float(random.uniform(4.5, 8)))
    levels, x, sense = int(random.integers(1, 4)), 0.0, 1
    plan.features.append(line("entrance", (0, -1), (0, plan.between(-0.2, 3)), name=plan.name("entrance")))
    if plan.maybe(0.4):
        _add_slit(plan)
    if plan.maybe(0.3):
        _add_tower(plan)
    for level in range(0, -levels, -1):
        for room in range(random.integers(1, 4)):
            x = _add_room(plan, level, _add_partition(plan, level, x, sense) if room else x, sense)
        if level > 1 - levels:
            x, sense = _add_flights(plan, level, x, sense)
    kind, more = ("platform_edge", {"doors": 3}) if plan.maybe(0.6) else ("entrance", {})
    end = shapely.LineString([(x, -3.5), (x, 3.5)])
    if plan.maybe(0.4):
        end = _bulge(plan, end, 1 - levels, -sense * plan.between(0.3, 2.5))
    plan.features.append(shape(kind, end, name=plan.name(kind), level=1 - levels, **more))
    offset = plan.pick([0, 1e3, 5e6]) * random.random(2)
    return Scene(moved(plan.features, plan.pick([0, 45, plan.between(0, 360)]), tuple(offset)), _scenario(plan, seed))


def _bulge(plan: _Plan, chord: shapely.LineString, level: int, left_m: float) -> shapely.LineString:
    """Add floor beyond a straight wall, and return its curved one."""
    start, end = np.array(chord.coords)
    shares, left = np.linspace(0, 1, plan.pick([5, 14, 80]))[:, None], (end - start)[::-1] * [-1, 1] / chord.length
    arc = start + shares * (end - start) + 4 * shares * (1 - shares) * left_m * left
    inside = -0.01 * np.sign(left_m) * left
    plan.features.append(shape("floor", shapely.Polygon([start + inside, *arc, end + inside]), level=level))
    return shapely.LineString(arc)


def _add_slit(plan: _Plan) -> None:
    """Beside the first entrance, and too narrow to pass: in its wall, or behind a screen or column."""
    slit_m, y = plan.between(0.05, 0.45), -1 - plan.between(0.02, 0.3)
    screen = line("wall", (slit_m + 0.03, y), (slit_m + 0.03, y - 0.9), thickness=0.05)
    column = box("obstacle", slit_m, y - 0.6, slit_m + 0.6, y)
    plan.features.append(plan.pick([box("floor", -1.5, y - slit_m, 0.1, y), screen, column]))


def _add_tower(plan: _Plan) -> None:
    """Storeys that only a lift serves, but for a fire exit on each."""
    top = plan.pick([2, 4, 7])
    rise_m, capacity = top * plan.between(3, 5), plan.pick([6, 13])
    car = {"name": plan.name("lift"), "levels": list(range(top + 1)), "rise": rise_m, "capacity": capacity}
    plan.features.append(box("lift", -2, -4.4, 0, -2.4, speed=plan.between(1, 1.6), **car))
    for level in range(1, top + 1):
        plan.features.append(box("floor", 0, -7, 7, 0, level=level))
        plan.features.append(box("zone", 2, -7, 7, 0, level=level, name=plan.name("storey")))
        plan.features.append(
            line("entrance", (7, -5), (7, -3), level=level, name=f"fire {level}", direction="emergency")
        )
    plan.features.append(line("entrance", (3, 0), (5, 0), level=top, name="roof"))


def _add_room(plan: _Plan, level: int, start: float, sense: int) -> float:
    end = start + sense * plan.between(7, 22)
    (west, east), south, north = sorted((start, end)), -plan.half_m, plan.half_m
    plan.features.append(box("floor", west, south, east, north, level=level))
    plan.features.append(box("zone", west, south, east, north, level=level, name=plan.name("zone")))
    inner = west + _CLEAR_M, east - _CLEAR_M
    if plan.maybe(0.4):
        base, tip = plan.between(*inner), (plan.between(west, east), north + plan.between(2, 9))
        spike = shapely.Polygon([(base - 1.2, north - 0.01), (base + 1.2, north - 0.01), tip])
        plan.features.append(shape("floor", spike, level=level))
    elif plan.maybe(0.4):
        arc = _bulge(plan, shapely.LineString([(inner[0], north), (inner[1], north)]), level, plan.between(0.5, 3))
        if plan.maybe(0.5):
            door = substring(arc, arc.length / 2 - plan.between(0.4, 1.5), arc.length / 2 + plan.between(0.4, 1.5))
            plan.features.append(shape("entrance", door, name=plan.name("entrance"), level=level))
    if plan.maybe(0.3):
        door = plan.between(*inner)
        ends = (door - 0.4, south), (door + plan.between(0.4, 1.8), south)
        plan.features.append(line("entrance", *ends, name=plan.name("entrance"), level=level))
    pillars: list[shapely.Geometry] = []
    for _ in range(plan.random.integers(7)):
        centre = shapely.Point(plan.between(*inner), plan.between(south + _CLEAR_M, north - _CLEAR_M))
        splinter = shapely.MultiPoint(shapely.get_coordinates(centre) + plan.random.uniform(-1, 1, (3, 2))).convex_hull
        pillar = plan.pick([centre.buffer(plan.between(0.1, 0.9), quad_segs=plan.pick([1, 6])), splinter])
        if all(pillar.distance(other) >= NARROWEST_M for other in pillars):
            pillars.append(pillar)
            plan.features.append(shape("obstacle", pillar, level=level))
    return end


def _add_partition(plan: _Plan, level: int, x: float, sense: int) -> float:
    """A thin wall with a gap, a neck, or a line of gates. Returns where the next room starts."""
    half_m, width_m = plan.half_m, plan.pick([NARROWEST_M, plan.between(NARROWEST_M, 1), plan.between(1, 3)])
    low = plan.between(-half_m, half_m - width_m)
    match plan.pick(["wall", "neck", "gates"]):
        case "wall":
            thickness = plan.between(0.01, 0.3)
            # A wall's ends may be drawn half its thickness beyond its line.
            for ends in ((-half_m - 1, low - thickness / 2), (low + width_m + thickness / 2, half_m + 1)):
                plan.features.append(line("wall", (x, ends[0]), (x, ends[1]), level=level, thickness=thickness))
        case "neck":
            beyond = x + sense * plan.between(0.1, 4)
            plan.features.append(
                box("floor", min(x, beyond) - 0.1, low, max(x, beyond) + 0.1, low + width_m, level=level)
            )
            return beyond
        case _:
            count = plan.pick([1, 2, 4, 7])
            plan.features.append(
                line("gates", (x, -half_m), (x, half_m), name=plan.name("gates"), level=level, count=count)
            )
    return x


def _add_flights(plan: _Plan, level: int, x: float, sense: int) -> tuple[float, int]:
    """Returns where the level below starts, and which way it runs."""
    foot, down = x + sense * _FLIGHT_M, {"from_level": level, "to_level": level - 1}
    if plan.maybe(0.2):
        return _add_stair_with_lobbies(plan, level, x, sense)
    if plan.maybe(0.25):
        return _add_stacked_stair(plan, level, x, sense)
    if plan.maybe(0.3):
        bends = [(x, -2), (x + sense * 5, -2), (x + sense * 5, 2), (x, 2)]
        stair = shapely.LineString(bends)
        plan.features.append(shape("stair", stair, name=plan.name("stair"), width=plan.between(1, 2.5), **down))
        return x, -sense
    kind = plan.pick(["stair", "stair", "ramp"])
    plan.features.append(line(kind, (x, 0), (foot, 0), name=plan.name("stair"), width=plan.between(0.9, 3), **down))
    for y, ends, levels in ((3, (x, foot), down), (-3, (foot, x), {"from_level": level - 1, "to_level": level})):
        if plan.maybe(0.5):
            plan.features.append(line("escalator", (ends[0], y), (ends[1], y), name=plan.name("escalator"), **levels))
    return foot, sense


def _add_stair_with_lobbies(plan: _Plan, level: int, x: float, sense: int) -> tuple[float, int]:
    """It runs along the room's end wall, with a door beside its head and another beside its foot."""
    wall_m, width_m = plan.between(0.05, 0.4), plan.between(1.1, 2)
    near, far = x + sense * wall_m, x + sense * (wall_m + width_m)
    ends, down = [((near + far) / 2, y) for y in (-2.4, 2.4)], {"from_level": level, "to_level": level - 1}
    plan.features.append(line("stair", *ends, name=plan.name("stair"), width=width_m, rise=2.7, **down))
    for own, side in ((level, -1), (level - 1, 1)):
        jamb_m = 2.4 + plan.between(0, 0.4)
        lobby = (near, side * 2.4), (far, side * 4.2)
        door = (x - sense * 0.1, side * jamb_m), (near + sense * 0.1, side * (jamb_m + plan.between(0.9, 1.3)))
        plan.features += [shape("floor", shapely.MultiPoint(each).envelope, level=own) for each in (lobby, door)]
    return x, -sense


def _add_stacked_stair(plan: _Plan, level: int, x: float, sense: int) -> tuple[float, int]:
    """A spiral, or three flights of which the last lies under the first."""
    width_m, radius_m, turns = plan.between(1.1, 1.9), plan.between(1.5, 2.2), plan.pick([1, 1.5, 2, 2.5])
    centre, beyond = affinity.rotate(spiral(radius_m, turns), -90, (0, 0)), (x, sense if turns % 1 == 0 else -sense)
    if plan.maybe(0.5):
        centre = shapely.LineString([(0, -1), (8, -1), (8, 1), (2, 1), (2, -1), (plan.between(6, 10), -1)])
        beyond = x + sense * centre.coords[-1][0], sense
    centre = affinity.translate(affinity.scale(centre, sense, 1, origin=(0, 0)), x)
    sizes = {"width": width_m, "rise": centre.length * plan.between(0.4, 0.58)}
    plan.features.append(shape("stair", centre, name=plan.name("stair"), from_level=level, to_level=level - 1, **sizes))
    return beyond


def _scenario(plan: _Plan, seed: int) -> dict[str, Any]:
    entrances, edges = plan.names["entrance"], plan.names.get("platform_edge", [])
    ends, events = entrances + edges, _events(plan)
    origins = [name for name in entrances if all(event.get("close") != name for event in events)]
    crowds = [
        {"zone": zone, "count": plan.pick([3, 20, 60]), "to": plan.pick(ends)}
        for zone in plan.names["zone"]
        if plan.maybe(0.5) or zone == "zone 1"
    ]
    if storeys := plan.names.get("storey"):
        crowds += [{"zone": zone, "count": plan.pick([1, 4, 12]), "to": entrances[0]} for zone in storeys]
        crowds.append({"zone": "zone 1", "count": plan.pick([1, 12]), "to": "roof"})
    flows = [
        {"from": origin, "to": destination, "per_minute": plan.pick([6, 20, 45]), "end": 60}
        for origin, destination in itertools.product(origins, ends)
        if origin != destination and plan.maybe(2 / len(ends))
    ]
    trains = [
        {"platform": edge, "dwell": 30} | timing
        for edge in edges
        for timing in (
            {"first": 20, "alight": plan.pick([10, 80]), "space": plan.pick([5, 200]), "to": plan.pick(entrances)},
            {"first": 110, "headway": 90, "count": END_S // 90 - 1, "space": 500},
        )
    ]
    people = {"mix": {"commuter": 6, "elderly": 1, "child": 1, "luggage": 1}, "groups": {"2": 0.2, "4": 0.1}}
    lists = {"crowd": crowds, "flow": flows, "train": trains, "event": events}
    return {"seed": seed, "end": END_S, **lists} | (people if plan.maybe(0.4) else {})


def _events(plan: _Plan) -> list[dict[str, Any]]:
    """Whatever closes opens again, but for entrances after the first."""
    events: list[dict[str, Any]] = [{"at": plan.between(0, 70), "evacuate": True}] * plan.maybe(0.3)
    for kind, names in plan.names.items():
        for name in names[kind == "entrance" :]:
            at_s = plan.between(1, 60)
            if kind != "platform_edge" and plan.maybe(0.15):
                events.append(
                    {"at": at_s, plan.pick(["stop", "reverse", "close"]) if kind == "escalator" else "close": name}
                )
                if kind not in ("entrance", "escalator"):
                    events.append({"at": at_s + plan.between(5, 60), "open": name})
    return events
