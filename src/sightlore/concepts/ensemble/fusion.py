"""From each member's candidates in one tile to labelled boxes. An export traces this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Floats, Ints, matmul, namespace, sigmoid
from sightlore.common.boxes import iou, nms
from sightlore.concepts.detection.objects import FEWEST_CANDIDATES
from sightlore.concepts.ensemble.settings import EnsembleSettings

MOST_CANDIDATES, FEWEST = 600, 40  # of a member, in a tile
FAINT = 0.03  # beyond the fewest, candidates below this score are not worth their time
AGREEING_IOU = (0.3, 0.7)  # over which one member's box comes to vouch for another's
VOTING_IOU, SAME_OBJECT_IOU = 0.6, 0.45
RIVAL_IOU = 0.7  # two concepts' boxes this close claim one object
RUNNER_UP = (0.4, 0.09)  # the loser's score stays under the first, plus the second times itself


@dataclass(frozen=True)
class Candidates:
    boxes: Floats  # (candidates, 4), as fractions of the tile
    scores: Floats  # (candidates, concepts)

    def likeliest(self) -> "Candidates":
        xp = namespace(self.boxes)
        order = xp.argsort(-(best := xp.max(self.scores, axis=1)))[:MOST_CANDIDATES]
        kept = order[(xp.take(best, order) > FAINT) | (_ranks(order) <= FEWEST)]
        return Candidates(xp.take(self.boxes, kept, axis=0), xp.take(self.scores, kept, axis=0))


@dataclass(frozen=True)
class Labelled:
    """A box that was suppressed may remain, with a score of 0."""

    boxes: Floats
    scores: Floats
    labels: Ints

    @classmethod
    def joined(cls, parts: Sequence["Labelled"]) -> "Labelled":
        xp = namespace(parts[0].boxes)
        return cls(
            *(xp.concat(column) for column in zip(*(vars(p).values() for p in parts), strict=True))
        )

    def take(self, rows: Ints) -> "Labelled":
        xp = namespace(self.boxes)
        return Labelled(*(xp.take(column, rows, axis=0) for column in vars(self).values()))

    def where(self, mask: np.ndarray) -> "Labelled":
        return self.take(namespace(self.boxes).nonzero(mask)[0])


def fuse(members: Mapping[str, Candidates], shares: Mapping[str, Sequence[float]]) -> Labelled:
    """Every member scores every candidate, by its own boxes there. It is not yet calibrated."""
    likeliest = {name: each.likeliest() for name, each in members.items()}
    xp = namespace(next(iter(likeliest.values())).boxes)
    boxes, (low, high) = xp.concat([each.boxes for each in likeliest.values()]), AGREEING_IOU
    overlaps = iou(boxes, boxes)
    agreement = {
        name: xp.clip((iou(boxes, each.boxes) - low) / (high - low), 0.0, 1.0)
        for name, each in likeliest.items()
    }
    by_concept = []
    for concept in range(len(next(iter(shares.values())))):
        scores = sum(
            shares[name][concept] * xp.max(agreement[name] * each.scores[:, concept], axis=1)
            for name, each in likeliest.items()
        )
        # A box votes as strongly as its own member backs it.
        own = xp.concat(
            [shares[name][concept] * each.scores[:, concept] for name, each in likeliest.items()]
        )
        order = xp.argsort(-scores)
        order = order[(xp.take(scores, order) > FAINT) | (_ranks(order) <= 2 * FEWEST)]
        votes = (xp.take(overlaps, order, axis=0) > VOTING_IOU) * (own * own) + 1e-20
        voted = matmul(votes, boxes) / xp.sum(votes, axis=1, keepdims=True)
        found = suppress_by_label(
            Labelled(voted, xp.take(scores, order), xp.zeros_like(order) + concept)
        )
        by_concept.append(found.where((found.scores > 0) | (_ranks(order) <= FEWEST_CANDIDATES)))
    return Labelled.joined(by_concept)


def suppress_by_label(found: Labelled) -> Labelled:
    xp = namespace(found.boxes)
    apart = found.boxes + 2 * xp.astype(found.labels, xp.float32)[:, None]
    return Labelled(
        found.boxes, found.scores * nms(apart, found.scores, SAME_OBJECT_IOU), found.labels
    )


def decide(found: Labelled, settings: EnsembleSettings) -> Labelled:
    """Calibrate scores and sizes, and give each object to one concept, unless two may nest."""
    xp, labels = namespace(found.boxes), found.labels
    middles = xp.take(xp.asarray(settings.middles, dtype=xp.float32), labels)
    scores = sigmoid(settings.slope * (logit(found.scores) - middles)) * (found.scores > 0)
    if len(settings.concepts) > 1:
        exclusive = xp.asarray(np.logical_not(settings.nested).astype(np.float32))
        rivals = xp.take(xp.take(exclusive, labels, axis=0), labels, axis=1) > 0
        beaten = rivals & (iou(found.boxes, found.boxes) > RIVAL_IOU) & (scores > scores[:, None])
        capped = xp.minimum(scores, RUNNER_UP[0] + RUNNER_UP[1] * scores)
        scores = xp.where(xp.any(beaten, axis=1), capped, scores)
    margins = (settings.stretch - 1) / 2 * (found.boxes[:, 2:] - found.boxes[:, :2])
    boxes = xp.clip(found.boxes + xp.concat([-margins, margins], axis=1), 0.0, 1.0)
    return Labelled(boxes, scores, labels)


def logit(scores: Floats) -> Floats:
    xp = namespace(scores)
    inside = xp.clip(scores, 1e-6, 1 - 1e-6)
    logits: Floats = xp.log(inside / (1 - inside))
    return logits


def _ranks(order: Ints) -> Ints:
    """From 1."""
    xp = namespace(order)
    ranks: Ints = xp.cumulative_sum(xp.ones_like(order))
    return ranks
