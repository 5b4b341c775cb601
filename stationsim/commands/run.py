"""`stationsim run`."""

import argparse
from contextlib import nullcontext
from pathlib import Path

from stationsim.commands.arguments import (
    Commands,
    add_criteria,
    add_engine,
)
from stationsim.commands.studying import add_scheduler, resumable


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("run", help="simulate a layout, and write results and a report")
    parser.set_defaults(command=_run)
    add = parser.add_argument
    add("layout", type=Path, help="a GeoJSON plan")
    add("--scenario", type=Path, metavar="FILE", help="default: the layout's .toml, or else an evacuation")
    add("--out", type=Path, metavar="DIR", help="default: results/NAME, after the layout")
    add("--seed", type=int, metavar="N", help="replaces the scenario's")
    add("--seeds", type=int, metavar="N", help="run this many consecutive seeds; with --precision, the most")
    add("--precision", metavar="[FIGURE=]WIDTH", help="add seeds until the 95%% interval is this tight, such as 2%%")
    add_scheduler(parser)
    add_engine(parser, "end=600, model.force.step_s=0.05, feature.NAME.width=3")
    add("--trajectories", type=float, metavar="SECONDS", help="store everybody's position this often")
    add("--no-report", action="store_true")
    add_criteria(parser)
    add("--forces", action="store_true", help="record the forces between people in the replay")
    add("--watch", action="store_true", help="show the run in a browser while it goes on")


def _run(options: argparse.Namespace) -> int:
    from stationsim.inputs.overrides import parse_override
    from stationsim.results.folder import REPORT_FILE
    from stationsim.results.seeds import describe_seeds
    from stationsim.results.verdict import describe_verdict
    from stationsim.running import run_seeds

    out = options.out or Path("results") / options.layout.stem
    same = ("layout", "scenario", "seed", "seeds", "regime", "model", "device", "trajectories", "criteria", "forces")
    is_study = options.seeds is not None or options.precision is not None
    with resumable() if is_study else nullcontext():
        results = run_seeds(
            **{name: getattr(options, name) for name in (*same, "precision", "scheduler")},
            out=out,
            overrides=dict(map(parse_override, options.set)),
            report=not options.no_report,
            watch=_show if options.watch else None,
            progress=True,
        )
    if is_study:
        print(describe_seeds(results))
    else:
        (result,) = results
        assert result.verdict is not None
        print(result.describe(), describe_verdict(result.verdict, result.summary["start_clock_s"]), sep="\n")
    print(f"Results: {out}" if options.no_report else f"Report: {out / REPORT_FILE}")
    return int(results.summary["status"])


def _show(url: str) -> None:
    import webbrowser

    print(f"Watch at {url}", flush=True)
    webbrowser.open(url)
