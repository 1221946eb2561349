"""A garment as the simulator takes it, and where that lies in its image."""

from dataclasses import dataclass

import cv2
import numpy as np

from sightlore.common.arrays import Bools
from sightlore.shapes.folding.simulator import SIDE
from sightlore.shapes.ink import window

SPAN = 0.86  # of the simulator's frame, which a photographed garment is scaled to fill


@dataclass(frozen=True)
class Garment:
    cloth: Bools  # (84, 84)
    size: tuple[int, int]  # of the upright image
    square: tuple[float, float, float]  # the cloth's frame in it: its centre, and half its side
    photo: np.ndarray | None = None  # it may be smaller than `size`
    mask: Bools | None = None  # of the photo

    @classmethod
    def of_silhouette(cls, cloth: Bools, size: tuple[int, int]) -> "Garment":
        return cls(cloth, size, (size[0] / 2, size[1] / 2, max(size) / 2))

    @classmethod
    def in_photo(cls, photo: np.ndarray, mask: Bools, size: tuple[int, int]) -> "Garment":
        """The simulator's middle fold is laid on the garment's own middle."""
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        x = float(np.nonzero(mask)[1].mean()) + 0.5
        half = max(x - left, left + width - x, height / 2) / SPAN
        x, y = x - half / SIDE, top + height / 2 - half / SIDE
        zoom, cloth = size[0] / mask.shape[1], window(mask.astype(np.float32), x, y, half, SIDE)
        return cls(cloth > 0.5, size, (zoom * x, zoom * y, zoom * half), photo, mask)

    def pixel(self, axis: str, line: float) -> float:
        """Where a row or a column of the cloth is in the image."""
        return self.square[axis == "row"] + (2 * (line + 0.5) / SIDE - 1) * self.square[2]


def is_one_cloth(mask: Bools) -> bool:
    """Most of it lies in one piece that is more than a line."""
    solid = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((4, 4), np.uint8))
    return bool(cv2.connectedComponentsWithStats(solid)[2][1:, 4].max(initial=0) > mask.sum() / 2)
