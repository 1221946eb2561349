"""Images as unit vectors, whose dot products are cosine similarities."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sightlore.common.arrays import Floats
from sightlore.nn.devices import as_batch, infer
from sightlore.shapes.networks.network import Network
from sightlore.shapes.training.augmentation import dihedral


class Embedder(nn.Module):
    """A network that was trained on turned and mirrored images embeds each pose."""

    def __init__(self, network: Network, poses: int) -> None:
        super().__init__()
        self.network, self.poses = network, poses

    def forward(self, images: Tensor) -> Tensor:
        posed = torch.stack([dihedral(images, pose) for pose in range(self.poses)], dim=1)
        features = functional.normalize(self.network(posed.flatten(0, 1)))
        return features.reshape(-1, self.poses * self.network.width) / self.poses**0.5  # type: ignore[no-any-return]

    def embed(self, images: np.ndarray) -> Floats:
        chunks = as_batch(images).split(max(1, 256 // self.poses))
        return torch.cat([infer(self, chunk) for chunk in chunks]).numpy()
