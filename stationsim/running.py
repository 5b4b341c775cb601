"""A whole run, of one seed or many: simulate to the end, and write the results and the report."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path
from typing import Any

from tqdm import tqdm

from stationsim.inputs.criteria import Criteria, Limits, read_criteria
from stationsim.inputs.errors import InputError
from stationsim.interruption import Interrupted, deferring_interrupts
from stationsim.options import PRECISION_SEEDS, check_choices
from stationsim.recording import Recording, with_files_in
from stationsim.results.folder import (
    REPORT_FILE,
    SUMMARY_FILE,
    folder_name,
    write_limits,
    write_result,
    write_summary,
    write_verdict,
)
from stationsim.results.result import Result
from stationsim.results.seeds import SeedResults, judge_seeds, once, summarise_seeds
from stationsim.results.staging import staged
from stationsim.results.verdict import judge
from stationsim.simulation import Simulation
from stationsim.studies.precision import Precision
from stationsim.studies.runners import STATUS_RUNS_FAILED, open_runner
from stationsim.studies.seeding import Seeding
from stationsim.studies.store import Store
from stationsim.studies.variant import Variant

PARTIAL_FOLDER = "partial"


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
    criteria: Criteria = (),
    forces: bool = False,
    watch: Callable[[str], object] | None = None,
    progress: bool = False,
) -> Result:
    """Run a layout to its end, as `stationsim run` does. Files are written only if `out` names a folder.

    `trajectories` is the time between stored frames, and needs `out`. `forces` adds them to the replay. `watch` is
    called with the address of a live view, as `webbrowser.open` can be. See `Simulation` for the other arguments.
    """
    recording = _recording(out, trajectories, report, forces, watch)
    limits = read_criteria(criteria)
    with ExitStack() as stack:
        staging = None if out is None else stack.enter_context(staged(out))
        simulation = Simulation(
            layout, scenario, seed=seed, regime=regime, model=model, device=device, overrides=overrides
        )
        stack.enter_context(closing(recording))
        form = "{percentage:3.0f}%|{bar}| {n:,.0f} of at most {total:,.0f} s [{elapsed}<{remaining}]"
        with (
            tqdm(total=simulation.end_s, bar_format=form, leave=False, disable=None if progress else True) as bar,
            deferring_interrupts() if staging else nullcontext(recording.must_stop) as recording.must_stop,
        ):
            (result,) = recording.run(
                simulation, lambda _: bar.update(simulation.time_s - bar.n), [staging] if staging else []
            )
        result.note_verdict(once(judge, result, tuple(limits)))
        if staging:
            write_result(result, staging)
            _write_report([result], staging, limits, report)
            if out is not None and result.summary["partial"]:
                raise Interrupted(_keep_partial(staging, Path(out)))
        recording.finish()
    return result if out is None else with_files_in(result, Path(out))


def run_seeds(
    layout: str | Path,
    scenario: str | Path | None = None,
    *,
    seeds: int | None = None,
    precision: str | float | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    device: str = "auto",
    trajectories: float | None = None,
    report: bool = True,
    criteria: Criteria = (),
    forces: bool = False,
    watch: Callable[[str], object] | None = None,
    progress: bool = False,
    **inputs: Any,
) -> SeedResults:
    """Like `run`, for consecutive seeds, each with a folder of its own in `out`. The list has a `table` of figures.

    With a `precision` such as "2%" or "p95_journey_s=1.5", seeds are added until that figure's 95% interval is so
    tight, and `seeds` is the most. With neither, one seed is written to `out` itself. `scheduler` is the address of a
    Dask cluster, on which nothing is recorded: no trajectories, replay or live view.
    """
    if seeds is None and precision is None:
        if scheduler:
            raise InputError("scheduler: a cluster shares out seeds, so say how many, or give a precision.")
        outputs: dict[str, Any] = {"out": out, "trajectories": trajectories, "report": report, "criteria": criteria}
        only = run(layout, scenario, device=device, forces=forces, watch=watch, progress=progress, **outputs, **inputs)
        return SeedResults([only], summarise_seeds([only]) | {"verdict": only.summary["verdict"]})
    if scheduler and (trajectories or forces or watch):
        raise InputError("scheduler: trajectories, forces and the live view are recorded on this machine only.")
    most, target = PRECISION_SEEDS if seeds is None else seeds, None if precision is None else Precision.read(precision)
    check_choices(inputs.get("regime", "hybrid"), device, most)
    recording = _recording(out, trajectories, report and not scheduler, forces, watch)
    limits, variant = read_criteria(criteria), Variant.of(layout, scenario, **inputs)
    with ExitStack() as stack:
        staging = None if out is None else stack.enter_context(staged(out))
        stack.enter_context(closing(recording))
        seeding = Seeding(variant, device, recording, None if out is None else Store(out), staging)
        with open_runner(scheduler, device, progress) as runner:
            seeding.run(runner, most, target)
        results = SeedResults(seeding.results, summarise_seeds(seeding.results))
        results.summary["precision"] = target and target.summarise(results)
        if seeding.failures:
            failed = [{"seed": seed, "error": each.message} for seed, each in sorted(seeding.failures.items())]
            results.summary |= {"failed": failed, "status": STATUS_RUNS_FAILED}
        verdict = judge_seeds(results, limits)
        if staging:
            write_summary(results.summary, staging)
            write_verdict(verdict, staging)
            _write_report(results, staging, limits, report)
            seeding.hand_over()
            for each in results:  # a stored run may be judged by any criteria, so it had no verdict
                write_summary(each.summary, own := staging / folder_name(each.summary["seed"]))
                write_verdict(once(judge, each, tuple(limits)), own)
        recording.finish()
    if out is not None:
        results[:] = [with_files_in(each, Path(out) / folder_name(each.summary["seed"])) for each in results]
    return results


def _keep_partial(written: Path, out: Path) -> Path:
    """Beside any earlier results, which a part of a run must not replace."""
    folder = out / PARTIAL_FOLDER if (out / SUMMARY_FILE).exists() else out
    with staged(folder) as staging:
        for path in written.iterdir():
            path.replace(staging / path.name)
    return folder


def _recording(
    out: str | Path | None, frame_s: float | None, report: bool, forces: bool, watch: Callable[[str], object] | None
) -> Recording:
    if frame_s is not None and (out is None or not 0.001 <= frame_s <= 86_400):
        raise InputError("trajectories: needs a time from 0.001 to 86,400 s between frames, and a folder to write to.")
    return Recording(frame_s, report and out is not None, forces, watch)


def _write_report(results: Sequence[Result], folder: Path, limits: Limits, has_report: bool) -> None:
    write_limits(limits, folder)
    if has_report:
        from stationsim.report.page import write_report  # matplotlib is slow to load

        write_report(results, folder / REPORT_FILE, limits)
