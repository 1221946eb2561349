"""From a file's own values to 8-bit sRGB."""

import io
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

WHITES = (1, 255, 1023, 4095, 16383, 65535)  # of fractions, and of 8 to 16 bits
LEAST_CONTRAST = 0.25  # of the way from black to white


def rgb_converter(sample: Image.Image) -> Callable[[Image.Image], Image.Image]:
    """For the strips of one image. `sample` is the whole of it, perhaps smaller."""
    profile = sample.info.get("icc_profile")
    deep = sample.mode == "F" or sample.mode.startswith("I")  # Pillow would clip these to white
    levels = display_range(np.asarray(sample)) if deep else None
    backdrop = _backdrop(sample) if sample.has_transparency_data and not deep else None

    def convert(image: Image.Image) -> Image.Image:
        if levels:
            image = Image.fromarray(to_bytes(np.asarray(image), levels))
        if backdrop:
            ground = Image.new("RGBA", image.size, backdrop)
            image = Image.alpha_composite(ground, image.convert("RGBA")).convert("RGB")
        if profile and (transform := _to_srgb(profile, image.mode)):
            return transform.apply(image)
        return image.convert("RGB")

    return convert


def display_range(values: np.ndarray) -> tuple[float, float]:
    """The values to show as black and as white, for data of more than 8 bits.

    Files seldom say how many of their 16 bits the sensor fills, so the brightest value tells.
    Thermal and other data that lie in a narrow band are stretched over it.
    """
    import cv2

    values = values.astype(np.float32)
    if not (finite := np.isfinite(values)).all():
        values[~finite] = values[finite].min() if finite.any() else 0
    smooth = cv2.medianBlur(values, 3)  # without hot and dead pixels
    kept = smooth if np.ptp(smooth) else values
    low, high = float(kept.min()), float(kept.max())
    white = next((white for white in WHITES if high <= white), high)
    if low == high or (low >= 0 and high - low >= LEAST_CONTRAST * white):
        return 0, white
    return low, high


def to_bytes(values: np.ndarray, levels: tuple[float, float]) -> np.ndarray:
    black, white = levels
    shown = np.nan_to_num(values.astype(np.float32), nan=black).clip(black, white)
    return np.asarray(np.rint((shown - black) * (255 / (white - black))), np.uint8)


def _backdrop(image: Image.Image) -> str:
    """White, unless all that is drawn would vanish on it, as an icon for a dark theme does."""
    grey, alpha = np.asarray(image.convert("LA")).reshape(-1, 2).T
    visible = alpha > 127
    return "black" if 0 < visible.mean() < 1 and np.quantile(grey[visible], 0.02) > 215 else "white"


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where viewers, too, would use the numbers as they are."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" in ImageCms.getProfileDescription(source):
            return None
        return ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, ImageCms.PyCMSError):
        return None
