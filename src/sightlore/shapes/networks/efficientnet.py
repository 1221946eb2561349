"""EfficientNet-b0 (Tan and Le 2019)."""

from torch import Tensor, nn

from sightlore.nn.layers import Residual, conv
from sightlore.shapes.networks.network import Network

# Expansion, width, blocks, stride and kernel.
STAGES = (
    (1, 16, 1, 1, 3),
    (6, 24, 2, 2, 3),
    (6, 40, 2, 2, 5),
    (6, 80, 3, 2, 3),
    (6, 112, 3, 1, 5),
    (6, 192, 4, 2, 5),
    (6, 320, 1, 1, 3),
)


class SqueezeExcite(nn.Module):
    def __init__(self, width: int, squeezed: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.Linear(width, squeezed), nn.SiLU(), nn.Linear(squeezed, width), nn.Sigmoid()
        )

    def forward(self, x: Tensor) -> Tensor:
        gate: Tensor = self.gate(x.mean(dim=(2, 3)))
        return x * gate[..., None, None]


def inverted_block(
    inputs: int, outputs: int, expansion: int, stride: int, kernel: int
) -> nn.Module:
    wide = inputs * expansion
    layers = [
        *([conv(inputs, wide, 1), nn.SiLU()] if expansion > 1 else []),
        *(conv(wide, wide, kernel, stride, groups=wide), nn.SiLU()),
        SqueezeExcite(wide, inputs // 4),
        conv(wide, outputs, 1),
    ]
    return Residual(*layers) if inputs == outputs and stride == 1 else nn.Sequential(*layers)


class EfficientNetB0(Network):
    name, sides, width = "efficientnet-b0", (64, 512), 1280

    def make_layers(self) -> nn.Sequential:
        layers: list[nn.Module] = [conv(1, 32, stride=2), nn.SiLU()]
        inputs = 32
        for expansion, outputs, blocks, stride, kernel in STAGES:
            for k in range(blocks):
                layers.append(
                    inverted_block(inputs, outputs, expansion, 1 if k else stride, kernel)
                )
                inputs = outputs
        layers += [conv(inputs, self.width, 1), nn.SiLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten()]
        return nn.Sequential(*layers)
