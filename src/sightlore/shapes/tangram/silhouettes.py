"""The ways to read a silhouette in a drawing or a photo, the likeliest first."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.optimize import minimize

from sightlore.common.arrays import Bools, Floats
from sightlore.common.errors import UnreadableImage
from sightlore.shapes.ink import FAINTEST, from_ground
from sightlore.shapes.tangram.geometry import TOTAL_AREA
from sightlore.shapes.tangram.raster import RESOLUTION, Raster, edges_of

SEAM = 1.6  # units; a narrower gap between two tans is closed
SPECK = 0.02  # of the silhouette; a small triangle is 0.06
OUTLINE_SHARE = 0.45  # with less of its inside inked, a figure is drawn in outline
SAME_IOU = 0.98
SQUARER = 0.04  # by how much undoing a camera's tilt must help the edges to meet at 45 degrees


def readings(colours: np.ndarray, name: str) -> Iterator[Raster]:
    distance, grain = from_ground(colours)
    if grain:
        distance = cv2.medianBlur(distance, 3)
    split, least = cv2.threshold(distance, 0, 1, cv2.THRESH_OTSU)[0], max(FAINTEST, 5 * grain)
    # Otsu's split is right unless some tans are pale, or the image is cropped so tightly that
    # the figure passes for the ground.
    masks = [distance > max(split, FAINTEST), distance > max(least, split / 4)]
    if masks[0][[0, -1]].any() and masks[0][:, [0, -1]].any() and not grain:
        masks.append(~masks[0])
    tried: list[Bools] = []
    for mask in (_cleaned(each) for each in masks if each.any()):
        if mask.any() and all((mask & old).sum() < SAME_IOU * (mask | old).sum() for old in tried):
            tried.append(mask)
            raster = Raster.of(mask)
            if grain and (level := _from_above(raster)):
                yield level
            yield raster
    if not tried:
        raise UnreadableImage(name, "it shows no silhouette")


def _cleaned(drawn: Bools) -> Bools:
    mask: np.ndarray = drawn.astype(np.uint8)
    filled = np.zeros_like(mask)
    joined = cv2.dilate(mask, np.ones((3, 3), np.uint8))
    outer, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(filled, outer, -1, (1,), cv2.FILLED)
    if mask.sum() < OUTLINE_SHARE * filled.sum():
        mask = cv2.erode(filled, np.ones((3, 3), np.uint8))
    width = int(SEAM * (mask.sum() / TOTAL_AREA) ** 0.5) | 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    mask = np.pad(mask, width)
    closed = cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, disc), cv2.MORPH_OPEN, disc)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(closed[width:-width, width:-width])
    left, top, wide, high, areas = stats.T
    kept = areas >= SPECK * areas[1:].sum()
    kept[0] = False
    # Beside a figure that is clear of the frame, what the frame cuts is the table's edge.
    cut = (
        (left == 0) | (top == 0) | (left + wide == drawn.shape[1]) | (top + high == drawn.shape[0])
    )
    if areas[kept & ~cut].sum() > 0.5 * areas[kept & cut].sum():
        kept &= ~cut
    return np.asarray(kept[labels])


def _from_above(raster: Raster) -> Raster | None:
    """Undo a camera's tilt, by the homography under which edges best meet at 45 degrees."""
    if not (outlines := edges_of(raster.mask, 6)):
        return None
    edges = np.concatenate(outlines)
    middle, lengths = edges.mean(axis=(0, 1)), np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1)
    shift = np.array([[1, 0, middle[0]], [0, 1, middle[1]], [0, 0, 1]])

    def homography(tilt: Floats) -> Floats:
        stretch, shear, x, y = tilt
        about_middle = [[1 + stretch, shear, 0], [shear, 1 - stretch, 0], [x / 50, y / 50, 1]]
        return np.asarray(shift @ about_middle @ np.linalg.inv(shift))

    def crookedness(tilt: Floats) -> float:
        x, y = np.diff(cv2.perspectiveTransform(edges, homography(tilt)), axis=1)[:, 0].T
        agreement = abs(np.average(np.exp(8j * np.arctan2(y, x)), weights=lengths))
        return float(2 * tilt @ tilt - agreement)

    best = minimize(crookedness, np.zeros(4))
    if best.fun > crookedness(np.zeros(4)) - SQUARER:
        return None
    fine = np.diag([2.0 * RESOLUTION, 2.0 * RESOLUTION, 1]) @ homography(best.x)
    pixels = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, RESOLUTION]]) / RESOLUTION
    warp = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]]) @ fine @ pixels
    size = [2 * side for side in raster.cover.shape[::-1]]
    level = Raster.of(cv2.warpPerspective(raster.cover, warp, size) > 0.5)
    return Raster(level.cover, raster.to_image @ np.linalg.inv(fine) @ level.to_image)
