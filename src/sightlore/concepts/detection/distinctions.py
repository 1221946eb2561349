"""Whether an object of a known noun is of the kind that is meant."""

from dataclasses import dataclass

from sightlore.common.arrays import Floats, at_least, namespace
from sightlore.common.boxes import area, containment
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.regions import Regions, in_context

ABSENT = -6.0  # a noun's logit says nothing below this
ATTACHED, LARGEST_ATTACHED = 0.7, 0.6  # of its own area within the object; of the object's area


@dataclass(frozen=True)
class DistinctionHead:
    thing: Linear  # scores regions for what the object has or lacks, such as a helmet
    classifier: Linear  # on `distinction_features`
    # On the second encoder's embedding of the object. It then decides, after the boxes are chosen.
    opinion: Linear | None = None

    def logits(self, regions: Regions, object_logits: Floats) -> Floats:
        xp = namespace(object_logits)
        odds = self.classifier(distinction_features(regions, self.thing))
        return both(-xp.logaddexp(0, -odds), object_logits)


def distinction_features(regions: Regions, thing: Linear) -> Floats:
    """(regions, width): `in_context`, and then the best logit of `thing` within each."""
    xp, boxes = namespace(regions.boxes), regions.boxes
    smaller = area(boxes) < LARGEST_ATTACHED * area(boxes)[:, None]
    within = xp.astype((containment(boxes, boxes).T > ATTACHED) & smaller, xp.float32)
    best = xp.max(within * at_least(regions.logits(thing) - ABSENT, 0), axis=1) + ABSENT
    joined: Floats = xp.concat([in_context(regions.features, regions.scene), best[:, None]], axis=1)
    return joined


def both(log_chance: Floats, logits: Floats) -> Floats:
    """The logit that two independent things hold."""
    xp = namespace(logits)
    joint = xp.minimum(log_chance - xp.logaddexp(0, -logits), -1e-6)
    odds: Floats = joint - xp.log(-xp.expm1(joint))
    return odds
