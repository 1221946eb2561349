"""A photo's objects. `detect` runs this on NumPy, and the ONNX export traces the same lines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Bools, Floats, Ints, namespace, sigmoid
from sightlore.common.boxes import iou
from sightlore.concepts.detection.detector import Detector
from sightlore.concepts.detection.suppression import Overlaps, compete, suppress_duplicates
from sightlore.concepts.features.regions import Regions

MIN_LIFT = 0.3  # below this, a variant does not apply
FEWEST_CANDIDATES = 20  # given when every score is asked for


TunedBoxes = Mapping[int, tuple[Floats, Floats]]  # by concept: the ensemble's boxes and scores


@dataclass(frozen=True)
class Objects:
    """Of one concept, best first."""

    concept: int
    boxes: Floats  # (objects, 4), as fractions of the photo
    scores: Floats
    variants: Ints  # the one that fits best; 0 is the plain one
    chances: Floats  # (objects, variants - 1): see `VariantHead`


def find_objects(
    detectors: Sequence[Detector], regions: Regions | None, tuned: TunedBoxes, min_score: float
) -> Iterator[Objects]:
    """`regions` are needed unless every concept is in `tuned` and has only the plain variant."""
    plain = {k: d.logits(regions) for k, d in enumerate(detectors) if regions and k not in tuned}
    if regions and namespace(regions.boxes) is np:  # a graph has no such short cut
        plain = {k: logits for k, logits in plain.items() if sigmoid(logits.max()) >= min_score}
    overlaps = Overlaps.of(regions.boxes) if regions and plain else None
    if overlaps and any(detectors[k].excludes for k in plain):
        plain = compete(overlaps, plain, {k: detectors[k].excludes for k in plain})
    for concept, detector in enumerate(detectors):
        if concept in tuned:
            boxes, scores = tuned[concept]
        elif regions and overlaps and concept in plain:
            boxes, logits = suppress_duplicates(overlaps, plain[concept], detector.vetoed(regions))
            scores = sigmoid(namespace(logits).astype(logits, namespace(logits).float64))
        else:
            continue
        xp, kept = namespace(boxes), _best_first(scores, min_score)
        boxes, scores = xp.take(boxes, kept, axis=0), xp.astype(xp.take(scores, kept), xp.float64)
        variants, chances = xp.zeros_like(kept), boxes[:, :0]
        if regions and (head := detector.variants):
            rows = xp.argmax(iou(boxes, regions.boxes), axis=1) if concept in tuned else kept
            lifts = head.lifts(chances := head.chances(regions.take(rows)))
            applies = xp.max(lifts, axis=1) > MIN_LIFT
            variants = xp.where(applies, xp.argmax(lifts, axis=1) + 1, variants)
        yield Objects(concept, boxes, scores, variants, chances)


def _best_first(scores: Floats, min_score: float) -> Ints:
    xp = namespace(scores)
    order: Ints = xp.argsort(-scores, stable=True)
    ranked = xp.take(scores, order)
    wanted: Bools = (ranked >= min_score) & (ranked > 0)
    if not min_score:
        wanted = wanted | (xp.cumulative_sum(xp.ones_like(order)) <= FEWEST_CANDIDATES)
    return order[wanted]
