"""A silhouette as pixels at the tans' scale, and the edges and rims that are measured on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sightlore.common.arrays import Bools, Floats
from sightlore.shapes.tangram.geometry import TOTAL_AREA

RESOLUTION = 2  # pixels a unit
BORDER, WIDEST = 24, 240  # units
STRAIGHT = 0.8  # units by which an edge may wander
_RIM_SHARES = (np.arange(10)[:, None] + 0.5) / 10


@dataclass(frozen=True)
class Raster:
    cover: Floats  # how much of each pixel the silhouette covers
    to_image: Floats  # (3, 3), from units to the image's pixels

    @classmethod
    def of(cls, mask: Bools) -> "Raster":
        """Scaled to the area of the seven tans."""
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        unit = max((mask.sum() / TOTAL_AREA) ** 0.5, max(width, height) / WIDEST)
        pixel, origin = unit / RESOLUTION, np.array([left, top]) - BORDER * unit
        size = [int(extent / pixel) + 2 * BORDER * RESOLUTION for extent in (width, height)]
        smooth = cv2.GaussianBlur(
            mask.astype(np.float32), (0, 0), max(0.3 * pixel, 0.5), borderType=cv2.BORDER_CONSTANT
        )
        sampling = np.column_stack([pixel * np.eye(2), origin + pixel / 2 - 0.5])
        cover = cv2.warpAffine(
            smooth, sampling, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        return cls(
            np.asarray(cover, np.float32),
            np.array([[unit, 0, origin[0]], [0, unit, origin[1]], [0, 0, 1]]),
        )

    @property
    def mask(self) -> Bools:
        return np.asarray(self.cover > 0.5)

    def covered(self, tans: Sequence[Floats]) -> Bools:
        """The pixels whose centres lie under a tan."""
        canvas = np.zeros(self.cover.shape, bool)
        for tan in tans:
            corners = tan * RESOLUTION - 0.5
            (left, top), (right, bottom) = (
                np.ceil([corners.min(0), corners.max(0)]).astype(int).clip(0, canvas.shape[::-1])
            )
            x, y, inside = np.arange(left, right), np.arange(top, bottom)[:, None], np.True_
            for (x0, y0), (x1, y1) in zip(
                corners.tolist(), corners[[1, 2, 3, 0]].tolist(), strict=True
            ):
                inside = inside & ((x1 - x0) * (y - y0) >= (y1 - y0) * (x - x0))
            canvas[top:bottom, left:right] |= inside
        return canvas

    def iou(self, tans: Sequence[Floats]) -> float:
        mask, covered = self.mask, self.covered(tans)
        return float(np.count_nonzero(mask & covered) / np.count_nonzero(mask | covered))


def edges_of(mask: Bools, shortest: float) -> list[Floats]:
    """For each contour, its straight edges (n, 2, 2) in units, with the inside on their right."""
    found = []
    for contour in cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        points = contour[::-1, 0]
        if len(points) < 4 * shortest * RESOLUTION:
            continue
        corners = cv2.approxPolyDP(np.ascontiguousarray(points), STRAIGHT * RESOLUTION, True)
        cuts = np.sort((points == corners).all(axis=2).argmax(axis=1))
        ends = np.append(cuts[1:], cuts[0] + len(points))
        lap = np.concatenate([points, points, points[:1]]).astype(float)
        long = np.hypot(*(lap[ends] - lap[cuts]).T) >= shortest * RESOLUTION
        cuts, ends = cuts[long], ends[long]
        # Each is the least-squares line through its points, but for those that round its ends.
        x, y = lap.T
        sums = np.cumsum([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1)
        trim = (ends - cuts) // 6
        count, *totals = sums[:, ends - trim - 1] - sums[:, cuts + trim]
        x, y, xx, xy, yy = totals / np.maximum(count, 1)
        angles = np.arctan2(2 * (xy - x * y), xx - x * x - yy + y * y) / 2
        along = np.stack([np.cos(angles), np.sin(angles)], axis=1)[:, None]
        middles = np.stack([x, y], axis=1)[:, None]
        reach = ((lap[np.stack([cuts, ends], axis=1)] - middles) * along).sum(axis=2, keepdims=True)
        outward = (np.sign(reach[:, 1:]) * along)[..., ::-1] * (1, -1)
        if len(cuts):
            found.append((middles + reach * along + 0.5 + 0.45 * outward) / RESOLUTION)
    return found


def rim_points(tans: Floats) -> tuple[Floats, Floats]:
    """Points (tans, n, 2) along the edges of each, and the length that each point stands for."""
    edges = tans[:, [1, 2, 3, 0]] - tans
    points = tans[:, :, None] + _RIM_SHARES * edges[:, :, None]
    lengths = np.linalg.norm(edges, axis=2).repeat(len(_RIM_SHARES), axis=1) / len(_RIM_SHARES)
    return points.reshape(len(tans), 4 * len(_RIM_SHARES), 2), lengths
