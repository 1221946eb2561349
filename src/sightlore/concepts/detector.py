"""One concept's detector: linear models over a photo's regions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sightlore.arrays import Floats, Ints, sigmoid, unit
from sightlore.boxes import area
from sightlore.concepts.regions import Regions
from sightlore.concepts.suppression import one_box_an_object

COMPONENT_SHARE = 0.8  # of a region's logit, the part that its best component decides
SIZE_WEIGHT = 0.15  # at the same logit, a larger box is more often right
TINY_AREA = 1e-5
MIN_CLAIM = 0.3  # below this, a box takes the plain variant's name
FEWEST_CANDIDATES = 20  # given when every score is asked for


def describe(features: Floats, scenes: Floats) -> Floats:
    """What variants are told apart by: a region's look, and the scene around it."""
    scenes = np.broadcast_to(scenes, (len(features), scenes.shape[-1]))
    return np.hstack([unit(features[:, :-1].astype(np.float32)), scenes])


def log_size(boxes: Floats) -> Floats:
    return np.asarray(np.log(area(boxes) + TINY_AREA))


@dataclass(frozen=True)
class Detector:
    # (features + 1, 1 + components): the whole concept and then each component. All give
    # calibrated logits.
    finders: Floats
    # (description + 1, variants - 1): the logit that a caption would use each variant's phrases.
    # The first variant is the plain one, which has no column.
    namers: Floats
    base_rates: Floats  # (variants - 1,), how often captions do
    usual_size: Floats  # (1,), the median `log_size` of the boxes learned from

    @property
    def variant_count(self) -> int:
        return len(self.base_rates) + 1

    @cached_property
    def blended_finders(self) -> Floats:
        whole, components = self.finders[:, :1], self.finders[:, 1:]
        return whole + COMPONENT_SHARE * (components - whole) if components.size else whole

    def logits(self, regions: Regions) -> Floats:
        size = SIZE_WEIGHT * (log_size(regions.boxes) - self.usual_size)
        return np.asarray(regions.logits(self.blended_finders).max(axis=-1) + size)

    def find(self, regions: Regions, min_score: float) -> tuple[Floats, Floats, Ints]:
        """One photo's boxes, scores and variants, best first."""
        logits = self.logits(regions)
        if sigmoid(logits.max()) < min_score:
            return np.empty((0, 4)), np.empty(0), np.empty(0, int)
        boxes, logits = one_box_an_object(regions.boxes, logits)
        scores = sigmoid(logits.astype(np.float64)).round(6)
        count = ((scores >= min_score) & np.isfinite(logits)).sum()
        kept = np.argsort(-logits, kind="stable")[
            : count if min_score else max(count, FEWEST_CANDIDATES)
        ]
        return (
            boxes[kept],
            scores[kept],
            self._name(describe(regions.features[kept], regions.scene)),
        )

    def _name(self, descriptions: Floats) -> Ints:
        chances = sigmoid(descriptions @ self.namers[:-1] + self.namers[-1])
        # Measured from the base rate, or "dog running" would claim every dog.
        claims = (chances - self.base_rates) / (1 - self.base_rates)
        return np.asarray(np.hstack([np.full((len(claims), 1), MIN_CLAIM), claims]).argmax(axis=1))
