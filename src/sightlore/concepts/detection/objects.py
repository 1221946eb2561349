"""A photo's objects. `detect` runs this on NumPy, and the ONNX export traces the same lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from sightlore.common.arrays import Floats, Ints, namespace, sigmoid
from sightlore.concepts.detection.detector import Detector
from sightlore.concepts.detection.suppression import Overlaps, suppress_duplicates
from sightlore.concepts.features.regions import Regions

MIN_LIFT = 0.3  # below this, a variant does not apply
FEWEST_CANDIDATES = 20  # given when every score is asked for


@dataclass(frozen=True)
class Objects:
    """Of one concept, best first."""

    concept: int
    boxes: Floats  # (objects, 4), as fractions of the photo
    scores: Floats
    variants: Ints  # the one that fits best; 0 is the plain one
    chances: Floats  # (objects, variants - 1): see `VariantHead`


def find_objects(
    detectors: Sequence[Detector], regions: Regions, min_score: float
) -> Iterator[Objects]:
    xp, overlaps = namespace(regions.boxes), cache(lambda: Overlaps.of(regions.boxes))
    for concept, detector in enumerate(detectors):
        logits = detector.logits(regions)
        if xp is np and sigmoid(logits.max()) < min_score:  # a graph has no such short cut
            continue
        boxes, logits = suppress_duplicates(overlaps(), logits, detector.vetoed(regions))
        order = xp.argsort(-logits, stable=True)
        scores = sigmoid(xp.astype(xp.take(logits, order), xp.float64))
        if min_score:
            wanted = scores >= min_score
        else:
            wanted = (scores > 0) | (xp.cumulative_sum(xp.ones_like(order)) <= FEWEST_CANDIDATES)
        kept = order[wanted]
        boxes = xp.take(boxes, kept, axis=0)
        variants, chances = xp.zeros_like(kept), boxes[:, :0]
        if head := detector.variants:
            lifts = head.lifts(chances := head.chances(regions.take(kept)))
            applies = xp.max(lifts, axis=1) > MIN_LIFT
            variants = xp.where(applies, xp.argmax(lifts, axis=1) + 1, variants)
        yield Objects(concept, boxes, scores[wanted], variants, chances)
