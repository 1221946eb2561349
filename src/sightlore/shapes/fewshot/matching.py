"""From vectors to classes: prototypes, leaving one out, and calibration."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Floats, Ints

PRIOR_WEIGHT = 20  # trials that a prior calibration is worth
SCALES = np.geomspace(2, 200, 120)
MOST_TRIALS = 4000
TIGHTNESS_PRIOR = 3  # examples


@dataclass(frozen=True)
class Calibration:
    scale: float = 20.0  # from likeness to logit
    strange: float = 0.5  # the likeness below which "none of these" is the better answer

    def refined(self, likeness: Floats, truth: Ints) -> "Calibration":
        """By trials (n, classes) with known answers. A few move it a little; many replace it."""
        if not len(truth) or likeness.shape[1] < 2:
            return self
        kept = np.linspace(0, len(truth) - 1, min(len(truth), MOST_TRIALS)).astype(int)
        likeness, truth, rows = likeness[kept], truth[kept], np.arange(len(kept))
        true = likeness[rows, truth]
        surprise = [
            np.log(np.exp(s * (likeness - true[:, None])).sum(axis=1, dtype=float)).sum()
            for s in SCALES
        ]
        # Without the prior, trials that are all right would ask for certainty.
        scale = SCALES[np.argmin(surprise + 4 * np.log(SCALES / self.scale) ** 2)]
        # With its own class taken away, each trial stands for an image of none.
        others = likeness.copy()
        others[rows, truth] = -1
        known, unknown = np.sort(likeness.max(axis=1)), np.sort(others.max(axis=1))
        bars = np.linspace(unknown.mean(), known.mean(), 41)
        errors = np.searchsorted(known, bars) - np.searchsorted(unknown, bars)
        own, trust = bars[errors == errors.min()].mean(), len(rows) / (len(rows) + PRIOR_WEIGHT / 4)
        return Calibration(float(scale), float(trust * own + (1 - trust) * self.strange))


def prototypes(vectors: Floats, labels: Ints, count: int) -> Floats:
    """(classes, width). A query's product with one is its likeness to that class."""
    sums, sizes = _sums(vectors, labels, count)
    return np.asarray(sums / (sizes * _tightness(sums, sizes))[:, None], np.float32)


def left_out_likeness(vectors: Floats, labels: Ints, count: int) -> tuple[Ints, Floats]:
    """The examples whose class has another, and each one's likenesses as if it were not there."""
    sums, sizes = _sums(vectors, labels, count)
    rows = np.flatnonzero(sizes[labels] > 1)
    own, likeness = labels[rows], vectors[rows] @ prototypes(vectors, labels, count).T
    rest, fewer = sums[own] - vectors[rows], sizes[own] - 1
    tightness = _tightness(rest, fewer, _usual_agreement(sums, sizes))
    likeness[np.arange(len(rows)), own] = (vectors[rows] * rest).sum(axis=1) / (fewer * tightness)
    return rows, likeness


def _sums(vectors: Floats, labels: Ints, count: int) -> tuple[Floats, Ints]:
    sums = np.zeros((count, vectors.shape[1]), np.float32)
    np.add.at(sums, labels, vectors)
    return sums, np.bincount(labels, minlength=count)


def _agreement(sums: Floats, sizes: Ints) -> Floats:
    """The mean likeness of two different examples of each class."""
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
