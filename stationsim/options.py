"""The choices that the command line and the Python API share."""

import re
from dataclasses import dataclass

from stationsim.inputs.errors import InputError, did_you_mean

REGIME_CHOICES = ("hybrid", "force", "continuum", "cellular")
DEVICES = ("auto", "cpu", "gpu")
MOST_SEEDS = 1000
GPU_PEOPLE = 20_000  # over all worlds: from so many, the device "auto" prefers a GPU
DEFAULT_EXPERIMENTS = "recordings"
DEFAULT_CRITERIA = ("fruin", "nfpa130")
PEAK_S = 300  # a density is judged on its mean over this long
EXPORTS = ("csv", "png", "svg", "gif", "mp4", "trajectories", "pedpy", "vtk", "geojson")
MOST_GUIDES = 6
STATION_RADIUS_M = 500.0  # of the map that an import reads
DEFAULT_SEEDS = 5  # of each experiment
COMPARE_SEEDS, SWEEP_SEEDS, HEADROOM_SEEDS = 10, 5, 5
PRECISION_SEEDS = 200  # the most that a run tries for a precision, unless it is told
HEADROOM_MOST_PERCENT, HEADROOM_TOLERANCE_PERCENT = 300, 3


def check_choices(regime: str, device: str, seeds: int = 1) -> None:
    for name, value, choices in (("regime", regime, REGIME_CHOICES), ("device", device, DEVICES)):
        if value not in choices:
            raise InputError(f'{name}: "{value}" is not known.{did_you_mean(str(value), choices)}')
    check_range("seeds", seeds, 1, MOST_SEEDS)


def wildcard(pattern: str) -> re.Pattern[str]:
    """In any letter case, with * for any text."""
    return re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern))), re.IGNORECASE)


@dataclass(frozen=True)
class Effort:
    """How hard a calibration searches."""

    rounds: int = 10
    candidates: int = 24  # in each round
    spread: float = 0.15  # of the first round's candidates, as a share of each parameter's range
    seed: int = 1

    def __post_init__(self) -> None:
        for name, *bounds in (
            ("rounds", 1, 1000),
            ("candidates", 4, MOST_SEEDS),
            ("spread", 0.01, 0.5),
            ("seed", 0, 1000),
        ):
            check_range(str(name), getattr(self, str(name)), *bounds)


def check_range(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise InputError(f"{name}: must be from {lowest:,} to {highest:,}, not {value}.")
