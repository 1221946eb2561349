"""Latent-box training: guess each photo's box, fit a classifier to the guesses, and repeat."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Bools, Floats, sigmoid
from sightlore.common.boxes import containment, iou
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.training.presence import estimate_presence, has_background
from sightlore.concepts.training.samples import Regulariser, Samples

MINED_NEGATIVES = 2500
FOLDS = 3
ROUNDS = 2
# How much the other regions of a photo that shows the concept count as background.
SECOND_BOX_WEIGHT = 0.3
PART_OR_GROUP_WEIGHT = 0.5
ELSEWHERE_WEIGHT = 1.5  # only when there are no background photos


@dataclass(frozen=True)
class Initialisation:
    regulariser: Regulariser
    logits: Floats  # (rows,), from which the first boxes are guessed
    scored: Bools  # (photos,), those for which the logits mean something
    rounds: int = ROUNDS


def train(
    table: RegionTable, named: Bools, start: Initialisation, using: Bools | None = None
) -> Linear:
    using = np.ones(len(named), bool) if using is None else using
    samples = mine_samples(table, start.logits, named, using & start.scored)
    for _ in range(start.rounds - 1):
        logits = table.logits(samples.fit(table, start.regulariser))
        samples = mine_samples(table, logits, named, using)
    return samples.fit(table, start.regulariser)


def held_out_logits(table: RegionTable, named: Bools, start: Initialisation) -> Floats:
    """Each region's logit, from a classifier that was trained without its photo."""
    folds = np.where(named, named.cumsum(), (~named).cumsum()) % FOLDS
    logits = np.empty_like(start.logits)
    for fold in range(FOLDS):
        held = (folds == fold)[table.photos]
        logits[held] = table.logits(train(table, named, start, using=folds != fold))[held]
    return logits


def mine_samples(
    table: RegionTable, all_logits: Floats, named: Bools, using: Bools | None = None
) -> Samples:
    """Each photo's best region, as sure as the photo is, and the hardest background."""
    using = np.ones(len(named), bool) if using is None else using
    best = table.argmax_by_photo(all_logits)
    presence = estimate_presence(all_logits[best[using]], named[using])
    rows = np.flatnonzero(using[table.photos])
    photos, logits = table.photos[rows], all_logits[rows]
    shown, is_best = presence.chance[(using.cumsum() - 1)[photos]], rows == best[photos]

    boxes, best_boxes = table.boxes[rows, None], table.boxes[best[photos], None]  # (rows, 1, 4)
    nested = np.maximum(containment(boxes, best_boxes), containment(best_boxes, boxes)).ravel()
    unlikely = 1 - sigmoid(presence.slope * (logits - presence.middle - 0.5))
    # Regions elsewhere may be further instances, so they are used only for want of better.
    elsewhere = 0 if has_background(named) else ELSEWHERE_WEIGHT * (unlikely > 0.8)
    against = np.where(nested > 0.8, PART_OR_GROUP_WEIGHT * unlikely, elsewhere)
    against[iou(best_boxes, boxes).ravel() > 0.5] = SECOND_BOX_WEIGHT
    against[is_best] = 0
    positive = shown * is_best
    weights = positive + shown * against + 1 - shown

    is_positive = positive > 0.02
    hardness = np.where(is_positive, np.inf, logits + np.log(weights + 1e-9))
    count = min(len(hardness) - 1, MINED_NEGATIVES + int(is_positive.sum()))
    chosen = np.sort(np.argpartition(-hardness, count)[:count])
    targets = positive[chosen] / np.maximum(weights[chosen], 1e-9)
    return Samples(rows[chosen], targets, weights[chosen])
