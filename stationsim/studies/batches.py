"""Which runs step together as worlds of one engine, and stepping them."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import psutil

from stationsim.inputs.errors import InputError
from stationsim.options import GPU_PEOPLE
from stationsim.simulation import Simulation
from stationsim.station.schedule import Schedule
from stationsim.studies.variant import Job, Variant

Progress = Callable[[float], object]  # hears what share of a batch is done

_PEOPLE_A_THREAD = 3000  # enough to hide what a launch costs, and little to lose in an interruption
_WORLDS_A_THREAD = 16
_MOST_WORLDS = 1000
_MOST_BYTES = 3e9  # under the engine's limit
_MEMORY_SHARE = 0.25  # of what is free: the host holds copies and results too
# A world's memory, rounded up from the shipped scenes.
_BYTES_A_WORLD, _BYTES_A_PERSON, _BYTES_A_M2 = 3e6, 850, 800


@dataclass(frozen=True)
class Machine:
    threads: int
    uses_gpu: bool
    free_bytes: float

    @classmethod
    def here(cls, device: str, people: int) -> "Machine":
        """Starts the engine's runtime, on the device that suits runs of so many people in all."""
        from stationsim.engine import runtime

        uses_gpu = runtime.start(device, prefer_gpu=people >= GPU_PEOPLE) == "gpu"
        return cls(runtime.threads(), uses_gpu, psutil.virtual_memory().available)

    def most_worlds(self, variant: Variant) -> int:
        """A GPU takes all that fit. A CPU takes a world for each thread, or a few if they are small."""
        world_bytes = _BYTES_A_WORLD + _BYTES_A_PERSON * variant.people + _BYTES_A_M2 * variant.floor_m2
        fitting = int(min(_MEMORY_SHARE * self.free_bytes, _MOST_BYTES) // world_bytes)
        a_thread = min(max(_PEOPLE_A_THREAD // max(variant.people, 1), 1), _WORLDS_A_THREAD)
        return max(min(fitting, _MOST_WORLDS if self.uses_gpu else a_thread * self.threads), 1)


def form_batches(jobs: Sequence[Job], machines: Sequence[Machine]) -> list[list[Job]]:
    """Each fits the smallest machine, and there are enough for every machine to have one."""
    groups = defaultdict(list)
    for job in jobs:
        groups[job.variant.station_key].append(job)
    batches = []
    for group in groups.values():
        size = min(math.ceil(len(jobs) / len(machines)), *(each.most_worlds(group[0].variant) for each in machines))
        batches += [group[first : first + size] for first in range(0, len(group), size)]
    return batches


# Or why it was refused. Building one can take as long as a short run.
_last_schedule: dict[tuple[object, ...], Schedule | str] = {}


def start_batch(batch: Sequence[Job], device: str) -> Simulation:
    first = batch[0].variant
    key = (first.station_key, first.sources, first.scenario.get("model"), first.first_seed)
    if key not in _last_schedule:
        _last_schedule.clear()
        try:
            _last_schedule[key] = Schedule(*first.read(), first.regime)
        except InputError as error:
            _last_schedule[key] = str(error)
    if isinstance(schedule := _last_schedule[key], str):
        raise InputError(schedule)
    models = {variant: variant.read_model() for variant in {job.variant for job in batch}}
    worlds = [models[job.variant] for job in batch]
    return Simulation.of_worlds(schedule, worlds, [job.seed for job in batch], first.regime, device)
