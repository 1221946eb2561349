"""A solved tangram, and the two ways of showing how it was solved."""

from dataclasses import dataclass

import cv2
import numpy as np

from sightlore.common.arrays import Floats
from sightlore.shapes.polygons import gaps, turned
from sightlore.shapes.tangram.geometry import BOARD, TANS, TURN

MAX_SNAPSHOTS = 16
LARGEST_FIRST = tuple(reversed(range(len(TANS))))
COLOURS = ("#e4572e", "#f3a712", "#76b041", "#17bebb", "#8e6bbf", "#2e86de", "#d6558e")
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Solution:
    layout: Floats  # (7, 4, 2)
    order: tuple[int, ...]  # the tans, as they went home
    name: str | None = None
    snapshots: Floats | None = None  # (steps, 7, 4, 2), where the moves were recorded

    def trace(self, variant: str, rng: np.random.Generator) -> list[Floats]:
        """The tans that are shown at each step."""
        if variant == "fragment":
            return [self.layout[list(self.order[: k + 1])] for k in range(len(self.order))]
        if self.snapshots is None:
            return self._scattered(rng)
        count = len(self.snapshots)
        return list(self.snapshots[np.linspace(0, count - 1, min(count, MAX_SNAPSHOTS), dtype=int)])

    def _scattered(self, rng: np.random.Generator) -> list[Floats]:
        """Undone from the end, so that no step has an overlap and all have the same area."""
        steps = [self.layout]
        for tan in reversed(self.order):
            step = steps[0].copy()
            step[tan] = _free_pose(tan, step, rng)
            steps.insert(0, step)
        return steps


def render(tans: Floats, side: int) -> np.ndarray:
    """The board as bytes (side, side), 255 under a tan."""
    fine = side * max(1, -(-192 // side))
    canvas = np.zeros((fine, fine), np.uint8)
    for corners in np.rint((tans * (fine / BOARD) - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32):
        cv2.fillConvexPoly(canvas, corners, (255,), shift=_SUBPIXEL_BITS)
    return cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA)


def _free_pose(tan: int, layout: Floats, rng: np.random.Generator) -> Floats:
    others = np.delete(layout, tan, axis=0)
    shape = layout[tan] - layout[tan].mean(axis=0)
    # If the board is too crowded, a tan may hang over its edge.
    for overhang in np.maximum(0, np.arange(-8 * len(TANS), BOARD)):
        poses = turned(shape, np.radians(TURN) * rng.integers(24, size=32))
        low, high = -poses.min(axis=1) - overhang, BOARD - poses.max(axis=1) + overhang
        poses = poses + rng.uniform(low, high)[:, None]
        free = gaps(poses, others).min(axis=1) > 0
        if free.any():
            break
    return np.asarray(poses[free.argmax()])
