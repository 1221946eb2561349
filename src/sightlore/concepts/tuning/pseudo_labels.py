"""The ensemble's own sure boxes, as targets for the photos that nobody has completed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sightlore.common.arrays import Bools
from sightlore.common.boxes import iou
from sightlore.concepts.ensemble.fusion import Labelled
from sightlore.concepts.tuning.scenes import Scene

SURE, DOUBTFUL = 0.55, 0.2  # between them a box is neither wanted nor wrong
SURE_PHOTOS = 3  # a timid concept's bar is lowered until it has this many


def pseudo_label(
    scenes: Sequence[Scene], found: Sequence[Labelled], tags: Bools | None
) -> list[Scene]:
    """`tags` (photos, concepts) is given where the text can be trusted to list what a photo has."""
    if not scenes:
        return []
    concepts = int(max(each.labels.max() for each in found)) + 1
    best = np.array(
        [[f.scores[f.labels == k].max(initial=0) for k in range(concepts)] for f in found]
    )
    bars = np.sort(best, axis=0)[-min(SURE_PHOTOS, len(best))].clip(DOUBTFUL, SURE)
    labelled = []
    for scene, each, own_best in zip(scenes, found, best, strict=True):
        known, scores, labels = scene.targets, each.scores, each.labels
        judged = (iou(each.boxes, known.boxes) > 0.4).any(axis=1)
        judged |= (
            (iou(each.boxes, known.rejected) > 0.5) & (labels[:, None] == known.rejected_labels)
        ).any(axis=1)
        sure, doubtful = scores >= bars[labels], scores >= DOUBTFUL * bars[labels] / SURE
        if tags is not None:
            judged |= ~tags[scene.photo, labels]
            doubtful |= scores == own_best[labels]  # it is somewhere, however faint
        sure &= ~judged
        targets = replace(
            known,
            boxes=np.vstack([known.boxes, each.boxes[sure]]),
            labels=np.append(known.labels, labels[sure]),
            ignored=np.vstack([known.ignored, each.boxes[doubtful & ~sure & ~judged]]),
            complete=True,
        )
        labelled.append(replace(scene, targets=targets))
    return labelled
