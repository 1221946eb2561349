"""Images as programs hold them: arrays, bytes, open files and PIL images."""

import os
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike
from sightlore.media.colours import display_range, to_bytes

ImageLike = PathLike | bytes | bytearray | memoryview | IO[bytes] | Image.Image | np.ndarray
CHANNEL_ORDERS = ("rgb", "bgr")


def as_photo(given: object, channels: str = "rgb") -> Path | bytes | Image.Image:
    """What `open_picture` takes. Buffers are copied, as a camera may fill them again."""
    if isinstance(given, Image.Image):
        return given
    if isinstance(given, str | os.PathLike):
        return Path(given)
    if isinstance(given, bytes | bytearray | memoryview):
        return bytes(given)
    if hasattr(given, "__array__"):
        return from_array(np.asarray(given), channels)
    if hasattr(given, "read") and "b" in str(getattr(given, "mode", "b")):
        return as_photo(given.read())
    raise SightloreError(
        f"Cannot use {'None' if given is None else f'a {type(given).__name__}'} as an image. "
        "Give a path, a file's bytes, a PIL image or a NumPy array."
    )


def from_array(array: np.ndarray, channels: str = "rgb") -> Image.Image:
    """Values of more than 8 bits are scaled as they would be in a file."""
    shape = array.shape
    array = array[..., 0] if shape[2:] == (1,) else array
    if array.dtype.kind not in "buif" or not array.size:
        raise SightloreError(f"An array of {array.dtype} and shape {shape} holds no pixels.")
    if array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        hint = " Move its channels last." * (len(shape) == 3 and shape[0] in (1, 3, 4))
        raise SightloreError(
            f"An array of shape {shape} is not (height, width) or (height, width, 3 or 4).{hint}"
        )
    if array.dtype != np.uint8:
        array = _as_bytes(array)
    if array.ndim == 3 and channels == "bgr":
        array = array[..., [2, 1, 0, 3][: array.shape[2]]]
    image = Image.fromarray(array.copy())
    return image.convert("RGB") if array.ndim == 2 else image


def _as_bytes(array: np.ndarray) -> np.ndarray:
    if array.ndim == 3 and array.shape[2] == 4:
        alpha = array[..., 3]
        opaque = display_range(np.full((3, 3), alpha.max()))
        return np.dstack([_as_bytes(array[..., :3]), to_bytes(alpha, opaque)])
    if array.dtype.kind == "i" and array.itemsize > 2 and array.min() >= 0 and array.max() <= 255:
        return array.astype(np.uint8)  # arithmetic has widened them
    return to_bytes(array, display_range(array))
