"""The manual's Python examples run as they stand."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "usage.md").read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=["run", "step"])
def test_an_example_runs_and_prints(example, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(example, {})
    assert capsys.readouterr().out
