"""One concept's detector: linear classifiers of a photo's regions."""

from dataclasses import dataclass
from functools import cached_property

from sightlore.common.arrays import Bools, Floats, at_least, namespace, sigmoid
from sightlore.common.boxes import area
from sightlore.concepts.detection.actions import ActionHead
from sightlore.concepts.detection.distinctions import DistinctionHead
from sightlore.concepts.detection.parts import PartHead
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.regions import Regions, in_context

COMPONENT_SHARE = 0.8  # of a region's logit, the part that its best component decides
SIZE_WEIGHT = 0.15  # at the same logit, a larger box is more often right
TINY_AREA = 1e-5
LOOK_ALIKE_COST = 4.0

Qualifier = ActionHead | DistinctionHead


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
    qualifier: Qualifier | None = None  # the classifiers then find its actor, or its noun
    parts: PartHead | None = None
    vetoes: Linear | None = None  # above zero, a region looks like a part or a companion
    look_alikes: Linear | None = None  # above zero, it looks as much like another noun
    excludes: tuple[int, ...] = ()  # the concepts that cannot be the same object

    def logits(self, regions: Regions) -> Floats:
        logits: Floats = namespace(regions.boxes).max(regions.logits(self._blended), axis=1)
        if self.look_alikes:
            leads = namespace(logits).max(regions.logits(self.look_alikes), axis=1)
            logits = logits - LOOK_ALIKE_COST * at_least(leads, 0)
        if self.qualifier and not self.opinion:
            return self.qualifier.logits(regions, logits)
        return logits + SIZE_WEIGHT * (log_size(regions.boxes) - self.usual_size)

    @property
    def opinion(self) -> Linear | None:
        return self.qualifier.opinion if isinstance(self.qualifier, DistinctionHead) else None

    def vetoed(self, regions: Regions) -> Bools | None:
        if not self.vetoes:
            return None
        vetoed: Bools = namespace(regions.boxes).max(regions.logits(self.vetoes), axis=1) > 0
        return vetoed

    @cached_property
    def _blended(self) -> Linear:
        return blend(self.classifiers)


def blend(classifiers: Linear) -> Linear:
    """Each component, mixed with the whole concept's classifier, which comes first."""
    whole, components = classifiers[:1], classifiers[1:]
    return whole + COMPONENT_SHARE * (components - whole) if components else whole
