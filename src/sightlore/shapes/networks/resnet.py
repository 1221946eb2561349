"""ResNet-18 (He et al. 2016)."""

from torch import nn

from sightlore.nn.resnet import resnet18_stages
from sightlore.shapes.networks.network import Network


class ResNet18(Network):
    name, sides, width = "resnet18", (64, 512), 512

    def make_layers(self) -> nn.Sequential:
        return nn.Sequential(*resnet18_stages(1), nn.AdaptiveAvgPool2d(1), nn.Flatten())
