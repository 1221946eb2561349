"""Made-up pieces of pages: the examples, bent as other hands might draw them, among clutter."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from sightlore.common.arrays import Bools, Floats, Ints
from sightlore.common.boxes import intersection
from sightlore.common.targets import Targets, clipped
from sightlore.shapes.pages import clutter

SIZES = (28, 76)  # pixels, of a page's usual symbol
SMALLEST, LARGEST = 20, 170  # pixels, of any symbol
TRIES = 14  # to place a symbol, in a piece of 192 pixels
MIXED_SHARE = 0.3  # of symbols, whose middle comes from another example of the class


class Pages:
    def __init__(self, cutouts: Sequence[np.ndarray], labels: Ints) -> None:
        self._members = [
            [cutouts[k] for k in np.flatnonzero(labels == c).tolist()]
            for c in range(labels.max() + 1)
        ]
        # Examples were seldom cut at one scale, so their sizes are only a hint.
        sizes = np.array([np.median([each.size**0.5 for each in own]) for own in self._members])
        self._sizes = ((sizes / np.median(sizes)) ** 0.6).clip(0.6, 1.8)
        self._words = clutter.make_words(np.random.default_rng(0))
        # What is inside a symbol, such as the writing in a box, is no symbol without the rest.
        insides = [
            (ink * _middle(ink), ink, self._sizes[k])
            for ink, k in zip(cutouts, labels, strict=True)
        ]
        self._insides = [
            (own, size) for own, ink, size in insides if 0.15 < own.sum() / ink.sum() < 0.7
        ]

    def draw(self, side: int, rng: np.random.Generator) -> tuple[Floats, Targets]:
        """Its darkness, from 0 to 1, and its symbols."""
        usual, pen = np.exp(rng.uniform(*np.log(SIZES))), int(rng.choice([1, 2], p=[0.85, 0.15]))
        symbols, other, covered = np.zeros((3, side, side), np.uint8)
        boxes, room = np.empty((0, 4)), (side / 192) ** 2
        labels: list[int] = []
        for _ in range(round(room * rng.integers(TRIES // 3, TRIES))):
            label = int(rng.integers(len(self._members)))
            middle, size = rng.uniform(0.05, 0.95, 2) * side, usual * self._sizes[label]
            if intersection(boxes, np.append(middle - size / 2, middle + size / 2)[None]).any():
                continue
            ink, box = self._symbol(label, size, rng)
            left, top = np.rint(middle - (box[:2] + box[2:]) / 2).astype(int)
            box += (left, top, left, top)
            if not intersection(boxes, box[None]).any():
                clutter.paste(
                    symbols, cv2.convertScaleAbs(ink, alpha=rng.uniform(0.7, 1.1)), left, top
                )
                clutter.paste(covered, _hull(ink), left, top)
                boxes, labels = np.vstack([boxes, box]), [*labels, label]
        self._clutter(other, boxes, usual, pen, room, rng)
        other[covered > 0] = 0
        if rng.random() < 0.15:
            clutter.long_line(other, pen, rng)
        targets = replace(
            Targets.none(), boxes=boxes / side, labels=np.array(labels, int), complete=True
        )
        return _photographed(np.maximum(symbols, other), usual, rng), clipped(targets)

    def _symbol(
        self, label: int, size: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, Floats]:
        own = self._members[label]
        ink = own[rng.integers(len(own))]
        if rng.random() < MIXED_SHARE:
            ink = _with_middle_of(ink, own[rng.integers(len(own))])
        if rng.random() < 0.2:
            ink = cv2.dilate(ink, np.ones((1 + max(ink.shape) // 50,) * 2, np.uint8))
        return _bent(ink, size, rng)

    def _clutter(
        self,
        canvas: np.ndarray,
        boxes: Floats,
        usual: float,
        pen: int,
        room: float,
        rng: np.random.Generator,
    ) -> None:
        height = max(7, usual * rng.uniform(0.22, 0.55))
        for box in boxes:
            for _ in range(rng.integers(4)):
                clutter.connect(canvas, box, usual, pen, rng)
            if rng.random() < 0.4:
                clutter.write(canvas, self._words, np.array([box[::2].mean(), box[3]]), height, rng)
        for _ in range(rng.poisson(1.5 * room)):
            clutter.write(canvas, self._words, rng.uniform(0, len(canvas), 2), height, rng)
        for _ in range(rng.poisson(1.5 * room**0.5)):
            clutter.long_line(canvas, pen, rng)
        for _ in range(rng.poisson(room) if self._insides else 0):
            ink, size = self._insides[rng.integers(len(self._insides))]
            left, top = rng.integers(-int(usual), len(canvas), 2)
            clutter.paste(canvas, _bent(ink, usual * size, rng)[0], left, top)
        for _ in range(rng.poisson(0.2 * room)):
            clutter.scribble(canvas, usual, pen, rng)


def _bent(ink: np.ndarray, size: float, rng: np.random.Generator) -> tuple[np.ndarray, Floats]:
    stretch = np.exp(rng.normal(0, 0.11) * np.array([1, -1]))
    zoom = size * np.exp(rng.normal(0, 0.2)) / ink.size**0.5
    longest = zoom * (stretch * ink.shape[::-1]).max()
    zoom *= np.clip(longest, SMALLEST, LARGEST) / longest
    turn, shear = rng.normal(0, (0.06, 0.06))
    linear = np.array([[1, shear - turn], [turn, 1]]) * stretch * zoom
    return clutter.warped(ink, linear, rng.uniform(0.005, 0.035), rng)


def _with_middle_of(ink: np.ndarray, other: np.ndarray) -> np.ndarray:
    other = cv2.resize(other, ink.shape[::-1])
    return np.where(_middle(np.maximum(ink, other)), other, ink)


def _middle(ink: np.ndarray) -> Bools:
    """All within a ring that has little ink, so that few strokes are broken; or else nothing."""
    y, x = (abs(np.linspace(-1, 1, side)) ** 4 for side in ink.shape)
    rings = ((y[:, None] + x) ** 0.25 * 16).astype(int)
    inked = np.bincount(rings.ravel(), ink.ravel(), 16) / np.bincount(rings.ravel(), None, 16).clip(
        1
    )
    ring = 7 + int(inked[7:14].argmin())
    return np.asarray((rings <= ring) & (inked[ring] < 40))


def _hull(ink: np.ndarray) -> np.ndarray:
    hull = np.zeros_like(ink)
    if (points := cv2.findNonZero((ink > 100).astype(np.uint8))) is not None:
        cv2.fillConvexPoly(hull, cv2.convexHull(points), (1,))
    return hull


def _photographed(ink: np.ndarray, usual: float, rng: np.random.Generator) -> Floats:
    page = (ink / np.float32(255)) ** np.float32(rng.uniform(0.7, 1.5))
    page *= cv2.resize(rng.uniform(0.65, 1.1, (4, 4)).astype(np.float32), page.shape)
    if rng.random() < 0.6:
        lines = clutter.ruling(len(page), usual * rng.uniform(0.25, 0.7), rng)
        page = np.maximum(page, lines * rng.uniform(0.05, 0.55))
    page = cv2.GaussianBlur(page.astype(np.float32), (5, 5), rng.uniform(0.2, 0.9))
    grain = rng.standard_normal(page.shape, np.float32) * rng.uniform(0, 0.03)
    return np.asarray((page * rng.uniform(0.85, 1.3) + grain + rng.uniform(0, 0.08)).clip(0, 1))
