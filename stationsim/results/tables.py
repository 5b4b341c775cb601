"""The tables of a result, and how each is kept as a CSV file."""

from pathlib import Path

import pandas as pd

COLUMNS = {
    "journeys": ("id", "origin", "destination", "exit", "t_due", "t_in", "t_out", "diverted"),
    "crossings": ("feature", "id", "t", "direction"),
    "trains": ("platform", "t", "alighted", "boarded", "left_behind", "overrun_s"),
    "occupancy": ("t", "inside", "waiting_outside"),
    "queues": ("t", "feature", "queue", "outside"),
    "capacities": ("feature", "kind", "per_minute"),
    "density": ("level", "flight", "x", "y", "area_m2", "mean_density", "peak_density", "vx", "vy"),
}
TEXT_COLUMNS = frozenset({"origin", "destination", "exit", "feature", "platform", "kind", "flight", "run"})

# A name that already has apostrophes before the sign gains one too, so that reading can always take one off.
_FORMULA_START = r"('*\s*[=+\-@])"


def conform_table(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """The table with names as text (empty where missing) and numbers as numbers, even when it has no rows."""
    columns = {
        column: table[column].astype("string").fillna("").astype(str)
        if column in TEXT_COLUMNS
        else pd.to_numeric(table[column])
        for column in COLUMNS[name]
    }
    return table.assign(**columns).reset_index(drop=True)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a CSV file in which no name is a spreadsheet formula."""
    text = _replace_in_names(table, f"^{_FORMULA_START}", r"'\1").to_csv(index=False, lineterminator="\r\n")
    # Excel reads accents and other scripts only after a byte-order mark, which plain files are better without.
    path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")


def read_table(path: Path, name: str) -> pd.DataFrame:
    """Read what `write_table` wrote. Names such as "1" and "NA" stay text."""
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(TEXT_COLUMNS, str),
        keep_default_na=False,
        na_values={column: [""] for column in COLUMNS[name] if column not in TEXT_COLUMNS},
    )
    if missing := [column for column in COLUMNS[name] if column not in table]:
        raise ValueError(f"it has no column {', '.join(missing)}")
    return _replace_in_names(conform_table(table, name), f"^'{_FORMULA_START}", r"\1")


def _replace_in_names(table: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    columns = TEXT_COLUMNS.intersection(table.columns)
    return table.assign(**{column: table[column].str.replace(pattern, replacement, regex=True) for column in columns})
