import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sightlore.common.boxes import iou
from sightlore.concepts.detection.suppression import (
    SAME_OBJECT_IOU,
    Overlaps,
    compete,
    suppress_duplicates,
)


@given(st.integers(0, 10_000))
def test_no_two_boxes_are_left_on_one_object(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 0.3, (30, 2))
    boxes, logits = (
        np.hstack([corners, corners + rng.uniform(0.3, 0.6, (30, 2))]),
        rng.normal(size=30),
    )
    voted, kept = suppress_duplicates(Overlaps.of(boxes), logits)
    left = voted[np.isfinite(kept)]
    assert (iou(left, left) - np.eye(len(left))).max() <= SAME_OBJECT_IOU
    assert kept.max() == logits.max()
    assert 0 <= voted.min() <= voted.max() <= 1


def test_a_head_is_not_a_second_animal():
    boxes = np.array([[0.1, 0.1, 0.5, 0.9], [0.1, 0.1, 0.3, 0.3], [0.6, 0.1, 0.9, 0.9]])
    _, kept = suppress_duplicates(Overlaps.of(boxes), np.array([3.0, 1.0, 1.0]))
    assert (kept > 0).tolist() == [True, False, True]


def test_of_two_concepts_that_exclude_each_other_one_gets_the_object():
    overlaps = Overlaps.of(np.array([[0, 0, 0.4, 0.4], [0, 0, 0.4, 0.42], [0.5, 0.5, 1, 1]]))
    logits = {
        k: np.array(each, np.float32) for k, each in enumerate([[3, -5, 1], [-5, 2, 4], [1, 1, 1]])
    }
    found = compete(overlaps, logits, {0: [1], 1: [0], 2: []})
    assert [(each > 0).tolist() for each in found.values()] == [
        [True, False, False],
        [False, False, True],
        [True, True, True],
    ]
