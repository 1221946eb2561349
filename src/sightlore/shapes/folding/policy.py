"""A policy by behavioural cloning: the probability of each fold, and of stopping.

A score says which states look finished. It cannot say that sleeves go in before the body is
halved, so that is learned here, as a softmax over what each choice would do to the cloth.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from sightlore.common.arrays import Bools, Floats
from sightlore.shapes.folding.simulator import SIDE, Fold, iou, successors

EXPLAINED_IOU = 0.85
EXPLAINED_SHARE = 0.7
FOLD_FEATURES = 19
L2_PENALTY = 0.05


def demonstrated_folds(demonstrations: Sequence[Bools]) -> list[list[Fold | None]] | None:
    """The fold that explains each step, or None if these are not demonstrations of folding."""
    folds: list[list[Fold | None]] = []
    for states in demonstrations:
        folds.append([])
        for before, after in pairwise(states):
            fits = {fold: iou(made, after) for fold, made in successors(before).items()}
            best = max(fits, key=fits.__getitem__, default=None)
            unfolded = max(EXPLAINED_IOU, iou(before, after)) if after.any() else 1
            folds[-1].append(best if best and fits[best] > unfolded else None)
    explained = np.mean([fold is not None for each in folds for fold in each])
    return folds if explained >= EXPLAINED_SHARE else None


def fit_policy(demonstrations: Sequence[Bools], folds: Sequence[Sequence[Fold | None]]) -> Floats:
    choices, made = [], []
    for states, steps in zip(demonstrations, folds, strict=True):
        for k, state in enumerate(states):
            options = successors(state)
            if k == len(steps) or steps[k] in options:
                choices.append(_features(state, options))
                made.append([*options, None].index([*steps, None][k]))

    def loss(weights: Floats) -> tuple[float, Floats]:
        total, gradient = L2_PENALTY * weights @ weights, 2 * L2_PENALTY * weights
        for features, chosen in zip(choices, made, strict=True):
            log_probs = log_softmax(features @ weights)
            total -= log_probs[chosen]
            gradient += np.exp(log_probs) @ features - features[chosen]
        return float(total), gradient

    return np.asarray(minimize(loss, np.zeros(choices[0].shape[1]), jac=True, method="L-BFGS-B").x)


def log_probabilities(policy: Floats, cloth: Bools, options: dict[Fold, Bools]) -> Floats:
    """One for each option, and then one for stopping."""
    return np.asarray(log_softmax(_features(cloth, options) @ policy))


def _features(cloth: Bools, options: dict[Fold, Bools]) -> Floats:
    """(options + 1, features)"""
    area, fill, width, height = _measure(cloth)
    size = np.log(area / SIDE**2) + 2.3
    stopping = [
        1,
        2 * size,
        3 * np.log(max(width, height) / 32),
        3 * (fill - 0.9),
        abs(np.log(width / height)),
    ]
    rows, symmetry = [], _symmetry(cloth)
    for fold, after in options.items():
        across = fold.axis == "row"
        new_area, new_fill, new_width, new_height = _measure(after)
        flap = np.count_nonzero(cloth & ~after)
        overhang = np.count_nonzero(after & ~cloth) / flap
        kept = new_height / height if across else new_width / width
        shape = np.log(new_width / new_height)
        effects = [
            new_area / area - 0.7,
            (kept - 0.6) ** 2 * 3,
            overhang,
            new_fill - fill,
            flap / area,
        ]
        rows.append(
            [
                *effects,
                *(effect * across for effect in effects),
                across,
                across * (fill - 0.8) * 3,
                across * np.log(width / height),
                shape**2 / 2,
                2 * (_symmetry(after) - symmetry),
                fold.line == SIDE // 2,
                across * (symmetry - 0.9) * 4,
                np.log(min(new_width, new_height) / 20) ** 2,
                new_fill * (fill - 0.8) * 5,
            ]
        )
    features = np.zeros((len(rows) + 1, FOLD_FEATURES + len(stopping)))
    features[:-1, :FOLD_FEATURES], features[-1, FOLD_FEATURES:] = (
        np.reshape(rows, (-1, FOLD_FEATURES)),
        stopping,
    )
    return features


def _symmetry(cloth: Bools) -> float:
    columns = np.flatnonzero(cloth.any(axis=0))
    box = cloth[:, columns[0] : columns[-1] + 1]
    return iou(box, box[:, ::-1])


def _measure(cloth: Bools) -> tuple[int, float, int, int]:
    """Area, the share of its box that it fills, width and height."""
    width, height = (int(np.ptp(np.flatnonzero(cloth.any(axis=axis)))) + 1 for axis in (0, 1))
    area = int(np.count_nonzero(cloth))
    return area, area / (width * height), width, height
