"""Which parts a concept has: proposed from a list, started from their names, kept by evidence."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Floats, Ints, sigmoid
from sightlore.concepts.detection.parts import could_be_part
from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.text.parts import other_name, parts_of
from sightlore.concepts.training.instances import Instances
from sightlore.concepts.training.pruning import MIN_PHRASE_PHOTOS

LEAST_SHARE = 0.1  # of the objects, that must show a part


@dataclass(frozen=True)
class FoundPart:
    name: str
    most: int
    classifier: Linear  # calibrated
    instances: Ints  # those that show it, the clearest first
    boxes: Floats
    scores: Floats


def find_parts(
    table: RegionTable, instances: Instances, noun: str, encoder: Encoder
) -> list[FoundPart]:
    """`noun` is the one that the boxes look like, whatever the concept is called."""
    if not (names := parts_of(noun)):
        return []
    others = [other_name(noun, name) for name in names]
    mean = 0.5 * (encoder.queries(list(names)) + encoder.queries(others))
    classifiers = encoder.scales.text.part.apply(mean)
    around = table.select(instances.photos)  # its "photos" are the instances
    logits = around.logits(classifiers)  # (rows, parts)
    inside = could_be_part(around.boxes[:, None], instances.boxes[around.photos, None])[:, 0]
    logits = np.where(inside & (logits == logits.max(axis=1, keepdims=True)), logits, -np.inf)
    parts = []
    for k, (name, most) in enumerate(names.items()):
        rows = around.argmax_by_photo(logits[:, k])
        best = logits[rows, k]
        shown = np.argsort(-best)[: (best > 0).sum()]
        if len(shown) >= max(MIN_PHRASE_PHOTOS, LEAST_SHARE * len(best)):
            boxes = around.boxes[rows[shown]]
            parts.append(FoundPart(name, most, classifiers[k], shown, boxes, sigmoid(best[shown])))
    return parts
