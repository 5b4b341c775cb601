"""Sorting a feature's properties: ours are kept, a GIS's own columns pass, and misspellings are refused."""

import difflib
import functools
import re
from typing import Any

from stationsim.inputs.errors import InputError, did_you_mean
from stationsim.inputs.features import KINDS, PolygonFeature, keyword

_NEAR_MISS_SIMILARITY = 0.75
_COMMON_GIS_COLUMNS = {"country", "county", "usage", "user", "shape"}  # near misses of "count", "use" and "share"
_DESCRIPTIVE = {"kind", "level"}
_UNUSED_CELLS = {"0", "0.0", "false", "both"}  # as a GIS fills the columns that are for other kinds


def filled(properties: object, where: str) -> list[tuple[str, Any]]:
    """The properties that have a value, under their keys' one spelling. Tables write null or "" in unused columns."""
    if not isinstance(properties, dict | None):
        raise InputError(f'{where}: "properties" must be a JSON object.')
    return [
        (keyword(key), value)
        for key, value in (properties or {}).items()
        if value is not None and not (isinstance(value, str) and not value.strip())
    ]


def kind_of(properties: list[tuple[str, Any]], where: str) -> str:
    kinds = {keyword(str(value)) for key, value in properties if key == "kind"}
    if len(kinds) != 1:
        raise InputError(f'{where}: needs one "kind" property: {", ".join(KINDS)}.')
    kind = kinds.pop()
    if kind not in KINDS:
        raise InputError(f'{where}: unknown kind "{kind}".{did_you_mean(kind, KINDS)}')
    return kind


@functools.cache
def keys_of(kind: str) -> tuple[str, ...]:
    """The properties that this kind reads."""
    return tuple(KINDS[kind].file_keys())


def own_properties(properties: list[tuple[str, Any]], kind: str, where: str) -> dict[str, Any]:
    """The properties that this kind reads, refusing any other that was surely meant to take effect."""
    own: dict[str, Any] = {}
    properties = [(key, value) for key, value in properties if not _is_unread(key, value, kind)]
    for key, value in properties:
        if key in keys_of(kind) and own.setdefault(key, value) is not value and own[key] != value:
            raise InputError(f'{where}: "{key}" is given twice, in different spellings and with different values.')
    absent = tuple(key for key in keys_of(kind) if key not in own)
    for key, value in properties:
        if key in own:
            continue
        if value and key in KINDS[kind].misleading:
            raise InputError(f'{where}: "{key}" would have no effect here. {KINDS[kind].misleading[key]}')
        if meant := _near_miss(key, absent):
            raise InputError(f'{where}: unknown property "{key}". Did you mean "{meant}"?')
    return own


def stray_keys(properties: list[tuple[str, Any]], kind: str) -> tuple[str, ...]:
    """Other kinds' properties, which do nothing on this one, and those that were left unread."""
    given = {key for key, value in properties if kinds_with(key) and not _is_unused(value)}
    # An area's or entrance's width only repeats its geometry.
    is_as_drawn = kind == "entrance" or issubclass(KINDS[kind], PolygonFeature)
    unread = {key for key, value in properties if _is_unread(key, value, kind) and not _is_unused(value)}
    return tuple(sorted(given - {*keys_of(kind), *_DESCRIPTIVE} - ({"width"} if is_as_drawn else set()) | unread))


def _is_unused(value: Any) -> bool:
    return keyword(str(value)) in _UNUSED_CELLS


def _is_unread(key: str, value: Any, kind: str) -> bool:
    """It is not a number, or its key is misspelt, where the kind is lenient."""
    if key in KINDS[kind].lenient:
        return _is_unused(value) or not re.fullmatch(r"\s*[-+\d.,e]+\s*", str(value))
    return key not in keys_of(kind) and bool(_near_miss(key, KINDS[kind].lenient))


@functools.lru_cache(maxsize=4096)
def kinds_with(key: str) -> tuple[str, ...]:
    return tuple(kind for kind in KINDS if key in keys_of(kind))


@functools.lru_cache(maxsize=4096)
def _near_miss(key: str, real_keys: tuple[str, ...]) -> str | None:
    if key in _COMMON_GIS_COLUMNS:
        return None
    same_start = [real for real in real_keys if real[0] == key[:1]]
    return next(iter(difflib.get_close_matches(key, same_start, n=1, cutoff=_NEAR_MISS_SIMILARITY)), None)
