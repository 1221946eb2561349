"""Putting listed boxes on their photos, and refusing a dataset whose boxes do not fit them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.common.boxes import area
from sightlore.common.errors import SightloreError
from sightlore.common.problems import Problems
from sightlore.concepts.datasets.ground_truth import GroundTruth, ListedPhoto

LEAST_INSIDE = 0.5  # of a box's area; with less, it belongs to some other photo
MOSTLY_INSIDE = 0.9
# With this share of the boxes astray, and at least this many, the rest cannot be trusted either.
ASTRAY_SHARE, ASTRAY_COUNT = 0.25, 3


@dataclass(frozen=True)
class FoundPhoto:
    file: Path
    size: tuple[int, int]  # upright
    listed: ListedPhoto

    @property
    def stated(self) -> tuple[float, float]:
        size = self.listed.size
        return size if size and all(0 < side < 1e7 for side in size) else self.size

    @property
    def is_sideways(self) -> bool:
        """Whether the stated shape is the photo's after a quarter turn, at any scale."""
        stated, own = self.stated[0] / self.stated[1], self.size[0] / self.size[1]
        return abs(stated * own - 1) < 0.01 < abs(stated / own - 1) and self.stated != (1, 1)

    @property
    def boxes(self) -> Floats:
        return np.array([box.xyxy for box in self.listed.boxes]).reshape(-1, 4).clip(-1e9, 1e9)


def place_boxes(photos: Sequence[FoundPhoto], source: Path, problems: Problems) -> GroundTruth:
    by_origin = defaultdict(list)
    for photo in photos:
        if photo.is_sideways:  # tools differ on whether the boxes or only the size are turned
            kind = "photos left out, as their boxes were drawn with the photo on its side"
            problems.add(kind, photo.file.name)
        else:
            by_origin[photo.listed.origin].append(photo)
    truth: GroundTruth = defaultdict(list)
    for origin, group in by_origin.items():
        placed = _in_pixels(group, origin, problems)
        shares = [_inside(boxes, p.size) for p, boxes in zip(group, placed, strict=True)]
        _check_fit(group, shares, origin or source, problems)
        for photo, boxes, inside in zip(group, placed, shares, strict=True):
            own = dict.fromkeys(truth[photo.file])
            for box, xyxy, share in zip(photo.listed.boxes, boxes.tolist(), inside, strict=True):
                if share >= LEAST_INSIDE:
                    own[replace(box, xyxy=tuple(xyxy))] = None
                else:
                    kind = "boxes left out, as they are empty or lie outside their photo"
                    problems.add(kind, photo.file.name)
            truth[photo.file] = list(own)
    return dict(sorted(truth.items()))


def _in_pixels(photos: Sequence[FoundPhoto], coco: Path | None, problems: Problems) -> list[Floats]:
    boxes = [photo.boxes for photo in photos]
    units = [photo.stated for photo in photos]
    every = np.concatenate(boxes)
    if len(every) and every.max() <= 1.05 and every.min() >= -0.05:  # fractions, whatever is stated
        units = [(1, 1)] * len(photos)
    if coco and _are_corners(boxes, units):
        problems.add("files read as x0,y0,x1,y1, as their boxes fit only so", coco.name)
        boxes = list(map(_as_corners, boxes))
    for photo, unit in zip(photos, units, strict=True):
        if unit not in (photo.size, (1, 1)):
            kind = "photos whose boxes were scaled, as they were drawn at another size"
            problems.add(kind, photo.file.name)
    return [
        (own * np.tile(np.divide(photo.size, unit), 2)).round(3)
        for photo, own, unit in zip(photos, boxes, units, strict=True)
    ]


def _as_corners(boxes: Floats) -> Floats:
    """What was read as a width and a height becomes the far corner."""
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


def _are_corners(boxes: list[Floats], units: Sequence[tuple[float, float]]) -> bool:
    """Whether all of COCO's boxes fit as corners, and many stick out as COCO defines them."""
    pairs = list(zip(boxes, units, strict=True))
    as_given = np.concatenate([_inside(own, unit) for own, unit in pairs])
    as_corners = np.concatenate([_inside(_as_corners(own), unit) for own, unit in pairs])
    return bool((as_corners >= MOSTLY_INSIDE).all()) and _are_many(as_given < MOSTLY_INSIDE, 0.1)


def _inside(boxes: Floats, size: tuple[float, float]) -> Floats:
    """Each box's share of its area that lies on the photo; NaN, which passes no test, if empty."""
    filled = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
    return area(boxes.clip(0, size * 2)) / np.where(filled, area(boxes), np.nan)


def _are_many(astray: np.ndarray, share: float = ASTRAY_SHARE) -> bool:
    return bool(astray.sum() >= max(ASTRAY_COUNT, share * len(astray)))


def _check_fit(
    photos: Sequence[FoundPhoto], shares: list[Floats], source: Path, problems: Problems
) -> None:
    every = np.concatenate(shares)
    names = [photo.file.name for photo, own in zip(photos, shares, strict=True) for _ in own]
    if _are_many(astray := every < LEAST_INSIDE):
        raise SightloreError(
            f"{astray.sum()} of the {len(every)} boxes in {source} lie outside their photos, as in "
            f"{names[astray.argmax()]}. They may be for photos of another size, or in other units "
            "than the format's. State the width and height that they were drawn at, or mend them."
        )
    if _are_many(sticking := every < MOSTLY_INSIDE):
        for k in np.flatnonzero(sticking):
            problems.add(
                "boxes that stick out, so check their units and their photos' size", names[k]
            )
