"""The paper's cloth simulator: a mask of 84 x 84, folded along every seventh row or column."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Bools

SIDE = 84


@dataclass(frozen=True)
class Fold:
    axis: str  # "row" for a horizontal crease, "column" for a vertical one
    line: int

    def apply(self, cloth: Bools) -> Bools:
        """The side with fewer pixels is mirrored onto the other; in a tie, the lower side moves."""
        rows = cloth if self.axis == "row" else cloth.T
        moving = np.arange(self.line) if self.moves_lower(cloth) else np.arange(self.line + 1, SIDE)
        landing = 2 * self.line - moving
        inside = (landing >= 0) & (landing < SIDE)
        folded = rows.copy()
        folded[moving] = False
        folded[landing[inside]] |= rows[moving[inside]]
        return folded if self.axis == "row" else folded.T

    def moves_lower(self, cloth: Bools) -> bool:
        rows = cloth if self.axis == "row" else cloth.T
        return bool(np.count_nonzero(rows[: self.line]) <= np.count_nonzero(rows[self.line + 1 :]))


FOLDS = tuple(Fold(axis, line) for axis in ("row", "column") for line in range(7, 71, 7))


def successors(cloth: Bools) -> dict[Fold, Bools]:
    """Only the folds that move some cloth."""
    folded = {fold: fold.apply(cloth) for fold in FOLDS}
    return {fold: after for fold, after in folded.items() if not np.array_equal(after, cloth)}


def iou(first: Bools, second: Bools) -> float:
    return np.count_nonzero(first & second) / np.count_nonzero(first | second)


def centred(cloth: Bools) -> Bools:
    """On a canvas twice as large, with the middle of its box in the middle."""
    rows, columns = np.nonzero(cloth)
    canvas = np.zeros((2 * SIDE, 2 * SIDE), bool)
    rows, columns = (each + SIDE - (each.min() + each.max()) // 2 for each in (rows, columns))
    canvas[rows, columns] = True
    return canvas
