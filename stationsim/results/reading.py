"""What a measure has found: values at times and places, and what it could not find out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from stationsim.results.places import Place
from stationsim.station.rows import Floats


@dataclass(frozen=True)
class Reading:
    """With no values, nothing happened that could fail."""

    values: Floats = field(default_factory=lambda: np.zeros(0))  # each is the least that it can be
    times_s: Floats = field(default_factory=lambda: np.zeros(0))
    place: Callable[[int], Place] = lambda _: Place()  # of the value with this index
    seconds_a_unit: Floats | float = 0.0  # how long a value took to grow by 1, as a wait does in a second
    may_reach: float = 0.0  # for all that the run shows
    doubt: str = ""  # why that is not known

    @classmethod
    def unknown(cls, doubt: str) -> "Reading":
        return cls(may_reach=math.inf, doubt=doubt)

    def first_over(self, limit: float) -> tuple[int, float]:
        """Which value was the first to pass a limit that some value passes, and when."""
        over = np.flatnonzero(self.values > limit)
        excess = np.nan_to_num(self.values[over] - limit, posinf=0)
        times_s = self.times_s[over] - excess * np.broadcast_to(self.seconds_a_unit, self.values.shape)[over]
        return int(over[times_s.argmin()]), round(float(times_s.min()), 1)
