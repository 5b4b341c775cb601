"""JuPedSim on the same rebuilt experiments, measured by the same code: `make peer`.

Its collision-free speed model runs at its defaults, and then as tuned by the optimiser of `stationsim calibrate`.
"""

import argparse
import json
import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import jupedsim as jps
import numpy as np
import shapely

from stationsim.comparison.batch import FRAME_MS, cut_short, longest_s
from stationsim.comparison.comparing import compare_all, summarise
from stationsim.comparison.experiments import Experiment, read_experiments
from stationsim.comparison.tracks import Tracks
from stationsim.comparison.tuning import tune
from stationsim.comparison.wording import summary_table
from stationsim.inputs.model import read_model
from stationsim.options import Effort
from stationsim.station.spaces import find_spaces

Settings = dict[str, float]

DEFAULTS = {"step_s": 0.01, "desired_speed": 1.2, "time_gap": 1.0, "radius": 0.2, "speed_sd": 0.0} | {
    "strength_neighbor_repulsion": 8.0,
    "range_neighbor_repulsion": 0.1,
}
# The search starts from round guesses and takes longer steps, or it would need many hours.
GUESSES = DEFAULTS | {"step_s": 0.05, "desired_speed": 1.5, "time_gap": 0.6, "radius": 0.16, "speed_sd": 0.16}
BOUNDS = {"desired_speed": (1.2, 1.8), "time_gap": (0.3, 1.2), "radius": (0.11, 0.21)} | {
    "strength_neighbor_repulsion": (1.0, 10.0),
    "range_neighbor_repulsion": (0.05, 0.3),
}
_LOCKED_S = 20.0  # with people inside and nobody leaving for this long, the run is given up
_EXIT_DEPTH_M = 0.4


def simulate(experiment: Experiment, settings: Settings, seed: int) -> Tracks:
    layout, random = experiment.inputs[0], np.random.default_rng(seed)
    floor = shapely.union_all([space.polygon for space in find_spaces(layout, read_model("laboratory"))])
    repulsion = {key: value for key, value in settings.items() if key.endswith("repulsion")}
    simulation = jps.Simulation(model=jps.CollisionFreeSpeedModel(**repulsion), geometry=floor, dt=settings["step_s"])
    ways_out = {}
    for entrance in layout.entrances:
        stage = simulation.add_exit_stage(
            (entrance.geometry.buffer(_EXIT_DEPTH_M, cap_style="flat") & floor).convex_hull
        )
        ways_out[entrance.name] = {
            "stage_id": stage,
            "journey_id": simulation.add_journey(jps.JourneyDescription([stage])),
        }
    due = _people(experiment, floor, random)
    until_s = longest_s(experiment, len(due), due[-1][0])
    samples: list[tuple[float, ...]] = []
    inside, changed_s = 0, 0.0
    while (
        (now_s := simulation.elapsed_time()) < until_s
        and now_s < changed_s + _LOCKED_S
        and (due or simulation.agent_count())
    ):
        while due and due[0][0] <= now_s:
            _, place, to = due[0]
            speed_mps = np.clip(random.normal(settings["desired_speed"], settings["speed_sd"]), 0.8, 2.2)
            body = {"desired_speed": speed_mps, "time_gap": settings["time_gap"], "radius": settings["radius"]}
            try:
                simulation.add_agent(
                    jps.CollisionFreeSpeedModelAgentParameters(position=place(), **ways_out[to], **body)
                )
            except RuntimeError:  # somebody stands there
                break
            due.pop(0)
        samples += [(agent.id, now_s, *agent.position) for agent in simulation.agents()]
        if simulation.agent_count() != inside or not inside:
            inside, changed_s = simulation.agent_count(), now_s
        simulation.iterate(round(FRAME_MS / 1000 / settings["step_s"]))
    table = np.array(samples)
    ids, person = np.unique(table[:, 0], return_inverse=True)
    has_left = np.append(~np.isin(ids, [agent.id for agent in simulation.agents()]), np.zeros(len(due), bool))
    tracks = Tracks.of(person, table[:, 1], table[:, 2:], FRAME_MS / 1000)
    return cut_short(tracks, experiment.gauge, np.zeros(len(has_left), int), has_left, now_s)


def _people(
    experiment: Experiment, floor: shapely.Polygon, random: np.random.Generator
) -> list[tuple[float, Any, str]]:
    """When each is due, a function that picks their place, and their way out. Those with a choice keep right."""
    layout, scenario = experiment.inputs
    shapes = {each.name: each.geometry for each in (*layout.zones, *layout.entrances)}
    room, people = floor.buffer(-0.25), []
    for crowd in scenario.crowds:
        zone = shapes[str(crowd.zone)]
        right = [name for name in crowd.to if name in ("south west", "north east")] or crowd.to
        for spot in _spots(zone & room, crowd.count, random):
            people.append((0.0, partial(tuple, spot), str(random.choice(crowd.to if crowd.shares else right))))
    for flow in scenario.flows:
        threshold = shapes[flow.origin].buffer(2 * _EXIT_DEPTH_M).boundary & room

        def place(line: shapely.LineString = threshold) -> tuple[float, float]:
            return line.interpolate(random.random(), normalized=True).coords[0]

        people += [(due_s, place, flow.to[0]) for due_s in random.uniform(flow.start, flow.end, flow.count)]
    return sorted(people, key=lambda person: person[0])


def _spots(zone: shapely.Polygon, count: int, random: np.random.Generator) -> np.ndarray:
    """On a shaken grid, since JuPedSim refuses bodies that touch."""
    left, bottom, right, top = zone.bounds
    for pitch_m in np.arange(0.7, 0.45, -0.01):
        x, y = np.meshgrid(np.arange(left, right, pitch_m), np.arange(bottom, top, 0.87 * pitch_m))
        x[::2] += pitch_m / 2
        spots = np.stack([x.ravel(), y.ravel()], axis=1) + random.uniform(-0.03, 0.03, (x.size, 2))
        if len(spots := spots[shapely.contains_xy(zone, spots)]) >= count:
            break
    return random.permutation(spots)[:count]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--candidates", type=int, default=8)
    parser.add_argument("--workers", type=int, help="default: one for each core")
    options = parser.parse_args()
    runs = read_experiments().runs
    with ProcessPoolExecutor(options.workers, multiprocessing.get_context("spawn")) as pool:

        def simulator(experiment: Experiment, settings: Sequence[Settings], seeds: Sequence[int]) -> list[Tracks]:
            return list(pool.map(partial(_simulate_named, experiment.name), settings, seeds))

        def report(title: str, settings: Settings, seeds: int) -> None:
            rows = compare_all(runs, simulator, settings, seeds)
            print(f"{title}: {json.dumps(settings)}\n{summary_table(summarise(rows)).to_string(index=False)}")
            print(
                f"{(rows['unfinished'] > 0).sum()} runs locked\n{rows.groupby('kind')['error'].mean().round(3)}\n",
                flush=True,
            )

        fitted, effort = [run for run in runs if not run.held_out], Effort(options.rounds, options.candidates, 0.2)
        for values, error in tune(fitted, simulator, GUESSES.__or__, GUESSES, BOUNDS, effort):
            print(f"candidates {error:.1%} off; next {values}", flush=True)
        report("Tuned", GUESSES | values, seeds=2)
        report("Defaults", DEFAULTS, seeds=1)


def _simulate_named(name: str, settings: Settings, seed: int) -> Tracks:
    return simulate(next(run for run in read_experiments().runs if run.name == name), settings, seed)


if __name__ == "__main__":
    main()
