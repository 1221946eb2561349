"""Asking the second encoder about objects that the first has boxed."""

from collections.abc import Sequence

import numpy as np

from sightlore.common.arrays import Floats, Ints
from sightlore.concepts.training.collection import TrainingRun
from sightlore.media.archives import is_present

IN_CONTEXT, ALONE = 1.6, 1.2  # a crop's side, as a multiple of its box's
LEAST_HALF_SIDE = 0.02  # of the photo's longer side


def ask(
    run: TrainingRun, photos: Ints, boxes: Floats, phrases: Sequence[str], context: float
) -> Floats | None:
    """(boxes, phrases): cosines. None if the encoder or the photos cannot be had."""
    paths = [run.collection.photos[photo].path for photo in photos.tolist()]
    if not (all(map(is_present, paths)) and (opinion := run.second_opinion)):
        return None
    sizes = np.array([run.collection.sizes[photo] for photo in photos.tolist()])
    centres, halves = (boxes[:, 2:] + boxes[:, :2]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2 * sizes
    halves = context * np.sqrt(halves * halves.max(axis=1, keepdims=True))  # halfway to a square
    halves = np.maximum(halves, LEAST_HALF_SIDE * sizes.max(axis=1, keepdims=True)) / sizes
    crops = opinion.crops(paths, np.hstack([centres - halves, centres + halves]).clip(0, 1))
    return crops @ opinion.phrases([f"a photo of a {phrase}" for phrase in phrases]).T
