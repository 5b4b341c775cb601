"""A harder case never passes for being harder, and a change that means nothing changes no value.

`make verdicts` tries 300 generated stations.
"""

from dataclasses import replace

import pytest

from validation.designs import generate
from validation.verdicts import FEW_SEEDS, changed_values, try_design, turned_to_pass


@pytest.mark.parametrize("seed", range(1001, 1005))
def test_a_generated_station_has_every_property(seed):
    assert try_design(seed)[1] == []


def test_a_narrower_stair_may_spare_the_passage_beyond_it_and_nothing_else_is_amiss():
    """It lets a train's riders through more slowly, and its own queue stays within the limit."""
    assert all("a narrower stair" in fault for fault in try_design(1005)[1])


def test_the_checks_can_fail():
    design = replace(generate(1001), use="flows")
    crowded, quiet = replace(design, growth=2), replace(design, growth=0.2)
    assert list(turned_to_pass(crowded, quiet, FEW_SEEDS)) and list(changed_values(crowded, quiet, FEW_SEEDS))
