"""Learning actions: find the actors by their noun, and learn what tells apart those who act."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Bools, Floats, sigmoid
from sightlore.common.boxes import area
from sightlore.concepts.detection.actions import situations
from sightlore.concepts.detection.suppression import suppress_duplicates
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.text.general import EVERYDAY_NOUNS, PROPS
from sightlore.concepts.text.kinds import actor_of
from sightlore.concepts.text.words import Term, is_content, split_words
from sightlore.concepts.training.grounding import MIN_PHOTOS, Grounding
from sightlore.concepts.training.logistic import FIRM_PULL, Prior, fit_logistic
from sightlore.concepts.training.presence import has_background
from sightlore.concepts.training.text_query import KNOWN_LOGIT, SEEN_LOGIT, word_weights

ACTORS_A_PHOTO = 4
BLOCK_WEIGHTS = (1.8, 1.0, 0.7, 0.6, 1.2, 1.5)  # itself, near, held, scene, props, prominence
FAINT_ACTORS = 0.02  # the share of photos whose best actor is given less than even odds
ACTOR_SLOPE = 4.0
IDLE_LOGIT = 1.0  # more people do none of the actions than a folder of them suggests
PULL = 1 / 30


@dataclass(frozen=True)
class Action:
    actor: str
    grounding: Grounding  # of the actor
    props: Floats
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
        acting = np.any([named[term] for term in terms], axis=0)
        middle = float(np.quantile(best[acting], FAINT_ACTORS).clip(KNOWN_LOGIT - 1, SEEN_LOGIT))
        groundings = [
            Grounding(
                weights,
                Prior(weights, FIRM_PULL),
                named[t],
                named[t] & (best > KNOWN_LOGIT - 1),
                ACTOR_SLOPE,
                middle,
                True,
                False,
            )
            for t in terms
        ]
        logits = regions.logits(groundings[0].calibrated(weights))
        words = (word for term in terms for word in split_words(term.name)[1:])
        nouns = [*EVERYDAY_NOUNS, *PROPS, *filter(is_content, words)]
        props = encoder.queries(list(dict.fromkeys(nouns)), quick=True)
        judges = _train_judges(regions, logits, props, np.stack([named[t] for t in terms], axis=1))
        for k, (term, grounding) in enumerate(zip(terms, groundings, strict=True)):
            # One can phone while walking, if the photos' text says so. Such actions are no rivals.
            apart = [j for j, other in enumerate(terms) if named[other][named[term]].mean() < 0.1]
            actions[term] = Action(actor, grounding, props, judges[:, [k, *apart]])
    return actions


def _train_judges(regions: Regions, actor_logits: Floats, props: Floats, named: Bools) -> Floats:
    """`named` is (photos, actions). A text is taken to be about the most prominent actor."""
    rows, owners, leading = [], [], []
    for photo, logits in enumerate(actor_logits):
        seen = regions.one(photo)
        kept = suppress_duplicates(seen.boxes, logits)[1]
        chosen = np.argsort(-kept)[: np.clip((kept > -0.5).sum(), 1, ACTORS_A_PHOTO)]
        chosen = chosen[np.argsort(-sigmoid(kept[chosen]) * area(seen.boxes[chosen]) ** 0.7)]
        rows.append(situations(seen, logits, props)[chosen])
        owners += [photo] * len(chosen)
        leading += [True] + [False] * (len(chosen) - 1)
    inputs, leads = np.vstack(rows).astype(np.float32), np.array(leading)
    look = regions.features.shape[-1] - 1
    blocks = np.split(
        inputs.std(axis=0) + 1e-6, np.cumsum([look] * 3 + [regions.scene.shape[-1], props.shape[1]])
    )
    scales = [1 / (block + block.mean()) for block in blocks]
    gain = np.concatenate(
        [
            w * scale / np.linalg.norm(block * scale)
            for w, scale, block in zip(BLOCK_WEIGHTS, scales, blocks, strict=True)
        ]
    )
    prior = Prior(
        np.zeros(inputs.shape[1] + 1, np.float32), PULL, last_two=(PULL, PULL), iterations=200
    )
    weights = np.ones(len(inputs))
    judges = [
        fit_logistic(inputs * gain, (marks & leads).astype(np.float32), weights, prior)
        for marks in named[owners].T
    ]
    stacked = np.stack(judges, axis=1)
    return np.vstack([stacked[:-1] * gain[:, None], stacked[-1] - IDLE_LOGIT], dtype=np.float32)
