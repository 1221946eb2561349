"""Kinds that only the second encoder can tell: it looks again at each object of the noun."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sightlore.common.arrays import Floats, sigmoid
from sightlore.concepts.features.encoder import SecondOpinion
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.records import PhotoDetections
from sightlore.media.images import PhotoInput

IN_CONTEXT, ALONE = 1.6, 1.2  # a crop's side, as a multiple of its box's
LEAST_HALF_SIDE = 0.02  # of the photo's longer side
LEAST_SCORE, UNASKED = 0.15, 0.02  # fainter objects are not looked at, and get this chance


def windows_around(boxes: Floats, sizes: Floats, context: float) -> Floats:
    """Both `boxes` and the result are fractions of photos, whose widths and heights are `sizes`."""
    centres, halves = (boxes[:, 2:] + boxes[:, :2]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2 * sizes
    halves = context * np.sqrt(halves * halves.max(axis=1, keepdims=True))  # halfway to a square
    halves = np.maximum(halves, LEAST_HALF_SIDE * sizes.max(axis=-1, keepdims=True)) / sizes
    return np.hstack([centres - halves, centres + halves]).clip(0, 1)


def look_again(
    found: PhotoDetections,
    photo: PhotoInput,
    kinds: Mapping[str, Linear],
    opinion: SecondOpinion,
    min_score: float,
) -> PhotoDetections:
    """`kinds` are by concept, on a crop's embedding. No score rises."""
    own, size = found.detections, np.array([found.width, found.height])
    asked = [d for d in own if d.concept in kinds and d.score >= LEAST_SCORE]
    boxes = np.reshape([d.box for d in asked], (-1, 4)) / np.tile(size, 2)
    crops = opinion.crops([photo] * len(asked), windows_around(boxes, size, IN_CONTEXT), keep=False)
    chances = {d: float(sigmoid(kinds[d.concept](c))) for d, c in zip(asked, crops, strict=True)}
    own = [
        replace(d, score=round(d.score * chances.get(d, UNASKED), 6)) if d.concept in kinds else d
        for d in own
    ]
    kept = sorted((d for d in own if d.score >= min_score), key=lambda d: -d.score)
    return replace(found, detections=kept)
