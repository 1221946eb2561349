"""Whether a frame is like the demonstrations. The score of one that is not means nothing."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from sightlore.common.arrays import Floats
from sightlore.shapes.ink import pen_width
from sightlore.shapes.progress.frames import two_tone_share
from sightlore.shapes.progress.scorers import Ensemble, Scorer

FARTHEST = 2.0  # the features' root mean square z-score, which is 1 in the demonstrations
# How far beyond the demonstrations' range each of `traits` may lie.
MARGINS = np.array([0.1, *np.log([2.0, 1.7, 2.0])])


def strangeness(ensemble: Ensemble, inputs: Tensor) -> float:
    """How far one frame's features are from those that the scorers were trained on."""
    distances = []
    for scorer in (each for each in ensemble.scorers if isinstance(each, Scorer)):
        mean, variance = scorer.standardise.running_mean, scorer.standardise.running_var
        assert mean is not None and variance is not None
        with torch.no_grad():
            offsets = scorer.features(inputs.to(mean.device)) - mean
        distances.append(float((offsets**2 / (variance + 0.1 * variance.mean())).mean().sqrt()))
    return float(np.mean(distances))


def traits(colours: np.ndarray, silhouette: Floats) -> Floats:
    """How two-toned a frame is, and in logs the area, thickness and pieces of its silhouette.

    A network that was trained on silhouettes alone gives much the same features for anything.
    """
    drawn = silhouette > min(0.5, 0.5 * silhouette.max())
    pieces = cv2.connectedComponents(drawn.astype(np.uint8))[0]
    return np.array([two_tone_share(colours), *np.log1p([drawn.sum(), pen_width(drawn), pieces])])


def usual_traits(seen: Iterable[Floats]) -> list[list[float]]:
    """The least and the most of each."""
    every = np.stack(list(seen))
    return [every.min(axis=0).tolist(), every.max(axis=0).tolist()]


def are_usual(own: Floats, usual: Sequence[Sequence[float]]) -> bool:
    return bool(((own >= usual[0] - MARGINS) & (own <= usual[1] + MARGINS)).all())
