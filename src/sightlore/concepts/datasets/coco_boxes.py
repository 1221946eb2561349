"""A COCO annotation's box, in whichever way its tool wrote it."""

from contextlib import suppress
from itertools import accumulate
from typing import Any

import numpy as np

from sightlore.concepts.datasets.ground_truth import enclosing, is_set
from sightlore.concepts.records import Box

MALFORMED = (LookupError, TypeError, ValueError, ArithmeticError, AttributeError, RecursionError)


def box_of(annotation: Any) -> Box:
    """Its `bbox` if that has a size, or else the box around its polygons or its mask."""
    try:
        x, y, width, height = _numbers(annotation["bbox"])
    except MALFORMED:
        return _around(annotation["segmentation"])
    if annotation.get("bbox_mode") == 0:  # Detectron2's mark for corners
        width, height = width - x, height - y
    if not (width and height):
        with suppress(*MALFORMED):
            return _around(annotation["segmentation"])
    # CVAT gives a turned box as it was before the turn.
    degrees = float(_attributes(annotation).get("rotation") or 0)
    return enclosing([x, x + width], [y, y + height], degrees)


def is_crowd(annotation: Any) -> bool:
    own = _attributes(annotation)
    if "occluded" in own and isinstance(annotation.get("segmentation"), dict):
        return is_set(own.get("is_crowd"))  # CVAT sets `iscrowd` on every mask
    return is_set(annotation.get("iscrowd"))


def is_difficult(annotation: Any) -> bool:
    places = (annotation, _attributes(annotation))
    return any(is_set(place.get(key)) for place in places for key in ("ignore", "difficult"))


def _attributes(annotation: Any) -> dict[str, Any]:
    return own if isinstance(own := annotation.get("attributes"), dict) else {}


def _numbers(bbox: Any) -> list[float]:
    if isinstance(bbox, dict):
        bbox = [bbox[key] for key in ("x", "y", "width", "height")]
    return list(map(float, bbox.strip("[]()").split(",") if isinstance(bbox, str) else bbox))


def _around(shape: Any) -> Box:
    if isinstance(shape, dict):
        return _around_mask(shape["counts"], int(shape["size"][0]))
    points = np.concatenate([np.ravel(np.array(part, float)) for part in shape]).reshape(-1, 2)
    return enclosing(points[:, 0].tolist(), points[:, 1].tolist())


def _around_mask(counts: Any, height: int) -> Box:
    """Runs go down the columns, and alternate between the ground and the object."""
    edges = list(accumulate(_unpacked(counts) if isinstance(counts, str) else map(int, counts)))
    xs, ys = [], []
    for start, end in zip(edges[::2], edges[1::2], strict=False):
        if end > start:
            (left, top), (right, bottom) = divmod(start, height), divmod(end - 1, height)
            xs += [left, right + 1]
            ys += [top, bottom + 1] if left == right else [0, height]
    return enclosing(xs, ys)


def _unpacked(text: str) -> list[int]:
    """Five bits a character, low ones first. From the fourth on, a run is a difference."""
    runs: list[int] = []
    value = bits = 0
    for code in (ord(character) - 48 for character in text):
        value, bits = value | (code & 31) << bits, bits + 5
        if bits > 60:
            raise ValueError("a run is too long")
        if not code & 32:
            value -= (1 << bits) if code & 16 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = bits = 0
    return runs
