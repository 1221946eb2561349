"""Each class's prototype, and an example's similarity to it when left out."""

import numpy as np

from sightlore.common.arrays import Floats, Ints

TIGHTNESS_PRIOR = 3  # examples


def prototypes(vectors: Floats, labels: Ints, count: int) -> Floats:
    """(classes, width). A query's product with one is its similarity to that class."""
    sums, sizes = _sums(vectors, labels, count)
    return np.asarray(sums / (sizes * _tightness(sums, sizes))[:, None], np.float32)


def leave_one_out_similarity(vectors: Floats, labels: Ints, count: int) -> tuple[Ints, Floats]:
    """The examples whose class has another, and each one's similarities as if it were not there."""
    sums, sizes = _sums(vectors, labels, count)
    rows = np.flatnonzero(sizes[labels] > 1)
    own, similarity = labels[rows], vectors[rows] @ prototypes(vectors, labels, count).T
    rest, fewer = sums[own] - vectors[rows], sizes[own] - 1
    tightness = _tightness(rest, fewer, _usual_agreement(sums, sizes))
    similarity[np.arange(len(rows)), own] = (vectors[rows] * rest).sum(axis=1) / (fewer * tightness)
    return rows, similarity


def _sums(vectors: Floats, labels: Ints, count: int) -> tuple[Floats, Ints]:
    sums = np.zeros((count, vectors.shape[1]), np.float32)
    np.add.at(sums, labels, vectors)
    return sums, np.bincount(labels, minlength=count)


def _agreement(sums: Floats, sizes: Ints) -> Floats:
    """The mean similarity of two different examples of each class."""
    return np.asarray(((sums**2).sum(axis=1) - sizes) / np.maximum(sizes * (sizes - 1), 1))


def _usual_agreement(sums: Floats, sizes: Ints) -> float:
    several = _agreement(sums, sizes)[sizes > 1]
    return max(0.05, float(several.mean())) if several.size else 1.0


def _tightness(sums: Floats, sizes: Ints, usual: float | None = None) -> Floats:
    """The length of a class's true mean, against the usual one's.

    The length of the examples' own mean would shrink as they are added, and so favour the classes
    that have most.
    """
    usual = usual or _usual_agreement(sums, sizes)
    trust = (sizes - 1) / (sizes - 1 + TIGHTNESS_PRIOR)
    return np.asarray(np.sqrt(np.maximum(trust * _agreement(sums, sizes) / usual + 1 - trust, 0.1)))
