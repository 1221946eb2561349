"""From similarities to probabilities, and the threshold for "none of these"."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Floats, Ints

PRIOR_WEIGHT = 20  # trials that a prior calibration is worth
SCALES = np.geomspace(2, 200, 120)
MAX_TRIALS = 4000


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
