"""Which detections are right, and the curves that follow from that."""

import numpy as np

from sightlore.common.arrays import Bools, Floats
from sightlore.common.boxes import containment, iou

MIN_IOU = 0.5
IGNORED = -1.0


def match(
    boxes: Floats, true: Floats, difficult: Bools, min_iou: float = MIN_IOU, *, coco: bool = False
) -> Floats:
    """For one photo's boxes, best first: 1 if right, 0 if wrong, and `IGNORED` on a difficult box.

    VOC's rule judges a box by the true one nearest to it, and COCO's by the nearest still free.
    """
    outcomes = np.zeros(len(boxes))
    if not len(true):
        return outcomes
    overlaps, taken = iou(boxes, true), np.zeros(len(true), bool)
    for k in np.flatnonzero(overlaps.max(axis=1) >= min_iou).tolist():
        nearest = overlaps[k].argmax()
        if coco and (free := overlaps[k] * ~(taken | difficult)).max() >= min_iou:
            nearest = free.argmax()
        outcomes[k] = IGNORED if difficult[nearest] else not taken[nearest]
        taken[nearest] = True
    return outcomes


def without_crowded(outcomes: Floats, boxes: Floats, crowds: Floats, least: float) -> Floats:
    """As in COCO, a box that would be wrong is ignored if `least` of it lies in a crowd."""
    crowded = containment(boxes, crowds).max(axis=1, initial=0) >= least
    return np.where((outcomes == 0) & crowded, IGNORED, outcomes)


def average_precision(scores: Floats, outcomes: Floats, wanted: int, points: int = 11) -> float:
    """From 0 to 1, at evenly spaced points of recall."""
    ranked = outcomes[np.argsort(-scores, kind="stable")]
    right = ranked[ranked != IGNORED].cumsum()
    precision, recall = right / np.arange(1, len(right) + 1), right / max(wanted, 1)
    return float(
        np.mean([precision[recall >= k / (points - 1)].max(initial=0) for k in range(points)])
    )


def precision_and_recall(
    scores: Floats, outcomes: Floats, wanted: int, threshold: float
) -> tuple[float, float]:
    """With no box above the threshold, precision is 0."""
    kept = outcomes[(scores >= threshold) & (outcomes != IGNORED)]
    return float(kept.sum() / max(len(kept), 1)), float(kept.sum() / max(wanted, 1))
