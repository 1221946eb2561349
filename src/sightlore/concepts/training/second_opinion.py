"""Asking the second encoder about objects that the first has boxed."""

from collections.abc import Sequence

import numpy as np

from sightlore.common.arrays import Floats, Ints
from sightlore.concepts.detection.second_look import windows_around
from sightlore.concepts.training.collection import TrainingRun
from sightlore.media.archives import is_present


def look_at(run: TrainingRun, photos: Ints, boxes: Floats, context: float) -> Floats | None:
    """The boxes' embeddings. None if the encoder or the photos cannot be had."""
    paths = [run.collection.photos[photo].path for photo in photos.tolist()]
    if not (all(map(is_present, paths)) and (opinion := run.second_opinion)):
        return None
    sizes = np.array([run.collection.sizes[photo] for photo in photos.tolist()])
    return opinion.crops(paths, windows_around(boxes, sizes, context))


def meanings(run: TrainingRun, phrases: Sequence[str]) -> Floats:
    """(width, phrases). Call it only after `look_at` has answered."""
    assert run.second_opinion
    return run.second_opinion.phrases([f"a photo of a {phrase}" for phrase in phrases]).T


def ask(
    run: TrainingRun, photos: Ints, boxes: Floats, phrases: Sequence[str], context: float
) -> Floats | None:
    """(boxes, phrases): cosines."""
    crops = look_at(run, photos, boxes, context)
    return None if crops is None else crops @ meanings(run, phrases)
