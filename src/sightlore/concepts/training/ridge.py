"""Ridge classifiers for thousands of label sets at once, each with exact leave-one-out scores."""

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.concepts.features.linear import Linear

PENALTY = 8.0  # beside a total variance of about one in each block of the description


class Ridge:
    def __init__(self, descriptions: Floats, split: int) -> None:
        """Columns before `split` describe the region and the rest the scene; both count alike."""
        self._centre = descriptions.mean(axis=0)
        spread = descriptions.std(axis=0)
        spread = spread + np.concatenate(
            [np.full(len(s), s.mean()) for s in np.split(spread, [split])]
        )
        sizes = np.where(np.arange(len(spread)) < split, split, len(spread) - split)
        self._scale = (2 / np.maximum(spread, 1e-9) / np.sqrt(sizes)).astype(np.float32)
        inputs = (descriptions - self._centre) * self._scale
        self._left, values, self._right = np.linalg.svd(inputs, full_matrices=False)
        self._gain = values / (values**2 + PENALTY)
        self._share = values * self._gain
        self._leverage = (self._left**2 @ self._share + 1 / len(inputs))[:, None]

    def held_out(self, labels: Floats) -> Floats:
        """(photos, label sets): each photo's score from the classifier fitted without it."""
        centred = (labels - labels.mean(axis=0)).astype(np.float32)
        fitted = self._left @ (self._share[:, None] * (self._left.T @ centred))
        # Less the mean of the other photos' labels, which is lower wherever this one's is high.
        own = (self._leverage * centred - fitted) / (1 - self._leverage)
        return np.asarray(centred / (len(labels) - 1) - own)

    def classifiers(self, labels: Floats) -> Linear:
        """One a label set, on the scale of `held_out`."""
        centred = (labels - labels.mean(axis=0)).astype(np.float32)
        weights = self._scale[:, None] * (
            self._right.T @ (self._gain[:, None] * (self._left.T @ centred))
        )
        return Linear(weights, -self._centre @ weights)
