"""The report of each study, in the frame of a run's."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import jinja2
import pandas as pd

from stationsim.report.drawing import render_svg
from stationsim.report.page import make_environment
from stationsim.results.folder import REPORT_FILE
from stationsim.studies import plots, wording
from stationsim.studies.differences import WORSE, list_figures
from stationsim.studies.limits import Limit
from stationsim.studies.outcome import LABELS
from stationsim.studies.study import Case, Study, tabulate_criteria, tabulate_features
from stationsim.studies.sweeping import summarise

_MOST_MAPPED = 6  # options; each map takes about a tenth of a second
_MOST_CHARTS = 12
_MOST_PLACES = 10
_MOST_ROWS = 200
_OVER_DEMAND = ("mean_time_s", "unaided_s", "delay_person_min", "longest_queue", "left_behind", "criteria_failed")


def write_comparison(study: Study, table: pd.DataFrame) -> None:
    baseline, *others = study.cases
    options = []
    for number, case in enumerate(others):
        difference = plots.map_difference(baseline, case) if number < _MOST_MAPPED else None
        levels = [
            (sheet, [(layer, render_svg(figure)) for layer, figure in drawn])
            for sheet, drawn in (difference.draw() if difference else ())
        ]
        options.append({"name": case.name, "rows": _rows(table[table["option"] == case.name]), "levels": levels})
    is_severe = WORSE in set(table["verdict"])
    _write(study, table, study.cases, baseline=baseline.name, options=options, is_severe=is_severe)


def write_sweep(study: Study, table: pd.DataFrame, keys: list[str]) -> None:
    by_figure = {str(figure): rows for figure, rows in table.groupby("figure", sort=False)}
    changing = [figure for figure, rows in by_figure.items() if rows["mean"].nunique(dropna=False) > 1]
    shown = (changing or list(by_figure))[:_MOST_CHARTS]
    series = [name for name, _ in plots.split_series(table, keys) if name]
    columns = [[wording.tell_mean(row) for row in _rows(by_figure[figure][:_MOST_ROWS])] for figure in shown]
    _write(
        study,
        table,
        study.cases,
        charts={LABELS[figure]: render_svg(plots.draw_error_bars(by_figure[figure], keys)) for figure in shown},
        key=[(name, plots.COLOURS[number % len(plots.COLOURS)]) for number, name in enumerate(series)],
        means=list(zip(study.cases, zip(*columns, strict=True), strict=False)),
        is_severe=False,
    )


def write_headroom(study: Study, table: pd.DataFrame, cases: Mapping[float, Case], limits: list[Limit]) -> None:
    ordered, charts = [cases[percent] for percent in sorted(cases)], {}
    for figure in [name for name in list_figures(ordered) if name in _OVER_DEMAND]:
        rows = pd.DataFrame([{"demand (%)": percent} | summarise(case, figure) for percent, case in cases.items()])
        rows = rows.astype({"mean": float, "high": float})
        charts[LABELS[figure]] = render_svg(plots.draw_error_bars(rows, ["demand (%)"]))
    failing = _rows(table[table["failing_seeds"] > 0])
    _write(
        study,
        table,
        ordered,
        limits=_rows(table),
        limits_chart=render_svg(plots.draw_limits(failing, max(cases))) if failing else None,
        charts=charts,
        is_severe="copes" not in table.attrs or table.attrs["copes"]["low"] < 100,
    )


def _write(study: Study, table: pd.DataFrame, cases: Sequence[Case], is_severe: bool, **own: Any) -> None:
    environment = make_environment(None)
    environment.loader = jinja2.ChoiceLoader(
        [jinja2.PackageLoader("stationsim.studies"), jinja2.PackageLoader("stationsim.report")]
    )
    environment.filters.update(figure=wording.tell_number, between=wording.tell_interval)
    cases = cases[:_MOST_ROWS]
    criteria, features = tabulate_criteria(cases), tabulate_features(cases)
    worst = features[features["kind"] != "platform_edge"].groupby("feature")["person_minutes"].max()
    page = environment.get_template(f"{study.kind}.html").render(
        title=cases[0].variant.title,
        facts=table.attrs,
        is_severe=is_severe or table.attrs["status"],
        seeds=study.seeds,
        cases=cases,
        criteria=list(dict.fromkeys(zip(criteria["set"], criteria["criterion"], strict=True))),
        failing={(row["variant"], row["set"], row["criterion"]): row for row in _rows(criteria)},
        places=list(worst[worst >= 1].nlargest(_MOST_PLACES).index),
        queueing={(row["variant"], row["feature"]): row["person_minutes"] for row in _rows(features)},
        labels=LABELS,
        version=version("stationsim"),
        **own,
    )
    if study.folder:
        (study.folder / REPORT_FILE).write_text(page, encoding="utf-8")


def _rows(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.to_dict("records")
