import numpy as np
import pytest

from sightlore.concepts.records import Detection, Part, PhotoDetections
from sightlore.concepts.tracking import Tracker


def box(x, y, score=0.9, side=40, **more):
    return Detection("dog", "dog", score, (x, y, x + side, y + side), **more)


def follow(frames, times=None):
    """Each frame's ids, and the count."""
    tracker = Tracker(["dog"], 0.5)
    results = [
        tracker.update(
            PhotoDetections(None, 1000, 1000, boxes), k / 10 if times is None else times[k]
        )
        for k, boxes in enumerate(frames)
    ]
    return [[d.track for d in each.detections] for each in results], results[-1].counts["dog"]


def test_objects_that_cross_keep_their_ids():
    ids, total = follow([[box(20 * k, 100), box(600 - 20 * k, 104)] for k in range(30)])
    assert (ids, total) == ([[None, None]] * 2 + [[1, 2]] * 28, 2)


@pytest.mark.parametrize(("hidden", "total"), [(12, 1), (25, 2)])
def test_an_object_is_remembered_for_a_while(hidden, total):
    frames = [[] if 10 <= k < 10 + hidden else [box(15 * k, 100)] for k in range(50)]
    assert follow(frames)[1] == total


def test_a_flicker_is_not_counted():
    assert follow([[box(0, 0)] * (k % 10 < 2) for k in range(40)])[1] == 0


def test_weak_boxes_keep_a_track_and_start_none():
    frames = [[box(50, 50, 0.3 if 5 < k < 45 else 0.9), box(500, 500, 0.3)] for k in range(50)]
    ids, total = follow(frames)
    assert (ids[20], ids[-1], total) == ([], [1], 1)


def test_parts_are_as_sure_as_without_tracking():
    parts = (Part("head", 0.6, (0, 0, 5, 5)), Part("tail", 0.3, (0, 0, 5, 5)))
    found = Tracker(["dog"], 0.5).update(PhotoDetections(None, 99, 99, [box(0, 0, parts=parts)]), 0)
    assert found.detections[0].parts == parts[:1]


def test_one_that_leaves_gives_its_id_to_no_newcomer():
    leaving = [[box(800 + 20 * k, 100)] for k in range(9)]
    assert follow(leaving + [[]] * 3 + leaving[::-1])[1] == 2


@pytest.mark.parametrize("seed", range(5))
def test_a_conveyor_is_counted_exactly_from_uneven_frames_and_shaky_boxes(seed):
    rng = np.random.default_rng(seed)
    times = np.cumsum(rng.uniform(0.03, 0.25, 100))
    starts = [(-110 * n + rng.uniform(-10, 10), 100 + 60 * (n % 2)) for n in range(14)]
    frames = [
        [
            box(*(rng.normal((x + 150 * t, y), 2)), side=rng.normal(40, 2))
            for x, y in starts
            if 0 <= x + 150 * t <= 960 and rng.random() > 0.15
        ]
        for t in times
    ]
    assert follow(frames, times)[1] == 14
