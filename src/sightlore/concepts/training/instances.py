"""The objects that the concept's detector finds in the photos that it learned from."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Floats, Ints, sigmoid
from sightlore.concepts.detection.detector import describe
from sightlore.concepts.detection.suppression import suppress_duplicates
from sightlore.concepts.features.regions import Regions

MOST_A_PHOTO = 4


@dataclass(frozen=True)
class Instances:
    """Ordered by photo, and within a photo best first."""

    photos: Ints
    regions: Ints
    boxes: Floats
    scores: Floats
    descriptions: Floats

    def best_of_each_photo(self, merit: Floats) -> Ints:
        order = np.lexsort((-merit, self.photos))
        return order[np.unique(self.photos[order], return_index=True)[1]]


def find_instances(regions: Regions, photos: Ints, logits: Floats) -> Instances:
    """The best box in each of `photos`, and any others that are probably right."""
    rows = []
    for photo in photos:
        boxes, kept = suppress_duplicates(regions.boxes[photo], logits[photo])
        best = np.argsort(-kept)[: np.clip((kept > 0).sum(), 1, MOST_A_PHOTO)]
        rows.append((np.full(len(best), photo), best, boxes[best], sigmoid(kept[best])))
    owners, chosen, boxes, scores = map(np.concatenate, zip(*rows, strict=True))
    descriptions = describe(regions.features[owners, chosen], regions.scene[owners])
    return Instances(owners, chosen, boxes, scores, descriptions)
