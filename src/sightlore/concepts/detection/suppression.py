"""From many overlapping regions to one box an object: box voting, penalties, and then NMS."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from sightlore.common.arrays import Bools, Floats, at_least, matmul, namespace, sigmoid
from sightlore.common.boxes import containment, iou, nms

SAME_OBJECT_IOU = 0.6
VOTING_IOU, VOTING_TEMPERATURE = 0.55, 3.0
RIVAL_IOU = 0.5
NESTED = 0.8
NESTED_PENALTY = 2.0  # in logits
VETO = 8.0
CLAIMED_IOU, RUNNER_UP = 0.7, -0.4


@dataclass(frozen=True)
class Overlaps:
    """How a photo's boxes lie to each other, which all of its concepts share."""

    boxes: Floats
    voting: Bools  # (boxes, boxes), as are the others
    rivals: Bools  # in or around each other: mostly a head or a herd, but perhaps a second object
    touching: Bools
    same: Bools

    @classmethod
    def of(cls, boxes: Floats) -> "Overlaps":
        overlap, inside = iou(boxes, boxes), containment(boxes, boxes) > NESTED
        return cls(
            boxes,
            overlap > VOTING_IOU,
            inside | inside.T | (overlap > RIVAL_IOU),
            overlap > 0,
            overlap > CLAIMED_IOU,
        )


def compete(
    overlaps: Overlaps, logits: Mapping[int, Floats], excludes: Mapping[int, Sequence[int]]
) -> dict[int, Floats]:
    """By concept. Where one that it excludes scores better on the same object, a concept's logit
    stays just under zero."""
    xp = namespace(overlaps.boxes)
    own = xp.stack(list(logits.values()), axis=1)  # (regions, concepts)
    around = xp.max(xp.where(overlaps.same[:, :, None], own, -VETO), axis=1)
    apart = np.array(
        [[-100.0 * (b not in excludes[a]) for b in logits] for a in logits], np.float32
    )
    beaten = xp.max(around[:, None, :] + xp.asarray(apart), axis=2) > around
    own = xp.where(beaten, xp.minimum(own, RUNNER_UP * (1 + sigmoid(-own)) / 2), own)
    return {concept: own[:, k] for k, concept in enumerate(logits)}


def suppress_duplicates(
    overlaps: Overlaps, logits: Floats, vetoed: Bools | None = None
) -> tuple[Floats, Floats]:
    """Boxes (regions, 4) refined by their neighbours, and logits: -inf for a second box.

    `vetoed` regions look like a part or a companion, and so yield to any surer box that they touch.
    """
    xp, boxes = namespace(logits), overlaps.boxes
    votes = overlaps.voting * xp.exp((logits - xp.max(logits)) / VOTING_TEMPERATURE)
    # The tiny term is a vote for itself, which a box with no area would otherwise lack.
    voted = (matmul(votes, boxes) + 1e-20 * boxes) / (xp.sum(votes, axis=1, keepdims=True) + 1e-20)

    own = logits[:, None]
    penalty = NESTED_PENALTY * xp.max((overlaps.rivals & (logits > own)) * sigmoid(logits), axis=1)
    if vetoed is not None:
        yields = vetoed & xp.any(overlaps.touching & (logits > at_least(own, 0)), axis=1)
        penalty = penalty + VETO * xp.astype(yields, penalty.dtype)
    logits = logits - penalty
    return voted, xp.where(nms(voted, logits, SAME_OBJECT_IOU), logits, -inf)
