"""Learning actions: find the actors by their noun, and learn what tells apart those who act."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sightlore.arrays import Bools, Floats, sigmoid
from sightlore.boxes import area
from sightlore.concepts.actions import situations
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.learning.grounding import MIN_PHOTOS, USUAL_MIDDLE, USUAL_SLOPE, Grounding
from sightlore.concepts.learning.logistic import FIRM_PULL, Prior, fit_logistic
from sightlore.concepts.learning.presence import has_background
from sightlore.concepts.learning.word import KNOWN_LOGIT, word_weights
from sightlore.concepts.regions import Regions
from sightlore.concepts.suppression import one_box_an_object
from sightlore.concepts.vocabulary.kinds import actor_of
from sightlore.concepts.vocabulary.words import Term

ACTORS_A_PHOTO = 4
BLOCK_WEIGHTS = (1.4, 1.0, 0.7, 0.6, 0.35)  # itself, near, held, scene, prominence
PULL = 1 / 30
BYSTANDER_WEIGHT = 0.3  # in a photo of the action, where they may be doing it too


@dataclass(frozen=True)
class Action:
    actor: str
    grounding: Grounding  # of the actor
    judges: Floats  # see `acting_logits`


def learn_actions(
    named: Mapping[Term, Bools], regions: Regions, encoder: Encoder
) -> dict[Term, Action]:
    """Those of the terms that name an action, and have photos with and without it."""
    by_actor: dict[str, list[Term]] = {}
    for term, marks in named.items():
        if (actor := actor_of(term)) and marks.sum() >= MIN_PHOTOS and has_background(marks):
            by_actor.setdefault(actor, []).append(term)
    actions = {}
    for actor, terms in by_actor.items():
        weights = word_weights(encoder.queries([actor])[:, 0])
        best = regions.logits(weights).max(axis=1)
        if not (terms := [t for t in terms if np.quantile(best[named[t]], 0.6) > KNOWN_LOGIT]):
            continue
        groundings = [
            Grounding(
                weights,
                Prior(weights, FIRM_PULL),
                named[t],
                named[t] & (best > KNOWN_LOGIT - 1),
                USUAL_SLOPE,
                USUAL_MIDDLE - 0.5,
                True,
                False,
            )
            for t in terms
        ]
        logits = regions.logits(groundings[0].calibrated(weights))
        judges = _train_judges(regions, logits, np.stack([named[t] for t in terms], axis=1))
        for k, (term, grounding) in enumerate(zip(terms, groundings, strict=True)):
            # One can phone while walking, if the photos' text says so. Such actions are no rivals.
            apart = [j for j, other in enumerate(terms) if named[other][named[term]].mean() < 0.1]
            actions[term] = Action(actor, grounding, judges[:, [k, *apart]])
    return actions


def _train_judges(regions: Regions, actor_logits: Floats, named: Bools) -> Floats:
    """`named` is (photos, actions). A text is taken to be about the most prominent actor."""
    rows, owners, leading = [], [], []
    for photo, logits in enumerate(actor_logits):
        seen = regions.one(photo)
        kept = one_box_an_object(seen.boxes, logits)[1]
        chosen = np.argsort(-kept)[: np.clip((kept > -0.5).sum(), 1, ACTORS_A_PHOTO)]
        chosen = chosen[np.argsort(-sigmoid(kept[chosen]) * area(seen.boxes[chosen]) ** 0.7)]
        rows.append(situations(seen, logits)[chosen])
        owners += [photo] * len(chosen)
        leading += [True] + [False] * (len(chosen) - 1)
    inputs, leads = np.vstack(rows).astype(np.float32), np.array(leading)
    look = regions.features.shape[-1] - 1
    blocks = np.split(inputs.std(axis=0) + 1e-6, np.cumsum([look] * 3 + [regions.scene.shape[-1]]))
    scales = [1 / (spread + spread.mean()) for spread in blocks]
    gain = np.concatenate(
        [
            w * scale / np.linalg.norm(spread * scale)
            for w, scale, spread in zip(BLOCK_WEIGHTS, scales, blocks, strict=True)
        ]
    )
    prior = Prior(np.zeros(inputs.shape[1] + 1, np.float32), PULL, last_two=(PULL, PULL))
    judges = []
    for marks in named[owners].T:
        weights = np.where(marks & ~leads, BYSTANDER_WEIGHT, 1)
        judges.append(
            fit_logistic(inputs * gain, (marks & leads).astype(np.float32), weights, prior)
        )
    return np.asarray(np.stack(judges, axis=1) * np.append(gain, 1)[:, None], np.float32)
