"""`stationsim report`: the report and the exports, from a result folder alone."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from stationsim.exports import gis, tracks, video
from stationsim.inputs.criteria import Criteria, Limits, read_criteria
from stationsim.inputs.errors import InputError, did_you_mean
from stationsim.options import EXPORTS
from stationsim.report.drawing import quiet_about_fonts
from stationsim.report.page import write_report
from stationsim.report.pictures import list_pictures
from stationsim.results import figures
from stationsim.results.causes import rank_places
from stationsim.results.folder import (
    REPORT_FILE,
    SUMMARY_FILE,
    folder_name,
    read_limits,
    read_results,
    read_summary,
    write_limits,
    write_summary,
    write_verdict,
)
from stationsim.results.result import Result
from stationsim.results.seeds import SeedResults, judge_seeds, once, summarise_seeds
from stationsim.results.staging import is_own, staged
from stationsim.results.tables import write_table
from stationsim.results.verdict import judge

EXPORTS_FOLDER = "exports"
_DOTS_AN_INCH = 200


def make_report(folder: str | Path, *, criteria: Criteria = (), export: str | Sequence[str] = ()) -> Path:
    """Write the folder's report afresh, and return its path. Exports are of the first seed, and go into "exports"."""
    kinds = [
        kind.strip().casefold()
        for each in ([export] if isinstance(export, str) else export)
        for kind in each.split(",")
    ]
    for kind in set(kinds) - set(EXPORTS):
        raise InputError(f'export: there is no "{kind}".{did_you_mean(kind, EXPORTS)}')
    stored, limits = read_results(folder), read_criteria(criteria) if criteria else read_limits(Path(folder))
    top = read_summary(Path(folder))
    told = {key: value for key, value in top.items() if key in ("failed", "precision")}
    results = SeedResults(stored, summarise_seeds(stored) | told)
    writers: dict[str, Callable[[Result, Path], None]] = {
        "csv": partial(_write_tables, criteria=limits),
        **{kind: partial(_write_pictures, kind=kind) for kind in ("png", "svg")},
        **{kind: partial(video.write_video, kind=kind) for kind in ("gif", "mp4")},
        "trajectories": tracks.write_csv,
        "pedpy": tracks.write_for_pedpy,
        "vtk": tracks.write_vtk,
        "geojson": gis.write_geojson,
    }
    with staged(folder, adding=True) as staging:
        (staging / EXPORTS_FOLDER).mkdir()
        for kind in dict.fromkeys(kinds):
            writers[kind](results[0], staging / EXPORTS_FOLDER)
        write_report(results, staging / REPORT_FILE, limits)
        write_limits(limits, staging)
        if criteria and is_own(folder, SUMMARY_FILE):
            _rewrite_verdicts(results, top, limits, staging)
    return Path(folder) / REPORT_FILE


def _rewrite_verdicts(results: SeedResults, top: dict[str, Any], limits: Limits, staging: Path) -> None:
    """So that the files agree with the page. Those of an earlier format stay as they were stored."""
    if results[0].is_migrated:
        return
    verdict = judge_seeds(results, limits)
    for each in results:
        own = staging / folder_name(each.summary["seed"]) if "seeds" in top else staging
        own.mkdir(exist_ok=True)
        write_verdict(once(judge, each, tuple(limits)), own)
        write_summary(each.summary, own)
    if "seeds" in top:
        write_verdict(verdict, staging)
        write_summary(top | {key: results.summary[key] for key in ("runs", "criteria", "verdict")}, staging)


def _write_tables(result: Result, folder: Path, criteria: Limits) -> None:
    tables = {
        "verdict": once(judge, result, tuple(criteria)),
        "worst-places": rank_places(result, most=len(result.capacities)),
        "features": figures.compute_feature_use(result).rename_axis("feature").reset_index(),
        "platforms": figures.compute_platforms(result),
        "routes": figures.compute_journey_times(result),
        **{f"journeys-by-{key}": figures.compute_journey_times(result, [key]) for key in figures.JOURNEY_KEYS},
    }
    tables |= {"exits": figures.compute_exit_use(result)} if result.summary["evacuation"] else {}
    for name, table in tables.items():
        write_table(table, folder / f"{name}.csv")


def _write_pictures(result: Result, folder: Path, kind: str) -> None:
    with quiet_about_fonts():
        for name, draw in list_pictures(result).items():
            draw().savefig(folder / f"{name}.{kind}", dpi=_DOTS_AN_INCH)
