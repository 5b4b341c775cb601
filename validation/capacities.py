"""Print the capacities and speeds that a model gives under each regime: `make capacities`."""

import argparse

import numpy as np

from stationsim.options import REGIME_CHOICES
from tests.scenes import Scene, corridor, crowd, flight, flow_at, room_with_neck, two_levels

SEEDS = 6


def flow_per_metre(scene, feature, width, options):
    return np.mean([flow_at(result, feature) for result in scene.run_seeds(SEEDS, **options)]) / width


def opening(width, options):
    return flow_per_metre(
        Scene(room_with_neck(width), crowd(zone="room", count=round(60 + 50 * width))), "neck", width, options
    )


def stair(crowds, options):
    scenario = "".join(crowd(zone=zone, count=180 // len(crowds), to=to) for zone, to in crowds)
    return flow_per_metre(Scene(two_levels(flight("stair", 6, width=2)), scenario), "stair", 2, options)


def corridor_speed(density, options):
    """The mean in the middle of an evenly filled corridor, from 4 to 12 s, before news of its ends arrives."""
    simulation = Scene(corridor(70, 4), crowd(zone="all", count=round(density * 280), to="east")).start(
        seeds=SEEDS, **options
    )
    simulation.step(4)
    speeds = []
    for _ in range(8):
        simulation.step(1)
        speeds += [simulation.positions(seed).query("22 < x < 48")["vx"].mean() for seed in range(SEEDS)]
    return np.mean(speeds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="commuter")
    model = parser.parse_args().model
    up, down = ("lower", "upper street"), ("upper", "lower street")
    rows = [
        (f"Opening of {width} m, persons/m/s", opening, width, "at most 1.33") for width in (0.7, 1.0, 1.5, 2.0, 3.0)
    ]
    stairs = [("up", [up], "0.85"), ("down", [down], "0.98"), ("both ways", [up, down], "")]
    rows += [(f"Stair of 2 m, {name}, persons/m/s", stair, crowds, target) for name, crowds, target in stairs]
    for density in (0.5, 1, 1.5, 2, 3, 4):
        weidmann_mps = 1.34 * (1 - np.exp(-1.913 * (1 / density - 1 / 5.4)))
        rows.append((f"Speed at {density} persons/m², m/s", corridor_speed, density, f"{weidmann_mps:.2f}"))
    print(f"| | planning figure | {' | '.join(REGIME_CHOICES)} |\n|---|--:|{'--:|' * len(REGIME_CHOICES)}")
    for name, measure, case, target in rows:
        figures = [f"{measure(case, {'regime': regime, 'model': model}):.2f}" for regime in REGIME_CHOICES]
        print(f"| {name} | {target} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
