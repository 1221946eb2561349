import numpy as np
import pytest

from sightlore.shapes.tangram.figures import FIGURES


@pytest.mark.parametrize("name", FIGURES)
def test_figures_use_seven_tans_without_overlap(name):
    points = np.mgrid[-2:9:0.05, -2:9:0.05].reshape(2, -1).T + np.array([0.011, 0.023])
    covered = []
    for tan in map(np.array, FIGURES[name]):
        edges, offsets = np.roll(tan, -1, axis=0) - tan, points[:, None] - tan
        sides = edges[:, 0] * offsets[..., 1] - edges[:, 1] * offsets[..., 0]
        covered.append((sides > 0).all(axis=1) | (sides < 0).all(axis=1))
    assert sorted(round(c.sum() * 0.05**2) for c in covered) == [1, 1, 2, 2, 2, 4, 4]
    assert np.sum(covered, axis=0).max() == 1
