"""A one-stage detector: ResNet-18's first three stages, and a box and scores at every 8th pixel.

It needs no proposals, so it finds what an encoder has no box for.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from sightlore.nn.export import to_onnx
from sightlore.nn.layers import conv, relu
from sightlore.nn.resnet import STAGE_WIDTHS, resnet18_stages, standardised
from sightlore.nn.sizes import MULTIPLE

if TYPE_CHECKING:
    from onnx import ModelProto

STRIDE = 8
WIDTH = 96
USUAL_HALF_SIDE = 24.0  # pixels; photos are resized so that objects are about twice this
SIZE_GAIN = 0.7
PRIOR_LOGIT = -4.0


class _Standardise(nn.Module):
    def forward(self, pixels: Tensor) -> Tensor:
        return standardised(pixels.permute(0, 3, 1, 2) / 255)


class DenseNetwork(nn.Module):
    def __init__(self, concepts: int, stages: Sequence[nn.Module] | None = None) -> None:
        """`stages` are a pre-trained ResNet-18's."""
        super().__init__()
        stem, first, self.backbone_fine, self.backbone_coarse = (stages or resnet18_stages(3))[:4]
        self.entry: nn.Module = _Standardise()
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

    @torch.no_grad()
    def calibrate(self, slope: float, middles: Sequence[float], stretch: float) -> None:
        """Each concept's logit becomes `slope * (logit - middle)`, and boxes' sides stretch."""
        weight, bias = self.head[-1].parameters()
        bias[2:4] += math.log(stretch) / SIZE_GAIN
        weight[4:] *= slope
        bias[4:] = slope * (bias[4:] - bias.new_tensor(middles))

    def maps(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """RGB (n, height, width, 3), from 0 to 255, gives boxes in pixels (n, 4, rows, columns)
        and logits (n, concepts, rows, columns)."""
        fine = self.backbone_fine(self.frozen(self.entry(pixels)))
        coarse = self.coarse(self.backbone_coarse(fine))
        out = self.head(
            self.fine(fine) + functional.interpolate(coarse, scale_factor=2.0, mode="bilinear")
        ).float()
        offsets, log_sizes, logits = out[:, :2], out[:, 2:4], out[:, 4:]
        down, across = (torch.arange(n, device=out.device) + 0.5 for n in out.shape[2:])
        cells = torch.stack(torch.meshgrid(across, down, indexing="xy"))
        half = USUAL_HALF_SIDE * (SIZE_GAIN * log_sizes).clamp(-4, 4).exp()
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


def dense_graph(network: DenseNetwork, name: str, opset: int | None = None) -> "ModelProto":
    """It takes one image of any size that `input_size` gives, as bytes, under that `name`."""
    example = torch.zeros(4 * MULTIPLE, 6 * MULTIPLE, 3, dtype=torch.uint8)
    sides = [MULTIPLE * torch.export.Dim(each, min=2) for each in ("rows", "columns")]
    return to_onnx(network, [example], [name], ["boxes", "scores"], [dict(enumerate(sides))], opset)
