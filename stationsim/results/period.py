"""The period of service that criteria judge: from the end of the warm-up until the alarm or the end of the run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from stationsim.options import PEAK_S
from stationsim.results.figures import count_busiest
from stationsim.results.narrative import format_duration

if TYPE_CHECKING:
    from stationsim.results.result import Result

_LEAST_S = 60  # that a warm-up or an end must leave


@dataclass(frozen=True)
class Period:
    from_s: float
    to_s: float
    has_alarm: bool = False  # which ends it
    is_cut: bool = False  # people were still on their way when the run ended
    doubt: str = ""  # why it shows too little for anything to pass

    @property
    def length_s(self) -> float:
        return self.to_s - self.from_s

    def if_too_short(self, own_mean: float) -> tuple[float, str]:
        """What a mean over 5 minutes may reach if they were cut short, and why that is not known."""
        if self.length_s >= PEAK_S or not (self.is_cut or self.has_alarm or self.from_s):
            return 0.0, ""
        return own_mean, f"It is over the limit in the {format_duration(self.length_s)} measured, but needs 5 minutes."


def find_service_period(result: Result) -> Period | None:
    """None if the run is all evacuation."""
    summary, evacuation = result.summary, result.summary["evacuation"]
    from_s, to_s = summary["warm_up_s"], evacuation["start_s"] if evacuation else summary["simulated_s"]
    if evacuation and to_s <= from_s:
        return None
    is_cut = not evacuation and bool(summary["people"]["inside"] or summary["people"]["waiting_outside"])
    out_s, doubt = result.journeys["t_out"].dropna(), ""
    if (from_s or is_cut) and to_s - from_s < _LEAST_S:
        bounds = " and ".join(name for name, cuts in (("warm_up", from_s), ("end", is_cut)) if cuts)
        doubt = f"Only {format_duration(to_s - from_s)} of service were measured. Change {bounds}."
    elif is_cut and 2 * len(out_s) < len(result.journeys):
        doubt = f"Only {len(out_s):,} of {len(result.journeys):,} journeys were over when the run came to its end."
    elif from_s and 2 * count_busiest(out_s[out_s > from_s], PEAK_S) < count_busiest(out_s, PEAK_S):
        doubt = "The warm_up hides the rush: it has over twice as many people as any 5 minutes after it."
    return Period(from_s, to_s, bool(evacuation), is_cut, doubt)
