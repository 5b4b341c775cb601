"""Where people were over time, whether recorded or simulated."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stationsim.station.rows import Floats, Ints, Mask

_SPEED_SPAN_S = 0.32  # to each side; a shorter span measures the sway of heads


def is_near(levels: Floats, level: float) -> Mask:
    """Whether people are on a floor, or on a flight from it."""
    return np.abs(levels - level) < 0.99


@dataclass(frozen=True)
class Tracks:
    """Samples, sorted by person and then by time."""

    person: Ints
    t_s: Floats
    position_m: Floats
    frame_s: float
    unfinished: int = 0  # people who were still on their way when a simulation was stopped
    end_s: float = 0.0  # when it was

    @classmethod
    def of(cls, person: Ints, t_s: Floats, position_m: Floats, frame_s: float) -> "Tracks":
        order = np.lexsort((t_s, person))
        return cls(person[order], t_s[order], position_m[order].astype(float), frame_s)

    @cached_property
    def continues(self) -> Mask:
        """For each sample but the last, whether the next is of the same person."""
        continues: Mask = np.diff(self.person) == 0
        return continues

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """For each sample, the first and the last of its person."""
        return np.searchsorted(self.person, self.person), np.searchsorted(self.person, self.person, side="right") - 1

    @cached_property
    def velocity_mps(self) -> Floats:
        """By central differences, one-sided at the ends of a track. NaN for a track of one sample."""
        sample, span = np.arange(len(self.person)), max(round(_SPEED_SPAN_S / self.frame_s), 1)
        before, after = np.maximum(sample - span, self.ends[0]), np.minimum(sample + span, self.ends[1])
        elapsed_s = np.where(after > before, self.t_s[after] - self.t_s[before], np.nan)
        velocity_mps: Floats = (self.position_m[after] - self.position_m[before]) / elapsed_s[:, None]
        return velocity_mps

    def without_gaps(self, longest_s: float) -> "Tracks":
        """With straight lines across short gaps, where a camera lost somebody who was still there."""
        gap_s = np.append(np.diff(self.t_s) * self.continues, 0)
        frames = np.where(gap_s <= longest_s, np.round(gap_s / self.frame_s), 1).clip(1).astype(int)
        before = np.repeat(np.arange(len(frames)), frames)
        share = (np.arange(len(before)) - np.repeat(np.cumsum(frames) - frames, frames)) / frames[before]
        after = before + (share > 0)
        position_m = self.position_m[before] + share[:, None] * (self.position_m[after] - self.position_m[before])
        return replace(
            self, person=self.person[before], t_s=self.t_s[before] + share * gap_s[before], position_m=position_m
        )

    def at(self, person: Ints, t_s: float) -> Floats:
        """Where each of these people is at a time; NaN for those who are not in view."""
        near = np.flatnonzero(np.abs(self.t_s - t_s) < 1.5 * self.frame_s)
        position_m = np.full((len(person), 2), np.nan)
        for row, each in zip(position_m, person, strict=True):
            own = near[self.person[near] == each]
            if len(own):
                row[:] = [np.interp(t_s, self.t_s[own], axis, np.nan, np.nan) for axis in self.position_m[own].T]
        return position_m
