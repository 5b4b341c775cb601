"""A result as a folder of files: their names, writing them and reading them."""

import json
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from stationsim.inputs.criteria import Criterion, Limits, read_criteria
from stationsim.inputs.errors import InputError
from stationsim.inputs.records import as_json_value, check_format
from stationsim.results.result import FORMAT, Result
from stationsim.results.tables import COLUMNS, SEED_COLUMNS, VERDICT_COLUMNS, read_table, write_table

SUMMARY_FILE = "summary.json"
PLAN_FILE = "plan.geojson"
TRAJECTORIES_FILE = "trajectories.parquet"
REPLAY_FILE = "replay.parquet"
REPORT_FILE = "report.html"
CRITERIA_FILE = "criteria.json"
VERDICT_FILE = "verdict.csv"
SCORECARD_FILE = "scorecard.csv"
STUDY_FILES = {study: f"{study}.csv" for study in ("compare", "sweep", "headroom")}

_SUMMARY_KEYS = (
    *("title", "version", "seed", "regime", "device", "inputs", "partial", "default_scenario", "start_clock_s"),
    *("people", "needing_help", "dropped_errands", "waiting_for_train", "evacuation", "hazards", "stranded"),
    *(
        "simulated_s",
        "warm_up_s",
        "last_exit_s",
        "regime_shares",
        "person_steps",
        "engine_wall_s",
        "doubts",
        "part_sizes",
    ),
)

_Content = TypeVar("_Content")


def folder_name(seed: int) -> str:
    return f"seed-{seed}"


def write_result(result: Result, folder: str | Path) -> None:
    """Write a result's files into `folder`, replacing any of the same names; `staging.py` has the careful way."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name in COLUMNS:
        write_table(getattr(result, name), folder / f"{name}.csv")
    write_json(result.plan, folder / PLAN_FILE, indent=None)
    for path, name in ((result.trajectories, TRAJECTORIES_FILE), (result.replay, REPLAY_FILE)):
        if path is not None:
            with suppress(shutil.SameFileError):  # A run writes them straight to their place.
                shutil.copyfile(path, folder / name)
    if result.verdict is not None:
        write_verdict(result.verdict, folder)
    write_summary(result.summary, folder)


def write_verdict(verdict: pd.DataFrame, folder: Path) -> None:
    write_table(verdict[[name for name in (*VERDICT_COLUMNS, *SEED_COLUMNS) if name in verdict]], folder / VERDICT_FILE)


def write_summary(summary: dict[str, Any], folder: Path) -> None:
    """Write the summary of a run, or of several seeds."""
    write_json(summary, folder / SUMMARY_FILE, indent=2)


def write_limits(limits: Limits, folder: Path) -> None:
    """So that a report which is made again has the same verdict."""
    write_json(
        [{"set": title} | criterion.model_dump() for title, criterion in limits], folder / CRITERIA_FILE, indent=2
    )


def read_limits(folder: Path) -> Limits:
    def read(path: Path) -> Limits:
        return [(str(row.pop("set")), Criterion.model_validate(row)) for row in map(dict, load_json(path))]

    return read_stored(folder / CRITERIA_FILE, read) if (folder / CRITERIA_FILE).exists() else read_criteria()


def read_results(folder: str | Path) -> list[Result]:
    """The result stored in `folder`, or that of each of its seeds."""
    summary = read_summary(Path(folder))
    seeds = read_stored(
        Path(folder) / SUMMARY_FILE, lambda _: [folder_name(int(seed)) for seed in summary.get("seeds", [])]
    )
    return [read_result(Path(folder) / name) for name in seeds or ["."]]


def read_summary(folder: Path) -> dict[str, Any]:
    if not (folder / SUMMARY_FILE).is_file():
        raise InputError(f"{folder}: there is no {SUMMARY_FILE} here, so it holds no finished run")
    return read_stored(folder / SUMMARY_FILE, _parse_summary)


def read_result(folder: str | Path) -> Result:
    """The result stored in `folder`."""
    folder = Path(folder)
    summary = read_summary(folder)
    if "seeds" in summary:
        first = folder / folder_name(summary["seeds"][0])
        raise InputError(f"{folder}: holds several seeds; read one of them, such as {first}")
    trajectories, replay, verdict = folder / TRAJECTORIES_FILE, folder / REPLAY_FILE, folder / VERDICT_FILE
    return Result(
        summary=read_stored(folder / SUMMARY_FILE, lambda _: _whole(_up_to_date(summary), _SUMMARY_KEYS)),
        plan=read_stored(folder / PLAN_FILE, lambda path: _whole(load_json(path), ("features",))),
        trajectories=trajectories if trajectories.is_file() else None,
        replay=replay if replay.is_file() else None,
        verdict=read_stored(verdict, partial(read_table, name="verdict", version=FORMAT))
        if verdict.is_file()
        else None,
        **{
            name: read_stored(folder / f"{name}.csv", partial(read_table, name=name, version=summary["format"]))
            for name in COLUMNS
        },
    )


def _whole(document: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    return document | {key: document[key] for key in keys}


def _up_to_date(summary: dict[str, Any]) -> dict[str, Any]:
    if summary["format"] == FORMAT:
        return summary
    migrated: dict[str, Any] = summary | {
        "format": FORMAT,
        "migrated_from": summary["format"],
        "doubts": [],
        "part_sizes": {},
    }
    if summary["format"] == 1:  # which had no types, lifts or warm-up, and did not tell who outside was on a train
        migrated |= {"partial": False, "needing_help": 0, "dropped_errands": 0, "in_lifts": 0, "on_trains": None}
        migrated["warm_up_s"] = 0.0
        if evacuation := summary.get("evacuation"):
            unaided = {"unaided_s": evacuation["duration_s"]}
            migrated["evacuation"] = evacuation | unaided | {"platforms": [], "street_exits": None}
    return migrated


def read_stored(path: Path, reader: Callable[[Path], _Content]) -> _Content:
    """What `reader` makes of a file that stationsim wrote, or a refusal that names the file."""
    try:
        return reader(path)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    except KeyError as error:
        raise InputError(f"{path}: is not as stationsim wrote it: it lacks {error}") from error
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: is not as stationsim wrote it: {error}") from error


def _parse_summary(path: Path) -> dict[str, Any]:
    summary = load_json(path)
    if not isinstance(summary, dict) or not isinstance(summary.get("format"), int):
        raise ValueError("it has no format number")
    check_format(summary, str(path), FORMAT)
    return summary


def load_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(document: Any, path: Path, *, indent: int | None) -> None:
    path.write_text(
        json.dumps(document, indent=indent, ensure_ascii=False, default=as_json_value) + "\n", encoding="utf-8"
    )
