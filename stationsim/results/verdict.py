"""Does the station cope? The one judge, for a run, its seeds, every study and the report."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from stationsim.results.always import ALWAYS, read_always
from stationsim.results.measures import MEASURES
from stationsim.results.narrative import format_time
from stationsim.results.period import Period
from stationsim.results.places import Place
from stationsim.results.reading import Reading
from stationsim.results.tables import VERDICT_COLUMNS

if TYPE_CHECKING:
    from stationsim.inputs.criteria import Criterion
    from stationsim.results.result import Result

PASS, UNDECIDED, FAIL = OUTCOMES = ("pass", "undecided", "fail")  # from the best to the worst
ALWAYS_SET = "Always"


def judge(result: Result, criteria: Sequence[tuple[str, Criterion]]) -> pd.DataFrame:
    """A row for each criterion that applies to the run, after those that hold for every run."""
    summary, chosen = result.summary, []
    whole = Period(0.0, summary["simulated_s"])
    evacuation = summary["evacuation"] and Period(summary["evacuation"]["start_s"], summary["simulated_s"])
    for title, criterion in criteria:
        measure = MEASURES[criterion.measure]
        period = evacuation if measure.is_of_evacuation else result.service
        if period and (reading := measure.read(result, period)):
            known = {"criterion": criterion.name, "measure": criterion.measure, "set": title}
            known |= criterion.model_dump(include={"source", "confirmed"})
            chosen.append(known | _row(reading, criterion.limit, measure.form, period))
    always = list(read_always(result, whole))
    if not chosen:
        always.append(("applicable", Reading.unknown("The run has nothing that they put a limit on."), whole))
    rows = [
        {"criterion": ALWAYS[key][0], "measure": key, "set": ALWAYS_SET, "source": "", "confirmed": True}
        | _row(reading, 0, ALWAYS[key][1], period)
        | {"limit_text": ""}
        for key, reading, period in always
    ]
    return pd.DataFrame(rows + chosen, columns=[*VERDICT_COLUMNS, "limit_text", "result_text", "element", "passed"])


def worst_outcome(outcomes: Iterable[str]) -> str:
    return max(outcomes, key=OUTCOMES.index)


def describe_verdict(verdict: pd.DataFrame, start_clock_s: float | None) -> str:
    """For a terminal. What failed first comes first."""
    rows = verdict[~verdict["passed"]].sort_values("t", kind="stable").to_dict("records")
    failed = sum(row["outcome"] == FAIL for row in rows)
    told = {
        PASS: f"Pass: meets all {len(verdict)} criteria",
        UNDECIDED: f"Undecided: {len(rows)} of {len(verdict)} criteria cannot be judged",
        FAIL: f"Fail: {failed} of {len(verdict)} criteria",
    }
    lines = [("Verdict", told[worst_outcome(verdict["outcome"])])]
    for row in rows:
        if row["outcome"] == FAIL:
            lines.append(("Fails", f"{row['criterion']}. Found: {row['result_text']}{tell_where(row, start_clock_s)}"))
    by_reason: dict[str, list[str]] = {}
    for row in (row for row in rows if row["outcome"] == UNDECIDED):
        by_reason.setdefault(row["reason"], []).append(row["criterion"])
    for reason, names in by_reason.items():
        lines.append(("Undecided", f"{names[0] if len(names) == 1 else f'{len(names)} criteria'}. {reason}"))
    return "\n".join(f"  {label:<15} {text}" for label, text in lines)


def tell_where(row: dict[Any, Any], start_clock_s: float | None) -> str:
    first = "" if math.isnan(row["t"]) else f" First at {format_time(row['t'], start_clock_s)}"
    first += f", {row['first_place']}." if row["first_place"] not in ("", row["place"]) else "." if first else ""
    return f", {row['place']}.{first}" if row["place"] else f".{first}"


def _row(reading: Reading, limit: float, form: str, period: Period) -> dict[str, Any]:
    """What is over its limit fails, however little was measured. Only what was measured in full can pass."""
    worst = int(reading.values.argmax()) if len(reading.values) else None
    value = 0.0 if worst is None else round(float(reading.values[worst]), 3)
    doubt = f"{reading.doubt} {period.doubt}".strip() if reading.may_reach > limit else period.doubt
    outcome = FAIL if value > limit else UNDECIDED if doubt else PASS
    place = reading.place(worst) if worst is not None and (value > 0 or reading.doubt) else Place()
    row = {"limit": limit, "value": value, "outcome": outcome, "passed": outcome == PASS, "place": place.text}
    row |= {"level": place.level, "x": place.x, "y": place.y, "element": place.element, "t": math.nan}
    row |= {
        "first_place": "",
        "t_worst": round(min(float(reading.times_s[worst]), period.to_s), 1) if value else math.nan,
    }
    row |= {"from_s": period.from_s, "to_s": period.to_s, "reason": doubt if outcome == UNDECIDED else ""}
    row |= {"limit_text": form.format(limit), "result_text": form.format(value)}
    if outcome == FAIL:
        first, first_s = reading.first_over(limit)
        row["t"] = min(max(first_s, period.from_s), period.to_s)
        row["first_place"] = place.text if first == worst else reading.place(first).text
    if outcome == UNDECIDED and not value:
        row |= {"value": math.nan, "result_text": ""}
    elif math.isinf(reading.may_reach):
        row["result_text"] = f"at least {form.format(value)}"
    return row
