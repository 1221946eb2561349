"""The objects that a concept's classifier finds in the photos that it learned from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sightlore.common.arrays import Bools, Floats, Ints, sigmoid
from sightlore.common.boxes import iou
from sightlore.concepts.detection.detector import Qualifier
from sightlore.concepts.detection.suppression import Overlaps, suppress_duplicates
from sightlore.concepts.features.regions import Features
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.training.grounding import Grounding
from sightlore.concepts.training.ridge import Ridge

MOST_A_PHOTO = 4


@dataclass(frozen=True)
class Instances:
    """As found, they are ordered by photo, and within a photo best first."""

    photos: Ints
    rows: Ints  # of the `RegionTable`
    boxes: Floats
    scores: Floats
    table: RegionTable

    @property
    def features(self) -> Features:
        """They are not kept: those of hundreds of concepts would take gigabytes."""
        return self.table.features[self.rows]

    @property
    def in_context(self) -> Floats:
        return self.table.in_context(self.rows)

    @cached_property
    def best(self) -> Ints:
        """Each photo's surest. These photos, in this order, are "the concept's photos"."""
        return self.best_of_each_photo(self.scores)

    @cached_property
    def ridge(self) -> Ridge:
        """It tells any set of the concept's photos from the others."""
        return Ridge(self.take(self.best).in_context, split=self.table.features.appearance_width)

    def take(self, kept: Ints | Bools) -> "Instances":
        return Instances(
            self.photos[kept], self.rows[kept], self.boxes[kept], self.scores[kept], self.table
        )

    def best_of_each_photo(self, merit: Floats) -> Ints:
        order = np.lexsort((-merit, self.photos))
        return order[np.unique(self.photos[order], return_index=True)[1]]


def find_instances(
    table: RegionTable, grounding: Grounding, qualifier: Qualifier | None
) -> Instances:
    """The best box in each photo that shows the concept, and any others that are probably right."""
    classifier, found = grounding.calibration.apply(grounding.classifier), []
    for photo in np.flatnonzero(grounding.shown).tolist():
        regions = table.of_photo(photo)
        logits = regions.logits(classifier)
        logits = qualifier.logits(regions, logits) if qualifier else logits
        boxes, logits = suppress_duplicates(Overlaps.of(regions.boxes), logits)
        best = np.argsort(-logits)[: np.clip((logits > 0).sum(), 1, MOST_A_PHOTO)]
        found.append((table.starts[photo] + best, boxes[best], sigmoid(logits[best])))
    return _joined(found, table)


def with_boxes(
    instances: Instances | None, boxes: Mapping[int, tuple[Floats, Floats]], table: RegionTable
) -> Instances:
    """`boxes`, with their scores, take the place of all that was found in their photos."""
    found = []
    if instances:
        kept = ~np.isin(instances.photos, list(boxes))
        found.append((instances.rows[kept], instances.boxes[kept], instances.scores[kept]))
    for photo, (own, scores) in boxes.items():
        best = np.argsort(-scores, kind="stable")[:MOST_A_PHOTO]
        nearest = iou(own[best], table.of_photo(photo).boxes).argmax(axis=1)
        found.append((table.starts[photo] + nearest, own[best], scores[best]))
    return _joined(found, table)


def _joined(found: Sequence[tuple[Ints, Floats, Floats]], table: RegionTable) -> Instances:
    none = np.empty(0, int), np.empty((0, 4), np.float32), np.empty(0, np.float32)
    rows, boxes, scores = map(np.concatenate, zip(none, *found, strict=True))
    order = np.argsort(table.photos[rows], kind="stable")
    rows, boxes, scores = rows[order], boxes[order], scores[order]
    return Instances(table.photos[rows], rows, boxes, scores, table)
