"""A second opinion on which of several known words each found object is."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from sightlore.common.arrays import Bools, Floats, Ints
from sightlore.common.boxes import iou, nms
from sightlore.concepts.detection.second_look import ALONE
from sightlore.concepts.ensemble.fusion import RIVAL_IOU, SAME_OBJECT_IOU, Labelled, logit
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.second_opinion import ask
from sightlore.concepts.tuning.pseudo_labels import ABSENT, DOUBTFUL, SURE
from sightlore.concepts.tuning.scenes import Scene

MOST_OBJECTS = 360
SCALE = 110.0  # from cosines to logits, as SigLIP was trained
OWN_WEIGHT = 0.5  # of the first encoder's logit
CLEAR = 0.7  # the chance that the winning name needs, for its box to be sure
MOST_MISTAKES = 0.45  # as a share of those that guessing would make
CENTRING = 0.5  # some phrases suit all of a collection's objects better than others do


def relabel(
    scenes: Sequence[Scene],
    found: Sequence[Labelled],
    names: Sequence[str],
    among: Ints,
    tags: Ints,
    run: TrainingRun,
) -> list[Labelled]:
    """`among` are the labels that may be mistaken for each other. `tags` are (photos, labels)."""
    objects = []  # (scene, box, each label's score there)
    for k, each in enumerate(found):
        own = each.where(np.isin(each.labels, among) & (each.scores > 0))
        same = iou(own.boxes, own.boxes) > RIVAL_IOU
        kept = nms(own.boxes, own.scores, SAME_OBJECT_IOU) & (own.scores >= DOUBTFUL)
        for row in np.flatnonzero(kept):
            by_label = [
                own.scores[same[row] & (own.labels == label)].max(initial=0.02) for label in among
            ]
            objects.append((k, own.boxes[row], by_label))
    if not objects:
        return list(found)
    owners, boxes, scores = map(np.array, zip(*objects, strict=True))
    # Each label's best first, so that a rare one is not crowded out.
    asked = np.argsort(np.argsort(np.argsort(-scores, axis=0), axis=0).min(axis=1))[:MOST_OBJECTS]
    owners, boxes, scores = owners[asked], boxes[asked], scores[asked]
    placed = [
        scenes[k].grid.placed(_one(box), scenes[k].tile).boxes[0]
        for k, box in zip(owners, boxes, strict=True)
    ]
    photos = np.array([scenes[k].photo for k in owners])
    cosines = ask(run, photos, np.array(placed), [names[label] for label in among], ALONE)
    if cosines is None:
        return list(found)
    opinions = SCALE * (cosines - CENTRING * cosines.mean(axis=0))
    possible = tags[photos][:, among] != ABSENT
    if not _borne_out(opinions, possible):
        return list(found)
    chances = softmax(np.where(possible, opinions + OWN_WEIGHT * logit(scores), -np.inf), axis=1)
    sureness = np.minimum(scores.max(axis=1), np.where(chances.max(axis=1) > CLEAR, 1, SURE - 0.01))
    judged = Labelled(boxes, sureness, among[chances.argmax(axis=1)])

    def replaced(each: Labelled, new: Labelled) -> Labelled:
        covered = (iou(each.boxes, new.boxes) > SAME_OBJECT_IOU).any(axis=1)
        return Labelled.joined([each.where(~(covered & np.isin(each.labels, among))), new])

    return [replaced(each, judged.where(owners == k)) for k, each in enumerate(found)]


def _borne_out(opinions: Floats, possible: Bools) -> bool:
    """Whether it shuns the names that tags rule out. Both are (objects, names)."""
    mistakes = (~possible[np.arange(len(opinions)), opinions.argmax(axis=1)]).sum()
    return bool(mistakes <= MOST_MISTAKES * (~possible).mean(axis=1).sum())


def _one(box: np.ndarray) -> Labelled:
    return Labelled(box[None], np.ones(1), np.zeros(1, int))
