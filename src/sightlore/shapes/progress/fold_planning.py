"""Choosing folds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

from sightlore.common.arrays import Bools, Floats
from sightlore.shapes.progress.fold_habit import log_chances
from sightlore.shapes.progress.folding import FOLDS, Fold, centred, successors

MAX_FOLDS = 8
BEAM = 6
LEAST_GAIN = 0.02  # in score; a fold that adds less is not worth making
SCORE_WORTH, LONE_SCORE_WORTH = 4.0, 40.0  # a unit of score in logs: beside a habit, and without
KEENNESS = 1.0  # in logs; a product of chances would otherwise favour short plans
USUAL_FOLDS, SAFE_START = 0.3, 0.6  # against 1 for an end that overlaps the other plans' ends
Scores = Callable[[Bools], Floats]  # of states (n, 84, 84)


@dataclass(frozen=True)
class Path:
    folds: tuple[Fold, ...]
    cloth: Bools
    log_chance: float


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
    cloth: Bools, scores: Scores, finished: float, habit: Floats | None
) -> tuple[Fold, ...]:
    """Of the plans that a beam search finds, the one that agrees most with the likely others."""
    plans = _likely_plans(cloth, scores, finished, habit)
    chances = softmax([plan.log_chance for plan in plans])
    ends = np.stack([centred(plan.cloth).ravel() for plan in plans]).astype(np.float32)
    shared, areas = ends @ ends.T, ends.sum(axis=1)
    alike = (shared / (areas + areas[:, None] - shared)) @ chances
    uses = np.array([[fold in plan.folds for fold in FOLDS] for plan in plans])
    support = dict(zip(FOLDS, chances @ uses, strict=True))
    usual = [np.mean([support[fold] for fold in plan.folds] or [chances[0]]) for plan in plans]
    first = [support[plan.folds[0]] if plan.folds else chances[0] for plan in plans]
    return plans[
        int((alike + USUAL_FOLDS * np.array(usual) + SAFE_START * np.array(first)).argmax())
    ].folds


def _likely_plans(
    cloth: Bools, scores: Scores, finished: float, habit: Floats | None
) -> list[Path]:
    """The first makes no fold."""
    beam, ended, known = [Path((), cloth, 0.0)], [], {}
    for _ in range(MAX_FOLDS + 1):
        longer: list[Path] = []
        for path in beam:
            if (key := path.cloth.tobytes()) not in known:
                known[key] = _choices(path.cloth, scores, finished, habit)
            options, chances = known[key][0], path.log_chance + known[key][1]
            ended.append(Path(path.folds, path.cloth, chances[-1]))
            longer += [
                Path((*path.folds, f), after, c)
                for (f, after), c in zip(options.items(), chances, strict=False)
            ]
        likeliest = max(plan.log_chance for plan in ended)
        beam = sorted(longer, key=lambda path: -path.log_chance)[:BEAM]
        if not (beam := [path for path in beam if path.log_chance > likeliest - 2]):
            break
    return ended


def _choices(
    cloth: Bools, scores: Scores, finished: float, habit: Floats | None
) -> tuple[dict[Fold, Bools], Floats]:
    """Folds worth a look, and the log chance of each and then of stopping."""
    options, worth = successors(cloth), LONE_SCORE_WORTH
    liking = np.append(np.full(len(options), -worth * LEAST_GAIN), 0)
    if habit is not None:
        worth, chances = SCORE_WORTH, log_chances(habit, cloth, options)
        likely = np.argsort(-chances[:-1], kind="stable")[:BEAM]
        options = dict(list(options.items())[k] for k in likely)
        liking = np.append(chances[likely] + KEENNESS, chances[-1])
    # Past `finished`, a higher score only means smaller than any demonstration ended.
    looks = np.minimum(scores(np.stack([*options.values(), cloth])), finished + LEAST_GAIN)
    return options, log_softmax(liking + worth * looks)
