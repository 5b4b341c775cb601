"""What a flight's line leaves open: which end is on which level, its width and rise, and an escalator's way."""

from itertools import product

import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry
from shapely.ops import substring

from stationsim.importers.draft import FLIGHTS, Draft, Piece
from stationsim.importers.finishing.chains import overlaps_itself
from stationsim.importers.geometry import SAME_PLACE_M, heading, near_pairs
from stationsim.inputs.model import Model

_NEAR_M = 1.0
_JOINED, _OVER, _SLOPE_AGREES = 2.0, 1.0, 2.5  # how much each sign counts for a choice of levels
_LEAST_M = {"stair": 0.8, "ramp": 0.8, "escalator": 0.6}
_STACKED_M = 0.7  # nearer lines are above each other
_SHORTEST_M = 1.2  # of which landings may take over half
_BANK_M = 6.0
_WIDEST_TREAD_M = 1.2


def orient(draft: Draft) -> None:
    """Afterwards a flight's `levels` are those of its first and last point."""
    floors, joined = draft.by_level("floor"), _joined_to(draft)
    known = sorted(joined.keys() | set(draft.mapping.street_levels))
    for flight in draft.of(*FLIGHTS):
        tips = [shapely.get_point(flight.geometry, index) for index in (0, -1)]
        is_stated = len(flight.levels) > 1
        low, high = (flight.levels[0], flight.levels[-1]) if is_stated else (0, 0)
        if flight.is_oriented:
            flight.levels = (low, high) if flight.climbs else (high, low)
            continue
        holds = [
            {level: _hold(tip, floors[level], joined.get(level)) for level in (*known, *flight.levels)} for tip in tips
        ]
        pairs = [(low, high), (high, low)] if is_stated else _likely_pairs(draft, flight, holds)
        scores = [holds[0][a] + holds[1][b] + _SLOPE_AGREES * (a != b and flight.climbs == (b > a)) for a, b in pairs]
        best = [pair for pair, score in zip(pairs, scores, strict=True) if score == max(scores)]
        if not best or (len(best) > 1 and not is_stated):
            draft.leave_out(flight, f"{flight.kind} that has no second level, and whose ends do not show one")
        else:
            flight.levels = best[0]
            _settle(draft, flight, is_stated, len(best) > 1)


def _joined_to(draft: Draft) -> dict[float, shapely.STRtree]:
    """On each level, what a flight would share a node with."""
    lines: dict[float, list[BaseGeometry]] = {}
    for piece in draft.of("floor", "path", "street", "entrance"):
        is_room = piece.kind == "floor" and piece.properties.get("use") != "platform"
        lines.setdefault(piece.level, []).append(piece.geometry.boundary if is_room else piece.geometry)
    return {level: shapely.STRtree(each) for level, each in lines.items()}


def _hold(tip: shapely.Point, floor: BaseGeometry, joined: shapely.STRtree | None) -> float:
    if joined and len(joined.query(tip, "dwithin", SAME_PLACE_M)):
        return _JOINED
    return _OVER * floor.dwithin(tip, _NEAR_M)


def _likely_pairs(draft: Draft, flight: Piece, holds: list[dict[float, float]]) -> list[tuple[float, float]]:
    """Steps in the street lie over the station's floors too, so only a joined end counts."""
    street = draft.mapping.street_levels[0]
    ends = [
        {level for level, hold in own.items() if hold == _JOINED or (hold and level in flight.levels)} for own in holds
    ]
    if draft.focus is None:
        return []
    # An end that joins nothing may lead to any level, and must not be taken for a way out.
    first, last = [{street}] * 2 if ends[0] | ends[1] <= {street} else ends
    pairs = list(product(first, last))
    level_pairs = [(a, b) for a, b in pairs if a == b]
    return level_pairs if level_pairs and flight.climbs is None else pairs


def _settle(draft: Draft, flight: Piece, is_stated: bool, is_tied: bool) -> None:
    first, last = flight.levels
    if first == last:
        is_street = first in draft.mapping.street_levels and "level" in flight.assumed
        if not is_street:
            draft.note("assumed", f"a {flight.kind} within one level is walked like level floor", flight)
        flight.kind, flight.levels = "street" if is_street else "path", (first,)
        flight.properties = {"width": flight.properties.get("width", draft.mapping.assume.stair_width)}
    elif not is_stated or is_tied:
        flight.assumed |= {"from_level", "to_level"}
        text = (
            "a flight with no incline is drawn upwards" if is_tied else "a flight's levels are those of what it joins"
        )
        draft.note("assumed", text, flight)
    elif flight.climbs == (first > last):
        draft.note("repaired", "a flight's incline contradicted the floors at its ends, which were followed", flight)
    flight.assumed.discard("level")


