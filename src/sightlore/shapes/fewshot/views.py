"""An image as a network takes it: the drawing itself, its outline, or all its edges."""

from dataclasses import dataclass

import cv2
import numpy as np

from sightlore.common import defaults
from sightlore.common.arguments import require_one_of
from sightlore.common.arrays import Floats
from sightlore.shapes.fewshot.appearance import Specimen
from sightlore.shapes.ink import (
    ImageLike,
    close_up,
    framing,
    ink_of,
    name_of,
    open_colours,
    read_ink,
    read_strokes,
    window,
)

COLOUR_EDGE = (80, 200)  # Canny's thresholds
LINE = 1 / 64  # of the side


@dataclass(frozen=True)
class View:
    kind: str
    side: int
    recipe: int = 2  # the first takes the ground from the rim even of a tight crop

    def __post_init__(self) -> None:
        require_one_of("view", self.kind, defaults.VIEWS)

    def of(self, specimen: Specimen) -> Floats:
        """As calling it does, but with no second reading where that can be spared."""
        if self.kind == "drawing" and self.recipe > 1:
            return close_up(specimen.ink, self.side)
        return self(specimen.image)

    def __call__(self, image: ImageLike) -> Floats:
        """(side, side), from 0 to 1. Outlines and edges are binary."""
        if self.kind == "drawing":
            return close_up((read_strokes if self.recipe > 1 else read_ink)(image), self.side)
        colours = open_colours(image) if self.kind == "edges" else None
        ink = read_ink(image) if colours is None else ink_of(colours, name_of(image))
        square = framing(ink)
        filled = (window(ink, *square, self.side) > 0.2).astype(np.uint8)
        lines = np.zeros_like(filled)
        contours, _ = cv2.findContours(filled, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        cv2.drawContours(lines, contours, -1, (1,))
        if colours is not None:
            channels = [window(colours[..., k], *square, self.side) for k in range(3)]
            inside = cv2.erode(filled, np.ones((5, 5), np.uint8))
            lines |= np.logical_and(
                inside, cv2.Canny(np.dstack(channels).astype(np.uint8), *COLOUR_EDGE)
            )
        width = max(1, round(LINE * self.side))
        return cv2.dilate(lines, np.ones((width, width), np.uint8)).astype(np.float32)
