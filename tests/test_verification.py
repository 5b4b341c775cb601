"""The verification suite holds for the default model, and can fail."""

from pathlib import Path

import pytest

from stationsim.cli import main
from stationsim.verification import consistency, openings, walking
from stationsim.verification.bench import Bench
from stationsim.verification.suite import CHECKS, judge

FOR_BOTH_MODELS = [
    consistency.regimes_agree,
    consistency.boundaries,
    consistency.time_step,
    consistency.angle,
    consistency.no_lock,
]


@pytest.mark.parametrize(
    ("check", "model"),
    [(check, "commuter") for check in CHECKS] + [(check, "laboratory") for check in FOR_BOTH_MODELS],
    ids=lambda each: getattr(each, "name", each),
)
def test_a_criterion_holds(check, model):
    verdict = judge(check, Bench(model))
    assert verdict.passed, verdict.describe()


@pytest.mark.parametrize(
    ("check", "fault"),
    [
        (openings.exit_flow, {"portals.door_per_ms": 1.6}),
        (walking.corridor_time, {"density.speed": [[0, 0.7]], "flow.hall_width_m": 50}),
        (openings.exit_flow, {"density.speed": [[0, 0]]}),
    ],
)
def test_a_faulty_model_fails(check, fault):
    assert not judge(check, Bench(overrides=fault)).passed


def test_the_command_prints_each_verdict_and_says_by_its_status_whether_all_pass(capsys):
    assert main(["validate", "--verification", "--only", "rimea 1"]) == 0
    assert "1 of 1 pass" in capsys.readouterr().out
    assert main(["validate", "--verification", "--only", "IMO 4", "--model", "laboratory"]) == 1
    assert "FAIL  IMO 4" in capsys.readouterr().out


def test_the_manual_states_every_criterion_and_departure():
    manual = (Path(__file__).parent.parent / "docs" / "verification.md").read_text(encoding="utf-8")
    for check in CHECKS:
        assert f"| {check.name} | {check.criterion} | {check.departure} |" in manual
