"""Time stationsim beside JuPedSim on the same hall, in one run: `make bench`.

People stand at one a square metre in a square and walk to an exit along the whole far side of a longer hall.
Only stepping is timed, after a warm-up; each figure is the best of three consecutive spells.
"""

import argparse
import json
import math
import os
import platform
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from stationsim import Simulation
from stationsim.comparison.scenes import Scene, box, line
from stationsim.inputs.shipped import shipped_folder

RUN_OFF_M = 40  # empty hall before the exit, so that nobody leaves while the clock runs
JUPEDSIM_STEP_S = 0.01
SPELLS = 3
SPELL_S = 5.0


def hall(people: int) -> Scene:
    side = math.sqrt(people)
    right = side + RUN_OFF_M
    features = [box("floor", 0, 0, right, side), box("zone", 0, 0, side, side, name="start")]
    return Scene(
        [*features, line("entrance", (right, 0), (right, side))], {"crowd": [{"zone": "start", "count": people}]}
    )


def time_stationsim(people: int, device: str) -> tuple[float, float]:
    """Person-steps and person-seconds a second."""
    scene = hall(people)
    simulation = Simulation(scene.layout, scene.scenario, regime="force", device=device)
    simulation.step(SPELL_S)
    spells = []
    for _ in range(SPELLS):
        before = simulation.result().summary
        started = time.perf_counter()
        simulation.step(SPELL_S)
        wall_s = time.perf_counter() - started
        after = simulation.result().summary
        spells.append(tuple((after[key] - before[key]) / wall_s for key in ("person_steps", "person_seconds")))
    return max(spells)


def time_jupedsim(people: int) -> float:
    """Person-steps a second of the quicker of its two first-order models."""
    import jupedsim as jps

    side = math.isqrt(people - 1) + 1
    spots = np.stack(np.divmod(np.arange(people), side), axis=1) + 0.5
    spots += np.random.default_rng(1).uniform(-0.2, 0.2, spots.shape)
    right, steps = side + RUN_OFF_M, max(300_000 // people, 3)
    models = [
        (jps.CollisionFreeSpeedModel, jps.CollisionFreeSpeedModelAgentParameters),
        (jps.CollisionFreeSpeedModelV2, jps.CollisionFreeSpeedModelV2AgentParameters),
    ]
    rates = []
    for model, parameters in models:
        hall = [(0, 0), (right, 0), (right, side), (0, side)]
        simulation = jps.Simulation(model=model(), geometry=hall, dt=JUPEDSIM_STEP_S)
        stage = simulation.add_exit_stage([(right - 1, 0), (right, 0), (right, side), (right - 1, side)])
        journey = simulation.add_journey(jps.JourneyDescription([stage]))
        for spot in spots:
            simulation.add_agent(parameters(position=tuple(spot), journey_id=journey, stage_id=stage))
        simulation.iterate(2)
        for _ in range(SPELLS):
            started = time.perf_counter()
            simulation.iterate(steps)
            rates.append(people * steps / (time.perf_counter() - started))
    return max(rates)


def in_new_process(people: int, device: str, threads: int) -> tuple[float, float]:
    """Taichi fixes its threads when it starts."""
    command = [sys.executable, "-m", "validation.benchmark", "--only", str(people), "--device", device]
    environment = os.environ | {"STATIONSIM_THREADS": str(threads)}
    return tuple(json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout))


def time_metro(device: str) -> None:
    with tempfile.TemporaryDirectory() as out:
        layout = shipped_folder("layouts") / "metro.geojson"
        command = [sys.executable, "-m", "stationsim", "run", layout, "--out", out, "--device", device]
        subprocess.run([*command, "--set", "end=1", "--no-report"], check=True, capture_output=True)  # caches kernels
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        wall_s = time.perf_counter() - started
        summary = json.loads((Path(out) / "summary.json").read_text(encoding="utf-8"))
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(
        f"Metro, whole command: {wall_s:.1f} s ({summary['engine_wall_s']:.1f} s stepping), {peak_mb:.0f} MB, "
        f"{summary['people']['entered']:,} people, {summary['person_seconds'] / wall_s:,.0f} person-seconds a second\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--only", type=int, metavar="PEOPLE", help="time stationsim alone, and print JSON")
    options = parser.parse_args()
    if options.only:
        print(json.dumps(time_stationsim(options.only, options.device)))
        return
    cores = os.cpu_count() or 1
    print(f"{platform.platform()}, {cores} cores; stationsim on the {options.device.upper()}\n")
    time_metro(options.device)  # first, since the peak of memory is that of any child so far
    print(f"Millions of person-steps a second. JuPedSim has one thread and steps of {JUPEDSIM_STEP_S} s.\n")
    print("| people | JuPedSim | stationsim | threads | step (s) | per step | per simulated second |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for people in options.people:
        peer = time_jupedsim(people)
        for threads in sorted({cores, 1} if options.device == "cpu" else {cores}, reverse=True):
            steps, seconds = in_new_process(people, options.device, threads)
            rates = f"{peer / 1e6:.2f} | {steps / 1e6:.1f} | {threads} | {seconds / steps:.2f}"
            print(
                f"| {people:,} | {rates} | {steps / peer:.1f}x | {seconds / peer / JUPEDSIM_STEP_S:.0f}x |", flush=True
            )


if __name__ == "__main__":
    main()
