"""Geometry of boxes, each (x0, y0, x1, y1) along the last axis."""

import numpy as np

from sightlore.common.arrays import Floats


def area(xyxy: Floats) -> Floats:
    return np.asarray((xyxy[..., 2] - xyxy[..., 0]) * (xyxy[..., 3] - xyxy[..., 1]))


def intersection(a: Floats, b: Floats) -> Floats:
    """(..., m, 4) and (..., n, 4) give the shared areas, (..., m, n)."""
    a, b = a[..., :, None, :], b[..., None, :, :]
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.asarray(width.clip(0) * height.clip(0))


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union, shaped like `intersection`."""
    shared = intersection(a, b)
    either = area(a)[..., :, None] + area(b)[..., None, :] - shared
    return np.asarray(shared / np.maximum(either, 1e-12))


def containment(a: Floats, b: Floats) -> Floats:
    """The share of each box of `a` that lies in each box of `b`, shaped like `intersection`."""
    return np.asarray(intersection(a, b) / np.maximum(area(a)[..., :, None], 1e-12))
