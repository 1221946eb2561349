"""Logistic regression, with an L2 penalty on the distance from a prior."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from sightlore.common.arrays import Floats
from sightlore.concepts.features.linear import Linear


@dataclass(frozen=True)
class Prior:
    classifier: Linear
    penalties: Floats  # one an input
    iterations: int = 30  # weaker penalties need more


def fit_logistic(inputs: Floats, targets: Floats, weights: Floats, prior: Prior) -> Linear:
    """Minimise the weighted log loss on soft `targets`, plus the penalty. The bias is free."""
    # Centred and scaled so that the penalty is a plain squared norm, on which L-BFGS is quick.
    step = (prior.penalties**-0.5).astype(np.float32)
    centre = np.ones(len(inputs), np.float32) @ inputs / max(len(inputs), 1)
    start, bias_step = prior.classifier(inputs), 0.3

    def loss(change: Floats) -> tuple[float, Floats]:
        moved, bias = change[:-1], change[-1]
        weight = moved.astype(np.float32) * step
        logits = start + inputs @ weight + float(bias * bias_step - centre @ weight)
        errors = (weights * (expit(logits) - targets)).astype(np.float32)
        value = weights @ (np.logaddexp(0, logits) - targets * logits)
        gradient = np.append(
            (errors @ inputs - errors.sum() * centre) * step + moved, errors.sum() * bias_step
        )
        return float(value + moved @ moved / 2), gradient

    options = {"maxiter": prior.iterations, "ftol": 3e-3 / prior.iterations}
    change = minimize(loss, np.zeros(len(step) + 1), jac=True, method="L-BFGS-B", options=options).x
    moved = change[:-1] * step
    return prior.classifier + Linear(moved, change[-1] * bias_step - centre @ moved)
