"""From similarities to probabilities, and the threshold for "none of these"."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from scipy.special import stdtrit

from sightlore.common.arrays import Floats, Ints

PRIOR_WEIGHT = 20  # trials that a prior calibration is worth
SCALES = np.geomspace(2, 200, 120)
FEWEST_TRIALS, MAX_TRIALS = 4, 4000
ROOM_USED = 0.3  # of the gap between the known and the wrong classes
LEAST_KEEPS, SPREAD = 0.9, 0.15  # the second is the standard deviation of a similarity


@dataclass(frozen=True)
class Calibration:
    scale: float = 20.0  # from similarity to logit
    reject_threshold: float = 0.5  # the similarity below which "none of these" is the answer

    @classmethod
    def from_json(cls, stored: Mapping[str, float]) -> "Calibration":
        return cls(stored["scale"], stored["strange"])

    def to_json(self) -> dict[str, float]:
        return {"scale": self.scale, "strange": self.reject_threshold}

    def refined(self, similarity: Floats, truth: Ints) -> "Calibration":
        """By trials (n, classes) with known answers. A few move it a little; many replace it."""
        if not len(truth) or similarity.shape[1] < 2:
            return self
        kept = np.linspace(0, len(truth) - 1, min(len(truth), MAX_TRIALS)).astype(int)
        similarity, truth, rows = similarity[kept], truth[kept], np.arange(len(kept))
        true = similarity[rows, truth]
        log_loss = [
            np.log(np.exp(s * (similarity - true[:, None])).sum(axis=1, dtype=float)).sum()
            for s in SCALES
        ]
        # Without the prior, trials that are all right would ask for certainty.
        scale = SCALES[np.argmin(log_loss + 4 * np.log(SCALES / self.scale) ** 2)]
        # With its own class taken away, each trial stands for an image of none.
        others = similarity.copy()
        others[rows, truth] = -1
        known, unknown = np.sort(similarity.max(axis=1)), np.sort(others.max(axis=1))
        thresholds = np.linspace(unknown.mean(), known.mean(), 41)
        errors = np.searchsorted(known, thresholds) - np.searchsorted(unknown, thresholds)
        own = thresholds[errors == errors.min()].mean()
        trust = len(rows) / (len(rows) + PRIOR_WEIGHT / 4)
        return Calibration(float(scale), float(trust * own + (1 - trust) * self.reject_threshold))


def keeping_threshold(keep: float, known: Floats, rivals: Floats, least: float | None) -> float:
    """The similarity that at least the share `keep` of new images of known classes reach.

    `known` has each trial's best similarity, and `rivals` each example's best to a wrong class.
    With too few trials, `least` is what the encoder gives nine in ten of loosely drawn symbols.
    """
    bar, wrong = _lower_bound(keep, known, rivals, least), float(np.quantile(rivals, 0.9))
    # Examples by one hand are more alike than new images will be. Where there is room, use some.
    return bar - ROOM_USED * max(0.0, bar - wrong) * (len(known) > 0)


def _lower_bound(keep: float, known: Floats, rivals: Floats, least: float | None) -> float:
    count, lost = len(known), 1 - keep
    # A standard error below the quantile, so that `keep` is reached on most sets, not on half.
    rank = lost * (count + 1) - (count * keep * lost) ** 0.5 - 1
    if rank >= 0:
        return float(np.quantile(known, rank / (count - 1)))
    # An image is at least as near to its best class as to the best wrong one.
    threshold = float(np.quantile(rivals, lost))
    if least is not None:
        normal = NormalDist(0, SPREAD)
        threshold = max(threshold, least + normal.inv_cdf(lost) - normal.inv_cdf(1 - LEAST_KEEPS))
    if count >= FEWEST_TRIALS:  # a prediction interval, widened as similarities have a long tail
        reach = 1.5 * stdtrit(count - 1, lost) * (1 + 1 / count) ** 0.5
        threshold = max(threshold, known.mean() + min(reach, 0) * known.std(ddof=1))
    return float(known.min(initial=threshold))
