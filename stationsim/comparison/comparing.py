"""How far a simulator is from what was measured."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stationsim.comparison.experiments import Experiment
from stationsim.comparison.measuring import find_crossings, measure
from stationsim.comparison.recordings import read_recording
from stationsim.comparison.tracks import Tracks
from stationsim.station.rows import Floats

_LEAST_CROSSINGS = 10
_FROM_RECORDINGS = ("flow_per_s", "density_per_m2", "speed_mps", "lane_order", "profile_per_m2")

Simulator = Callable[[Experiment, Sequence[Any], Sequence[int]], list[Tracks]]  # for each pair of model and seed


def remeasured(experiment: Experiment, data: Path | None) -> Experiment:
    """The experiment with figures from its recording: if `data` names the folder, or if it has no figures yet."""
    recording = experiment.run.recording
    if not recording or (data is None and experiment.scored):
        return experiment
    folder = data or experiment.file.parent
    tracks = read_recording(recording, folder, experiment.inputs[0], experiment.gauge.level)
    first_s, last_s = tracks.t_s.min(), tracks.end_s + tracks.frame_s
    if (window_s := experiment.gauge.window_s) and not first_s - tracks.frame_s <= window_s[0] < window_s[1] <= last_s:
        raise experiment.refusal(
            f"window_s: {folder / recording.file} only has people from {first_s:g} to {last_s:g} s."
        )
    if (crossings := len(find_crossings(tracks, experiment.gauge)[0])) < _LEAST_CROSSINGS:
        raise experiment.refusal(
            f"{crossings} people in {folder / recording.file} cross the line, and at least {_LEAST_CROSSINGS} must. "
            "Check its unit, turn_degrees and shift_m against the layout."
        )
    figures = measure(tracks, experiment.gauge, patterns=True)
    if not figures["speed_mps"] or not figures["flow_per_s"]:
        raise experiment.refusal(f"nobody in {folder / recording.file} passes the line and the area during the window.")
    if experiment.kind != "bottleneck":
        figures.pop("profile_per_m2", None)
    found = {name: figures[name] for name in _FROM_RECORDINGS if name in figures}
    return replace(experiment, measured={**experiment.measured, **found})


def errors_of(experiment: Experiment, figures: Mapping[str, Any]) -> dict[str, Floats]:
    """Each scored figure's excess, as a share of what was measured. Counts are judged against their mean."""
    return {
        name: np.atleast_1d(np.subtract(figures[name], experiment.measured[name]) / np.mean(experiment.measured[name]))
        for name in experiment.scored
    }


def compare(experiment: Experiment, simulator: Simulator, model: Any, seeds: Sequence[int]) -> dict[str, Any]:
    """A row of a scorecard. Figures are averaged over the seeds, and the run's error over its figures."""
    all_tracks = simulator(experiment, [model] * len(seeds), seeds)
    runs = [measure(tracks, experiment.gauge, patterns=True) for tracks in all_tracks]
    shared = [name for name in experiment.measured if all(name in run for run in runs)]
    means = {name: np.mean([run[name] for run in runs], axis=0).tolist() for name in shared}
    errors = errors_of(experiment, means)
    rebuild = experiment.run.rebuild
    return {
        "run": experiment.name,
        "kind": experiment.kind,
        "width_m": rebuild.width_m if rebuild else np.nan,
        "held_out": experiment.held_out,
        "error": float(np.mean([np.abs(error).mean() for error in errors.values()])),
        "unfinished": max(tracks.unfinished for tracks in all_tracks) if not experiment.gauge.window_s else 0,
        **{
            f"{side}_{name}": figures[name]
            for name in shared
            for side, figures in (("measured", experiment.measured), ("simulated", means))
        },
    }


def compare_all(experiments: Iterable[Experiment], simulator: Simulator, model: Any, seeds: int) -> pd.DataFrame:
    """A scorecard's rows, on the seeds from 1 up."""
    return pd.DataFrame([compare(each, simulator, model, range(1, seeds + 1)) for each in experiments])


def summarise(scorecard: pd.DataFrame) -> pd.DataFrame:
    """The mean and the worst error of the fitted runs, of the others, and of all."""
    parts = {
        "held out": scorecard[scorecard["held_out"]],
        "for fitting": scorecard[~scorecard["held_out"]],
        "all": scorecard,
    }
    rows = {
        name: (len(part), part["error"].mean(), part["error"].max(), part["run"].iloc[part["error"].argmax()])
        for name, part in parts.items()
        if len(part)
    }
    return pd.DataFrame.from_dict(rows, "index", columns=["runs", "mean_error", "worst_error", "worst_run"])
