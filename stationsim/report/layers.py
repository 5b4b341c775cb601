"""What the maps can show: a value for each patch, its colours, and its key."""

from dataclasses import dataclass

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.colors import Colormap, ListedColormap, to_hex
from matplotlib.ticker import MaxNLocator

from stationsim.results.service import LETTERS, compute_levels_of_service
from stationsim.station.tables import CROWDED, REGIMES

COLOURS = matplotlib.colormaps["magma_r"]
_SERVICE_COLOURS = ("#e3edf7", "#9ecae1", "#fee391", "#fe9929", "#cc4c02", "#4a1486")  # blue to orange, then darkest
_REGIME_COLOURS = ("#e69f00", "#56b4e9", "#009e73")
_SCALE_QUANTILE = 0.999


@dataclass(frozen=True)
class Layer:
    name: str
    title: str
    values: pd.Series
    colours: Colormap
    limits: tuple[float, float]
    ticks: list[str]
    is_stepped: bool = False
    has_arrows: bool = False

    @property
    def swatches(self) -> list[str]:
        count = len(self.ticks) if self.is_stepped else 16
        return [to_hex(self.colours(at)) for at in np.linspace(0, 1, count)]


def layers_of(density: pd.DataFrame, measured_s: float) -> list[Layer]:
    """Those that the table has anything to show for."""
    regimes = density["regime"].map({name: float(number) for number, name in enumerate(REGIMES)})
    flow = 60 * density["mean_density"] * np.hypot(density["vx"], density["vy"])
    crowded_s = density["crowded_s"] * (1 if density["crowded_s"].any() else np.nan)
    layers = [
        _stepped("service", "Level of service", compute_levels_of_service(density), list(LETTERS), _SERVICE_COLOURS),
        scaled("peak", "Peak density", density["peak_density"], 2.0),
        scaled("crowded", f"Seconds above {CROWDED} people/m²", crowded_s, 10),
        scaled("use", "Use of space: person-minutes a m²", density["mean_density"] * measured_s / 60, 0.5),
        scaled("flow", "Net flow: people a metre a minute", flow, 5, has_arrows=True),
        _stepped(
            "regime",
            "Regime zones",
            regimes.where(regimes.notna() & (regimes.nunique() > 1)),
            list(REGIMES),
            _REGIME_COLOURS,
        ),
    ]
    return [layer for layer in layers if layer.values.notna().any()]


def scaled(name: str, title: str, values: pd.Series, least_top: float, has_arrows: bool = False) -> Layer:
    """One scale for all levels. It has a least top, so that a quiet station does not look crowded."""
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(
        0, max(least_top, float(values.fillna(0).quantile(_SCALE_QUANTILE)))
    )
    labels = [f"{tick:g}" for tick in ticks]
    return Layer(
        name, title, values, COLOURS, (0, float(ticks[-1])), [*labels[:-1], f"{labels[-1]}+"], False, has_arrows
    )


def _stepped(name: str, title: str, values: pd.Series, labels: list[str], colours: tuple[str, ...]) -> Layer:
    return Layer(name, title, values, ListedColormap(colours), (-0.5, len(labels) - 0.5), labels, is_stepped=True)
