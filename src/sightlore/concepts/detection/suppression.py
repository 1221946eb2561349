"""From many overlapping regions to one box an object."""

import numpy as np

from sightlore.common.arrays import Bools, Floats, sigmoid
from sightlore.common.boxes import containment, iou

SAME_OBJECT_IOU = 0.6
VOTING_IOU, VOTING_TEMPERATURE = 0.55, 3.0
RIVAL_IOU = 0.5
NESTED = 0.8
NESTED_PENALTY = 2.0  # in logits
VETO = 8.0


def suppress_duplicates(
    boxes: Floats, logits: Floats, other_things: Bools | None = None
) -> tuple[Floats, Floats]:
    """Boxes (regions, 4) refined by their neighbours, and logits: -inf for a second box.

    `other_things` look like a part or a companion, and so yield to any surer box that they touch.
    """
    overlap = iou(boxes, boxes)
    votes = (overlap > VOTING_IOU) * np.exp(
        (logits - logits.max()) / VOTING_TEMPERATURE
    ) + 1e-20 * np.eye(len(boxes))
    voted = votes @ boxes / votes.sum(axis=1, keepdims=True)

    # A box in or around a surer one is mostly its head or its herd, but may be a second object.
    inside = containment(boxes, boxes) > NESTED
    rivals = (inside | inside.T | (overlap > RIVAL_IOU)) & (logits[None, :] > logits[:, None])
    penalty = NESTED_PENALTY * (rivals * sigmoid(logits)).max(axis=1)
    if other_things is not None:
        surer = (overlap > 0) & (logits[None, :] > np.maximum(logits[:, None], 0))
        penalty = penalty + VETO * (other_things & surer.any(axis=1))
    logits = logits - penalty

    same = iou(voted, voted) > SAME_OBJECT_IOU
    np.fill_diagonal(same, False)
    for region in np.argsort(-logits, kind="stable"):
        if logits[region] > -np.inf:
            logits[same[region]] = -np.inf
    return voted, logits
