import numpy as np
import pytest

from sightlore.shapes.fewshot.calibration import keeping_threshold


@pytest.mark.parametrize("trials", [6, 20, 50, 400])
@pytest.mark.parametrize("keep", [0.7, 0.9])
def test_the_bar_keeps_the_share_that_was_asked_for_on_most_sets(trials, keep):
    rng = np.random.default_rng(0)  # of uniform similarities, a bar keeps 1 less itself
    kept = [
        1 - keeping_threshold(keep, rng.random(trials), np.array([0, 0, 1.0]), None)
        for _ in range(200)
    ]
    assert (
        np.mean(np.array(kept) >= keep) > 0.75 and np.mean(kept) < keep + 0.05 + 0.5 / trials**0.5
    )


def test_examples_that_are_nearly_alike_leave_room_for_other_hands():
    assert 0.6 < keeping_threshold(0.9, np.linspace(0.97, 0.99, 30), np.full(30, 0.3), None) < 0.8
