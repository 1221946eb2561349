"""What every encoder of shapes is."""

from typing import ClassVar

from torch import Tensor, nn


class Network(nn.Module):
    name: ClassVar[str]
    sides: ClassVar[tuple[int, int]]  # the least, which is the default, and the most
    width: ClassVar[int]

    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side
        self.layers = self.make_layers()

    def make_layers(self) -> nn.Sequential:
        raise NotImplementedError

    def forward(self, images: Tensor) -> Tensor:
        features: Tensor = self.layers(images)
        return features
