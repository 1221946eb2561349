"""Latent-box training: guess each photo's box, fit a classifier to the guesses, and repeat."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Bools, Floats, Ints, sigmoid
from sightlore.common.boxes import containment, iou
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.training.logistic import Prior, fit_logistic
from sightlore.concepts.training.presence import estimate_presence, has_background

HARD_NEGATIVES = 2500
FOLDS = 3
ROUNDS = 2
# How much the other regions of a photo that shows the concept count as background.
SECOND_BOX_WEIGHT = 0.3
PART_OR_GROUP_WEIGHT = 0.5
ELSEWHERE_WEIGHT = 1.5  # only when there are no background photos


@dataclass(frozen=True)
class Start:
    prior: Prior
    logits: Floats  # (photos, regions), from which the first boxes are guessed
    guessed: Bools  # (photos,), those for which the logits mean something
    rounds: int = ROUNDS


@dataclass(frozen=True)
class Samples:
    photos: Ints
    regions: Ints
    targets: Floats
    weights: Floats

    def fit(self, regions: Regions, prior: Prior) -> Floats:
        features = regions.features[self.photos, self.regions]
        return fit_logistic(features, self.targets, self.weights, prior)

    def take(self, chosen: Ints) -> "Samples":
        return Samples(*(values[chosen] for values in vars(self).values()))

    def joined(self, other: "Samples") -> "Samples":
        return Samples(*map(np.append, vars(self).values(), vars(other).values()))


def train(regions: Regions, named: Bools, start: Start, using: Bools | None = None) -> Floats:
    using = np.ones(len(regions), bool) if using is None else using
    first = mine_samples(regions, start.logits, named, using & start.guessed)
    weights = first.fit(regions, start.prior)
    for _ in range(start.rounds - 1):
        examples = mine_samples(regions, regions.logits(weights), named, using)
        weights = examples.fit(regions, start.prior)
    return weights


def held_out_logits(regions: Regions, named: Bools, start: Start) -> Floats:
    """Each photo's logits, from a classifier that was trained without it."""
    folds = np.where(named, named.cumsum(), (~named).cumsum()) % FOLDS
    logits = np.empty_like(start.logits)
    for fold in range(FOLDS):
        weights = train(regions, named, start, using=folds != fold)
        logits[folds == fold] = regions.logits(weights)[folds == fold]
    return logits


def mine_samples(
    regions: Regions, all_logits: Floats, all_named: Bools, using: Bools | None = None
) -> Samples:
    """Each photo's best region, as sure as the photo is, and the hardest background."""
    photos = np.arange(len(regions)) if using is None else np.flatnonzero(using)
    logits, boxes, named = all_logits[photos], regions.boxes[photos], all_named[photos]
    best = np.arange(len(photos)), logits.argmax(axis=1)
    presence = estimate_presence(logits[best], named)
    shown = presence.chance[:, None]

    best_box = boxes[best][:, None]
    unlikely = 1 - sigmoid(presence.slope * (logits - presence.middle - 0.5))
    nested = np.maximum(containment(boxes, best_box)[..., 0], containment(best_box, boxes)[:, 0])
    # Regions elsewhere may be further instances, so they are used only for want of better.
    elsewhere = 0 if has_background(all_named) else ELSEWHERE_WEIGHT * (unlikely > 0.8)
    against = np.where(nested > 0.8, PART_OR_GROUP_WEIGHT * unlikely, elsewhere)
    against[iou(best_box, boxes)[:, 0] > 0.5] = SECOND_BOX_WEIGHT
    against[best] = 0
    positive = np.zeros_like(against)
    positive[best] = presence.chance
    weights = positive + shown * against + 1 - shown

    is_positive = positive > 0.02
    hardness = np.where(is_positive, np.inf, logits + np.log(weights + 1e-9)).ravel()
    count = min(len(hardness) - 1, HARD_NEGATIVES + int(is_positive.sum()))
    chosen = np.unravel_index(np.sort(np.argpartition(-hardness, count)[:count]), logits.shape)
    targets = positive[chosen] / np.maximum(weights[chosen], 1e-9)
    return Samples(photos[chosen[0]], chosen[1], targets, weights[chosen])
