"""Which photos really show the concept, given noisy text and a detector's best logit in each."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from sightlore.common.arrays import Bools, Floats

MIN_BACKGROUND = 8  # unnamed photos; with fewer, the named photos' other regions are background


@dataclass(frozen=True)
class Presence:
    chance: Floats  # (photos,), that each shows the concept
    slope: float  # by its logit alone, that chance is sigmoid(slope * (logit - middle))
    middle: float


def has_background(named: Bools) -> bool:
    return int((~named).sum()) >= MIN_BACKGROUND


def estimate_presence(best: Floats, named: Bools) -> Presence:
    """Fit the curve together with how often text wrongly names, and fails to name, the concept."""
    if not has_background(named):
        slope, middle = 2.0, min(float(np.median(best)) - 1.5, -1.0)
        return Presence(expit(slope * (best - middle) + np.where(named, 2, 0)), slope, middle)

    def joint(guess: Floats) -> tuple[Floats, Floats]:
        shown = expit(np.exp(guess[0]) * (best - guess[1]))
        named_if_absent, named_if_shown = expit(guess[2:])
        return (
            shown * np.where(named, named_if_shown, 1 - named_if_shown),
            (1 - shown) * np.where(named, named_if_absent, 1 - named_if_absent),
        )

    # Log slope, middle, and the logits of the two naming rates. The priors steady small folders.
    expected = np.array([0.7, (np.median(best[named]) + np.median(best[~named])) / 2, -4, 2.5])
    leeway = np.array([0.5, 2, 2, 1.5])

    def loss(guess: Floats) -> tuple[float, Floats]:
        shown, absent = joint(guess)
        logits, strays = np.exp(guess[0]) * (best - guess[1]), (guess - expected) / leeway
        chances, rates = shown / (shown + absent), expit(guess[2:])
        errors = expit(logits) - chances
        slopes = (
            errors @ logits,
            -np.exp(guess[0]) * errors.sum(),
            (1 - chances) @ (rates[0] - named),
            chances @ (rates[1] - named),
        )
        return float(strays @ strays / 2 - np.log(shown + absent).sum()), slopes + strays / leeway

    bounds = np.stack([expected - 4 * leeway, expected + 4 * leeway], axis=1)
    fitted = minimize(loss, expected, jac=True, bounds=bounds, options={"ftol": 1e-6}).x
    shown, absent = joint(fitted)
    return Presence(shown / (shown + absent), float(np.exp(fitted[0])), float(fitted[1]))
