"""Grounding a name in a few example photos, with or without boxes."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from sightlore.common.arrays import Bools, Floats, Ints, spread, unit
from sightlore.common.boxes import area, iou
from sightlore.common.errors import SightloreError
from sightlore.concepts.features.linear import Calibration, Linear
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.features.scales import Scales
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.grounding import ENOUGH_BACKGROUND, MIN_PHOTOS, Grounding, ground
from sightlore.concepts.training.samples import Regulariser, Samples

ExampleBoxes = Mapping[int, Floats | None]  # by photo; as fractions of it
MIN_FIT = 0.3  # IoU between a drawn box and the region that stands for it
EXAMPLES_WEIGHT, LEAST_NEGATIVE_WEIGHT = 30.0, 1000.0
BACKGROUND_PHOTOS, BACKGROUND_REGIONS = 300, 16
LIKELY_REGIONS = 8


def ground_with_examples(term: Term, named: Bools, run: TrainingRun) -> Grounding:
    """By the word and the text, unless the user's examples say otherwise."""
    table, examples = run.collection.table, _example_boxes(term, run)
    if not examples:
        return ground(term, table, named, run.encoder, run.reporter)
    if named.sum() >= MIN_PHOTOS or not run.config.private:
        with suppress(SightloreError):
            grounding = ground(term, table, named, run.encoder, run.reporter)
            if _agrees(table, grounding.classifier, examples):
                grounding.shown[list(examples)] = True
                return grounding
    return _from_examples(table, examples, named, run.encoder.scales)


def _example_boxes(term: Term, run: TrainingRun) -> ExampleBoxes:
    collection, boxes = run.collection, {}
    positions = {photo.name: k for k, photo in enumerate(collection.photos)}
    for example in run.config.examples:
        if example.concept != term.name or (k := positions.get(example.photo)) is None:
            continue
        boxes[k] = box = np.divide(example.box, collection.sizes[k] * 2) if example.box else None
        if box is not None and iou(box[None], collection.table.of_photo(k).boxes).max() < MIN_FIT:
            raise SightloreError(
                f"No object was found at the box {example.box} in {example.photo}. Draw it closely "
                "around the thing, or use a photo in which the thing is larger."
            )
    return boxes


def _agrees(table: RegionTable, classifier: Linear, boxes: ExampleBoxes) -> bool:
    """Whether a classifier puts one of its best boxes where the user drew most of theirs."""
    hits = []
    for photo, box in boxes.items():
        if box is not None:
            regions = table.of_photo(photo)
            best = np.argsort(-regions.logits(classifier))[:2]
            hits.append(iou(box[None], regions.boxes[best]).max() > 0.5)
    return 2 * sum(hits) >= len(hits)


def _from_examples(
    table: RegionTable, boxes: ExampleBoxes, named: Bools, scales: Scales
) -> Grounding:
    photos = np.array(list(boxes))
    others = spread(np.setdiff1d(np.arange(len(named)), photos), BACKGROUND_PHOTOS)
    pool = np.append(table.rows_of(photos), table.rows_of(others, BACKGROUND_REGIONS))
    appearance = table.features[pool].appearance
    centre = appearance.mean(axis=0)
    positives = table.starts[photos] + _meant_regions(table, boxes, centre)
    prototype = unit(table.features[positives].appearance.mean(axis=0) - centre)
    # A region like the examples may be the thing itself, so it is no negative.
    negatives = pool[unit(appearance - centre) @ prototype < scales.same_kind_cosine]

    counts = len(positives), len(negatives)
    each = EXAMPLES_WEIGHT / counts[0], max(1, LEAST_NEGATIVE_WEIGHT / max(1, counts[1]))
    samples = Samples(
        np.append(positives, negatives), np.repeat([1.0, 0.0], counts), np.repeat(each, counts)
    )
    regulariser = Regulariser.toward_objectness(table.features.width, scales)
    classifier = samples.fit(table, regulariser)

    # Without other photos, more things fire.
    middle = float(np.interp(len(others), [0, ENOUGH_BACKGROUND], scales.examples_middle))
    shown = table.max_by_photo(table.logits(classifier)) > middle - named
    shown[photos] = True
    return Grounding(
        classifier, regulariser, shown, shown, Calibration(scales.calibration.slope, middle)
    )


def _meant_regions(table: RegionTable, boxes: ExampleBoxes, centre: Floats) -> Ints:
    """Within each photo. A drawn box decides; or else the prominent object that all share."""
    drawn = [box is not None for box in boxes.values()]
    merits = [_prominence(table.of_photo(photo), box) for photo, box in boxes.items()]
    if len(boxes) > 1:
        vectors = [unit(table.of_photo(photo).features.appearance - centre) for photo in boxes]
        # Each example vouches for its likeliest few regions, or for the one that was drawn.
        vouched = [
            own[np.argsort(-merit)[: 1 if is_drawn else LIKELY_REGIONS]]
            for own, merit, is_drawn in zip(vectors, merits, drawn, strict=True)
        ]
        for k in np.flatnonzero(np.logical_not(drawn)).tolist():
            others = vouched[:k] + vouched[k + 1 :]
            merits[k] += np.mean([(other @ vectors[k].T).max(axis=0) for other in others], axis=0)
    return np.array([merit.argmax() for merit in merits])


def _prominence(regions: Regions, drawn: Floats | None) -> Floats:
    boxes, objectness = regions.boxes, regions.features.objectness
    if drawn is not None:
        return np.asarray(iou(drawn[None], boxes)[0] + 0.03 * objectness)
    size = np.sqrt(area(boxes))
    off_centre = np.linalg.norm((boxes[:, :2] + boxes[:, 2:]) / 2 - 0.5, axis=1)
    return np.asarray(0.1 * objectness + 1.5 * size * (1 - size) - 0.5 * off_centre)
