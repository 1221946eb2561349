"""Moving a classifier's scores to suit a person's complete photos."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from sightlore.common.arrays import sigmoid
from sightlore.concepts.datasets.matching import IGNORED
from sightlore.concepts.ensemble.fusion import logit
from sightlore.concepts.training.results import Localisation

LEEWAY = 0.7  # in logits: how far the calibration from text usually misses
BOX_WEIGHT = 0.5  # boxes of one photo are far from independent


def recalibrated(located: Localisation) -> Localisation:
    """Its boxes keep their order."""
    held_out, calibration = located.evidence.held_out, located.grounding.calibration
    if not (held_out and held_out.complete and held_out.wanted) or located.qualified:
        return located
    judged = (held_out.right != IGNORED) & (held_out.scores > 0)
    logits, right = logit(held_out.scores[judged]), held_out.right[judged]

    def loss(shift: float) -> float:
        surprise = np.logaddexp(0, logits + shift) - right * (logits + shift)
        return float(BOX_WEIGHT * surprise.sum() + (shift / LEEWAY) ** 2 / 2)

    shift = float(minimize_scalar(loss, bounds=(-3, 3), method="bounded").x)
    calibration = replace(calibration, middle=calibration.middle - shift / calibration.slope)
    evidence = replace(
        located.evidence,
        grounding=replace(located.grounding, calibration=calibration),
        held_out=replace(held_out, scores=sigmoid(logit(held_out.scores) + shift)),
    )
    return replace(located, evidence=evidence)
