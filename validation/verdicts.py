"""Hold the verdict to its properties on generated stations: `make verdicts`.

A harder case must not turn a fail into a pass, and a change that means nothing must not change a value by over 8%.
Runs are random, so what looks wrong in a few seeds is run again with more, and counts only if chance cannot explain it.
"""

import argparse
import multiprocessing
import os
import sys
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact
from tqdm import tqdm

from stationsim import Simulation
from stationsim.inputs.criteria import read_criteria
from stationsim.inputs.model import DEFAULT_MODEL, read_model
from stationsim.results.verdict import ALWAYS_SET, FAIL, PASS, judge, worst_outcome
from validation.designs import ALIKE, HARDER, Design, generate, scene_of

FEW_SEEDS, MANY_SEEDS = 3, 16
TOLERANCE = 0.08  # of the value, or of half its limit if that is more: nobody minds whether a wait is 2 s or 3
_STANDARD_ERRORS = {FEW_SEEDS: 1, MANY_SEEDS: 3}
_RISK = {FEW_SEEDS: 0.5, MANY_SEEDS: 0.01}
_MODEL = read_model(DEFAULT_MODEL)
_PRESETS = ("fruin", "nfpa130", "london")


@lru_cache(maxsize=8)
def verdicts_of(design: Design, seeds: int) -> pd.DataFrame:
    scene, limits = scene_of(design), read_criteria(_PRESETS)
    speeds_mps = {"people.free_speed_mps": _MODEL.people.free_speed_mps}
    speeds_mps |= {f"flights.{name}": getattr(_MODEL.flights, name) for name in ("stair_up_mps", "stair_down_mps")}
    overrides = {f"model.{name}": design.pace * usual for name, usual in speeds_mps.items()}
    # In a mirror, people who kept right keep left.
    overrides["model.force.keep_side"] = _MODEL.force.keep_side * (-1 if design.is_mirrored else 1)
    simulation = Simulation(scene.layout, scene.scenario, seeds=seeds, overrides=overrides, device="cpu")
    simulation.step(simulation.end_s)
    return pd.concat([judge(simulation.result(seed), limits).assign(seed=seed) for seed in range(seeds)])


def turned_to_pass(before: Design, after: Design, seeds: int) -> Iterator[str]:
    for name, is_london in (("default", False), ("london", True)):
        outcomes = [
            table[(table["set"] == ALWAYS_SET) | (table["set"].str.startswith("London") == is_london)]
            .groupby("seed")["outcome"]
            .agg(worst_outcome)
            for table in (verdicts_of(before, seeds), verdicts_of(after, seeds))
        ]
        failed, passed = (outcomes[0] == FAIL).sum(), (outcomes[1] == PASS).sum()
        if fisher_exact([[failed, seeds - failed], [seeds - passed, passed]], "greater").pvalue <= _RISK[seeds]:
            yield f"the {name} verdict failed in {failed} of {seeds} seeds, and now passes in {passed}"


def changed_values(before: Design, after: Design, seeds: int) -> Iterator[str]:
    first, second = (verdicts_of(each, seeds).groupby("measure") for each in (before, after))
    for measure, rows in first:
        if len(rows) == seeds and measure not in second.groups:
            yield f"{measure} is gone"
        elif measure in second.groups:
            values = rows["value"].fillna(0), second.get_group(measure)["value"].fillna(0)
            means = [each.mean() for each in values]
            noise = _STANDARD_ERRORS[seeds] * np.sqrt(sum(each.var() for each in values) / seeds)
            if abs(means[1] - means[0]) - noise > TOLERANCE * max(means[0], rows["limit"].iloc[0] / 2):
                yield f"{measure} goes from {means[0]:.3g} to {means[1]:.3g}"


def try_design(seed: int) -> tuple[str, list[str]]:
    """The station's own verdict in its first seed, and what is wrong."""
    design, random, faults = generate(seed), np.random.default_rng([seed, 1]), []
    for changes, compare in ((HARDER, turned_to_pass), (ALIKE, changed_values)):
        for name, change in changes.items():
            if (changed := change(design, random)) != design and any(compare(design, changed, FEW_SEEDS)):
                faults += [f"station {seed}, {name}: {fault}" for fault in compare(design, changed, MANY_SEEDS)]
    own = verdicts_of(design, FEW_SEEDS).query("seed == 0 and not set.str.startswith('London')")
    return worst_outcome(own["outcome"]), faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    options = parser.parse_args()
    os.environ["STATIONSIM_THREADS"] = "1"
    seeds, failed, outcomes = range(options.first, options.first + options.count), 0, []
    with multiprocessing.get_context("spawn").Pool(options.processes) as pool:
        for outcome, faults in tqdm(pool.imap(try_design, seeds), total=len(seeds), disable=None):
            failed += bool(faults)
            outcomes.append(outcome)
            for fault in faults:
                tqdm.write(fault)
    print(f"{len(seeds) - failed} of {len(seeds)} stations have every property.")
    print("Their own verdicts:", ", ".join(f"{outcomes.count(each)} {each}" for each in sorted(set(outcomes))))
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
