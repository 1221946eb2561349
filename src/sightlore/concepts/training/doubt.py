"""What `review` needs: how unsure the model is of each photo that nobody has completed."""

from collections.abc import Mapping, Sequence

import numpy as np

from sightlore.common.arrays import sigmoid, unit
from sightlore.concepts.detection.detector import Detector
from sightlore.concepts.ensemble.fusion import Labelled
from sightlore.concepts.reports.review_queue import ReviewQueue
from sightlore.concepts.training.collection import Collection

MOST_PHOTOS = 1000
DIMENSIONS = 64


def review_queue(
    collection: Collection,
    detectors: Sequence[Detector],
    tuned: Sequence[int],
    found: Mapping[int, Labelled],
) -> ReviewQueue:
    """`found` has the boxes of the `tuned` concepts. The others go by each photo's best region."""
    table = collection.table
    expected, doubt = np.zeros((2, table.photo_count, len(detectors)), np.float32)
    for concept, detector in enumerate(detectors):
        if concept not in tuned:
            expected[:, concept] = best = sigmoid(
                table.max_by_photo(table.logits(detector.classifiers[0]))
            )
            doubt[:, concept] = best * (1 - best)
    for photo, each in found.items():
        expected[photo, tuned] = np.bincount(each.labels, each.scores**2, len(tuned))
        doubt[photo, tuned] = np.bincount(each.labels, each.scores * (1 - each.scores), len(tuned))
    checked = [photo for photo, each in collection.annotations.items() if each.complete]
    others = np.setdiff1d(np.arange(table.photo_count), checked)
    others = np.sort(others[np.argsort(-doubt[others].sum(axis=1), kind="stable")[:MOST_PHOTOS]])
    scenes = table.scenes[np.append(others, checked[:MOST_PHOTOS]).astype(int)]
    scenes = (scenes - scenes.mean(axis=0)) / (scenes.std(axis=0) + scenes.std() + 1e-9)
    vectors = unit(
        scenes @ np.random.default_rng(0).standard_normal((scenes.shape[1], DIMENSIONS), np.float32)
    )
    names = [collection.photos[photo].name for photo in others.tolist()]
    return ReviewQueue(
        names, expected[others], doubt[others], vectors[: len(others)], vectors[len(others) :]
    )
