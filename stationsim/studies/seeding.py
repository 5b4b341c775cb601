"""The runs of `run --seeds`. Each has a whole result folder, which waits in the store until all have ended."""

import shutil
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from stationsim.inputs.errors import InputError
from stationsim.recording import Recording, with_files_in
from stationsim.results.folder import folder_name, read_result, write_result
from stationsim.results.result import Result
from stationsim.simulation import consecutive_seeds
from stationsim.studies.batches import Progress, start_batch
from stationsim.studies.precision import FEWEST_SEEDS, Precision
from stationsim.studies.runners import Failure, Runner
from stationsim.studies.store import Store
from stationsim.studies.variant import Job, Variant, digest


@dataclass
class Seeding:
    variant: Variant
    device: str
    recording: Recording
    store: Store | None
    staging: Path | None
    failures: dict[int, Failure] = field(default_factory=dict)
    _results: dict[int, Result] = field(default_factory=dict)

    @property
    def results(self) -> list[Result]:
        return [self._results[seed] for seed in sorted(self._results)]

    def run(self, runner: Runner, most: int, precision: Precision | None) -> None:
        """That many seeds, or as many of them as the precision needs."""
        seeds = consecutive_seeds(self.variant.first_seed, most)
        done, wanted = 0, min(FEWEST_SEEDS, most) if precision else most
        while done < wanted:
            self._run(runner, seeds[done:wanted])
            if not self._results:
                failure = self.failures[seeds[0]]
                raise (InputError if failure.is_refusal else RuntimeError)(failure.message)
            done = wanted
            wanted = min(precision.seeds_needed(self.results) + len(self.failures), most) if precision else most

    def hand_over(self) -> None:
        """Move each seed's folder from the store to its place among the results."""
        if self.store and self.staging:
            for seed in self._results:
                self.store.hand_over(self._key(seed), self.staging / folder_name(seed))

    def _run(self, runner: Runner, seeds: range) -> None:
        for seed in seeds[bool(self.recording.watch) and seeds[0] == self.variant.first_seed :]:
            if self.store and (folder := self.store.find_folder(self._key(seed))):
                self._results[seed] = read_result(folder)
        jobs = [Job(self.variant, seed) for seed in seeds if seed not in self._results]
        task = partial(_results_of, device=self.device, recording=self.recording, staging=self.staging)
        for (_, seed), ended in runner.run(task, jobs):
            if isinstance(ended, Failure):
                self.failures[seed] = ended
                if self.staging:
                    shutil.rmtree(self.staging / folder_name(seed), ignore_errors=True)
            elif self.store and self.staging:
                write_result(ended, written := self.staging / folder_name(seed))
                self._results[seed] = with_files_in(ended, self.store.keep_folder(self._key(seed), written))
            else:
                self._results[seed] = ended

    def _key(self, seed: int) -> str:
        """A whole result also holds the names of its inputs, and what was recorded."""
        variant, recording = self.variant, self.recording
        replay = seed == variant.first_seed and (recording.has_replay, recording.has_forces, bool(recording.watch))
        named = (variant.sources, variant.scenario.get("model"), variant.first_seed)
        return digest(variant.key, seed, self.device, named, recording.frame_s, replay)


def _results_of(
    batch: list[Job], progress: Progress, device: str, recording: Recording, staging: Path | None
) -> list[Result]:
    if batch[0].seed != batch[0].variant.first_seed:
        recording = replace(recording, has_replay=False, watch=None)
    folders = [staging / folder_name(job.seed) for job in batch] if staging else []
    return recording.run(start_batch(batch, device), progress, folders)
