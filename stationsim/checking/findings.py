"""`check`: everything that can be said of a layout and a scenario before a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from stationsim.checking.account import account_of
from stationsim.checking.capacity import full_trains, overloads
from stationsim.checking.flattery import cut_short, flattering, unbrought
from stationsim.checking.gaps import closed_gaps
from stationsim.checking.problems import Problem, errors_of
from stationsim.checking.slips import spikes, stray_properties, wide_entrances
from stationsim.checking.trial import Trial, try_out
from stationsim.checking.ways import Area, areas_of, bypassed_gates, cut_off_areas, empty_zones, platforms_with_steps
from stationsim.inputs.records import Given
from stationsim.results.staging import staged

_DOTS_PER_INCH = 200
_PROBLEMS_LISTED = 200


@dataclass(frozen=True)
class Findings:
    """`problems` has the errors first. `areas` are the connected floors, with the ways between them."""

    problems: list[Problem]
    areas: list[Area]
    _trial: Trial = field(repr=False)

    @property
    def errors(self) -> list[Problem]:
        """What `run` would refuse."""
        return [problem for problem in self.problems if problem.severity == "error"]

    def describe(self) -> str:
        """What `stationsim check` prints."""
        lines = [*account_of(self._trial, self.areas)]
        lines += [""] * bool(lines)
        lines += [f"{at}. {each.describe()}" for at, each in enumerate(self.problems[:_PROBLEMS_LISTED], start=1)]
        if len(self.problems) > _PROBLEMS_LISTED:
            lines.append(f"And {len(self.problems) - _PROBLEMS_LISTED:,} more.")
        errors = len(self.errors)
        lines.append(
            f"Errors: {errors:,}. Warnings: {len(self.problems) - errors:,}." if self.problems else "No problems."
        )
        if errors and self._trial.schedule:
            lines.append("What has an error was left out, which may be the cause of other problems.")
        return "\n".join(lines).encode(errors="replace").decode()

    def draw(self, out: str | Path) -> list[Path]:
        """Write a PNG of each level into a folder. There is none if no floor could be built."""
        if not self._trial.schedule:
            return []
        from stationsim.checking.picture import draw_levels  # matplotlib is slow to load
        from stationsim.report.drawing import quiet_about_fonts

        names = []
        with staged(out, mark="") as staging, quiet_about_fonts():
            for level, figure in draw_levels(
                self._trial.schedule.station, self.areas, self.problems[:_PROBLEMS_LISTED]
            ):
                names.append(f"level{level:g}.png")
                figure.savefig(staging / names[-1], dpi=_DOTS_PER_INCH)
        return [Path(out) / name for name in names]


def check(
    layout: Given,
    scenario: Given | None = None,
    *,
    model: str | Path | None = None,
    overrides: Mapping[str, object] | None = None,
) -> Findings:
    """Find all problems at once, without running. The arguments are those of `run`; bad input raises nothing."""
    trial = try_out(layout, scenario, model, overrides)
    problems = errors_of(trial.refusals.found, trial.layout)
    if not (schedule := trial.schedule):
        return Findings(problems, [], trial)
    station = schedule.station
    # An emergency exit is a way out, though it is shut until the alarm.
    areas = areas_of(station, ~schedule.operation.usual.is_against)
    problems += cut_off_areas(station, areas)
    if any(kind.step_free for kind in schedule.kinds.types.values()):
        problems += platforms_with_steps(areas)
    problems += [*closed_gaps(station), *bypassed_gates(station), *empty_zones(station)]
    problems += [*spikes(station.layout), *wide_entrances(station.layout), *stray_properties(station.layout)]
    problems += [*cut_short(schedule), *unbrought(schedule)]
    problems = [
        replace(each, message=f"{each.message} Until that is fixed, no run can pass.")
        if each in (*flattering(schedule), *cut_short(schedule), *unbrought(schedule))
        else each
        for each in problems
    ]
    if trial.population:
        problems += [*overloads(schedule), *full_trains(schedule, trial.population)]
    return Findings(problems, list(areas.values()), trial)
