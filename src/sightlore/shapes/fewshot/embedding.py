"""Images as unit vectors, whose dot products are cosine similarities."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sightlore.common.arrays import Floats
from sightlore.nn.devices import as_batch, infer
from sightlore.shapes.ink import MARGIN
from sightlore.shapes.networks.network import Network
from sightlore.shapes.training.augmentation import dihedral

STEEPEST_SLANT = 0.6


class Embedder(nn.Module):
    """A network that was trained on turned and mirrored images embeds each pose.

    With `straightens`, the mirrored poses are of the drawing with its slant and narrowness taken
    out. Those differ from hand to hand, but can also be all that tells two symbols apart.
    """

    def __init__(self, network: Network, poses: int, straightens: bool = False) -> None:
        super().__init__()
        self.network, self.poses, self.straightens = network, poses, straightens

    def forward(self, images: Tensor) -> Tensor:
        looks = images, straightened(images) if self.straightens else images
        posed = torch.stack([dihedral(looks[k.bit_count() % 2], k) for k in range(self.poses)], 1)
        features = functional.normalize(self.network(posed.flatten(0, 1)))
        return features.reshape(-1, self.poses * self.network.width) / self.poses**0.5  # type: ignore[no-any-return]

    def embed(self, images: np.ndarray) -> Floats:
        chunks = as_batch(images).split(max(1, 256 // self.poses))
        return torch.cat([infer(self, chunk) for chunk in chunks]).numpy()


def straightened(images: Tensor) -> Tensor:
    """Close-ups (n, 1, side, side), upright and halfway to being as wide as they are high."""
    side, ink = images.shape[-1], images[:, 0]
    x = ((torch.arange(side, device=images.device) + 0.5) * (2 / side) - 1).expand(side, side)
    y, mass = x.T, ink.sum(dim=(1, 2), keepdim=True) + 1e-6

    def mean(values: Tensor) -> Tensor:
        return (ink * values).sum(dim=(1, 2), keepdim=True) / mass

    def frame(along: Tensor) -> tuple[Tensor, Tensor]:
        """The centre and the reach, as `framing` has them."""
        high, low = (
            sign * (sign * along * (ink > 0.3)).amax((1, 2), keepdim=True) for sign in (1, -1)
        )
        return (high + low) / 4, torch.maximum(3 * high - low, high - 3 * low) / 4 + 1 / side

    dx, dy = x - mean(x), y - mean(y)
    least = 0.02 * mean(dx * dx + dy * dy) + 1e-6  # so that a line has some width
    slant = (mean(dx * dy) / (mean(dy * dy) + least)).clamp(-STEEPEST_SLANT, STEEPEST_SLANT)
    upright = dx - slant * dy
    widening = (((mean(dy * dy) + least) / (mean(upright**2) + least)) ** 0.25).clamp(0.5, 2.0)
    (left, across), (top, down) = frame(upright * widening), frame(dy)
    reach = MARGIN * torch.maximum(across, down)
    rows = top + reach * y
    columns = (left + reach * x) / widening + slant * rows
    grid = torch.stack([columns + mean(x), rows + mean(y)], dim=3)
    return functional.grid_sample(images, grid, align_corners=False)
