"""Each facility at odd sizes, slopes, curves and angles. `make facilities` tries many more."""

import pytest

from validation.facilities import KINDS, TOLERANCE, try_facility


@pytest.mark.parametrize("seed", range(101, 105))
@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_a_facility_passes_its_stated_capacity_and_no_more_than_the_handbook(kind, seed):
    found = try_facility(kind, seed)
    assert found["of_stated"] == pytest.approx(1, abs=TOLERANCE), found
    assert found["holds"], found
