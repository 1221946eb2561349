"""Judging the ensemble on photos that it has not been trained on."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize

from sightlore.common.arrays import Floats, sigmoid
from sightlore.common.boxes import area, iou
from sightlore.common.defaults import MIN_SCORE
from sightlore.concepts.datasets.matching import IGNORED, average_precision
from sightlore.concepts.ensemble.fusion import Candidates, Labelled, fuse, logit
from sightlore.concepts.training.supervision import Outcomes, judge
from sightlore.concepts.tuning.pseudo_labels import score_at_count
from sightlore.concepts.tuning.scenes import Scene

HELD_OUT_SHARE, MOST_HELD_OUT = 0.25, 20
FEWEST_COMPLETE = 4
SHARPNESS = 2  # a member's share goes as this power of its average precision
POOLED_BOXES = 20  # a concept's own average precision counts as much as the mean at this many
USELESS = 0.15  # a member with no larger share in any concept is not worth its time
# The usual calibration, and how far the middles stray from it: together, and each alone.
SLOPE, MIDDLE = 1.8, -0.6
SHARED_LEEWAY, OWN_LEEWAY = 0.3, 0.25
SAME_THING_IOU, PRIOR_SIZES = 0.3, 10  # the second counts as so many boxes of just the right size
THRESHOLDS = (0.25, 0.6)  # the least and the greatest chance that may become a score of 0.5


def hold_out(scenes: Sequence[Scene], concepts: int) -> list[Scene]:
    """Complete scenes that show every concept if they can, and leave most of each to train on."""
    complete = [scene for scene in scenes if scene.targets.complete]
    if len(complete) < FEWEST_COMPLETE:
        return []
    counts = np.array([np.bincount(s.targets.labels, minlength=concepts) for s in complete])
    totals = np.bincount(np.concatenate([s.targets.labels for s in scenes]), minlength=concepts)
    chosen: list[int] = []
    for _ in range(min(MOST_HELD_OUT, round(HELD_OUT_SHARE * len(complete) + 0.01))):
        shares = (counts[chosen].sum(axis=0) + counts) / np.maximum(totals, 1)
        cost = np.where(
            shares.max(axis=1) > 0.5, np.inf, ((shares - HELD_OUT_SHARE) ** 2).sum(axis=1)
        )
        cost[chosen] = np.inf
        if np.isfinite(cost.min()):
            chosen.append(int(cost.argmin()))
    return [complete[k] for k in chosen]


def outcomes_of(
    found: Sequence[Labelled], scenes: Sequence[Scene], concepts: int
) -> list[Outcomes]:
    return [
        Outcomes.joined(
            judge(own.boxes, own.scores, scene.targets, label)
            for each, scene in zip(found, scenes, strict=True)
            for own in [each.where((each.labels == label) & (each.scores > 0))]
        )
        for label in range(concepts)
    ]


def choose_shares(
    candidates: Sequence[Mapping[str, Candidates]], scenes: Sequence[Scene], concepts: int
) -> dict[str, list[float]]:
    merits = {}
    for name in candidates[0]:
        alone = [fuse({name: each[name]}, {name: [1.0] * concepts}) for each in candidates]
        outcomes = outcomes_of(alone, scenes, concepts)
        wanted = np.array([each.wanted for each in outcomes])
        own = np.array([average_precision(o.scores, o.right, o.wanted, 101) for o in outcomes])
        pooled = np.average(own, weights=np.sqrt(wanted) + 1e-9)
        merits[name] = (
            (wanted * own + POOLED_BOXES * pooled) / (wanted + POOLED_BOXES) + 0.05
        ) ** SHARPNESS
    useful = {name: m for name, m in merits.items() if (m / sum(merits.values())).max() > USELESS}
    return {name: (merit / sum(useful.values())).tolist() for name, merit in useful.items()}


def calibrate(outcomes: Sequence[Outcomes]) -> list[float]:
    """Each concept's middle. A few photos say little, so all stay near the usual one."""
    judged = [each.right != IGNORED for each in outcomes]
    logits = np.concatenate([logit(o.scores[k]) for o, k in zip(outcomes, judged, strict=True)])
    right = np.concatenate([o.right[k] for o, k in zip(outcomes, judged, strict=True)])
    labels = np.arange(len(outcomes)).repeat([k.sum() for k in judged])
    leeway = np.append(SHARED_LEEWAY, np.full(len(outcomes), OWN_LEEWAY))

    def loss(shifts: Floats) -> tuple[float, Floats]:
        odds = SLOPE * (logits - MIDDLE - shifts[0] - shifts[1:][labels])
        # Boxes of one photo are far from independent, so each counts a quarter.
        errors = np.bincount(labels, SLOPE * (right - sigmoid(odds)), len(outcomes)) / 4
        value = (np.logaddexp(0, odds) - right * odds).sum() / 4 + (
            (shifts / leeway) ** 2
        ).sum() / 2
        return float(value), np.append(errors.sum(), errors) + shifts / leeway**2

    shifts = minimize(loss, np.zeros(len(leeway)), jac=True, method="L-BFGS-B").x
    middles: list[float] = (MIDDLE + shifts[0] + shifts[1:]).tolist()
    return middles


def choose_stretch(found: Sequence[Labelled], scenes: Sequence[Scene]) -> float:
    """By how much the true boxes' sides are longer. Training on its own boxes compounds a
    detector's bias, most where people leave a margin around a thing."""
    ratios = [np.zeros(0)]
    for each, scene in zip(found, scenes, strict=True):
        sure, true = each.boxes[each.scores > MIN_SCORE], scene.targets.boxes
        if len(sure):
            met = (overlaps := iou(true, sure)).max(axis=1) > SAME_THING_IOU
            ratios.append(np.log(area(true[met]) / area(sure[overlaps[met].argmax(axis=1)])) / 2)
    count = len(joined := np.concatenate(ratios))
    return float(np.exp(np.median(joined) * count / (count + PRIOR_SIZES))) if count else 1.0


def choose_threshold(f1: float, unboxed: Sequence[Labelled], usual_count: float) -> float:
    """The chance at which the unboxed tiles have as many boxes as the complete ones. People often
    box the photos that show most, so it is never under half the held-out F1, which is the best
    threshold for true chances (Lipton, Elkan and Naryanaswamy 2014)."""
    low, high = max(THRESHOLDS[0], f1 / 2), THRESHOLDS[1]
    if not unboxed:
        return (low + high) / 2
    return float(np.clip(score_at_count(unboxed, usual_count), low, high))
