"""A scorecard's tables as text, for the terminal and the page alike."""

from typing import TYPE_CHECKING

import pandas as pd

from stationsim.comparison.prediction import HORIZONS_S, PREDICTORS

if TYPE_CHECKING:
    from stationsim.comparison.scorecard import Scorecard

_HEADS = {"flow_per_s": "flow (/s)", "density_per_m2": "density (/m2)", "speed_mps": "speed (m/s)"} | {
    "last_crossing_s": "last crossing (s)"
}


def scorecard_tables(scorecard: "Scorecard") -> dict[str, pd.DataFrame]:
    """By their titles."""
    tables = {"Each run: simulated / measured": _runs(scorecard.runs), "Error": summary_table(scorecard.summary)}
    if len(scorecard.predictions):
        heads = [f"{name.replace('_', ' ')} {ahead_s} s" for ahead_s in HORIZONS_S for name in PREDICTORS]
        table = scorecard.prediction_summary.set_axis(heads, axis=1).map("{:.2f}".format)
        tables["Metres between predicted and recorded positions"] = table.reset_index()
    return tables


def summary_table(summary: pd.DataFrame) -> pd.DataFrame:
    table = summary.assign(**{name: summary[name].map("{:.1%}".format) for name in ("mean_error", "worst_error")})
    return table.rename(columns=lambda name: name.replace("_", " ")).rename_axis("").reset_index()


def as_text(tables: dict[str, pd.DataFrame]) -> str:
    return "\n\n".join(f"{title}\n{table.to_string(index=False)}" for title, table in tables.items())


def _runs(runs: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame({"run": runs["run"], "held out": runs["held_out"].map({True: "yes", False: ""})})
    for name, head in _HEADS.items():
        if f"measured_{name}" in runs:
            pairs = zip(runs[f"simulated_{name}"], runs[f"measured_{name}"], strict=True)
            table[head] = [f"{ours:.2f} / {theirs:.2f}" if pd.notna(theirs) else "" for ours, theirs in pairs]
    table["error"] = runs["error"].map("{:.1%}".format)
    if runs["unfinished"].any():
        table["never crossed"] = runs["unfinished"].map(lambda people: str(people or ""))
    return table
