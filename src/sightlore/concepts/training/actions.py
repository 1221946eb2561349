"""Learning actions: find the actors by their noun, and learn what tells apart those who act."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Bools, Floats, sigmoid
from sightlore.common.boxes import area
from sightlore.concepts.detection.actions import ActionHead, action_features
from sightlore.concepts.detection.detector import Qualifier
from sightlore.concepts.detection.suppression import Overlaps, suppress_duplicates
from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.features.linear import Calibration, Linear
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.text.general import PROPS
from sightlore.concepts.text.names import actor_of, attachment_of
from sightlore.concepts.text.vocabulary import is_in_group
from sightlore.concepts.text.words import Term, is_content, split_words
from sightlore.concepts.training.grounding import Grounding
from sightlore.concepts.training.logistic import Prior, fit_logistic
from sightlore.concepts.training.nouns import nouns_of
from sightlore.concepts.training.presence import has_background
from sightlore.concepts.training.ranking import area_under_curve
from sightlore.concepts.training.samples import Regulariser
from sightlore.concepts.training.selection import MIN_PHOTOS
from sightlore.concepts.training.text_query import is_known, zero_shot_classifier

ACTORS_A_PHOTO = 4
PRESENT_PROPS = 50  # the nouns that the collection shows most join the usual props
BLOCK_WEIGHTS = (1.8, 1.0, 0.7, 0.6, 1.2, 1.5)  # itself, near, held, scene, props, prominence
FAINT_ACTORS = 0.02  # the share of photos whose best actor is given less than even odds
IDLE_LOGIT = 1.4  # more people do none of the actions than a folder of them suggests
KEY_PROP_AUC, MISSING_PROP_COST = 0.85, 3.0
FAINT_PROPS = 0.3  # the share of an action's photos in which its key prop costs some score
L2 = 1 / 30  # on blocks that are scaled to those weights


@dataclass(frozen=True)
class Qualified:
    """A concept that is a noun, narrowed by an action or a distinction."""

    noun: str
    grounding: Grounding  # of the noun
    head: Qualifier


def learn_actions(
    named: Mapping[Term, Bools], table: RegionTable, encoder: Encoder
) -> dict[Term, Qualified]:
    """Those of the terms that name an action, and have photos with and without it."""
    by_actor: dict[str, list[Term]] = {}
    for term, marks in named.items():
        actor = None if attachment_of(term) else actor_of(term)
        if actor and marks.sum() >= MIN_PHOTOS and has_background(marks):
            # The encoder finds a person far better than a chef.
            by_actor.setdefault("person" if is_in_group(actor, "human") else actor, []).append(term)
    actions, scales, text = {}, encoder.scales, encoder.scales.text
    for actor, terms in by_actor.items():
        classifier = zero_shot_classifier(encoder.queries([actor])[0], text)
        best = table.max_by_photo(table.logits(classifier))
        if not (terms := [term for term in terms if is_known(best[named[term]], text)]):
            continue
        acting, faintest = np.stack([named[term] for term in terms], axis=1), text.known - 1
        middle = np.quantile(best[acting.any(axis=1)], FAINT_ACTORS).clip(faintest, text.likely)
        calibration = Calibration(text.actor_slope, float(middle))
        words = (word for term in terms for word in split_words(term.name)[1:])
        vocabulary = nouns_of(encoder)
        common = vocabulary.present(table, np.arange(table.photo_count), PRESENT_PROPS)
        nouns = [*(vocabulary.names[k] for k in common), *PROPS, *filter(is_content, words)]
        props = encoder.queries(list(dict.fromkeys(nouns)), quick=True)
        present = table.max_by_photo(table.logits(props))
        classifiers = _train(table, calibration.apply(classifier), props, acting)
        regulariser = Regulariser.toward(classifier, scales.l2_from_text, scales)
        for k, term in enumerate(terms):
            shown = named[term] & (best > faintest)
            grounding = Grounding(classifier, regulariser, named[term], shown, calibration, True)
            # One can phone while walking, if the photos' text says so. Such actions are no rivals.
            rivals = np.flatnonzero(acting[named[term]].mean(axis=0) < 0.1)
            key_prop = _key_prop(props, present, named[term], text.sure)
            head = ActionHead(props, classifiers[[k, *rivals]], key_prop)
            actions[term] = Qualified(actor, grounding, head)
    return actions


def _key_prop(props: Linear, present: Floats, named: Bools, sure: float) -> Linear | None:
    """The one thing that gives the action's photos away, if there is one. Without it, a folder in
    which only people who phone are indoors would teach that being indoors is phoning."""
    aucs = area_under_curve(present, np.broadcast_to(named[:, None], present.shape))
    if aucs.max() < KEY_PROP_AUC:
        return None
    usual = min(sure, float(np.quantile(present[named, aucs.argmax()], FAINT_PROPS)))
    return Calibration(MISSING_PROP_COST, usual).apply(props[aucs.argmax()])


def _train(table: RegionTable, actor: Linear, props: Linear, named: Bools) -> Linear:
    """`named` is (photos, actions). A text is taken to be about the most prominent actor."""
    by_photo, targets = [], []
    for photo, marks in enumerate(named):
        regions = table.of_photo(photo)
        logits = regions.logits(actor)
        kept = suppress_duplicates(Overlaps.of(regions.boxes), logits)[1]
        chosen = np.argsort(-kept)[: np.clip((kept > -0.5).sum(), 1, ACTORS_A_PHOTO)]
        chosen = chosen[np.argsort(-sigmoid(kept[chosen]) * area(regions.boxes[chosen]) ** 0.7)]
        by_photo.append([block[chosen] for block in action_features(regions, logits, props)])
        targets.append(np.outer(np.arange(len(chosen)) == 0, marks))
    blocks = [np.vstack(block) for block in zip(*by_photo, strict=True)]
    gain = np.concatenate(
        [w * _gain(block) for w, block in zip(BLOCK_WEIGHTS, blocks, strict=True)]
    )
    inputs, weights = np.hstack(blocks) * gain, np.ones(len(blocks[0]))
    prior = Prior(Linear(0 * gain, np.zeros(())), np.full(len(gain), L2), iterations=200)
    fitted = Linear.stack(
        [
            fit_logistic(inputs, own, weights, prior)
            for own in np.vstack(targets, dtype=np.float32).T
        ]
    )
    return Linear(fitted.weight * gain[:, None], fitted.bias - IDLE_LOGIT)


def _gain(block: Floats) -> Floats:
    """It evens out the columns, and gives the whole block a spread of one."""
    spreads = block.std(axis=0) + 1e-6
    gain = 1 / (spreads + spreads.mean())
    return np.asarray(gain / np.linalg.norm(spreads * gain))
