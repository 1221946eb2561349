"""ResNet-18 (He et al. 2016), and timm's weights for it."""

from itertools import pairwise
from pathlib import Path

from safetensors import SafetensorError
from safetensors import torch as safetensors
from torch import Tensor, nn

from sightlore.common.errors import SightloreError
from sightlore.common.hub import download
from sightlore.common.reporting import Reporter
from sightlore.nn.layers import basic_block, conv, relu

FILE = "model.safetensors"
_OWN_NAMES = {
    "conv1": "branch.0.0",
    "bn1": "branch.0.1",
    "conv2": "branch.2.0",
    "bn2": "branch.2.1",
    "downsample": "shortcut",
}
STAGE_WIDTHS = (64, 128, 256, 512)
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's RGB


def resnet18_stages(channels: int) -> list[nn.Module]:
    """The stem, and the four stages."""
    stem = nn.Sequential(conv(channels, 64, 7, stride=2), nn.MaxPool2d(3, 2, 1), relu())
    return [
        stem,
        *(
            nn.Sequential(basic_block(before, width, width // before), basic_block(width, width))
            for before, width in pairwise((64, *STAGE_WIDTHS))
        ),
    ]


def pretrained_resnet18(name: str, reporter: Reporter) -> list[nn.Module]:
    """`name` is a timm model's on the hub, or its folder."""
    stages = nn.ModuleList(resnet18_stages(3))
    path = (Path(name) if Path(name).is_dir() else download(name, [FILE], reporter)) / FILE
    try:
        published = safetensors.load_file(path).items()
        stages.load_state_dict({_own_name(k): v for k, v in published if k[:3] != "fc."})
    except (SafetensorError, LookupError, RuntimeError, ValueError):
        raise SightloreError(f"{path} is damaged, or is not a ResNet-18 from timm.") from None
    return list(stages)


def standardised(photos: Tensor) -> Tensor:
    """RGB (n, 3, height, width) from 0 to 1, as those weights take it."""
    mean, deviation = photos.new_tensor([MEAN, DEVIATION])
    return photos.sub(mean[:, None, None]).div(deviation[:, None, None])


def _own_name(published: str) -> str:
    first, *rest = published.split(".")
    if not first.startswith("layer"):
        return ".".join(["0.0", {"conv1": "0", "bn1": "1"}[first], *rest])
    block, layer, *rest = rest
    return ".".join([first.removeprefix("layer"), block, "0", _OWN_NAMES[layer], *rest])
