"""Which parts a concept has: proposed from a list, started from their names, kept by evidence."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Floats, Ints, sigmoid
from sightlore.concepts.detection.parts import could_be_part
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.text.general import EVERYDAY_NOUNS
from sightlore.concepts.text.parts import PARTS, other_name
from sightlore.concepts.training.instances import Instances
from sightlore.concepts.training.pruning import MIN_PHRASE_PHOTOS

PART_SLOPE, PART_MIDDLE = 1.6, -2.5  # a name's logit is lower on a part than on a whole
LEAST_SHARE = 0.1  # of the objects, that must show a part
COMPANION_MARGIN = 0.5


@dataclass(frozen=True)
class FoundPart:
    name: str
    most: int
    weights: Floats  # (features + 1,), calibrated
    instances: Ints  # those that show it, the clearest first
    boxes: Floats
    scores: Floats


def likest_noun(regions: Regions, instances: Instances, encoder: Encoder) -> str | None:
    """The everyday noun that the boxes look like, whatever the concept is called."""
    nouns = encoder.queries(EVERYDAY_NOUNS, quick=True)
    logits = np.median(
        regions.features[instances.photos, instances.regions] @ nouns[:-1] + nouns[-1], axis=0
    )
    return EVERYDAY_NOUNS[logits.argmax()] if logits.max() > -2 else None


def find_parts(
    noun: str, regions: Regions, instances: Instances, encoder: Encoder
) -> list[FoundPart]:
    if not (names := PARTS.get(noun)):
        return []
    others = [other_name(noun, name) for name in names]
    weights = PART_SLOPE * (encoder.queries(list(names)) + encoder.queries(others)) / 2
    weights[-1] -= PART_SLOPE * PART_MIDDLE
    logits = regions.logits(weights)[instances.photos]  # (instances, regions, parts)
    boxes = regions.boxes[instances.photos]
    leads = logits == logits.max(axis=2, keepdims=True)
    logits = np.where(could_be_part(boxes, instances.boxes[:, None]) & leads, logits, -np.inf)
    parts = []
    for k, (name, most) in enumerate(names.items()):
        best = logits[..., k].max(axis=1)
        shown = np.argsort(-best)[: (best > 0).sum()]
        if len(shown) >= max(MIN_PHRASE_PHOTOS, LEAST_SHARE * len(best)):
            own = boxes[shown, logits[shown, :, k].argmax(axis=1)]
            parts.append(FoundPart(name, most, weights[:, k], shown, own, sigmoid(best[shown])))
    return parts


def find_vetoes(noun: str, regions: Regions, instances: Instances, encoder: Encoder) -> Floats:
    """(features + 1, n): above zero, a region looks like a part or a companion, not a whole."""
    rivals = encoder.queries([*PARTS.get(noun, ()), *EVERYDAY_NOUNS], quick=True)
    vetoes = rivals - encoder.queries([noun], quick=True)
    vetoes[-1] -= COMPANION_MARGIN
    # A noun that fits the concept's own boxes is a synonym, or something like one.
    own = regions.features[instances.photos, instances.regions] @ vetoes[:-1] + vetoes[-1]
    return np.asarray(vetoes[:, (own > -COMPANION_MARGIN).mean(axis=0) < 0.05])
