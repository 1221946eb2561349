"""What a detector is to find in one image."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Floats, Ints
from sightlore.common.boxes import area, iou

SHARED_IOU = 0.5  # two labels' boxes this close are on one object
LEAST_VISIBLE = 0.4  # of a box that an edge cuts; with less it is neither wanted nor wrong


@dataclass(frozen=True)
class Targets:
    """Boxes are fractions of the image."""

    boxes: Floats
    labels: Ints
    ignored: Floats  # neither wanted nor wrong
    rejected: Floats
    rejected_labels: Ints
    complete: bool

    @classmethod
    def none(cls) -> "Targets":
        boxes, labels = np.empty((0, 4)), np.empty(0, int)
        return cls(boxes, labels, boxes, boxes, labels, False)

    def wrong_for(self, label: int) -> Floats:
        """Boxes known not to be of it: those rejected, and those of other concepts."""
        others, own = self.boxes[self.labels != label], self.boxes[self.labels == label]
        others = others[~(iou(others, own) > SHARED_IOU).any(axis=1)]
        return np.vstack([self.rejected[self.rejected_labels == label], others])


def clipped(targets: Targets) -> Targets:
    boxes, ignored, rejected = (
        each.clip(0, 1) for each in (targets.boxes, targets.ignored, targets.rejected)
    )
    visible = area(boxes) / np.maximum(area(targets.boxes), 1e-12)
    kept, ignored = visible >= LEAST_VISIBLE, np.vstack([ignored, boxes[visible < LEAST_VISIBLE]])
    shown = area(rejected) > 0.5 * area(targets.rejected)
    return Targets(
        boxes[kept],
        targets.labels[kept],
        ignored[area(ignored) > 0],
        rejected[shown],
        targets.rejected_labels[shown],
        targets.complete,
    )
