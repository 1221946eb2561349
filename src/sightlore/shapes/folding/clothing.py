"""Whether a cut-out is clothing, by an ImageNet classifier."""

import numpy as np
import torch
from PIL import Image, ImageOps
from safetensors import torch as safetensors
from torch import nn

from sightlore.common import defaults
from sightlore.common.hub import download
from sightlore.common.reporting import Reporter
from sightlore.nn.devices import infer
from sightlore.nn.resnet import FILE, pretrained_resnet18, standardised

# ImageNet's classes of garments and cloths, from abaya and apron to vestment and wool.
CLOTHING = [
    *(399, 400, 411, 434, 443, 445, 459, 465, 474, 490, 501, 529, 533, 568, 578, 591, 601, 608),
    *(610, 614, 617, 638, 639, 652, 655, 689, 697, 735, 775, 806, 824, 834, 841, 842, 869, 885),
    *(887, 911),
]
SIDE, MARGIN = 192, 16


def clothing_probability(on_white: np.ndarray, reporter: Reporter) -> float:
    stages = nn.Sequential(*pretrained_resnet18(defaults.PHOTO_ENCODER, reporter))
    weights = safetensors.load_file(download(defaults.PHOTO_ENCODER, [FILE], reporter) / FILE)
    square = ImageOps.pad(Image.fromarray(on_white), (SIDE, SIDE), color="white")
    pixels = torch.from_numpy(np.array(ImageOps.expand(square, MARGIN, "white")))
    features = infer(stages, standardised(pixels.permute(2, 0, 1)[None] / 255)).mean(dim=(2, 3))
    logits = features[0] @ weights["fc.weight"].T + weights["fc.bias"]
    return float(logits.softmax(dim=0)[CLOTHING].sum())
