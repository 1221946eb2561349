"""Latent-box training: guess each photo's box, fit a classifier to the guesses, and repeat."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Bools, Floats, Ints, sigmoid
from sightlore.common.boxes import containment, iou
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.training.presence import estimate_presence, has_background
from sightlore.concepts.training.samples import Regulariser, Samples

MINED_NEGATIVES = 2500
FOLDS = 3
ROUNDS = 2
LEAST_CHANCE = 0.02  # that a photo shows the concept, for it to count
CONTENDERS, REACH = 4 * MINED_NEGATIVES, 0.5  # rows in all; and logits under a photo's best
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


def train(table: RegionTable, named: Bools, start: Initialisation) -> Linear:
    samples = mine_samples(table, start.logits, named, start.scored)
    for _ in range(start.rounds - 1):
        logits = table.logits(samples.fit(table, start.regulariser))
        samples = mine_samples(table, logits, named)
    return samples.fit(table, start.regulariser)


def held_out_best(table: RegionTable, named: Bools, start: Initialisation) -> tuple[Ints, Floats]:
    """Each photo's best row and its logit, by a classifier that was trained without that photo."""
    folds = np.where(named, named.cumsum(), (~named).cumsum()) % FOLDS

    def fit(table: RegionTable, logits: Floats, using: Bools) -> Linear:
        return mine_samples(table, logits, named, using).fit(table, start.regulariser)

    first = [fit(table, start.logits, (folds != fold) & start.scored) for fold in range(FOLDS)]
    rows = contenders(table, table.logits(1 / FOLDS * sum(first[1:], first[0])))
    table, logits = table.take(rows), np.empty(len(rows), np.float32)
    for fold, classifier in enumerate(first):
        for _ in range(start.rounds - 1):
            classifier = fit(table, table.logits(classifier), folds != fold)
        held = (folds == fold)[table.photos]
        logits[held] = table.logits(classifier)[held]
    best = table.argmax_by_photo(logits)
    return rows[best], logits[best]


def contenders(table: RegionTable, logits: Floats) -> Ints:
    """The rows that further training could make a photo's best, or a hard negative. Reading all
    of the table in each round would take most of the time."""
    hard = np.partition(logits, rank := max(len(logits) - CONTENDERS, 0))[rank]
    return np.flatnonzero(
        logits >= (table.max_by_photo(logits) - REACH).clip(max=hard)[table.photos]
    )


def mine_samples(
    table: RegionTable, logits: Floats, named: Bools, using: Bools | None = None
) -> Samples:
    """Each photo's best region, as sure as the photo is, and the hardest background."""
    using = np.ones(len(named), bool) if using is None else using
    best = table.argmax_by_photo(logits)
    presence = estimate_presence(logits[best[using]], named[using])
    chances = np.zeros(len(named))
    chances[using] = presence.chance
    rows = table.rows_of(np.flatnonzero(chances > LEAST_CHANCE))  # the others are all background
    shown, own_best = chances[table.photos[rows]], best[table.photos[rows]]

    boxes, best_boxes = table.boxes[rows, None], table.boxes[own_best, None]  # (rows, 1, 4)
    nested = np.maximum(containment(boxes, best_boxes), containment(best_boxes, boxes)).ravel()
    unlikely = 1 - sigmoid(presence.slope * (logits[rows] - presence.middle - 0.5))
    # Regions elsewhere may be further instances, so they are used only for want of better.
    elsewhere = 0 if has_background(named) else ELSEWHERE_WEIGHT * (unlikely > 0.8)
    against = np.where(nested > 0.8, PART_OR_GROUP_WEIGHT * unlikely, elsewhere)
    against[iou(best_boxes, boxes).ravel() > 0.5] = SECOND_BOX_WEIGHT
    positive, weights = np.zeros_like(logits), np.ones_like(logits)
    positive[rows] = shown * (rows == own_best)
    weights[rows] = shown * np.where(rows == own_best, 1, against) + 1 - shown

    used = np.flatnonzero(using[table.photos])
    hardness = np.where(positive > 0, np.inf, logits + np.log(weights + 1e-9))[used]
    count = min(len(used) - 1, MINED_NEGATIVES + int((positive > 0).sum()))
    chosen = used[np.sort(np.argpartition(-hardness, count)[:count])]
    return Samples(chosen, positive[chosen] / np.maximum(weights[chosen], 1e-9), weights[chosen])
