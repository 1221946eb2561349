"""Scores along a sequence: the loss that trains them, and their metrics."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from sightlore.common.arrays import Floats


def completeness_contrast(scores: Tensor, lengths: Sequence[int]) -> Tensor:
    """The paper's CCL, as a mean over sequences whose scores lie end to end."""
    zero, one = scores.new_zeros(1), scores.new_ones(1)
    rises = [part.diff(prepend=zero, append=one) for part in scores.split(list(lengths))]
    return torch.cat(rises).square().sum() / len(lengths)


def sequence_numbers(lengths: Sequence[int]) -> Tensor:
    return torch.repeat_interleave(torch.tensor(lengths))


def kendall_tau(scores: Floats) -> float:
    """1 if every later step scores higher, -1 if lower. A tie counts as neither."""
    earlier, later = np.triu_indices(len(scores), 1)
    return float(np.sign(scores[later] - scores[earlier]).mean())


def precision_at(scores: Floats, k: int) -> float:
    """The share of the `k` best-scored steps that are among the last `k`. Ties go against it."""
    return float((np.argsort(-scores, kind="stable")[:k] >= len(scores) - k).mean())
