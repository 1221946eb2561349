"""ResNet-18, trained on ImageNet, as a fixed encoder of colour frames."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from sightlore.common.reporting import Reporter
from sightlore.nn.layers import moments
from sightlore.nn.resnet import STAGE_WIDTHS, pretrained_resnet18, standardised

SIDE = 224
WIDTH = 64 + sum(STAGE_WIDTHS)


class PhotoEncoder(nn.Module):
    """RGB from 0 to 1 gives the `moments` of every stage: edges and colours, as well as things."""

    def __init__(self, name: str, reporter: Reporter) -> None:
        super().__init__()
        self.stages = nn.ModuleList(pretrained_resnet18(name, reporter))

    def forward(self, photos: Tensor) -> Tensor:
        x, means = standardised(photos), []
        for stage in self.stages:
            x = stage(x)
            means.append(moments(x))
        return torch.cat(means, dim=2)


def photo_batch(frames: list[np.ndarray]) -> Tensor:
    resized = [
        Image.fromarray(frame).resize((SIDE, SIDE), Image.Resampling.BILINEAR) for frame in frames
    ]
    return torch.from_numpy(np.array(resized)).permute(0, 3, 1, 2) / 255
