"""One concept's detector: linear models over a photo's regions."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sightlore.common.arrays import Floats, sigmoid, unit
from sightlore.common.boxes import area
from sightlore.common.defaults import MIN_SCORE
from sightlore.concepts.detection.actions import acting_logits
from sightlore.concepts.detection.parts import assign_parts
from sightlore.concepts.detection.suppression import suppress_duplicates
from sightlore.concepts.features.regions import Regions

COMPONENT_SHARE = 0.8  # of a region's logit, the part that its best component decides
SIZE_WEIGHT = 0.15  # at the same logit, a larger box is more often right
TINY_AREA = 1e-5
MIN_CLAIM = 0.3  # below this, a box takes the plain variant's name
LEAST_WHOLE, LEAST_PART = 0.2, 0.02  # scores below which parts are not looked for, or given
FEWEST_CANDIDATES = 20  # given when every score is asked for


def describe(features: Floats, scenes: Floats) -> Floats:
    """What variants are told apart by: a region's look, and the scene around it."""
    scenes = np.broadcast_to(scenes, (len(features), scenes.shape[-1]))
    return np.hstack([unit(features[:, :-1].astype(np.float32)), scenes])


def log_size(boxes: Floats) -> Floats:
    return np.asarray(np.log(area(boxes) + TINY_AREA))


def _none() -> Floats:
    return np.empty(0, np.float32)


@dataclass(frozen=True)
class Find:
    box: Floats
    score: float
    chances: Floats  # (variants - 1,), that a caption would use each variant's phrases
    claims: Floats  # the same, from 0 at the base rate
    parts: list[tuple[int, float, Floats]]  # which part, its score and its box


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

    # These are empty where the concept has none.
    judges: Floats = field(default_factory=_none)  # for an action; the finders then find its actor
    props: Floats = field(default_factory=_none)  # (features + 1, things), for the judges
    vetoes: Floats = field(default_factory=_none)  # (features + 1, parts and companions)
    part_finders: Floats = field(default_factory=_none)  # (features + 1, parts)
    part_counts: Floats = field(default_factory=_none)  # (parts,), the most in one object

    @property
    def variant_count(self) -> int:
        return len(self.base_rates) + 1

    @cached_property
    def blended_finders(self) -> Floats:
        whole, components = self.finders[:, :1], self.finders[:, 1:]
        return whole + COMPONENT_SHARE * (components - whole) if components.size else whole

    def logits(self, regions: Regions) -> Floats:
        """For one photo."""
        logits = regions.logits(self.blended_finders).max(axis=-1)
        if self.judges.size:
            return acting_logits(regions, logits, self.props, self.judges)
        return np.asarray(logits + SIZE_WEIGHT * (log_size(regions.boxes) - self.usual_size))

    def find(self, regions: Regions, min_score: float) -> list[Find]:
        """One photo's objects, best first."""
        logits = self.logits(regions)
        if sigmoid(logits.max()) < min_score:
            return []
        vetoed = regions.logits(self.vetoes).max(axis=1) > 0 if self.vetoes.size else None
        boxes, logits = suppress_duplicates(regions.boxes, logits, vetoed)
        scores = sigmoid(logits.astype(np.float64)).round(6)
        count = ((scores >= min_score) & np.isfinite(logits)).sum()
        kept = np.argsort(-logits, kind="stable")[
            : count if min_score else max(count, FEWEST_CANDIDATES)
        ]
        chances = sigmoid(
            describe(regions.features[kept], regions.scene) @ self.namers[:-1] + self.namers[-1]
        )
        # Measured from the base rate, or "dog running" would claim every dog.
        claims = (chances - self.base_rates) / (1 - self.base_rates)
        wholes = boxes[kept][scores[kept] >= LEAST_WHOLE]
        parts = self._parts(regions, wholes, min(min_score, MIN_SCORE))
        return [
            Find(
                boxes[region],
                float(scores[region]),
                chances[k],
                claims[k],
                parts[k] if k < len(parts) else [],
            )
            for k, region in enumerate(kept)
        ]

    def _parts(
        self, regions: Regions, wholes: Floats, min_score: float
    ) -> list[list[tuple[int, float, Floats]]]:
        if not self.part_finders.size:
            return []
        scores = sigmoid(regions.logits(self.part_finders))
        found = assign_parts(
            regions.boxes, scores, self.part_counts, wholes, max(min_score, LEAST_PART)
        )
        return [
            [
                (
                    part,
                    float(scores[k, part]),
                    regions.boxes[k].clip(np.tile(whole[:2], 2), np.tile(whole[2:], 2)),
                )
                for part, k in own
            ]
            for whole, own in zip(wholes, found, strict=True)
        ]
