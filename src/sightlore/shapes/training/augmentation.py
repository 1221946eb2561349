"""Data augmentation: random changes of pose that leave a shape what it was."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

POSES = 8  # of a square: its turns and their mirror images


@dataclass(frozen=True)
class Warp:
    """Each number is the most that is applied, either way."""

    degrees: float = 0
    zoom: float = 0  # in logs, as are stretch and shear
    stretch: float = 0
    shear: float = 0
    shift: float = 0  # of half the side
    wobble: float = 0  # of half the side: a smooth distortion, like another hand's
    mirror: bool = False
    quarter_turns: bool = False

    def __call__(self, images: Tensor, groups: Tensor | None = None) -> Tensor:
        """Images (n, channels, side, side). Those with the same group number move alike."""
        count = len(images) if groups is None else int(groups.max()) + 1
        turn, zoom, stretch, shear, dx, dy, flip = 2 * torch.rand(7, count) - 1
        angle = torch.deg2rad(
            turn * self.degrees + self.quarter_turns * 90 * torch.randint(4, (count,))
        )
        wide = (zoom * self.zoom + stretch * self.stretch).exp() * (
            flip.sign() if self.mirror else 1
        )
        high = (zoom * self.zoom - stretch * self.stretch).exp()
        slanted = angle + shear * self.shear
        rows = [wide * angle.cos(), -high * slanted.sin(), dx * self.shift]
        rows += [wide * angle.sin(), high * slanted.cos(), dy * self.shift]
        maps = torch.stack(rows, dim=1).view(count, 2, 3)
        # Where 5 x 5 points go; the rest are interpolated, which keeps an affine map exact.
        knots = functional.affine_grid(maps, [count, 1, 5, 5], align_corners=True)
        knots = knots + self.wobble * (2 * torch.rand_like(knots) - 1)
        knots = (knots if groups is None else knots[groups]).to(images.device)
        grid = functional.interpolate(
            knots.permute(0, 3, 1, 2).contiguous(),
            images.shape[2:],
            mode="bilinear",
            align_corners=True,
        )
        return functional.grid_sample(images, grid.permute(0, 2, 3, 1), align_corners=True)


def dihedral(images: Tensor, pose: int) -> Tensor:
    """One of a square's eight poses; 0 leaves it as it is."""
    images = images.transpose(-1, -2) if pose & 4 else images
    return (
        images.flip([axis for axis, bit in ((-1, 1), (-2, 2)) if pose & bit])
        if pose & 3
        else images
    )
