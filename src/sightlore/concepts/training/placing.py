"""Putting a person's boxes, and the ensemble's, in the place of a classifier's guesses."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.common.boxes import iou
from sightlore.common.defaults import MIN_SCORE
from sightlore.concepts.annotations import SAME_OBJECT_IOU
from sightlore.concepts.ensemble.fusion import Labelled
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.instances import Instances, with_boxes
from sightlore.concepts.training.results import Localisation
from sightlore.concepts.training.supervision import Outcomes, targets_of


def obeying_annotations(instances: Instances, term: Term, run: TrainingRun) -> Instances:
    boxes: dict[int, tuple[Floats, Floats]] = {}
    for photo, known in targets_of(run.collection, [term]).items():
        if len(known.boxes) or known.complete:
            boxes[photo] = known.boxes, np.ones(len(known.boxes))
        else:
            rejected = (iou(instances.boxes, known.rejected) >= SAME_OBJECT_IOU).any(axis=1)
            kept = (instances.photos == photo) & ~rejected
            boxes[photo] = instances.boxes[kept], instances.scores[kept]
    return with_boxes(instances, boxes, run.collection.table) if boxes else instances


def as_tuned(
    located: Localisation,
    label: int,
    found: Mapping[int, Labelled],
    held_out: Outcomes | None,
    run: TrainingRun,
) -> Localisation:
    """Photos that it has not run on keep the classifier's boxes, if the word is trusted."""
    sure = {
        photo: each.where((each.labels == label) & (each.scores >= MIN_SCORE))
        for photo, each in found.items()
    }
    earlier = located.instances if located.grounding.word_trusted else None
    instances = with_boxes(
        earlier, {k: (each.boxes, each.scores) for k, each in sure.items()}, run.collection.table
    )
    return replace(
        located,
        evidence=replace(located.evidence, held_out=held_out),
        instances=obeying_annotations(instances, located.term, run),
        tuned=True,
    )
