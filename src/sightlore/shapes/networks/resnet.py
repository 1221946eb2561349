"""ResNet-18 (He et al. 2016)."""

from itertools import pairwise

from torch import nn

from sightlore.shapes.networks.layers import Network, basic_block, conv, relu

STAGE_WIDTHS = (64, 128, 256, 512)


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


class ResNet18(Network):
    name, sides, width = "resnet18", (64, 512), 512

    def make_layers(self) -> nn.Sequential:
        return nn.Sequential(*resnet18_stages(1), nn.AdaptiveAvgPool2d(1), nn.Flatten())
