"""`fewshot find`: the detector boxes a page's symbols, and names them with the stroke network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from sightlore.common.arrays import Floats
from sightlore.media.images import Picture
from sightlore.nn.dense import DenseNetwork
from sightlore.shapes.fewshot.embedding import Embedder
from sightlore.shapes.fewshot.views import View
from sightlore.shapes.ink import close_up
from sightlore.shapes.pages.detector import LONGEST_SIDE, detect
from sightlore.shapes.pages.flattening import darkness

ALWAYS_LISTED, UNLIKELY = 20, 0.01  # a class's best so many are listed however unlikely they are
SECOND_LOOK = 0.15  # the least score of a box that the stroke network looks at
DETECTOR_SHARPNESS, STROKES_SHARPNESS = 0.7, 7.0


@dataclass(frozen=True)
class Symbol:
    """One symbol on a page. `sightlore.draw` takes a list of them."""

    concept: str
    """Its class."""
    score: float
    box: tuple[float, float, float, float]
    """x0, y0, x1, y1, in pixels of the upright page."""
    parts: ClassVar[tuple[()]] = ()
    track: ClassVar[None] = None

    @property
    def variant(self) -> str:
        return self.concept


@dataclass(frozen=True)
class PageSymbols:
    """All that was found on one page, the surest first."""

    file: str | None
    width: int
    height: int
    detections: list[Symbol]

    def to_json(self) -> dict[str, Any]:
        listed = [vars(each) | {"variant": each.variant} for each in self.detections]
        return vars(self) | {"detections": listed}


@dataclass(frozen=True)
class Finder:
    detector: DenseNetwork
    classes: Sequence[str]
    strokes: Embedder | None
    view: View
    prototypes: Floats  # of the stroke network alone

    def find(self, picture: Picture, file: str | None, min_score: float) -> PageSymbols:
        pixels = picture.pixels.reduce(max(1, max(picture.pixels.size) // LONGEST_SIDE))
        boxes, scores = detect(self.detector, page := darkness(np.asarray(pixels)))
        scores = self.renamed(page, boxes, scores)
        boxes = boxes * np.tile(np.divide((picture.width, picture.height), pixels.size), 2)
        best = (-scores).argsort(axis=0).argsort(axis=0) < ALWAYS_LISTED
        listed = (scores >= min_score) & (best | (scores >= UNLIKELY))
        found = [
            Symbol(
                self.classes[c], round(float(scores[k, c]), 4), tuple(boxes[k].round(1).tolist())
            )
            for k, c in np.argwhere(listed)
        ]
        return PageSymbols(
            file, picture.width, picture.height, sorted(found, key=lambda s: -s.score)
        )

    def renamed(self, page: Floats, boxes: Floats, scores: Floats) -> Floats:
        """How sure it is that a box holds a symbol, shared among the classes by both networks."""
        logits = DETECTOR_SHARPNESS * np.log(scores + 1e-6)
        likely = np.flatnonzero(scores.max(axis=1) > SECOND_LOOK)
        crops = {k: ink for k in likely if (ink := _ink_in(page, boxes[k])) is not None}
        if self.strokes and crops and self.view.kind == "drawing":
            views = np.stack([close_up(ink, self.view.side) for ink in crops.values()])
            logits[list(crops)] += STROKES_SHARPNESS * self.strokes.embed(views) @ self.prototypes.T
        present = 1 - np.prod(1 - scores, axis=1, keepdims=True)
        return np.asarray(present * softmax(logits, axis=1))


def _ink_in(page: Floats, box: Floats) -> Floats | None:
    margin = 0.06 * (box[2:] - box[:2])
    left, top, right, bottom = np.append(box[:2] - margin, box[2:] + margin + 1).clip(0).astype(int)
    crop = page[top:bottom, left:right]
    if not crop.size or crop.max() < 0.1:
        return None
    full = np.quantile(crop[crop > crop.max() / 2], 0.7)
    return np.asarray(((crop / full - 0.3) / 0.7).clip(0, 1), np.float32)
