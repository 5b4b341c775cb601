"""The report page: gathers what each section shows and fills the template."""

import base64
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup

from stationsim.inputs.criteria import Limits, read_criteria
from stationsim.report import charts, maps
from stationsim.report.drawing import choose_time_ticks, render_svg
from stationsim.report.layers import layers_of
from stationsim.report.strips import outline_strips
from stationsim.report.viewer import describe_scene, pack
from stationsim.results import figures, narrative
from stationsim.results.causes import rank_places
from stationsim.results.folder import read_stored
from stationsim.results.result import Result
from stationsim.results.seeds import FIGURE_LABELS, SeedResults, compute_interval, judge_seeds, once, summarise_seeds
from stationsim.results.verdict import FAIL, PASS

_NAMED_MAPS = 2  # of each level; names take most of the time to draw
_KIND_NAMES = {
    "entrance": "Entrances",
    "gates": "Gate lines",
    "escalator": "Escalators",
    "stair": "Stairs",
    "ramp": "Ramps",
    "lift": "Lifts",
    "one_way": "One-way lines",
    "service": "Services",
    "attraction": "Attractions",
    "platform_edge": "Platform edges",
    "count_line": "Count lines",
}


def write_report(results: Sequence[Result], path: str | Path, limits: Limits | None = None) -> None:
    """Write one self-contained page on the first result, with tables and bands across all of them."""
    result = results[0]
    summary, seeds = result.summary, results.summary if isinstance(results, SeedResults) else summarise_seeds(results)
    template = make_environment(summary["start_clock_s"]).get_template("page.html")
    with ThreadPoolExecutor(1) as beside:  # packing is mostly NumPy and zlib, which let the maps be drawn meanwhile
        replay, drawn = beside.submit(_gather_replay, result), _gather_maps(result)
    page = template.render(
        summary=summary,
        **_gather_verdict(SeedResults(results, seeds), limits or read_criteria()),
        **replay.result(),
        **_gather_evacuation(results),
        headline=figures.compute_headline(result),
        findings=narrative.list_findings(result),
        other_findings=[
            (other.summary["seed"], found) for other in results[1:] for found in once(narrative.list_findings, other)
        ],
        seeds=seeds if len(results) > 1 else None,
        lost_seeds=seeds.get("failed", []),
        platforms=_as_rows(figures.compute_platforms(result)),
        trains=_as_rows(result.trains.sort_values("t")),
        actions=_as_rows(result.actions),
        **drawn,
        **_gather_over_time(results),
        **_gather_journeys(result),
    )
    Path(path).write_text(page, encoding="utf-8")


def _gather_verdict(results: SeedResults, criteria: Limits) -> dict[str, Any]:
    verdict = judge_seeds(results, criteria)
    failed = _as_rows(verdict[verdict["outcome"] == FAIL].sort_values("t", kind="stable"))
    return {
        "verdict": _as_rows(verdict),
        "outcome": results.summary["verdict"],
        "failed": failed,
        "passing_seeds": sum(run["verdict"] == PASS for run in results.summary["runs"]),
        "places": _as_rows(rank_places(results[0])),
    }


def _gather_replay(result: Result) -> dict[str, Any]:
    if result.replay is None or (frames := read_stored(result.replay, pd.read_parquet)).empty:
        return {"scene": None}
    scene = describe_scene(result, result.journeys[["id", "destination", "type"]], result.summary["replay"]["unit_m"])
    packed = pack(frames, scene)
    return {"scene": scene, "packed": Markup(base64.b64encode(packed).decode())}


def _gather_evacuation(results: Sequence[Result]) -> dict[str, Any]:
    if not results[0].summary["evacuation"]:
        return {}
    chart = render_svg(charts.draw_evacuation(results))
    return {"evacuation_chart": chart, "exit_use": _as_rows(figures.compute_exit_use(results[0]))}


def _gather_maps(result: Result) -> dict[str, Any]:
    sheets = maps.set_out_levels(result.plan, result.actions) if result.density["peak_density"].any() else []
    layers = layers_of(result.density, result.measured_s)
    levels = [
        (
            sheet,
            [
                (layer, render_svg(maps.draw_layer(sheet, result.density, layer, has_names=number < _NAMED_MAPS)))
                for number, layer in enumerate(layers)
            ],
        )
        for sheet in sheets
    ]
    kinds = {feature.kind for sheet in sheets for feature in sheet.features}
    names = _KIND_NAMES | {"guide": "Guides"}
    key = {names[kind]: colour for kind, colour in (maps.LINE_COLOURS | maps.POINT_COLOURS).items() if kind in kinds}
    return {"levels": levels, "map_key": key}


def _gather_over_time(results: Sequence[Result]) -> dict[str, Any]:
    result = results[0]
    end_s = result.occupancy["t"].max()
    if not (end_s > 0 and len(result.journeys)):
        return {"occupancy_chart": None, "feature_groups": {}}
    use = figures.compute_feature_use(result)
    rows = _as_rows(use.rename_axis("name").reset_index())
    groups: dict[str, list[dict[str, Any]]] = {name: [] for name in _KIND_NAMES.values()}
    for row in rows:
        groups[_KIND_NAMES[row["kind"]]].append(row)
    return {
        "occupancy_chart": render_svg(charts.draw_occupancy(results)),
        "feature_groups": {name: members for name, members in groups.items() if members},
        "strips": outline_strips(result, use),
        "end_s": end_s,
        "strip_ticks": choose_time_ticks(end_s, result.summary["start_clock_s"], most=4),
    }


def _gather_journeys(result: Result) -> dict[str, Any]:
    routes = _as_rows(figures.compute_journey_times(result))
    grouped = {key: _as_rows(figures.compute_journey_times(result, [key])) for key in figures.JOURNEY_KEYS}
    chart = render_svg(charts.draw_journey_times(result)) if routes else None
    return {"routes": routes, "journeys_by": grouped, "journey_chart": chart}


def _as_rows(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def make_environment(start_clock_s: float | None) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("stationsim.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=lambda value, form=",.0f": "\N{EN DASH}" if value is None else format(value, form),
        duration=lambda value: "\N{EN DASH}" if value is None else narrative.format_duration(value),
        time=partial(narrative.format_time, start_clock_s=start_clock_s),
        regimes=narrative.describe_regimes,
        speed=narrative.describe_speed,
        document=partial(json.dumps, indent=2, ensure_ascii=False, default=str),
    )
    environment.globals.update(
        interval=compute_interval,
        figure_labels=FIGURE_LABELS,
        default_scenario_notice=narrative.DEFAULT_SCENARIO_NOTICE,
    )
    return environment
