"""One classifier from two kinds of evidence: a few labelled objects, and what a word says."""

import numpy as np

from sightlore.common.arrays import Bools, Floats
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.training.logistic import Prior, fit_logistic
from sightlore.concepts.training.ridge import Ridge

MOST_OBJECTS = 1500
L2 = 0.5


def weigh(
    descriptions: Floats, split: int, marks: Bools, prior: Linear, inputs: Floats
) -> tuple[Linear, Floats]:
    """A calibrated classifier of `inputs`, and its held-out scores.

    It mixes `prior` with a ridge on `descriptions`, which are the first columns of `inputs`."""
    kept, labels = np.argsort(~marks, kind="stable")[:MOST_OBJECTS], marks.astype(np.float32)
    ridge = Ridge(descriptions[kept], split)
    learned = ridge.classifiers(labels[kept, None])[0]
    evidence = np.column_stack([learned(descriptions), prior(inputs)])
    evidence[kept, 0] = ridge.held_out(labels[kept, None])[:, 0]
    spreads = np.maximum(evidence.std(axis=0), 1e-6)
    # Halfway to even odds: a folder's share of a kind says little of the next photo's.
    weights = np.where(marks, np.sqrt((~marks).sum() / marks.sum()), 1)
    start = Prior(Linear(np.ones(2), -(evidence / spreads).mean(axis=0).sum()), np.full(2, L2), 100)
    mix = fit_logistic((evidence / spreads).astype(np.float32), labels, weights, start)
    a, b = (mix.weight / spreads).tolist()
    padded = Linear(
        np.pad(learned.weight, (0, inputs.shape[1] - len(learned.weight))), learned.bias
    )
    return (a * padded + b * prior).shifted(float(mix.bias)), evidence @ (a, b)
