import numpy as np

from sightlore.concepts.reports.review_queue import ReviewQueue


def first(doubt, scenes, boxes=(10, 10), checked=(), count=1):
    doubt, axes = np.array(doubt, float), np.eye(4)
    queue = ReviewQueue(list("abc"), doubt, doubt, axes[list(scenes)], axes[list(checked)])
    return "".join(name for name, _ in queue.best(count, boxes))


def test_doubt_comes_first():
    assert first([[0.1, 0], [0.3, 0], [0.2, 0]], [0, 1, 2], count=3) == "bca"


def test_a_scene_like_a_chosen_or_a_checked_one_waits():
    assert first([[0.3, 0], [0.3, 0], [0.2, 0]], [0, 0, 1], count=2) == "ac"
    assert first([[0.3, 0], [0.3, 0], [0.2, 0]], [0, 0, 1], checked=[0]) == "c"


def test_a_rare_concept_outweighs_more_doubt_of_a_common_one():
    assert first([[0.5, 0], [0, 0.2], [0, 0]], [0, 1, 2], boxes=(200, 2)) == "b"
