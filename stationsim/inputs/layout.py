"""Reading a GeoJSON layout into checked features in local metres."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, TypeVar

import numpy as np
import shapely

from stationsim.inputs import limits
from stationsim.inputs.errors import FIRST_REFUSAL, InputError, Refusals, did_you_mean
from stationsim.inputs.features import (
    KINDS,
    Attraction,
    CountLine,
    Entrance,
    Feature,
    Flight,
    Floor,
    Gates,
    Guide,
    Lift,
    Obstacle,
    OneWay,
    PlatformEdge,
    PointFeature,
    PolygonFeature,
    Service,
    Wall,
    Zone,
    keyword,
)
from stationsim.inputs.frame import Frame, choose_frame
from stationsim.inputs.properties import filled, keys_of, kind_of, own_properties, stray_keys
from stationsim.inputs.records import Given, as_plain_data, check_format, checked, document_of, name_text, read_json
from stationsim.inputs.shapes import Part, area_of, lines_of, points_of, read_parts

_KINDS_NEVER_REFERRED_TO = {"floor", "obstacle", "wall"}
_WIDTH_TOLERANCE = 0.1

OfKind = TypeVar("OfKind", bound=Feature)


@dataclass(frozen=True, eq=False)
class Layout:
    """A station's plan. A feature drawn as separate lines or points is one record for each, all with its name."""

    source: str
    document: dict[str, Any]  # the GeoJSON as used, with overrides applied
    frame: Frame
    floors: tuple[Floor, ...]
    obstacles: tuple[Obstacle, ...]
    walls: tuple[Wall, ...]
    entrances: tuple[Entrance, ...]
    flights: tuple[Flight, ...]
    gates: tuple[Gates, ...]
    platform_edges: tuple[PlatformEdge, ...]
    zones: tuple[Zone, ...]
    count_lines: tuple[CountLine, ...]
    lifts: tuple[Lift, ...]
    one_ways: tuple[OneWay, ...]
    services: tuple[Service, ...]
    attractions: tuple[Attraction, ...]
    guides: tuple[Guide, ...]


@dataclass(frozen=True)
class _Drawn:
    """A feature whose kind, name and coordinates are known, before its other properties are checked."""

    kind: str
    name: str
    label: str
    parts: list[Part]
    properties: dict[str, Any]  # the document's own, so that overrides show there


def read_layout(
    given: Given,
    overrides: Mapping[str, object] = MappingProxyType({}),
    refusals: Refusals = FIRST_REFUSAL,
    name: str = "the layout",
) -> Layout:
    """Read and check a layout. Override keys are "NAME.PROPERTY". Messages call one that has no file `name`."""
    document, source = document_of(given, read_json, name)
    drawn = _identified(_features_of(document, source), source, refusals)
    _check_names_differ(drawn, source, refusals)
    _apply_overrides(drawn, overrides, source)
    frame = choose_frame(_vertices(drawn, source), _member(document, "crs"), source)
    records = [one for own in refusals.each(lambda each: _records_of(each, frame, source), drawn) for one in own]

    def every(cls: type[OfKind]) -> tuple[OfKind, ...]:
        return tuple(record for record in records if isinstance(record, cls))

    layout = Layout(
        source=source,
        document=document,
        frame=frame,
        floors=every(Floor),
        obstacles=every(Obstacle),
        walls=every(Wall),
        entrances=every(Entrance),
        flights=every(Flight),
        gates=every(Gates),
        platform_edges=every(PlatformEdge),
        zones=every(Zone),
        count_lines=every(CountLine),
        lifts=every(Lift),
        one_ways=every(OneWay),
        services=every(Service),
        attractions=every(Attraction),
        guides=every(Guide),
    )
    _check_floor_area(layout)
    _check_levels_have_floors(records, layout, refusals)
    return layout


def _member(holder: dict[str, Any], name: str) -> Any:
    return next((value for key, value in holder.items() if key.casefold() == name), None)


def _features_of(document: object, source: str) -> list[Any]:
    if isinstance(document, dict):
        check_format(document, source)
    if not isinstance(document, dict) or not isinstance(features := _member(document, "features"), list):
        raise InputError(f'{source}: not a GeoJSON FeatureCollection: it has no "features" list.')
    if len(features) > limits.MAX_FEATURES:
        raise InputError(f"{source}: has {len(features):,} features; the limit is {limits.MAX_FEATURES:,}.")
    return features


def _identified(features: list[Any], source: str, refusals: Refusals) -> list[_Drawn]:
    def row_of(numbered: tuple[int, Any]) -> tuple[int, Any, str, str | None]:
        number, feature = numbered
        if not isinstance(feature, dict):
            raise InputError(f"{source}: feature {number}: not a GeoJSON Feature.")
        properties = filled(_member(feature, "properties"), f"{source}: feature {number}")
        name = next((str(name_text(value)) for key, value in properties if key == "name"), None)
        kind = kind_of(properties, f"{source}: feature {number}" + (f' ("{name}")' if name else ""))
        return number, feature, kind, name

    rows = refusals.each(row_of, enumerate(features, start=1))
    given_names = {name for *_, name in rows}
    ordinals: Counter[str] = Counter()
    drawn = []
    for number, feature, kind, name in rows:
        ordinals[kind] += 1
        label = f'{kind} "{name}" (feature {number})' if name else f"{kind} (feature {number})"
        while not name and f"{kind} {ordinals[kind]}" in given_names:
            ordinals[kind] += 1
        with refusals:
            parts = read_parts(_member(feature, "geometry"), f"{source}: {label}")
            drawn.append(_Drawn(kind, name or f"{kind} {ordinals[kind]}", label, parts, _member(feature, "properties")))
    return drawn


