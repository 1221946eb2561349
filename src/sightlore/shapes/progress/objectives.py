"""Three losses for a score. Each takes a trajectory's logits, in order, and its negatives'.

Negatives are states that a policy could reach and the demonstrator did not. They exist only
where there is a simulator; elsewhere a policy's choice is to go back to a frame, or to stay.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from sightlore.shapes.training.ordering import completeness_contrast

POLICY_TEMPERATURE = 3.0
ENDS_WEIGHT = 0.25
Objective = Callable[[Tensor, Tensor], Tensor]  # (steps,), and (steps, negatives) reached from each


def score_learning(logits: Tensor, negatives: Tensor) -> Tensor:
    return completeness_contrast(logits.sigmoid(), [len(logits)])


def max_entropy(logits: Tensor, negatives: Tensor) -> Tensor:
    """The likelihood of each expert move under a softmax policy."""
    choices = torch.cat([logits.logcumsumexp(dim=0)[1:, None], negatives[:-1]], dim=1)
    # That leaves each demonstration's level free. Its ends tie it to the others'.
    ends = functional.softplus(logits[0]) + functional.softplus(-logits[-1])
    return (choices.logsumexp(dim=1) - logits[1:]).mean() + ENDS_WEIGHT * ends


def adversarial(logits: Tensor, negatives: Tensor) -> Tensor:
    """GAIL on states: a discriminator between where the expert dwells and where a policy does."""
    expert = torch.linspace(-4, 0, len(logits), device=logits.device).softmax(dim=0)
    reachable = torch.cat([logits, negatives.flatten()])
    policy = (reachable.detach() / POLICY_TEMPERATURE).softmax(dim=0)
    return expert @ functional.softplus(-logits) + policy @ functional.softplus(reachable)


OBJECTIVES: dict[str, Objective] = {
    "sl": score_learning,
    "maxent": max_entropy,
    "gail": adversarial,
}
