"""The tables of a result, and how each is kept as a CSV file."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from stationsim.inputs.cells import FORMULA_START
from stationsim.inputs.timetable import headways_s

COLUMNS = {
    "journeys": (
        "id",
        "origin",
        "destination",
        "exit",
        "t_due",
        "t_in",
        "t_out",
        "diverted",
        "type",
        "group",
        "t_response",
        "delay_s",
        "guide",
        "trains_missed",
        "missed_at",
    ),
    "crossings": ("feature", "id", "t", "direction", "part"),
    "trains": (
        "platform",
        "t",
        "alighted",
        "boarded",
        "left_behind",
        "overrun_s",
        "t_due",
        "dwell_s",
        "clearance_s",
        "load_in",
        "load_out",
        "headway_s",
        "uncleared",
    ),
    "actions": ("t", "cause", "action", "feature", "seconds", "level", "x", "y", "density"),
    "occupancy": ("t", "inside", "waiting_outside"),
    "queues": ("t", "feature", "queue", "outside"),
    "capacities": ("feature", "kind", "per_minute", "size", "forward_per_minute", "backward_per_minute"),
    "density": (
        "level",
        "flight",
        "x",
        "y",
        "area_m2",
        "mean_density",
        "peak_density",
        "vx",
        "vy",
        "worst_density",
        "crowded_s",
        "use",
        "regime",
        "before_alarm_density",
        "walking_density",
    ),
    "crowding": ("t", "scale", "density", "level", "flight", "x", "y"),
    "zones": ("t", "zone", "people", "density"),
    "waits": (
        *(
            "id",
            "feature",
            "part",
            "direction",
            "on_feature",
            "wait_s",
            "t_start",
            "t_end",
            "t_passed",
            "place_in_line",
        ),
        *("level", "x", "y"),
    ),
}
VERDICT_COLUMNS = (
    *("criterion", "measure", "limit", "value", "outcome", "place", "level", "x", "y", "t"),
    *("first_place", "t_worst", "from_s", "to_s", "reason", "set", "source", "confirmed"),
)
SEED_COLUMNS = ("seed", "failing_seeds", "undecided_seeds")  # of the verdict on several
TEXT_COLUMNS = frozenset(
    {"origin", "destination", "exit", "feature", "platform", "kind", "flight", "run"}
    | {"type", "guide", "cause", "action", "use", "regime", "missed_at", "scale", "zone"}
    | {"criterion", "measure", "outcome", "place", "first_place", "reason", "set", "source"}
)

_NEW_IN_2: dict[str, dict[str, Any]] = {
    "capacities": {"size": None},
    "density": {"worst_density": None, "crowded_s": None, "use": "", "regime": "", "before_alarm_density": None},
    "journeys": {
        "type": "commuter",
        "group": lambda table: table.get("id"),
        "t_response": None,
        "delay_s": None,
        "guide": "",
    },
    "trains": {
        "t_due": lambda table: table.get("t"),
        "dwell_s": None,
        "clearance_s": None,
        "load_in": None,
        "load_out": None,
    },
}
_NEW_IN_3: dict[str, dict[str, Any]] = {
    "density": {"walking_density": lambda table: table["worst_density"].where(table["use"] == "walkway", 0)},
    "crossings": {"part": 0},
    "journeys": {"trains_missed": None, "missed_at": ""},
    "trains": {
        "headway_s": lambda table: table.groupby("platform")["t"].transform(lambda own: headways_s(list(own))),
        "uncleared": None,
    },
}
_OPTIONAL = {"capacities": ("forward_per_minute", "backward_per_minute")}  # not every folder of format 3 has these
_STORED = COLUMNS | {"verdict": VERDICT_COLUMNS}
_NEW_COLUMNS = {2: _NEW_IN_2, 3: _NEW_IN_3}
_FIRST_FORMAT = {"actions": 2, "crowding": 3, "zones": 3, "waits": 3}  # of the tables that came later


def conform_table(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """The table with names as text (empty where missing) and numbers as numbers, even when it has no rows."""
    table = table.assign(**{column: None for column in _OPTIONAL.get(name, ()) if column not in table})
    conformed, dtypes = table.reset_index(drop=True), table.dtypes.to_dict()
    for column in _STORED[name]:  # converting what is right already would outweigh a small run
        if column not in TEXT_COLUMNS:
            if dtypes[column].kind not in "iufb":
                conformed[column] = pd.to_numeric(conformed[column])
        elif dtypes[column] != "str" or conformed[column].hasnans:
            conformed[column] = conformed[column].astype("string").fillna("").astype(str)
    return conformed


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a CSV file in which no name is a spreadsheet formula."""
    text = _replace_in_names(table, f"^{FORMULA_START}", r"'\1").to_csv(index=False, lineterminator="\r\n")
    # Excel reads accents and other scripts only after a byte-order mark, which plain files are better without.
    path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")


def read_table(path: Path, name: str, version: int) -> pd.DataFrame:
    """Read what `write_table` wrote in a version of the format. Names such as "1" and "NA" stay text."""
    if version < _FIRST_FORMAT.get(name, 1):
        return pd.DataFrame(columns=COLUMNS[name])
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(TEXT_COLUMNS, str),
        keep_default_na=False,
        na_values={column: [""] for column in _STORED[name] if column not in TEXT_COLUMNS},
    )
    for added in (columns for first, columns in _NEW_COLUMNS.items() if first > version):
        table = table.assign(**added.get(name, {}))
    if missing := [column for column in _STORED[name] if column not in (*table, *_OPTIONAL.get(name, ()))]:
        raise ValueError(f"it has no column {', '.join(missing)}")
    return _replace_in_names(conform_table(table, name), f"^'{FORMULA_START}", r"\1")


def _replace_in_names(table: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    texts = [table[name] for name, dtype in table.dtypes.items() if dtype.kind == "O" and dtype != "category"]
    replaced = {
        str(names.name): names.str.replace(pattern, replacement, regex=True)
        for names in texts
        if pd.api.types.is_string_dtype(names) and any(re.match(pattern, str(name)) for name in names.unique())
    }
    return table.assign(**replaced) if replaced else table
