"""A scorecard's pictures. Measured is black and simulated blue; hollow marks are runs that were held out."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stationsim.comparison.experiments import Published
from stationsim.comparison.laws import weidmann_mps
from stationsim.comparison.measuring import PROFILE_EDGES_M
from stationsim.report.drawing import BLUE, INK, MUTED, PAGE_WIDTH_PT, RULE, VERMILION, new_figure

LABELS = {
    "flow_per_s": "Flow (persons/s)",
    "density_per_m2": "Density (persons/m²)",
    "speed_mps": "Speed (m/s)",
    "last_crossing_s": "Last crossing (s)",
}
_SIDES = {"measured": INK, "simulated": BLUE}
_MOST_PANELS = 12


def draw_all(runs: pd.DataFrame, published: Sequence[Published] = ()) -> Iterator[tuple[str, str, Figure]]:
    """The file name, title and figure of each picture that these runs have the figures for."""
    for name, title, figure in (
        ("agreement", "Simulated against measured", draw_agreement(runs)),
        ("speed-density", "Speed and density", draw_speed_density(runs)),
        ("flow-width", "Flow against width", draw_flow_width(runs, published)),
        ("profiles", "Density before the opening", draw_profiles(runs)),
        ("lanes", "Lanes in counterflow", draw_lanes(runs)),
        ("counts", "Counts", draw_counts(runs)),
    ):
        if figure:
            yield name, title, figure


def draw_agreement(runs: pd.DataFrame) -> Figure | None:
    names = [name for name in LABELS if len(_having(runs, name))]
    if not names:
        return None
    figure, panels = new_panels(len(names), 4, 260)
    for axes, name in zip(panels, names, strict=True):
        rows = _having(runs, name)
        top = 1.08 * rows[[f"measured_{name}", f"simulated_{name}"]].to_numpy().max()
        axes.fill_between([0, top], [0, 0.9 * top], [0, 1.1 * top], color=RULE, label="within 10%")
        _marks(axes, rows, f"measured_{name}", f"simulated_{name}", BLUE)
        axes.set(xlim=(0, top), ylim=(0, top), xlabel="measured", ylabel="simulated", title=LABELS[name])
    _legend(panels[0], "upper left")
    return figure


def draw_speed_density(runs: pd.DataFrame) -> Figure | None:
    """A line joins each run's measured point to its simulated one."""
    runs = _having(_having(runs, "density_per_m2"), "speed_mps")
    families = runs["kind"].replace({"merge": "corner", "stream": "corridor", "filled": "corridor"})
    if "measured_lane_order" in runs:
        families[runs["measured_lane_order"].notna()] = "counterflow"
    if runs.empty:
        return None
    figure, panels = new_panels(families.nunique(), 2, 230)
    for axes, (family, rows) in zip(panels, runs.groupby(families, sort=False), strict=True):
        densities = np.linspace(0.05, 5.4, 100)
        axes.plot(densities, weidmann_mps(densities), color=MUTED, linewidth=0.8, linestyle="--", label="Weidmann")
        pairs = [rows[[f"{side}_{name}" for side in _SIDES]].to_numpy().T for name in ("density_per_m2", "speed_mps")]
        axes.plot(*pairs, color=MUTED, linewidth=0.5)
        for side, colour in _SIDES.items():
            _marks(axes, rows, f"{side}_density_per_m2", f"{side}_speed_mps", colour, side)
        axes.set(xlim=(0, None), ylim=(0, None), title=str(family).capitalize())
        axes.set(xlabel=LABELS["density_per_m2"], ylabel=LABELS["speed_mps"])
    _legend(panels[0], "upper right")
    return figure


def draw_flow_width(runs: pd.DataFrame, published: Sequence[Published] = ()) -> Figure | None:
    rows = _having(runs[runs["kind"] == "bottleneck"], "flow_per_s")
    if rows.empty:
        return None
    figure, (axes,) = new_panels(1, 1, 320)
    for study, marker in zip(published, "x+1234" * len(published), strict=False):
        axes.plot(study.width_m, study.flow_per_s, marker, color=VERMILION, alpha=0.7, label=study.source)
    for side, colour in _SIDES.items():
        _marks(axes, rows, "width_m", f"{side}_flow_per_s", colour, side)
    axes.set(xlim=(0, None), ylim=(0, None), xlabel="Width of the opening (m)", ylabel=LABELS["flow_per_s"])
    _legend(axes, "upper left")
    return figure


def draw_profiles(runs: pd.DataFrame) -> Figure | None:
    return _draw_series(runs, "profile_per_m2", PROFILE_EDGES_M, "Metres before the opening", "Persons/m²")


def draw_counts(runs: pd.DataFrame) -> Figure | None:
    return _draw_series(runs, "counts", None, "Interval", "People")


def draw_lanes(runs: pd.DataFrame) -> Figure | None:
    rows = _having(runs, "lane_order")
    if rows.empty:
        return None
    figure, (axes,) = new_panels(1, 1, 70 + 14 * len(rows))
    rows = rows.assign(place=np.arange(len(rows)))
    axes.hlines(rows["place"], rows["measured_lane_order"], rows["simulated_lane_order"], color=MUTED, linewidth=0.5)
    for side, colour in _SIDES.items():
        _marks(axes, rows, f"{side}_lane_order", "place", colour, side)
    axes.set_yticks(rows["place"], rows["run"], parse_math=False)
    axes.set(xlim=(0, 1.02), xlabel="Order: 1 where every strip of the corridor goes one way")
    _legend(axes, "upper left")
    return figure


def new_panels(count: int, most_columns: int, row_pt: float) -> tuple[Figure, list[Axes]]:
    columns = min(count, most_columns)
    rows = -(-count // columns)
    figure = new_figure(PAGE_WIDTH_PT, row_pt * rows)
    figure.set_layout_engine("constrained")
    panels = [figure.add_subplot(rows, columns, number + 1, axisbelow=True) for number in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color=RULE, linewidth=0.5)
    return figure, panels


def _draw_series(runs: pd.DataFrame, name: str, edges: Any, across: str, up: str) -> Figure | None:
    rows = _having(runs, name)[:_MOST_PANELS]
    if rows.empty:
        return None
    figure, panels = new_panels(len(rows), 4, 150)
    for axes, (_, row) in zip(panels, rows.iterrows(), strict=True):
        for side, colour in _SIDES.items():
            axes.stairs(row[f"{side}_{name}"], edges, baseline=None, color=colour, linewidth=1.5, label=side)
        axes.set_ylim(0, 1.1 * max(*row[f"measured_{name}"], *row[f"simulated_{name}"]))
        axes.set_title(row["run"], parse_math=False, fontsize="medium")
    figure.supxlabel(across, fontsize="medium")
    figure.supylabel(up, fontsize="medium")
    _legend(panels[0], "lower left")
    return figure


def _having(runs: pd.DataFrame, name: str) -> pd.DataFrame:
    return runs[runs[f"measured_{name}"].notna()] if f"measured_{name}" in runs else runs[:0]


def _marks(axes: Axes, rows: pd.DataFrame, across: str, up: str, colour: str, label: str = "for fitting") -> None:
    for held_out, part in rows.groupby("held_out"):
        name = (f"{label}, held out" if label in _SIDES else "held out") if held_out else label
        axes.plot(part[across], part[up], "o", color=colour, mfc="white" if held_out else colour, ms=5, label=name)


def _legend(axes: Axes, place: Any) -> None:
    for text in axes.legend(loc=place, frameon=False, fontsize="small").get_texts():
        text.set_parse_math(False)
