"""Sorting bodies into buckets, against a search of all pairs."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from tests.inputs.plans import box, line
from tests.scenes import Scene, crowd


@pytest.mark.parametrize(("length", "width", "count"), [(12, 12, 400), (900, 3, 150), (3, 900, 1500), (200, 200, 3000)])
def test_felt_density_counts_each_neighbour_once_however_the_table_folds(length, width, count):
    features = [
        box("floor", 0, 0, length, width),
        line("entrance", (0, 0), (0, 3)),
        box("zone", 0, 0, length, width, name="a"),
    ]
    values = {"force.density_ahead_m": 0, "force.density_radius_m": 1.6, "force.sight_m": 1.6}
    simulation = Scene(features, crowd(zone="a", count=count)).start(values, regime="force")
    position = simulation.world().people["position"].astype(float)
    simulation.step(0.1)

    pairs = KDTree(position).query_pairs(1.6, output_type="ndarray")
    weight = 1 - (np.linalg.norm(position[pairs[:, 0]] - position[pairs[:, 1]], axis=1) / 1.6) ** 2
    felt = np.bincount(pairs.ravel(), weight.repeat(2), count) / (np.pi / 2 * 1.6**2)
    assert felt.any()
    assert simulation.world().people["density"] == pytest.approx(felt * 0.1 / 0.3, abs=1e-3)
    assert sorted(simulation.world().read("bodies")["person"]) == list(range(count))
