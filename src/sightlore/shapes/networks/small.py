"""Networks for small binary images."""

from torch import nn

from sightlore.shapes.networks.layers import Network, Norm, basic_block, conv, relu


class Conv4(Network):
    """The paper's, but each block pools first, which spares three quarters of the norm's work."""

    name, sides, width = "conv4", (28, 28), 64

    def make_layers(self) -> nn.Sequential:
        blocks = (conv(n, 64).insert(1, nn.MaxPool2d(2)).append(relu()) for n in (1, 64, 64, 64))
        return nn.Sequential(*blocks, nn.Flatten())


class GlyphNet(Network):
    """It flattens its last map, since glyphs differ in where their strokes are."""

    name, sides, width = "glyph", (56, 56), 256

    def make_layers(self) -> nn.Sequential:
        return nn.Sequential(
            *(conv(1, 32, 5, stride=2), relu()),  # 28 x 28
            *(conv(32, 64, stride=2), relu(), basic_block(64, 64)),  # 14 x 14
            *(conv(64, 128, stride=2), relu(), basic_block(128, 128)),  # 7 x 7
            basic_block(128, 128),
            *(conv(128, 192, stride=2), relu(), basic_block(192, 192)),  # 4 x 4
            nn.Flatten(),
            nn.Linear(16 * 192, self.width, bias=False),
            Norm(self.width),
        )
