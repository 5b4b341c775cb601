"""What every study does: get outcomes from the store or by running, keep them, and write the tables of its runs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from stationsim.inputs.criteria import Criteria, read_criteria
from stationsim.inputs.errors import InputError
from stationsim.options import check_choices
from stationsim.results.folder import STUDY_FILES
from stationsim.results.staging import staged
from stationsim.results.tables import write_table
from stationsim.results.verdict import FAIL, UNDECIDED
from stationsim.studies.outcome import LABELS, Harvest, Outcome
from stationsim.studies.runners import STATUS_RUNS_FAILED, Failure, Runner, open_runner
from stationsim.studies.store import Store
from stationsim.studies.variant import Job, Variant, digest

_MOST_FAILURES_TOLD = 5


@dataclass(frozen=True)
class Case:
    """A variant, and how each of its seeds came out."""

    name: str
    variant: Variant
    outcomes: dict[int, Outcome]
    failures: dict[int, Failure]

    @property
    def refusal(self) -> str | None:
        """Why it cannot be run at all."""
        is_refused = not self.outcomes and all(each.is_refusal for each in self.failures.values())
        return next(iter(self.failures.values())).message if is_refused else None

    def values(self, figure: str) -> dict[int, float | None]:
        return {seed: outcome.figures[figure] for seed, outcome in self.outcomes.items()}

    def require_input_accepted(self) -> None:
        if self.refusal:
            raise InputError(self.refusal)


@dataclass
class Study:
    kind: str
    seeds: range
    harvest: Harvest
    runner: Runner
    store: Store | None
    folder: Path | None  # where its files are written, to be moved into place at the end
    cases: list[Case] = field(default_factory=list)
    stored_runs: int = 0
    _ended: dict[str, Outcome | Failure] = field(default_factory=dict)

    def run(self, variants: Mapping[str, Variant]) -> list[Case]:
        criteria = [(title, each.model_dump()) for title, each in self.harvest.criteria]
        task = digest(criteria, self.harvest.device, self.harvest.has_maps)

        def key(variant: Variant, seed: int) -> str:
            return digest(variant.key, seed, task)

        jobs = {key(each, seed): Job(each, seed) for each in variants.values() for seed in self.seeds}
        for name in jobs.keys() - self._ended.keys():
            if self.store and (content := self.store.read(name)):
                self._ended[name] = Outcome(**content)
                self.stored_runs += 1
        for job, ended in self.runner.run(self.harvest, [job for name, job in jobs.items() if name not in self._ended]):
            self._ended[key(*job)] = ended
            if self.store and isinstance(ended, Outcome):  # a failure gets another try next time
                self.store.write(key(*job), vars(ended))
        cases = []
        for name, variant in variants.items():
            by_seed = {seed: self._ended[key(variant, seed)] for seed in self.seeds}
            outcomes = {seed: each for seed, each in by_seed.items() if isinstance(each, Outcome)}
            failures = {seed: each for seed, each in by_seed.items() if isinstance(each, Failure)}
            cases.append(Case(name, variant, outcomes, failures))
        self.cases += cases
        return cases

    def conclude(self, table: pd.DataFrame, answer: list[str], cases: Sequence[Case], status: int) -> pd.DataFrame:
        """Write the tables, and put the answer in words on the study's own. `cases` are those that it rests on."""
        failed = sum(len(case.failures) for case in cases)
        table.attrs |= {"answer": answer + _tell_failures(cases), "status": STATUS_RUNS_FAILED if failed else status}
        table.attrs |= {"runs": len(self._ended), "stored_runs": self.stored_runs, "failed_runs": failed}
        if self.folder:
            write_table(table, self.folder / STUDY_FILES[self.kind])
            write_table(_list_runs(self.cases), self.folder / "runs.csv")
            write_table(tabulate_criteria(self.cases), self.folder / "criteria.csv")
            write_table(tabulate_features(self.cases), self.folder / "features.csv")
        return table


@contextmanager
def open_study(
    kind: str,
    seeds: range,
    *,
    out: str | Path | None,
    criteria: Criteria,
    device: str,
    scheduler: str | None,
    progress: bool,
    has_maps: bool = False,
) -> Iterator[Study]:
    check_choices("hybrid", device, len(seeds))
    harvest = Harvest(read_criteria(criteria), device, has_maps)
    with ExitStack() as stack:
        folder = None if out is None else stack.enter_context(staged(out, STUDY_FILES[kind]))
        store = None if out is None else Store(out)
        runner = stack.enter_context(open_runner(scheduler, device, progress))
        yield Study(kind, seeds, harvest, runner, store, folder)


def worst_status(cases: Sequence[Case]) -> int:
    return max((outcome.status for case in cases for outcome in case.outcomes.values()), default=0)


def tabulate_criteria(cases: Sequence[Case]) -> pd.DataFrame:
    """In how many runs each case fails each criterion, and its mean value."""
    rows = [
        {"variant": case.name} | row for case in cases for outcome in case.outcomes.values() for row in outcome.verdict
    ]
    keys = ["variant", "set", "criterion", "limit"]
    table = pd.DataFrame(rows, columns=[*keys, "value", "outcome"])
    table = table.assign(failed=table["outcome"] == FAIL, undecided=table["outcome"] == UNDECIDED)
    by_criterion = table.groupby(keys, sort=False)
    return by_criterion.agg(
        mean=("value", "mean"), failing=("failed", "sum"), runs=("failed", "size"), undecided=("undecided", "sum")
    ).reset_index()


def tabulate_features(cases: Sequence[Case]) -> pd.DataFrame:
    """Each feature's use and queue in each case, as means over its runs."""
    rows = [
        {"variant": case.name, "feature": name} | use
        for case in cases
        for outcome in case.outcomes.values()
        for name, use in outcome.features.items()
    ]
    keys = ["variant", "feature", "kind"]
    table = pd.DataFrame(rows, columns=[*keys, "people", "peak_use", "longest", "person_minutes", "overload"])
    return table.set_index(keys).astype(float).groupby(keys, sort=False).mean().reset_index()


def _list_runs(cases: Sequence[Case]) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for case in cases:
        ended = {seed: {"status": each.status, "error": ""} | each.figures for seed, each in case.outcomes.items()}
        ended |= {seed: {"status": STATUS_RUNS_FAILED, "error": each.message} for seed, each in case.failures.items()}
        rows += [{"variant": case.name, "seed": seed} | ended[seed] for seed in sorted(ended)]
    return pd.DataFrame(rows, columns=["variant", "seed", "status", *LABELS, "error"])


def _tell_failures(cases: Sequence[Case]) -> list[str]:
    counts = Counter((case.name, failure.message) for case in cases for failure in case.failures.values())
    if not counts:
        return []
    runs = sum(len(case.outcomes) + len(case.failures) for case in cases)
    told = [f"{name}, in {count}: {message}" for (name, message), count in counts.most_common(_MOST_FAILURES_TOLD)]
    return [f"{counts.total():,} of {runs:,} runs failed, and no figure rests on them.", *told]
