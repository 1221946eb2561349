"""Cutting a photo into tiles that overlap, and merging their boxes. An export traces this."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, singledispatch

import numpy as np

from sightlore.common.arrays import Floats, Ints, at_least, namespace
from sightlore.concepts.ensemble.fusion import Labelled, suppress_by_label
from sightlore.concepts.ensemble.settings import Tiling

SURE = 0.5
SLACK = 0.05  # of a tile: no further tile is added for less


@dataclass(frozen=True)
class TileGrid:
    size: Floats  # the photo's width and height
    length: Floats  # of a tile's side, where the photo is long enough
    overlap: float

    @property
    def counts(self) -> Floats:
        """Columns and rows."""
        steps = (self.size / self.length - 1 - SLACK) / (1 - self.overlap)
        counts: Floats = at_least(namespace(self.size).ceil(steps), 0) + 1
        return counts

    @property
    def count(self) -> Ints:
        xp = namespace(self.size)
        count: Ints = xp.astype(xp.prod(self.counts), xp.int64)
        return count

    def tile(self, number: Ints) -> Floats:
        """Its box in whole pixels."""
        xp, counts = namespace(self.size), self.counts
        row = xp.floor(xp.astype(number, xp.float64) / counts[0])
        place = xp.stack([xp.astype(number, xp.float64) - row * counts[0], row])
        sides = xp.where(counts > 1, self.length, self.size)
        first = place * (self.size - sides) / at_least(counts - 1, 1)
        box: Floats = xp.round(xp.concat([first, first + sides]))
        return box

    def placed(self, found: Labelled, tile: Floats) -> Labelled:
        """From fractions of a tile to those of the photo. A box whose centre is near an edge that
        another tile covers is left to that tile, which sees the whole object."""
        xp, first, last = namespace(tile), tile[:2], tile[2:]
        boxes = xp.astype(found.boxes, xp.float64) * xp.tile(last - first, (2,)) + xp.tile(
            first, (2,)
        )
        centres, margin = (boxes[:, :2] + boxes[:, 2:]) / 2, 0.4 * self.overlap * self.length
        inner = ((centres >= first + margin) | (first == 0)) & (
            (centres <= last - margin) | (last == self.size)
        )
        scores = found.scores * xp.all(inner, axis=1)
        return Labelled(
            xp.astype(boxes / xp.tile(self.size, (2,)), xp.float32), scores, found.labels
        )

    def detect(self, in_tile: Callable[[Floats], Labelled]) -> Labelled:
        def one(number: Ints) -> Labelled:
            return self.placed(in_tile(tile := self.tile(number)), tile)

        return suppress_by_label(for_each(self.count, one))


def detect_in_tiles(size: Floats, tiling: Tiling, in_tile: Callable[..., Labelled]) -> Labelled:
    """At the length of tile that finds more. `in_tile` is given a tile and that `length`."""
    lengths = map(np.array, tiling.lengths(int(size.max())))
    usual, *others = (TileGrid(size, length, tiling.overlap) for length in lengths)
    found = usual.detect(partial(in_tile, length=usual.length))
    for finer in others:
        # A tile's worth of each is compared first, which spares most large photos the tiles.
        in_finer = partial(in_tile, length=finer.length)
        middle = finer.tile(np.array(finer.counts // 2 @ (1, finer.counts[0])))
        sample, each = _evidence(in_finer(middle)), _evidence(found) / usual.count
        if sample > each or not each:
            found = max(found, finer.detect(in_finer), key=_evidence)
    return found


def _evidence(found: Labelled) -> float:
    return float((found.scores - SURE).clip(0).sum())


@singledispatch
def for_each(count: Ints, find: Callable[[Ints], Labelled]) -> Labelled:
    """The results for 0 up to `count`, end to end. ONNX has an operator for it."""
    return Labelled.joined([find(np.array(number)) for number in range(int(count))])
