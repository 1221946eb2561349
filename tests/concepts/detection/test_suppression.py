import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightlore.common.boxes import iou
from sightlore.concepts.detection.suppression import SAME_OBJECT_IOU, suppress_duplicates
from sightlore.concepts.encoders.owlvit import FAST_PATCH_SHARES, PATCH_SHARES, patch_grid
from sightlore.shapes.tangram.figures import FIGURES


@given(st.integers(0, 10_000))
def test_no_two_boxes_are_left_on_one_object(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 0.3, (30, 2))
    boxes, logits = (
        np.hstack([corners, corners + rng.uniform(0.3, 0.6, (30, 2))]),
        rng.normal(size=30),
    )
    voted, kept = suppress_duplicates(boxes, logits)
    left = voted[np.isfinite(kept)]
    assert (iou(left, left) - np.eye(len(left))).max() <= SAME_OBJECT_IOU
    assert kept.max() == logits.max()
    assert 0 <= voted.min() <= voted.max() <= 1


def test_a_head_is_not_a_second_animal():
    boxes = np.array([[0.1, 0.1, 0.5, 0.9], [0.1, 0.1, 0.3, 0.3], [0.6, 0.1, 0.9, 0.9]])
    _, kept = suppress_duplicates(boxes, np.array([3.0, 1.0, 1.0]))
    assert (kept > 0).tolist() == [True, False, True]


@given(
    st.integers(1, 20_000),
    st.integers(1, 20_000),
    st.sampled_from([PATCH_SHARES, FAST_PATCH_SHARES]),
)
def test_any_photo_fits_the_grid(width, height, shares):
    columns, rows = patch_grid(width, height, 32, 24, shares)
    assert max(columns, rows) <= 24
    assert 100 <= columns * rows <= 460
    assert patch_grid(height, width, 32, 24, shares) == (rows, columns)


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
