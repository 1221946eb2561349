import numpy as np
import pytest

from sightlore.shapes.fewshot.prototypes import leave_one_out_similarity, prototypes


def test_a_class_with_more_examples_is_not_favoured():
    rng = np.random.default_rng(0)
    vectors = 1 + rng.normal(size=(240, 400))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    labels = np.array([0] + [1] * 39)
    similarity = vectors[40:] @ prototypes(vectors[:40], labels, 2).T
    assert similarity[:, 0].mean() == pytest.approx(similarity[:, 1].mean(), abs=0.05)
    rows, left_out = leave_one_out_similarity(vectors[:40], labels, 2)
    assert rows.tolist() == list(range(1, 40))
    assert left_out[:, 1].mean() == pytest.approx(similarity[:, 1].mean(), abs=0.02)
