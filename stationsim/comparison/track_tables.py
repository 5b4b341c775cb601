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
_UNIT_IN_TITLE = (r"\bx\s*[/_(\[]\s*(m|cm|mm)\b", r"coordinates \(?in (m|cm|mm)(?:et(?:re|er)s)?\b")
_FPS_IN_TITLE = (r"(?:frame ?rate|fps)\W*(\d+(?:[.,]\d+)?)",)


@dataclass(frozen=True)
class Positions:
    """Columns id, x and y, and frame or t; with the unit and frame rate if the file states them."""

    table: pd.DataFrame
    unit: str | None = None
    fps: float | None = None


def read_positions(path: Path, columns: tuple[str, ...] | None, given_fps: float | None) -> Positions:
    with _opened(path) as file:
        head = list(islice(iter(lambda: file.readline(_LONGEST_LINE), ""), _HEAD_LINES))
    first, separator = _first_row(head, path)
    titles = [line.casefold() for line in head[:first]]
    unit, fps = (_stated(titles, *patterns) for patterns in (_UNIT_IN_TITLE, _FPS_IN_TITLE))
    rows = (
        [list(columns)]
        if columns
        else [_cells(line.lstrip("# "), each) for line in titles[::-1] for each in (separator, r"\s+")]
    )
    count = len(_cells(head[first], separator))
    names = next(filter(None, (_names(row[:count], bool(given_fps or fps)) for row in rows)), None)
    if not names:
        cause = f"has {count} columns, and those given do not name" if columns else "has no header that names"
        raise InputError(f'{path}: {cause} id, frame or t, x and y once each. Set columns = ["id", "frame", "x", "y"].')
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
    return Positions(as_numbers(table.rename(columns=names), path), unit, float(fps.replace(",", ".")) if fps else None)


def _stated(titles: list[str], *patterns: str) -> str | None:
    """What the first of the patterns that fits any title finds in it."""
    return next((found[1] for pattern in patterns if (found := re.search(pattern, "".join(titles)))), None)


def _opened(path: Path) -> IO[str]:
    if path.suffix.casefold() == ".gz":
        return gzip.open(path, "rt", encoding="utf-8-sig", errors="replace")
    return path.open(encoding="utf-8-sig", errors="replace")


def _cells(line: str, separator: str) -> list[str]:
    cells = line.split() if separator == r"\s+" else line.rstrip().rstrip(separator).split(separator)
    return [cell.strip().strip('"').strip() for cell in cells]


def _first_row(head: list[str], path: Path) -> tuple[int, str]:
    """The first line that is mostly numbers or follows a header, and what separates them."""
    for number, line in enumerate(head):
        for separator in _SEPARATORS if not line.lstrip().startswith("#") else ():
            cells = _cells(line, separator)
            numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
            is_headed = number > 0 and _names(_cells(head[number - 1], separator), False)
            if len(cells) >= 4 and numbers >= 3 and (is_headed or numbers >= len(cells) / 2):
                return number, separator
    raise InputError(
        f"{path}: none of its first {_HEAD_LINES} lines is a row of numbers with an id, a frame or time, x and y. "
        "Save it as UTF-8 text or CSV, or give its format."
    )


def _names(header: list[str], has_fps: bool) -> dict[int, str] | None:
    """The place of each needed column, if the header names them all."""
    meanings = [_MEANINGS.get(re.sub(r"[\W_]", "", _UNIT_IN_NAME.sub("", cell.casefold())), "") for cell in header]
    counts_frames = "t" not in meanings or (has_fps and "frame" in meanings)
    needed = ("id", "frame" if counts_frames else "t", "x", "y")
    return (
        {meanings.index(name): name for name in needed} if all(meanings.count(name) == 1 for name in needed) else None
    )


def as_numbers(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Without comments, and rows that hold no more than a label."""
    table = table.assign(
        **{str(name): table[name].str.strip().replace("", None) for name in table.select_dtypes(exclude="number")}
    )
    is_text = table.dtypes.iloc[0].kind not in "if"
    is_comment = table.iloc[:, 0].astype("string").str.startswith("#").fillna(False) if is_text else False
    table = table[(table.notna().sum(axis=1) > 1) & ~np.asarray(is_comment, bool)].copy()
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
