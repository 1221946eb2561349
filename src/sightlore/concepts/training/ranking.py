"""How well scores put the wanted items first. Scores are (items,) or (items, classifiers)."""

import numpy as np

from sightlore.common.arrays import Bools, Floats, Ints


def average_precision(scores: Floats, wanted: Bools) -> Floats:
    hits = wanted[np.argsort(-scores, axis=0, kind="stable")].T
    precision = hits.cumsum(axis=-1) / np.arange(1, len(wanted) + 1)
    return np.asarray((precision * hits).sum(axis=-1) / wanted.sum())


def area_under_curve(scores: Floats, wanted: Bools) -> Floats:
    """The chance that a wanted item outscores another. `wanted` is shaped like `scores`."""
    from scipy.stats import rankdata  # it takes most of a second to import

    count = wanted.sum(axis=0)
    wins = (rankdata(scores, axis=0) * wanted).sum(axis=0) - count * (count + 1) / 2
    return np.asarray(wins / np.maximum(count * (len(wanted) - count), 1))


def chance_spread(wanted: Ints, others: Ints) -> Floats:
    """The standard deviation of `area_under_curve` for scores that know nothing."""
    return np.asarray(np.sqrt((wanted + others + 1) / (12 * wanted * others)))
