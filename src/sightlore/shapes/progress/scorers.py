"""The networks that give a frame its score."""

import torch
from torch import Tensor, nn

from sightlore.nn.layers import Norm, moments
from sightlore.shapes.networks.network import Network
from sightlore.shapes.progress import photo_encoder

SILHOUETTE_SIDE = 28


class Scorer(nn.Module):
    """An encoder, if it is trained here, under the linear head. It gives logits (n,).

    Only an `oriented` one heeds where things are, and which way up.
    """

    def __init__(self, network: Network | None, *, oriented: bool) -> None:
        super().__init__()
        self.oriented = oriented
        self.blocks = nn.ModuleList(list(network.layers)[:-1] if network else [])
        width = len(self.blocks) * network.width if network else photo_encoder.WIDTH
        width *= 3 if oriented else 1
        self.standardise = Norm(width, affine=False)
        self.head = nn.Linear(width, 1)
        nn.init.zeros_(self.head.weight)

    def features(self, x: Tensor) -> Tensor:
        """From every block: a slanted edge shows in the first, and is lost by the last."""
        means = []
        for block in self.blocks:
            x = block(x)
            means.append(moments(x))
        features = torch.cat(means, dim=2) if means else x
        return features.flatten(1) if self.oriented else features[:, 0]

    def forward(self, x: Tensor) -> Tensor:
        features = self.features(x)
        with torch.autocast(x.device.type, enabled=False):  # neighbouring frames differ slightly
            logits: Tensor = self.head(self.standardise(features))
        return logits[:, 0]


class Ensemble(nn.Module):
    """Scorers that each learned from most of the demonstrations. It gives their mean, in 0..1."""

    def __init__(self, scorers: list[Scorer]) -> None:
        super().__init__()
        self.scorers = nn.ModuleList(scorers)

    def forward(self, x: Tensor) -> Tensor:
        return torch.stack([scorer(x) for scorer in self.scorers]).sigmoid().mean(dim=0)
