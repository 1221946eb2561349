"""ResNet-18, trained on ImageNet, as a fixed encoder of colour frames."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors import torch as safetensors
from torch import Tensor, nn

from sightlore.common.errors import SightloreError
from sightlore.common.hub import download
from sightlore.common.reporting import Reporter
from sightlore.shapes.networks.layers import moments
from sightlore.shapes.networks.resnet import STAGE_WIDTHS, resnet18_stages

FILE = "model.safetensors"
SIDE = 224
WIDTH = 64 + sum(STAGE_WIDTHS)
_OWN_NAMES = {
    "conv1": "branch.0.0",
    "bn1": "branch.0.1",
    "conv2": "branch.2.0",
    "bn2": "branch.2.1",
    "downsample": "shortcut",
}


class PhotoEncoder(nn.Module):
    """RGB from 0 to 1 gives the `moments` of every stage: edges and colours, as well as things."""

    def __init__(self, name: str, reporter: Reporter) -> None:
        super().__init__()
        self.stages = nn.ModuleList(resnet18_stages(3))
        path = (Path(name) if Path(name).is_dir() else download(name, [FILE], reporter)) / FILE
        try:
            published = safetensors.load_file(path).items()
            self.stages.load_state_dict({_own_name(k): v for k, v in published if k[:3] != "fc."})
        except (SafetensorError, LookupError, RuntimeError, ValueError):
            raise SightloreError(f"{path} is damaged, or is not a ResNet-18 from timm.") from None

    def forward(self, photos: Tensor) -> Tensor:
        mean, deviation = photos.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
        x, means = (photos - mean[:, None, None]) / deviation[:, None, None], []
        for stage in self.stages:
            x = stage(x)
            means.append(moments(x))
        return torch.cat(means, dim=2)


def photo_batch(frames: list[np.ndarray]) -> Tensor:
    resized = [
        Image.fromarray(frame).resize((SIDE, SIDE), Image.Resampling.BILINEAR) for frame in frames
    ]
    return torch.from_numpy(np.array(resized)).permute(0, 3, 1, 2) / 255


def _own_name(published: str) -> str:
    first, *rest = published.split(".")
    if not first.startswith("layer"):
        return ".".join(["0.0", {"conv1": "0", "bn1": "1"}[first], *rest])
    block, layer, *rest = rest
    return ".".join([first.removeprefix("layer"), block, "0", _OWN_NAMES[layer], *rest])
