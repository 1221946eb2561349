"""The regions of many photos, end to end. A photo may have any number of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sightlore.common.arrays import Floats, Ints
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.regions import Features, Regions, in_context


@dataclass(frozen=True)
class RegionTable:
    """A region is known by its row, and a photo by its place in the collection."""

    boxes: Floats  # (rows, 4)
    features: Features
    scenes: Floats  # (photos, scene width)
    starts: Ints  # (photos + 1,): each photo's first row, and then the end

    @classmethod
    def concatenate(cls, photos: Iterable[Regions]) -> "RegionTable":
        """One photo at a time, so that memory never holds them twice."""
        buffers, starts = [bytearray() for _ in range(3)], [0]
        for photo in photos:
            parts = photo.boxes, photo.features.matrix, photo.scene
            for buffer, part in zip(buffers, parts, strict=True):
                buffer.extend(part.astype(np.float32, copy=False).tobytes())
            starts.append(starts[-1] + len(photo.boxes))
        boxes, matrix, scenes = (np.frombuffer(buffer, np.float32) for buffer in buffers)
        features = Features(matrix.reshape(starts[-1], -1))
        return cls(
            boxes.reshape(-1, 4), features, scenes.reshape(len(starts) - 1, -1), np.array(starts)
        )

    @property
    def photo_count(self) -> int:
        return len(self.scenes)

    @cached_property
    def photos(self) -> Ints:
        """(rows,), the photo of each."""
        return np.arange(self.photo_count).repeat(np.diff(self.starts))

    def span(self, photo: int) -> slice:
        return slice(self.starts[photo], self.starts[photo + 1])

    def of_photo(self, photo: int) -> Regions:
        rows = self.span(photo)
        return Regions(self.boxes[rows], self.features[rows], self.scenes[photo])

    def rows_of(self, photos: Ints, most: int | None = None) -> Ints:
        """In the order of `photos`; with `most`, only each one's first rows."""
        counts = np.diff(self.starts)[photos].clip(0, most)
        jumps = self.starts[photos] - (counts.cumsum() - counts)
        return np.asarray(np.arange(counts.sum()) + jumps.repeat(counts))

    def select(self, photos: Ints) -> "RegionTable":
        rows, starts = self.rows_of(photos), np.append(0, np.diff(self.starts)[photos].cumsum())
        return RegionTable(self.boxes[rows], self.features[rows], self.scenes[photos], starts)

    def take(self, rows: Ints) -> "RegionTable":
        """The `rows` are in order, with at least one of each photo."""
        starts = np.searchsorted(rows, self.starts)
        return RegionTable(self.boxes[rows], self.features[rows], self.scenes, starts)

    def logits(self, classifier: Linear) -> Floats:
        return self.features.logits(classifier)

    def in_context(self, rows: Ints) -> Floats:
        return in_context(self.features[rows], self.scenes[self.photos[rows]])

    def max_by_photo(self, values: Floats) -> Floats:
        """(rows, ...) gives (photos, ...)."""
        return np.asarray(np.maximum.reduceat(values, self.starts[:-1]))

    def argmax_by_photo(self, values: Floats) -> Ints:
        """(photos,), the row of each one's highest value."""
        highest = np.flatnonzero(values == self.max_by_photo(values)[self.photos])
        return highest[np.searchsorted(highest, self.starts[:-1])]

    def top_by_photo(self, values: Floats, count: int) -> Ints:
        """(photos, count) rows, the highest value first. A photo with fewer repeats its own."""
        ranks = np.arange(count) % np.diff(self.starts)[:, None]
        order = np.argsort(self.photos * (np.ptp(values) + 1.0) - values, kind="stable")
        return np.asarray(order[self.starts[:-1, None] + ranks])
