"""The ensemble's own sure boxes, as targets for the photos that nobody has completed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sightlore.common.arrays import Ints
from sightlore.common.boxes import iou
from sightlore.concepts.ensemble.fusion import Labelled
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.supervision import targets_of
from sightlore.concepts.tuning.scenes import Scene

SURE, DOUBTFUL = 0.55, 0.2  # between them a box is neither wanted nor wrong
SURE_PHOTOS = 3  # a timid concept's bar is lowered until it has this many
FOUND_SHARE = 0.7  # and every bar, until the scenes have this share of the usual count
TRUSTED_TEXT = 0.95  # of its claims on the complete photos must be true
ABSENT, UNKNOWN, PRESENT = -1, 0, 1


def trusted_tags(
    terms: Sequence[Term], learned_from_text: Sequence[bool], run: TrainingRun
) -> Ints:
    """(photos, terms). Text counts if the complete photos bear it out; or, where there are none,
    if it was good enough to learn from."""
    tags = np.array(
        [[term.occurs_in_any(p.texts) for term in terms] for p in run.collection.photos]
    )
    trusted = np.array(learned_from_text)
    known = targets_of(run.collection, terms)
    if complete := [k for k, each in known.items() if each.complete]:
        shown = np.array([np.isin(np.arange(len(terms)), known[k].labels) for k in complete])
        claims = (tags[complete] == shown)[tags[complete] | shown]
        tagged = np.array([run.is_tagged(term, SURE_PHOTOS) for term in terms])
        trusted = tagged & (claims.sum() >= TRUSTED_TEXT * len(claims))
    values = np.where(tags, PRESENT, ABSENT) * trusted
    values[np.array([run.denied(term) for term in terms]).T] = ABSENT
    for photo, each in known.items():
        values[photo, each.labels] = UNKNOWN
    return np.asarray(values)


def score_at_count(found: Sequence[Labelled], count: float) -> float:
    """The score that leaves this many boxes a scene."""
    scores = np.sort(np.append(Labelled.joined(found).scores, 0))[::-1]
    return float(scores[min(round(count * len(found)), len(scores) - 1)])


def pseudo_label(
    scenes: Sequence[Scene], found: Sequence[Labelled], tags: Ints, usual_count: float
) -> list[Scene]:
    """`tags` are (photos, concepts). `usual_count` is of a complete scene's boxes, or 0."""
    if not scenes:
        return []
    best = np.array(
        [[f.scores[f.labels == k].max(initial=0) for k in range(tags.shape[1])] for f in found]
    )
    bars = np.sort(best, axis=0)[-min(SURE_PHOTOS, len(best))].clip(DOUBTFUL, SURE)
    if usual_count:  # too few sure boxes would teach that the rest are background
        bars = bars.clip(max=max(score_at_count(found, FOUND_SHARE * usual_count), DOUBTFUL))
    labelled = []
    for scene, each, own_best in zip(scenes, found, best, strict=True):
        known, scores, labels = scene.targets, each.scores, each.labels
        judged = (iou(each.boxes, known.boxes) > 0.4).any(axis=1)
        judged |= (
            (iou(each.boxes, known.rejected) > 0.5) & (labels[:, None] == known.rejected_labels)
        ).any(axis=1)
        judged |= tags[scene.photo, labels] == ABSENT
        sure, doubtful = scores >= bars[labels], scores >= DOUBTFUL * bars[labels] / SURE
        # What a photo is tagged with is somewhere in it, however faint.
        likeliest = (
            (tags[scene.photo, labels] == PRESENT) & (scores == own_best[labels]) & (scores > 0)
        )
        sure = (sure | (likeliest & doubtful & (scene.grid.count == 1))) & ~judged
        targets = replace(
            known,
            boxes=np.vstack([known.boxes, each.boxes[sure]]),
            labels=np.append(known.labels, labels[sure]),
            ignored=np.vstack(
                [known.ignored, each.boxes[(doubtful | likeliest) & ~sure & ~judged]]
            ),
            complete=True,
        )
        labelled.append(replace(scene, targets=targets))
    return labelled
