"""What the tests of the verdict share."""

from stationsim.inputs.criteria import read_criteria
from stationsim.results.verdict import judge, worst_outcome
from tests.inputs.plans import box, line
from tests.scenes import corridor


def verdict_of(result, *criteria):
    return judge(result, read_criteria(criteria)).drop_duplicates("measure").set_index("measure")


def value_of(result, measure, *criteria):
    return verdict_of(result, *criteria).at[measure, "value"]


def outcome_of(result, *criteria):
    return worst_outcome(verdict_of(result, *criteria)["outcome"])


def failing(result, *criteria):
    return set(verdict_of(result, *criteria).query("outcome == 'fail'").index)


def stream(per_minute, end, origin="west", to="east", start=0):
    return {"from": origin, "to": to, "per_minute": per_minute, "start": start, "end": end}


def gated(count, length=40, width=10, **properties):
    return [
        *corridor(length, width),
        line("gates", (length - 10, 0), (length - 10, width), name="gates", count=count, **properties),
    ]


def platform(exit_m=1.5, *features):
    """50 m long, with its one exit at the east end."""
    return [
        box("floor", 0, 0, 50, 7, use="platform"),
        line("platform_edge", (0, 0), (45, 0), name="line"),
        line("entrance", (50, 3), (50, 3 + exit_m), name="street"),
        box("zone", 0, 1, 45, 7, name="platform"),
        *features,
    ]
