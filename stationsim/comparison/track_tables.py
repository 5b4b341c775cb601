"""Text and CSV files of positions, as people save them: any separator, with or without titles and a header."""

import gzip
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from stationsim.inputs.errors import InputError

MOST_SAMPLES = 50_000_000
_HEAD_LINES, _LONGEST_LINE = 200, 10_000
_SEPARATORS = ("\t", ";", "|", ",", r"\s+")
_NAMES = {
    "id": "id persid personid person pedid pedestrianid pedestrian agentid agent trackid track",
    "frame": "frame fr frameid frameno framenumber",
    "t": "t time times ts seconds",
    "x": "x posx xpos xposition",
    "y": "y posy ypos yposition",
}
_MEANINGS = {spelling: name for name, spellings in _NAMES.items() for spelling in spellings.split()}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_UNIT_IN_NAME = re.compile(r"\s*[/_(\[ ]\s*(m|cm|mm|s)\s*[)\]]?$")
_UNIT_IN_TITLE = re.compile(r"\bx\s*[/_(\[]\s*(m|cm|mm)\b|\bin (m|cm|mm)(?:et(?:re|er)s)?\b")
_FPS_IN_TITLE = re.compile(r"(?:frame ?rate|fps)\W*(\d+(?:[.,]\d+)?)")


@dataclass(frozen=True)
class Positions:
    """Columns id, x and y, and frame or t; with the unit and frame rate if the file states them."""

    table: pd.DataFrame
    unit: str | None = None
    fps: float | None = None


def read_positions(path: Path, columns: tuple[str, ...] | None) -> Positions:
    with _opened(path) as file:
        head = list(islice(iter(lambda: file.readline(_LONGEST_LINE), ""), _HEAD_LINES))
    first, separator = _first_row(head, path)
    titles = [line.casefold() for line in head[:first]]
    names = _names(titles, separator, len(_cells(head[first], separator)), columns, path)
    has_commas = separator != "," and any("," in line for line in head[first:] if not line.startswith("#"))
    with _opened(path) as file:
        # Empty lines are kept so that a message can count them.
        table = pd.read_csv(
            file,
            sep=separator,
            header=None,
            skiprows=first,
            usecols=list(names),
            nrows=MOST_SAMPLES + 1,
            decimal="," if has_commas else ".",
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    if len(table) > MOST_SAMPLES:
        raise InputError(f"{path}: has more rows than the limit of {MOST_SAMPLES:,}.")
    table.index += first + 1
    table = _as_numbers(table.rename(columns=names), path)
    unit, fps = (pattern.search("".join(titles)) for pattern in (_UNIT_IN_TITLE, _FPS_IN_TITLE))
    return Positions(table, unit and (unit[1] or unit[2]), float(fps[1].replace(",", ".")) if fps else None)


def _opened(path: Path) -> IO[str]:
    if path.suffix.casefold() == ".gz":
        return gzip.open(path, "rt", encoding="utf-8-sig", errors="replace")
    return path.open(encoding="utf-8-sig", errors="replace")


def _cells(line: str, separator: str) -> list[str]:
    cells = line.split() if separator == r"\s+" else line.rstrip().rstrip(separator).split(separator)
    return [cell.strip().strip('"').strip() for cell in cells]


def _first_row(head: list[str], path: Path) -> tuple[int, str]:
    """The first line that is mostly numbers, and what separates them."""
    for number, line in enumerate(head):
        for separator in _SEPARATORS if not line.lstrip().startswith("#") else ():
            cells = _cells(line, separator)
            if len(cells) >= 4 and sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= max(3, len(cells) / 2):
                return number, separator
    raise InputError(
        f"{path}: none of its first {_HEAD_LINES} lines is a row of numbers with an id, a frame or time, x and y. "
        "Save it as UTF-8 text or CSV, or give its format."
    )


def _names(titles: list[str], separator: str, count: int, given: tuple[str, ...] | None, path: Path) -> dict[int, str]:
    """What each needed column holds: as given, or else by the last title that names them all."""
    rows = (
        [list(given)]
        if given
        else [_cells(line.lstrip("# "), each) for line in titles[::-1] for each in (separator, r"\s+")]
    )
    for row in rows:
        meanings = [_MEANINGS.get(re.sub(r"[\W_]", "", _UNIT_IN_NAME.sub("", cell.casefold())), "") for cell in row]
        needed = ("id", "t" if "t" in meanings else "frame", "x", "y")
        if all(meanings.count(name) == 1 and meanings.index(name) < count for name in needed):
            return {meanings.index(name): name for name in needed}
    cause = f"has {count} columns, and those given do not name" if given else "has no header that names"
    raise InputError(f'{path}: {cause} id, frame or t, x and y once each. Set columns = ["id", "frame", "x", "y"].')


def _as_numbers(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    for name in table.select_dtypes(exclude="number"):
        table[name] = table[name].str.strip().replace("", None)
    is_comment = (
        table.iloc[:, 0].astype("string").str.startswith("#") if table.dtypes.iloc[0].kind not in "if" else False
    )
    table = table[~(table.isna().all(axis=1) | (is_comment & table.iloc[:, 0].notna()))].copy()
    for name in table:
        cells = table[name]
        if name != "id" and cells.dtype.kind not in "if":
            table[name] = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
        is_bad = cells.isna() if name == "id" else ~np.isfinite(table[name])
        if is_bad.any():
            line = cells.index[is_bad][0]
            found = "is missing" if pd.isna(cells[line]) else f'is "{str(cells[line])[:40]}", which is not a number'
            raise InputError(f"{path}: line {line}: {name} {found}.")
    return table
