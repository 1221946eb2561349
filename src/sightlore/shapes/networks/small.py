"""Networks for small binary images."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from sightlore.nn.layers import Norm, basic_block, conv, relu
from sightlore.shapes.networks.network import Network


class Conv4(Network):
    """The paper's, but each block pools first, which spares three quarters of the norm's work."""

    name, sides, width = "conv4", (28, 28), 64

    def make_layers(self) -> nn.Sequential:
        blocks = (conv(n, 64).insert(1, nn.MaxPool2d(2)).append(relu()) for n in (1, 64, 64, 64))
        return nn.Sequential(*blocks, nn.Flatten())


class SmallGlyphNet(Network):
    """It flattens its last map, since glyphs differ in where their strokes are."""

    name, sides, width = "glyph-40", (40, 40), 256
    middle_blocks = 1

    def make_layers(self) -> nn.Sequential:
        return nn.Sequential(
            *(conv(1, 32, 5, stride=2), relu()),
            *(conv(32, 64, stride=2), relu(), basic_block(64, 64)),
            *(conv(64, 128, stride=2), relu()),
            *(basic_block(128, 128) for _ in range(self.middle_blocks)),
            *(conv(128, 192, stride=2), relu(), basic_block(192, 192)),
            nn.Flatten(),
            nn.Linear(math.ceil(self.side / 16) ** 2 * 192, self.width, bias=False),
            Norm(self.width),
        )


class LargeGlyphNet(SmallGlyphNet):
    name, sides, middle_blocks = "glyph-56", (56, 56), 2


class GlyphNet(Network):
    """Both sizes, trained apart. They are about as good, and make different mistakes."""

    name, sides, width = "glyph", LargeGlyphNet.sides, 2 * SmallGlyphNet.width

    def make_layers(self) -> nn.Sequential:
        return nn.Sequential(*(kind(kind.sides[0]) for kind in (SmallGlyphNet, LargeGlyphNet)))

    def forward(self, images: Tensor) -> Tensor:
        small, large = self.layers
        reduced = functional.interpolate(images, SmallGlyphNet.sides, mode="bilinear")
        return torch.cat(list(map(functional.normalize, (small(reduced), large(images)))), dim=1)
