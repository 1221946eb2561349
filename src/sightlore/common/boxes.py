"""Geometry of boxes, each (x0, y0, x1, y1) along the last axis."""

from functools import singledispatch

import numpy as np

from sightlore.common.arrays import Bools, Floats, at_least, namespace

NMS_BLOCK = 256  # boxes compared with each other at a time, which keeps a crowd cheap


def area(xyxy: Floats) -> Floats:
    return (xyxy[..., 2] - xyxy[..., 0]) * (xyxy[..., 3] - xyxy[..., 1])


def intersection(a: Floats, b: Floats) -> Floats:
    """(..., m, 4) and (..., n, 4) give the shared areas, (..., m, n)."""
    xp, a, b = namespace(a), a[..., :, None, :], b[..., None, :, :]
    width = xp.minimum(a[..., 2], b[..., 2]) - xp.maximum(a[..., 0], b[..., 0])
    height = xp.minimum(a[..., 3], b[..., 3]) - xp.maximum(a[..., 1], b[..., 1])
    return at_least(width, 0) * at_least(height, 0)


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union, shaped like `intersection`."""
    shared = intersection(a, b)
    return shared / at_least(area(a)[..., :, None] + area(b)[..., None, :] - shared, 1e-12)


def containment(a: Floats, b: Floats) -> Floats:
    """The share of each box of `a` that lies in each box of `b`, shaped like `intersection`."""
    return intersection(a, b) / at_least(area(a)[..., :, None], 1e-12)


@singledispatch
def nms(boxes: Floats, scores: Floats, threshold: float) -> Bools:
    """Greedy non-maximum suppression: which boxes are kept. ONNX has an operator for it."""
    order, kept = np.argsort(-scores, kind="stable"), np.zeros(len(boxes), bool)
    for block in np.split(order, range(NMS_BLOCK, len(order), NMS_BLOCK)):
        if kept.any():
            block = block[iou(boxes[block], boxes[kept]).max(axis=1) <= threshold]
        same, is_open = iou(boxes[block], boxes[block]) > threshold, np.ones(len(block), bool)
        for k in range(len(block)):
            if is_open[k]:
                is_open[k + 1 :] &= ~same[k, k + 1 :]
        kept[block[is_open]] = True
    return kept