def _check_names_differ(drawn: list[_Drawn], source: str, refusals: Refusals) -> None:
    first_named: dict[str, _Drawn] = {}
    for feature in drawn:
        first = first_named.setdefault(feature.name, feature)
        if first is not feature and not {first.kind, feature.kind} <= _KINDS_NEVER_REFERRED_TO:
            with refusals:
                raise InputError(f"{source}: {first.label} and {feature.label} have the same name. Rename one.")


def _apply_overrides(drawn: list[_Drawn], overrides: Mapping[str, object], source: str) -> None:
    for key, value in overrides.items():
        refusal = f'{source}: cannot set "{key}"'
        name, dot, setting = key.rpartition(".")
        if not dot:
            raise InputError(f"{refusal}: name a feature and one of its properties, such as gates.count.")
        name, setting = name_text(name), keyword(setting)
        named = [feature for feature in drawn if feature.name == name]
        if not named:
            raise InputError(f'{refusal}: no feature is named "{name}".{did_you_mean(name, (f.name for f in drawn))}')
        for feature in named:
            settable = [own for own in keys_of(feature.kind) if own not in ("name", "kind")]
            if setting not in settable:
                raise InputError(f"{refusal}: {feature.label} has no such setting.{did_you_mean(setting, settable)}")
            for spelling in [given for given in feature.properties if keyword(given) == setting]:
                del feature.properties[spelling]
            feature.properties[setting] = as_plain_data(value)


def _vertices(drawn: list[_Drawn], source: str) -> np.ndarray:
    if not any(feature.kind == "floor" for feature in drawn):
        raise InputError(f'{source}: there is nowhere to walk: no feature has the kind "floor".')
    vertices = np.concatenate([path for feature in drawn for part in feature.parts for path in part.paths])
    if len(vertices) > limits.MAX_VERTICES:
        raise InputError(f"{source}: has {len(vertices):,} vertices; the limit is {limits.MAX_VERTICES:,}.")
    return vertices


def _records_of(feature: _Drawn, frame: Frame, source: str) -> list[Feature]:
    where = f"{source}: {feature.label}"
    properties = filled(feature.properties, where)
    own = {"name": feature.name} | own_properties(properties, feature.kind, where)
    if "kind" in own:
        own["kind"] = feature.kind
    noted = {"label": feature.label, "strays": stray_keys(properties, feature.kind)}
    record: Any = checked(KINDS[feature.kind], own, where).model_copy(update=noted)
    if isinstance(record, PolygonFeature):
        return [*record.over(area_of(feature.parts, frame, where))]
    if isinstance(record, PointFeature):
        return [record.model_copy(update={"geometry": point}) for point in points_of(feature.parts, frame, where)]
    lines = lines_of(feature.parts, frame, where)
    if isinstance(record, Entrance):
        _check_stated_width(dict(properties).get("width"), sum(line.length for line in lines), where)
    try:
        return record.along(lines)
    except ValueError as cause:
        raise InputError(f"{where}: {cause}") from None


def _check_stated_width(width: object, length_m: float, where: str) -> None:
    """An entrance is as wide as its line is long, so a "width" that says otherwise would be silently lost."""
    try:
        width_m = float(str(width))
    except ValueError:
        return
    if width_m > 0 and abs(width_m - length_m) > _WIDTH_TOLERANCE * length_m:
        raise InputError(
            f'{where}: "width" says {width_m:g} m, but an entrance is as wide as its line, {length_m:.3g} m. '
            'Redraw the line or remove "width".'
        )


def _check_floor_area(layout: Layout) -> None:
    area_m2 = sum(floor.geometry.area for floor in layout.floors)
    if area_m2 > limits.MAX_FLOOR_M2:  # overlaps are rare and uniting is slow, so only now
        by_level = defaultdict(list)
        for floor in layout.floors:
            by_level[floor.level].append(floor.geometry)
        area_m2 = sum(shapely.union_all(polygons).area for polygons in by_level.values())
    if area_m2 > limits.MAX_FLOOR_M2:
        raise InputError(
            f"{layout.source}: the floors cover {area_m2:,.0f} m2; the limit is {limits.MAX_FLOOR_M2:,} m2. "
            "Is the plan drawn in centimetres or millimetres?"
        )
    if area_m2 < limits.MIN_FLOOR_M2:
        raise InputError(
            f"{layout.source}: the floors cover only {area_m2:.2g} m2. "
            "If the plan is in longitude and latitude, they must be in that order, with no stray point far away."
        )


def _check_levels_have_floors(records: list[Feature], layout: Layout, refusals: Refusals) -> None:
    levels = {floor.level for floor in layout.floors}
    for record in records:
        for key in ("level", "from_level", "to_level", "levels"):
            for level in set(np.atleast_1d(vars(record).get(key, ()))) - levels:
                with refusals:
                    raise InputError(f"{layout.source}: {record.label}: {key}: {no_floor_on(level, layout)}")


def no_floor_on(level: float, layout: Layout) -> str:
    """The cause to give for a level that the layout lacks."""
    levels = ", ".join(f"{known:g}" for known in sorted({floor.level for floor in layout.floors}))
    return f"there is no floor on level {level:g}. The levels with floors are {levels}."
