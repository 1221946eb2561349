"""One concept's detector: linear classifiers of a photo's regions."""

from dataclasses import dataclass
from functools import cached_property

from sightlore.common.arrays import Bools, Floats, namespace, sigmoid
from sightlore.common.boxes import area
from sightlore.concepts.detection.actions import ActionHead
from sightlore.concepts.detection.parts import PartHead
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.regions import Regions, in_context

COMPONENT_SHARE = 0.8  # of a region's logit, the part that its best component decides
SIZE_WEIGHT = 0.15  # at the same logit, a larger box is more often right
TINY_AREA = 1e-5


def log_size(boxes: Floats) -> Floats:
    sizes: Floats = namespace(boxes).log(area(boxes) + TINY_AREA)
    return sizes


@dataclass(frozen=True)
class VariantHead:
    """For each variant but the first, which is the plain one."""

    classifiers: Linear  # on `in_context`: the logit that a caption would use the variant's phrases
    base_rates: Floats  # how often captions do

    def chances(self, regions: Regions) -> Floats:
        return sigmoid(self.classifiers(in_context(regions.features, regions.scene)))

    def lifts(self, chances: Floats) -> Floats:
        """From 0 at the base rate, or "dog running" would claim every dog."""
        return (chances - self.base_rates) / (1 - self.base_rates)


@dataclass(frozen=True)
class Detector:
    classifiers: Linear  # the whole concept's and then each component's, all calibrated
    usual_size: float  # the median `log_size` of the boxes learned from
    variants: VariantHead | None = None
    action: ActionHead | None = None  # the classifiers then find its actor
    parts: PartHead | None = None
    vetoes: Linear | None = None  # above zero, a region looks like a part or a companion

    def logits(self, regions: Regions) -> Floats:
        logits: Floats = namespace(regions.boxes).max(regions.logits(self._blended), axis=1)
        if self.action:
            return self.action.logits(regions, logits)
        return logits + SIZE_WEIGHT * (log_size(regions.boxes) - self.usual_size)

    def vetoed(self, regions: Regions) -> Bools | None:
        if not self.vetoes:
            return None
        vetoed: Bools = namespace(regions.boxes).max(regions.logits(self.vetoes), axis=1) > 0
        return vetoed

    @cached_property
    def _blended(self) -> Linear:
        whole, components = self.classifiers[:1], self.classifiers[1:]
        return whole + COMPONENT_SHARE * (components - whole) if components else whole
