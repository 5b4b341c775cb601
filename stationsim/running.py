"""A whole run: simulate to the end, and write the results and the report."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from stationsim.inputs.errors import InputError
from stationsim.readout.frames import TrajectoryFile
from stationsim.results.folder import REPORT_FILE, TRAJECTORIES_FILE, staged, write_result, write_summary
from stationsim.results.result import Result
from stationsim.results.seeds import summarise_seeds
from stationsim.simulation import Simulation

_STRIDE_S = 5.0  # between updates of the progress bar


def run(
    layout: str | Path,
    scenario: str | Path | None = None,
    *,
    out: str | Path | None = None,
    seed: int | None = None,
    regime: str = "hybrid",
    model: str | Path | None = None,
    device: str = "auto",
    trajectories: float | None = None,
    overrides: Mapping[str, object] | None = None,
    report: bool = True,
    progress: bool = False,
) -> Result:
    """Run a layout to its end, as `stationsim run` does. Files are written only if `out` names a folder.

    `trajectories` is the time between stored frames, and needs `out`. See `Simulation` for the other arguments.
    """
    inputs = {"seed": seed, "regime": regime, "model": model, "device": device, "overrides": overrides}
    outputs = {"out": out, "trajectories": trajectories, "report": report, "progress": progress}
    return run_seeds(layout, scenario, seeds=None, **inputs, **outputs)[0]  # type: ignore[arg-type]


def run_seeds(
    layout: str | Path,
    scenario: str | Path | None = None,
    *,
    seeds: int | None,
    out: str | Path | None = None,
    trajectories: float | None = None,
    report: bool = True,
    progress: bool = False,
    **inputs: Any,
) -> list[Result]:
    """Like `run`, for consecutive seeds, each with a folder of its own in `out`. None is one seed in `out` itself."""
    if trajectories is not None and (out is None or not 0.001 <= trajectories <= 86_400):
        raise InputError("trajectories: needs a time from 0.001 to 86,400 s between frames, and a folder to write to.")
    with ExitStack() as stack:
        staging = Path() if out is None else stack.enter_context(staged(out))
        simulation = Simulation(layout, scenario, seeds=1 if seeds is None else seeds, **inputs)
        folders = [Path() if seeds is None else Path(f"seed-{seed}") for seed in simulation.seeds]
        _simulate(simulation, trajectories, [staging / folder for folder in folders], progress)
        results = [simulation.result(index) for index in range(len(folders))]
        if out is None:
            return results
        for result, folder in zip(results, folders, strict=True):
            write_result(result, staging / folder)
        if seeds is not None:
            write_summary(summarise_seeds(results), staging)
        if report:
            from stationsim.report.page import write_report  # matplotlib is slow to load

            write_report(results, staging / REPORT_FILE)
    paths = [Path(out) / folder / TRAJECTORIES_FILE if trajectories else None for folder in folders]
    return [replace(result, trajectories=path) for result, path in zip(results, paths, strict=True)]


def _simulate(simulation: Simulation, frame_s: float | None, folders: list[Path], progress: bool) -> None:
    with ExitStack() as stack:
        files = [stack.enter_context(closing(TrajectoryFile(each / TRAJECTORIES_FILE))) for each in folders if frame_s]
        layout = "{percentage:3.0f}%|{bar}| {n:,.0f} of at most {total:,.0f} s [{elapsed}<{remaining}]"
        bar = stack.enter_context(
            tqdm(total=simulation.end_s, bar_format=layout, leave=False, disable=None if progress else True)
        )
        frames = 0
        while True:
            if frame_s and round(frames * frame_s, 3) <= simulation.time_s:
                frames += 1
                for index, file in enumerate(files):
                    file.add(simulation.world(index))
            if simulation.finished:
                break
            simulation.step(
                min(_STRIDE_S, round(round(frames * frame_s, 3) - simulation.time_s, 3)) if frame_s else _STRIDE_S
            )
            bar.update(simulation.time_s - bar.n)
