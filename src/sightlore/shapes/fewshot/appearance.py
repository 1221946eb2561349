"""What kind of thing a set of examples shows, which decides the encoders that suit it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from sightlore.common.arrays import Bools, Floats
from sightlore.shapes.ink import (
    SMALLEST_PAGE,
    ImageLike,
    drawing_alone,
    is_mask,
    name_of,
    open_colours,
    pen_width,
    strokes_of,
)
from sightlore.shapes.pages.flattening import darkness

# Pen strokes alone on their ground; strokes cut from a page, with its lines and text; flat shapes
# that a machine drew; and photos or coloured pictures.
STROKES, CUTTINGS, PRINT, PICTURES = "strokes", "cuttings", "print", "pictures"
JUDGED = 200  # examples
SYMMETRIC = 0.9  # the overlap of a shape and its mirror image; a hand seldom reaches it
THINNEST_PRINT, THINNEST_FILL = 0.05, 0.15  # of the drawing's size
MOST_CLUTTER = np.array([12.0, 7.0, 40.0])  # of one symbol; see `Specimen.clutter`
CLUTTER_MARGIN = 1.6  # over the examples' own


@dataclass(frozen=True)
class Specimen:
    """An image, read once."""

    image: ImageLike
    colours: np.ndarray
    ink: Floats
    grain: float

    @classmethod
    def of(cls, image: ImageLike) -> "Specimen":
        colours = open_colours(image)
        if is_mask(image):
            return cls(image, colours, np.asarray(image, np.float32), 0)
        return cls(image, colours, *strokes_of(colours, name_of(image)))

    @cached_property
    def drawn(self) -> Bools:
        return drawing_alone(self.ink > 0.5)

    @cached_property
    def cropped(self) -> Floats:
        left, top, width, height = cv2.boundingRect(self.drawn.astype(np.uint8))
        return self.ink[top : top + height, left : left + width]

    @cached_property
    def clutter(self) -> Floats:
        """The strokes' length over the drawing's size, that size over its largest piece's, and
        the number of pieces."""
        drawn = self.drawn
        if self.grain and min(drawn.shape) >= SMALLEST_PAGE:  # a page's shadows pass for ink
            flat = darkness(self.colours) > 0.5
            drawn = drawing_alone(flat) if flat.any() else drawn
        size = max(cv2.boundingRect(drawn.astype(np.uint8))[2:])
        joined = cv2.dilate(drawn.astype(np.uint8), np.ones((1 + size // 200,) * 2, np.uint8))
        extents = cv2.connectedComponentsWithStats(joined)[2][1:, 2:4].max(axis=1)
        length = drawn.sum() / pen_width(drawn) / size
        return np.array([length, size / extents.max(), (extents > size / 100).sum()])

    @cached_property
    def kind(self) -> str:
        pen, share = pen_width(self.drawn) / max(self.cropped.shape), (self.ink > 0.5).mean()
        small = cv2.resize(self.colours, (48, 48), interpolation=cv2.INTER_AREA).reshape(-1, 3)
        _, second, first = np.linalg.eigvalsh(np.cov(small.T)).clip(0) ** 0.5
        if share > 0.1 and second > 0.2 * first:  # more than one ink
            return PICTURES
        if (self.grain and share > 0.33) or (pen > THINNEST_FILL and self._is_shaded()):
            return PICTURES
        if self.grain:
            cut = (self.ink[[0, -1]] > 0.5).any() or (self.ink[:, [0, -1]] > 0.5).any()
            return (
                CUTTINGS if cut and max(self.cropped.shape) > 0.8 * max(self.ink.shape) else STROKES
            )
        return PRINT if pen > THINNEST_PRINT and self._is_symmetric() else STROKES

    def _is_shaded(self) -> bool:
        core = cv2.erode(self.drawn.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
        return (
            core.shape == self.colours.shape[:2]
            and core.sum() > 40
            and bool(self.colours[core].std(axis=0).max() > 20)
        )

    def _is_symmetric(self) -> bool:
        """A bar or a block is so whoever draws it."""
        box = cv2.resize(self.cropped, (40, 40), interpolation=cv2.INTER_AREA)
        mirrored = (box[::-1], box[:, ::-1], box.T, box[::-1, ::-1].T)
        overlap = max(
            np.minimum(box, each).sum() / np.maximum(box, each).sum() for each in mirrored
        )
        return bool(overlap > SYMMETRIC and box.mean() < 0.8)


def kind_of(kinds: Sequence[str]) -> str:
    """Many icons are lopsided, and many cuttings clean, so a good share of either decides."""
    for kind, least in ((PICTURES, 0.5), (CUTTINGS, 0.5), (PRINT, 0.25)):
        if sum(each in (kind, PICTURES) for each in kinds) >= least * len(kinds):
            return kind if kind in kinds else PICTURES
    return STROKES


@dataclass(frozen=True)
class Survey:
    """What `fit` noted of the examples."""

    kind: str
    loosest: float | None  # see `keeping_threshold`; None where it is not known for the encoders
    clutter: tuple[float, ...] = (0.0, 0.0, 0.0)  # the most of any example
    balanced: bool = False  # weights of format 1 keep their bar, which weighs both errors alike

    def including(self, clutters: Sequence[Floats]) -> "Survey":
        return replace(
            self, clutter=tuple(np.max([np.array(self.clutter), *clutters], axis=0).tolist())
        )

    def is_page(self, specimen: Specimen) -> bool:
        """Whether an image holds far more than one symbol."""
        most = np.maximum(MOST_CLUTTER, CLUTTER_MARGIN * np.array(self.clutter))
        large = max(specimen.ink.shape) >= SMALLEST_PAGE
        return self.kind != PICTURES and large and bool((specimen.clutter > most).any())
