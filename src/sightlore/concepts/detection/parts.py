"""Parts, found inside an object's box."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Bools, Floats, sigmoid
from sightlore.common.boxes import area, containment, iou
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.regions import Regions

INSIDE = 0.8
LARGEST = 0.6  # of the whole
SAME_PART_IOU = 0.3


@dataclass(frozen=True)
class PartHead:
    classifiers: Linear  # one a part, calibrated
    counts: Floats  # (parts,), the most in one object

    def find(
        self, regions: Regions, wholes: Floats, min_score: float
    ) -> list[list[tuple[int, float, Floats]]]:
        """For each of `wholes`: which parts it has, each with its score and its box."""
        scores = sigmoid(regions.logits(self.classifiers))
        assigned = assign_parts(regions.boxes, scores, self.counts, wholes, min_score)
        return [
            [
                (
                    part,
                    float(scores[k, part]),
                    regions.boxes[k].clip(*np.tile(whole.reshape(2, 2), 2)),
                )
                for part, k in own
            ]
            for whole, own in zip(wholes, assigned, strict=True)
        ]


def could_be_part(boxes: Floats, wholes: Floats) -> Bools:
    """(..., boxes, wholes)"""
    smaller = area(boxes)[..., :, None] < LARGEST * area(wholes)[..., None, :]
    return np.asarray((containment(boxes, wholes) > INSIDE) & smaller)


def assign_parts(
    boxes: Floats, scores: Floats, most: Floats, wholes: Floats, least: float
) -> list[list[tuple[int, int]]]:
    """For each of `wholes`, its (part, region) pairs. `scores` are (regions, parts).

    A region is one part of one object: the smallest that holds it and has room for it.
    """
    found: list[list[tuple[int, int]]] = [[] for _ in wholes]
    if not (scores.size and len(wholes)):
        return found
    fits, overlap = could_be_part(boxes, wholes), iou(boxes, boxes) > SAME_PART_IOU
    names, best, by_size = scores.argmax(axis=1), scores.max(axis=1), np.argsort(area(wholes))
    taken: list[int] = []
    for region in np.argsort(-best)[: (best >= least).sum()].tolist():
        part = int(names[region])
        if any(overlap[region, other] and names[other] == part for other in taken):
            continue
        for whole in by_size[fits[region, by_size]]:
            if sum(part == other for other, _ in found[whole]) < most[part]:
                found[whole].append((part, region))
                taken.append(region)
                break
    return found