def direct_escalators(draft: Draft) -> None:
    """Afterwards each runs along its line."""
    escalators = draft.of("escalator")
    for each in escalators:
        if each.runs in ("forward", "backward"):
            each.runs = "up" if (each.runs == "forward") == (each.levels[1] > each.level) else "down"
    street = draft.mapping.street_levels[0]
    for each in escalators:
        if not each.runs:
            bank = [
                other.runs
                for other in escalators
                if set(other.levels) == set(each.levels) and other.geometry.dwithin(each.geometry, _BANK_M)
            ]
            outward, inward = ("up", "down") if min(each.levels) < street else ("down", "up")
            each.runs = outward if bank.count(outward) <= bank.count(inward) else inward
            each.assumed.add("direction")
            draft.note("assumed", "escalators of unknown direction take turns, the first towards the street", each)
        if (each.runs == "up") != (each.levels[1] > each.level):
            each.geometry, each.levels = each.geometry.reverse(), each.levels[::-1]
        each.properties.pop("direction", None)


def size(draft: Draft, model: Model) -> None:
    flights, assume = draft.of(*FLIGHTS), draft.mapping.assume
    beside: dict[Piece, list[tuple[Piece, float]]] = {flight: [] for flight in flights}
    for first, second in near_pairs([flight.geometry for flight in flights], 2 * assume.stair_width):
        if apart_m := _side_by_side(flights[first], flights[second]):
            beside[flights[first]].append((flights[second], apart_m))
            beside[flights[second]].append((flights[first], apart_m))
    usual = {"stair": assume.stair_width, "ramp": assume.path_width, "escalator": assume.escalator_width}
    for flight in sorted(flights, key=lambda each: each.kind != "escalator"):
        margin_m = 2 * model.portals.escalator_mouth_m * (flight.kind == "escalator")
        stated_m = flight.properties.get("width")
        if stated_m and flight.kind == "escalator" and stated_m > _WIDEST_TREAD_M:
            flight.room_m = flight.properties.pop("width")  # the whole machine's
        room_m = flight.room_m
        for other, apart_m in beside[flight]:
            is_sized = "width" in other.properties
            room_m = min(room_m, 2 * apart_m - mouth_m(other, model) if is_sized else apart_m)
        if "width" not in flight.properties:
            width_m = max(min(usual[flight.kind], room_m - margin_m), _LEAST_M[flight.kind])
            text = f"{flight.kind} width: {usual[flight.kind]:g} m, or less where there is no room for that"
            draft.assume(flight, "width", int(width_m * 100 + 1e-6) / 100, text)
        _fit_line(draft, flight, margin_m)
        _assume_rise(draft, flight, model)


def mouth_m(flight: Piece, model: Model) -> float:
    return float(flight.properties["width"]) + 2 * model.portals.escalator_mouth_m * (flight.kind == "escalator")


def _side_by_side(one: Piece, other: Piece) -> float | None:
    if not set(one.levels) & set(other.levels) or one.geometry.is_closed or other.geometry.is_closed:
        return None
    middles = [substring(each.geometry, 0.2, 0.8, normalized=True) for each in (one, other)]
    apart_m = min(middles[0].distance(other.geometry), middles[1].distance(one.geometry))
    offset = shapely.get_coordinates(shapely.shortest_line(*middles))
    along = heading(one.geometry)
    is_abreast = abs((offset[1] - offset[0]) @ along) < 0.5 * apart_m and abs(along @ heading(other.geometry)) > 0.9
    return float(apart_m) if is_abreast and apart_m > _STACKED_M else None


def _fit_line(draft: Draft, flight: Piece, margin_m: float) -> None:
    flight.geometry = flight.geometry.simplify(SAME_PLACE_M)
    if (stretch := _SHORTEST_M / flight.geometry.length) > 1:
        flight.geometry = affinity.scale(flight.geometry, stretch, stretch)
        draft.note("repaired", f"a flight was lengthened to {_SHORTEST_M:g} m, so that people can stand on it", flight)
    drawn_m = width_m = flight.properties["width"]
    while overlaps_itself(flight.geometry, width_m + margin_m) and width_m > _LEAST_M[flight.kind]:
        width_m = round(width_m - 0.1, 2)
    if width_m < drawn_m:
        draft.assume(flight, "width", width_m, "a flight that turns back is no wider than its legs are apart")


def _assume_rise(draft: Draft, flight: Piece, model: Model) -> None:
    assume, length_m = draft.mapping.assume, flight.geometry.length
    if "rise" in flight.properties:
        return
    if flight.kind == "ramp":
        rise_m, text = assume.ramp_slope * length_m, f"a ramp's slope is {assume.ramp_slope:g}"
    else:
        least_m = assume.least_storey * min(abs(flight.levels[1] - flight.level), 1)
        rise_m = max(model.flights.stair_slope * length_m, least_m)
        text = f"steps fill a flight's whole length, and climb at least {assume.least_storey:g} m between whole levels"
    draft.assume(flight, "rise", max(round(rise_m, 2), 0.01), text)
