"""Logistic regression on regions, pulled toward a prior."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from sightlore.common.arrays import Floats, sigmoid
from sightlore.concepts.training.hard_negatives import make_impostors

# Toward weights that know the concept, and toward ones that only know objects. Both were chosen
# by cross-validation on photos with true boxes; half or twice as much does about as well.
FIRM_PULL, LOOSE_PULL = 60.0, 20.0
PULL_ON_LAST_TWO = (900.0, 100.0)  # these scale whole logits, so a small change does much
IMPOSTOR_WEIGHT = 10.0  # of them all, as a multiple of the positives' weight


@dataclass(frozen=True)
class Prior:
    weights: Floats
    pull: float
    mirrors: Floats | None = None  # see `impostors`
    last_two: tuple[float, float] = PULL_ON_LAST_TWO
    iterations: int = 30  # a weaker pull needs more


def fit_logistic(features: Floats, targets: Floats, weights: Floats, prior: Prior) -> Floats:
    """Minimise the weighted log loss on soft `targets`, plus the pull. The bias is free."""
    pull = np.full(features.shape[1], prior.pull)
    pull[-2:] = prior.last_two
    if prior.mirrors is not None and len(prior.mirrors) and (targets > 0.5).any():
        impostors = make_impostors(features[targets > 0.5], prior.mirrors)
        share = IMPOSTOR_WEIGHT * (weights @ targets) / len(impostors)
        features = np.vstack([features, impostors])
        targets = np.append(targets, np.zeros(len(impostors), np.float32))
        weights = np.append(weights, np.full(len(impostors), share, np.float32))
    # Centred and scaled so that the pull is a plain squared norm, on which L-BFGS is quick.
    step, centre = (pull**-0.5).astype(np.float32), features.mean(axis=0)
    inputs, start = (features - centre) * step, features @ prior.weights[:-1] + prior.weights[-1]
    bias_step = 0.3

    def loss(change: Floats) -> tuple[float, Floats]:
        logits = start + inputs @ change[:-1].astype(np.float32) + change[-1] * bias_step
        errors = (weights * (sigmoid(logits) - targets)).astype(np.float32)
        value = weights @ (np.logaddexp(0, logits) - targets * logits)
        gradient = np.append(errors @ inputs + change[:-1], errors.sum() * bias_step)
        return float(value + change[:-1] @ change[:-1] / 2), gradient

    options = {"maxiter": prior.iterations, "ftol": 3e-3 / prior.iterations}
    change = minimize(
        loss, np.zeros(len(prior.weights)), jac=True, method="L-BFGS-B", options=options
    ).x
    moved = change[:-1] * step
    bias_moved = change[-1] * bias_step - centre @ moved
    return np.asarray(prior.weights + np.append(moved, bias_moved), np.float32)
