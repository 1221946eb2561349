"""A one-stage detector: ResNet-18's first three stages, and a box and scores at every 8th pixel.

It needs no proposals, so it finds what an encoder has no box for.
"""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from sightlore.nn.layers import conv, relu
from sightlore.nn.resnet import STAGE_WIDTHS, resnet18_stages, standardised

STRIDE, MULTIPLE = 8, 16  # an image's sides are multiples of the second
WIDTH = 96
USUAL_HALF_SIDE = 24.0  # pixels; photos are resized so that objects are about twice this
PRIOR_LOGIT = -4.0


class DenseNetwork(nn.Module):
    def __init__(self, concepts: int, stages: Sequence[nn.Module] | None = None) -> None:
        """`stages` are a pre-trained ResNet-18's."""
        super().__init__()
        stem, first, self.backbone_fine, self.backbone_coarse = (stages or resnet18_stages(3))[:4]
        self.frozen = nn.Sequential(stem, first).requires_grad_(False)
        self.fine, self.coarse = (
            nn.Sequential(conv(w, WIDTH, 1), relu()) for w in STAGE_WIDTHS[1:3]
        )
        last = nn.Conv2d(WIDTH, 4 + concepts, 1)
        nn.init.normal_(last.weight, std=0.01)
        last.bias = nn.Parameter(torch.tensor([0.0] * 4 + [PRIOR_LOGIT] * concepts))
        self.head = nn.Sequential(conv(WIDTH, WIDTH), relu(), conv(WIDTH, WIDTH), relu(), last)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.frozen.eval()
        return self

    def maps(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """RGB (n, height, width, 3), from 0 to 255, gives boxes in pixels (n, 4, rows, columns)
        and logits (n, concepts, rows, columns)."""
        fine = self.backbone_fine(self.frozen(standardised(pixels.permute(0, 3, 1, 2) / 255)))
        coarse = self.coarse(self.backbone_coarse(fine))
        out = self.head(
            self.fine(fine) + functional.interpolate(coarse, scale_factor=2.0, mode="bilinear")
        ).float()
        offsets, log_sizes, logits = out[:, :2], out[:, 2:4], out[:, 4:]
        ones = torch.ones_like(out[:, :1])
        cells = torch.cat([ones.cumsum(3), ones.cumsum(2)], dim=1) - 0.5
        half = USUAL_HALF_SIDE * (0.7 * log_sizes).clamp(-4, 4).exp()
        centres = cells * STRIDE + 0.5 * offsets * half
        return torch.cat([centres - half, centres + half], dim=1), logits

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """One image gives each cell's box, and its scores, which are 0 but where they peak."""
        boxes, logits = self.maps(pixels[None])
        scores = logits.sigmoid()
        best = scores.amax(dim=1, keepdim=True)
        weights = best**4 + 1e-12
        voted = functional.avg_pool2d(boxes * weights, 3, 1, 1) / functional.avg_pool2d(
            weights, 3, 1, 1
        )
        peaks = best == functional.max_pool2d(best, 3, 1, 1)
        return voted[0].flatten(1).T, (scores * peaks)[0].flatten(1).T
