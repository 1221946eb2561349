"""The loss that teaches a network to tell figures apart."""

import torch
from torch import Tensor
from torch.nn import functional


def contrastive_loss(features: Tensor, temperature: float = 0.1) -> Tensor:
    """NT-Xent (Chen et al. 2020). The second half shows the first half's figures again."""
    # Features after a ReLU are never negative, so uncentred they would crowd into one corner.
    count, vectors = len(features), functional.normalize(features - features.mean(dim=0))
    logits = (vectors @ vectors.T / temperature).fill_diagonal_(-torch.inf)
    return functional.cross_entropy(
        logits, torch.arange(count, device=logits.device).roll(count // 2)
    )
