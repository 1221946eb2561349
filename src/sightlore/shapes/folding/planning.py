"""Choosing folds: greedily, or by beam search."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

from sightlore.common.arrays import Bools, Floats
from sightlore.shapes.folding.policy import log_probabilities
from sightlore.shapes.folding.simulator import FOLDS, Fold, centred, successors

MAX_FOLDS = 8
BEAM_WIDTH = 6
LEAST_GAIN = 0.02  # in score; a fold that adds less is not worth making
# A unit of score as a log probability: beside a learned policy, and without one.
SCORE_WEIGHT, LONE_SCORE_WEIGHT = 4.0, 40.0
LENGTH_BONUS = 1.0  # in logs; a product of probabilities would otherwise favour short plans
# Against 1 for an end that overlaps the other plans' ends.
FOLD_VOTES_WEIGHT, FIRST_FOLD_WEIGHT = 0.3, 0.6
Scores = Callable[[Bools], Floats]  # of states (n, 84, 84)


@dataclass(frozen=True)
class Rollout:
    folds: tuple[Fold, ...]
    cloth: Bools
    log_probability: float


def plan_greedily(cloth: Bools, scores: Scores, finished: float) -> tuple[Fold, ...]:
    """The paper's policy. It stops at the score `finished`, or when no fold raises the score."""
    folds: list[Fold] = []
    score = scores(cloth[None])[0]
    while score < finished and len(folds) < MAX_FOLDS and (options := successors(cloth)):
        after = scores(np.stack(list(options.values())))
        if after.max() < score + LEAST_GAIN:
            break
        folds.append(list(options)[after.argmax()])
        cloth, score = options[folds[-1]], after.max()
    return tuple(folds)


def plan_ahead(
    cloth: Bools, scores: Scores, finished: float, policy: Floats | None
) -> tuple[Fold, ...]:
    """Of the plans that a beam search finds, the one that agrees most with the likely others."""
    plans = _likely_plans(cloth, scores, finished, policy)
    probabilities = softmax([plan.log_probability for plan in plans])
    ends = np.stack([centred(plan.cloth).ravel() for plan in plans]).astype(np.float32)
    shared, areas = ends @ ends.T, ends.sum(axis=1)
    consensus = (shared / (areas + areas[:, None] - shared)) @ probabilities
    uses = np.array([[fold in plan.folds for fold in FOLDS] for plan in plans])
    votes = dict(zip(FOLDS, probabilities @ uses, strict=True))
    usual = [np.mean([votes[fold] for fold in plan.folds] or [probabilities[0]]) for plan in plans]
    first = [votes[plan.folds[0]] if plan.folds else probabilities[0] for plan in plans]
    merit = consensus + FOLD_VOTES_WEIGHT * np.array(usual) + FIRST_FOLD_WEIGHT * np.array(first)
    return plans[int(merit.argmax())].folds


def _likely_plans(
    cloth: Bools, scores: Scores, finished: float, policy: Floats | None
) -> list[Rollout]:
    """The first makes no fold."""
    beam, ended, known = [Rollout((), cloth, 0.0)], [], {}
    for _ in range(MAX_FOLDS + 1):
        longer: list[Rollout] = []
        for rollout in beam:
            if (key := rollout.cloth.tobytes()) not in known:
                known[key] = _choices(rollout.cloth, scores, finished, policy)
            options, log_probs = known[key][0], rollout.log_probability + known[key][1]
            ended.append(Rollout(rollout.folds, rollout.cloth, log_probs[-1]))
            longer += [
                Rollout((*rollout.folds, f), after, c)
                for (f, after), c in zip(options.items(), log_probs, strict=False)
            ]
        likeliest = max(plan.log_probability for plan in ended)
        beam = sorted(longer, key=lambda rollout: -rollout.log_probability)[:BEAM_WIDTH]
        if not (beam := [rollout for rollout in beam if rollout.log_probability > likeliest - 2]):
            break
    return ended


def _choices(
    cloth: Bools, scores: Scores, finished: float, policy: Floats | None
) -> tuple[dict[Fold, Bools], Floats]:
    """The folds worth scoring, and the log probability of each and then of stopping."""
    options, weight = successors(cloth), LONE_SCORE_WEIGHT
    prior = np.append(np.full(len(options), -weight * LEAST_GAIN), 0)
    if policy is not None:
        weight, log_probs = SCORE_WEIGHT, log_probabilities(policy, cloth, options)
        likely = np.argsort(-log_probs[:-1], kind="stable")[:BEAM_WIDTH]
        options = dict(list(options.items())[k] for k in likely)
        prior = np.append(log_probs[likely] + LENGTH_BONUS, log_probs[-1])
    # Past `finished`, a higher score only means smaller than any demonstration ended.
    capped = np.minimum(scores(np.stack([*options.values(), cloth])), finished + LEAST_GAIN)
    return options, log_softmax(prior + weight * capped)
