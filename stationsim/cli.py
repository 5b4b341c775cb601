"""The command line. Each command loads what it needs, so that --help is quick."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from stationsim.inputs.errors import InputError
from stationsim.options import DEVICES, REGIME_CHOICES

STATUS_REFUSED = 2
STATUS_INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(words)
    try:
        status: int = options.command(options)
    except InputError as error:
        print(f"stationsim: {error}", file=sys.stderr)
        return STATUS_REFUSED
    except KeyboardInterrupt:
        print("stationsim: interrupted; no results were written.", file=sys.stderr)
        return STATUS_INTERRUPTED
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="stationsim", description="A crowd simulator for metro stations.")
    parser.add_argument("--version", action="version", version=f"stationsim {version('stationsim')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="simulate a layout, and write results and a report")
    run.set_defaults(command=_run)
    add = run.add_argument
    add("layout", type=Path, help="a GeoJSON plan")
    add("--scenario", type=Path, metavar="FILE", help="default: the layout's .toml, or else an evacuation")
    add("--out", type=Path, metavar="DIR", help="default: results/NAME, after the layout")
    add("--seed", type=int, metavar="N", help="replaces the scenario's")
    add("--seeds", type=int, metavar="N", help="run this many consecutive seeds")
    add("--regime", choices=REGIME_CHOICES, default="hybrid", help="one rule everywhere (default: hybrid)")
    add("--model", metavar="NAME_OR_FILE", help="commuter, table, helbing2000, game, or a file")
    add("--device", choices=DEVICES, default="auto")
    add("--trajectories", type=float, metavar="SECONDS", help="store everybody's position this often")
    add(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="end=600, model.force.step_s=0.05, feature.NAME.width=3",
    )
    add("--no-report", action="store_true")
    return parser


def _run(options: argparse.Namespace) -> int:
    from stationsim.inputs.overrides import parse_override
    from stationsim.results.folder import REPORT_FILE
    from stationsim.results.seeds import describe_seeds
    from stationsim.running import run_seeds

    out = options.out or Path("results") / options.layout.stem
    same = ("layout", "scenario", "seed", "seeds", "regime", "model", "device", "trajectories")
    results = run_seeds(
        **{name: getattr(options, name) for name in same},
        out=out,
        overrides=dict(map(parse_override, options.set)),
        report=not options.no_report,
        progress=True,
    )
    print(results[0].describe() if options.seeds is None else describe_seeds(results))
    print(f"Results: {out}" if options.no_report else f"Report: {out / REPORT_FILE}")
    return max(result.status for result in results)
