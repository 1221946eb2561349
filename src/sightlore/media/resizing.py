"""Cropping and resizing pixels for a network."""

from functools import singledispatch

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sightlore.common.arrays import Ints, namespace

Pixels = NDArray[np.uint8]


@singledispatch
def resize(image: Image.Image, size: Ints) -> Pixels:
    """Bicubic with antialiasing, to `size`: height, width. ONNX has an operator for it."""
    return np.asarray(image.resize((int(size[1]), int(size[0])), Image.Resampling.BICUBIC))


@singledispatch
def crop(image: Image.Image, box: Ints) -> Image.Image:
    x0, y0, x1, y1 = box.tolist()
    return image.crop((x0, y0, x1, y1))


def cut_patches(image: Image.Image, grid: Ints, patch: int) -> Pixels:
    """(rows * columns, patch * patch * 3), row by row. `grid` is the rows and the columns."""
    xp, pixels = namespace(grid), resize(image, grid * patch)
    shape = xp.concat([grid[:1], xp.asarray([patch]), grid[1:], xp.asarray([patch * 3])])
    patches = xp.permute_dims(xp.reshape(pixels, shape), (0, 2, 1, 3))
    flat: Pixels = xp.reshape(patches, (-1, patch * patch * 3))
    return flat
