"""Average precision by the VOC2007 rule."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sightlore.common.boxes import iou
from sightlore.common.errors import SightloreError
from sightlore.concepts.datasets.reading import VOC_SPELLINGS, GroundTruth
from sightlore.concepts.records import Detection
from sightlore.concepts.text.words import singular, split_words

MIN_IOU = 0.5


@dataclass(frozen=True)
class Evaluation:
    """How well a model's boxes match true ones."""

    average_precision: dict[str, float]
    """Percent, by concept."""

    @property
    def mean_average_precision(self) -> float:
        return sum(self.average_precision.values()) / len(self.average_precision)


def match_labels(concepts: Iterable[str], truth: GroundTruth) -> dict[str, set[str]]:
    """Each concept that has true boxes, with the labels under which the truth lists it."""
    boxes = [box for photo_boxes in truth.values() for box in photo_boxes]
    labels = {box.label for box in boxes}
    findable = {box.label for box in boxes if not box.difficult}
    matches = {c: {label for label in labels if _fold(label) == _fold(c)} for c in concepts}
    if not (scorable := {c: found for c, found in matches.items() if found & findable}):
        raise SightloreError(
            f"The truth has no boxes for {', '.join(matches)}. "
            f"Its labels are: {', '.join(sorted(findable)) or 'none'}."
        )
    return scorable


def score_detections(
    found: Mapping[Path, Sequence[Detection]], truth: GroundTruth, labels: Mapping[str, set[str]]
) -> Evaluation:
    return Evaluation({c: _average_precision(c, labels[c], found, truth) for c in sorted(labels)})


def _fold(name: str) -> str:
    words = split_words(VOC_SPELLINGS.get(name.casefold(), name))
    return "".join(map(singular, words))


def _average_precision(
    concept: str, labels: set[str], found: Mapping[Path, Sequence[Detection]], truth: GroundTruth
) -> float:
    outcomes: list[tuple[float, bool]] = []  # a detection's score, and whether it is right
    wanted = 0
    for photo, all_boxes in truth.items():
        boxes = [box for box in all_boxes if box.label in labels]
        wanted += sum(not box.difficult for box in boxes)
        mine = sorted(
            (d for d in found.get(photo, ()) if d.concept == concept), key=lambda d: -d.score
        )
        if not (boxes and mine):
            outcomes += [(detection.score, False) for detection in mine]
            continue
        overlaps = iou(np.array([d.box for d in mine]), np.array([box.xyxy for box in boxes]))
        matched: set[int] = set()
        for detection, row in zip(mine, overlaps, strict=True):
            nearest = int(row.argmax())
            if row[nearest] < MIN_IOU:
                outcomes.append((detection.score, False))
            elif not boxes[nearest].difficult:
                outcomes.append((detection.score, nearest not in matched))
                matched.add(nearest)
    right = np.cumsum([is_right for _, is_right in sorted(outcomes, key=lambda o: -o[0])])
    precision, recall = right / np.arange(1, len(right) + 1), right / wanted
    return 100 * float(np.mean([precision[recall >= k / 10].max(initial=0) for k in range(11)]))
