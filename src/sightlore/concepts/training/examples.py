"""Grounding a private name in a few example photos, with or without boxes."""

from collections.abc import Mapping

import numpy as np

from sightlore.common.arrays import Bools, Floats, Ints, spread, unit
from sightlore.common.boxes import area, iou
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.training.discovery import objectness_prior
from sightlore.concepts.training.grounding import ENOUGH_BACKGROUND, USUAL_SLOPE, Grounding
from sightlore.concepts.training.logistic import fit_logistic

ExampleBoxes = Mapping[int, Floats | None]  # by photo; as fractions of it
MIN_FIT = 0.3  # IoU between a drawn box and the region that stands for it
# Measured with three boxes of each VOC class. Without other photos, more things fire.
MIDDLE_ALONE, MIDDLE_WITH_BACKGROUND = 0.3, -1.0
ALIKE = 0.45  # a region this like the examples may be the thing itself, so it is no negative
EXAMPLES_WEIGHT, LEAST_NEGATIVE_WEIGHT = 30.0, 1000.0
BACKGROUND_PHOTOS, BACKGROUND_REGIONS = 300, 16


def agrees(regions: Regions, weights: Floats, boxes: ExampleBoxes) -> bool:
    """Whether a detector puts one of its best boxes where the user drew most of theirs."""
    hits = []
    for photo, box in boxes.items():
        if box is not None:
            best = np.argsort(-(regions.features[photo] @ weights[:-1]))[:2]
            hits.append(iou(box[None], regions.boxes[photo, best]).max() > 0.5)
    return 2 * sum(hits) >= len(hits)


def ground_in_examples(regions: Regions, boxes: ExampleBoxes, named: Bools) -> Grounding:
    photos = np.array(list(boxes))
    others = spread(np.setdiff1d(np.arange(len(regions)), photos), BACKGROUND_PHOTOS)
    width = regions.features.shape[-1]
    blocks = regions.features[photos], regions.features[others, :BACKGROUND_REGIONS]
    pool = np.vstack([block.reshape(-1, width) for block in blocks])
    centre = unit(pool[:, :-1]).mean(axis=0)
    positives = regions.features[photos, _meant_regions(regions[photos], boxes, centre)]
    look = unit(unit(positives[:, :-1]).mean(axis=0) - centre)
    negatives = pool[unit(unit(pool[:, :-1]) - centre) @ look < ALIKE]

    counts = len(positives), len(negatives)
    each = EXAMPLES_WEIGHT / counts[0], max(1, LEAST_NEGATIVE_WEIGHT / max(1, counts[1]))
    prior = objectness_prior(width)
    targets, weights = np.repeat([1.0, 0.0], counts), np.repeat(each, counts)
    fitted = fit_logistic(np.vstack([positives, negatives]), targets, weights, prior)

    background = min(1, len(others) / ENOUGH_BACKGROUND)
    middle = MIDDLE_ALONE + background * (MIDDLE_WITH_BACKGROUND - MIDDLE_ALONE)
    shown = regions.logits(fitted).max(axis=1) > middle - named
    shown[photos] = True
    return Grounding(fitted, prior, shown, shown, USUAL_SLOPE, middle, False, False)


def _meant_regions(regions: Regions, boxes: ExampleBoxes, centre: Floats) -> Ints:
    """A drawn box decides. Otherwise it is the prominent object that the examples share."""
    size = np.sqrt(area(regions.boxes))
    off_centre = np.linalg.norm(
        (regions.boxes[..., :2] + regions.boxes[..., 2:]) / 2 - 0.5, axis=-1
    )
    merit = 0.1 * regions.objectness + 1.5 * size * (1 - size) - 0.5 * off_centre
    drawn = np.array([box is not None for box in boxes.values()])
    for k, box in enumerate(boxes.values()):
        if box is not None:
            merit[k] = iou(box[None], regions.boxes[k])[0] + 0.03 * regions.objectness[k]
    if len(regions) == 1 or drawn.all():
        return np.asarray(merit.argmax(axis=1))
    looks = unit(unit(regions.features[..., :-1]) - centre)
    # Each example vouches for its likeliest few regions, or for the one that was drawn.
    likely = np.argsort(-merit, axis=1)[:, :8]
    likely[drawn] = likely[drawn, :1]
    vouched = np.take_along_axis(looks, likely[..., None], axis=1)
    for k in np.flatnonzero(~drawn).tolist():
        merit[k] += (np.delete(vouched, k, axis=0) @ looks[k].T).max(axis=1).mean(axis=0)
    return np.asarray(merit.argmax(axis=1))
