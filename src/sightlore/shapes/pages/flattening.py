"""A page with its paper and lighting divided out."""

import cv2
import numpy as np

from sightlore.common.arrays import Floats

WIDEST_INK = 0.06  # of the page; a larger dark patch is a shadow or the table
FAINTEST_INK = 0.15  # so that an empty page's grain is not raised to the strength of ink


def darkness(colours: np.ndarray) -> Floats:
    """0 on the paper and about 1 in the ink. Faint ruling stays faint."""
    red, green, blue = cv2.split(colours)
    plain = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    darkest, middle, brightest = np.percentile(plain[::3, ::3], [0.2, 50, 99.8])
    if brightest - middle > 2 * (middle - darkest):  # chalk on a board
        return darkness(255 - colours)
    grey = cv2.addWeighted(plain, 0.5, cv2.min(cv2.min(red, green), blue), 0.5, 0)
    small = cv2.resize(
        grey, [max(1, side // 4) for side in grey.shape[::-1]], interpolation=cv2.INTER_AREA
    )
    width = int(WIDEST_INK * max(small.shape)) | 1
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((width, width), np.uint8))
    light = cv2.resize(cv2.blur(paper, (3, 3)), grey.shape[::-1])
    dark = 255 - cv2.divide(grey, cv2.max(light, np.ones_like(light)), scale=255)
    split, _ = cv2.threshold(dark, 0, 1, cv2.THRESH_OTSU)
    full = np.quantile(dark[dark >= min(split + 1, dark.max())], 0.85)
    return np.asarray((dark / np.float32(max(full, 255 * FAINTEST_INK))).clip(0, 1))
