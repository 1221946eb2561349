"""What a person has said of a photo. A model keeps it by the photo's content."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from sightlore.common.boxes import iou
from sightlore.concepts.records import Box, Detection

SAME_OBJECT_IOU = 0.5  # a verdict on a box holds for any box that overlaps it this much
REDRAWN_IOU = 0.7  # a new box this near an earlier one corrects it


@dataclass(frozen=True)
class DrawnBox:
    concept: str | None  # None only for a rejected box, which is then none of the concepts
    box: Box
    difficult: bool = False

    def covers(self, concept: str | None, box: Box, least: float = SAME_OBJECT_IOU) -> bool:
        same = None in (self.concept, concept) or self.concept == concept
        return same and bool(iou(np.array([self.box]), np.array([box]))[0, 0] >= least)


@dataclass(frozen=True)
class Annotations:
    boxes: list[DrawnBox] = field(default_factory=list)
    rejected: list[DrawnBox] = field(default_factory=list)
    complete: bool = False  # all else in the photo is background

    def with_boxes(self, new: Sequence[DrawnBox]) -> "Annotations":
        """The latest word on an object stands."""
        kept = _uncovered(self.boxes, new, REDRAWN_IOU)
        return replace(self, boxes=[*kept, *new], rejected=_uncovered(self.rejected, new))

    def completed(self, boxes: Sequence[DrawnBox]) -> "Annotations":
        return Annotations(list(boxes), _uncovered(self.rejected, boxes), complete=True)

    def with_rejected(self, wrong: DrawnBox) -> "Annotations":
        rejected = list(dict.fromkeys([*self.rejected, wrong]))
        return replace(self, boxes=_uncovered(self.boxes, [wrong]), rejected=rejected)

    def applied_to(self, found: Sequence[Detection], file: str | None) -> list[Detection]:
        """The person's boxes, and then the model's, with a score of 0 for those overruled."""
        drawn = []
        for each in self.boxes:
            name = str(each.concept)
            same = (d for d in found if d.score and each.covers(d.concept, d.box))
            base = next(same, Detection(name, name, 1.0, each.box, file))
            drawn.append(
                replace(base, score=1.0, box=each.box, source="person", difficult=each.difficult)
            )
        verdicts = self.boxes + self.rejected

        def stands(d: Detection) -> bool:
            return not (self.complete or any(each.covers(d.concept, d.box) for each in verdicts))

        judged = [d if stands(d) else replace(d, score=0.0) for d in found]
        return drawn + sorted(judged, key=lambda d: -d.score)


def count_boxes(photos: Iterable[Annotations]) -> Counter[str | None]:
    """By concept."""
    return Counter(box.concept for each in photos for box in each.boxes)


def count_changes(
    before: Mapping[str, Annotations], after: Mapping[str, Annotations], concept: str
) -> int:
    """How many things a person has said of it anew, or taken back."""

    def said(by_digest: Mapping[str, Annotations]) -> set[object]:
        return {
            (digest, kind, box)
            for digest, each in by_digest.items()
            for kind, boxes in (("drawn", each.boxes), ("rejected", each.rejected))
            for box in boxes
            if box.concept in (concept, None)
        }

    def completed(by_digest: Mapping[str, Annotations]) -> set[str]:
        return {digest for digest, each in by_digest.items() if each.complete}

    return max(len(said(before) ^ said(after)), len(completed(before) ^ completed(after)))


def _uncovered(
    old: Iterable[DrawnBox], new: Sequence[DrawnBox], least: float = SAME_OBJECT_IOU
) -> list[DrawnBox]:
    return [box for box in old if not any(each.covers(box.concept, box.box, least) for each in new)]


def annotations_to_bytes(by_digest: Mapping[str, Annotations]) -> bytes:
    return json.dumps({digest: asdict(each) for digest, each in by_digest.items()}).encode()


def annotations_from_bytes(content: bytes) -> dict[str, Annotations]:
    def boxes(stored: list[dict[str, Any]]) -> list[DrawnBox]:
        return [DrawnBox(each["concept"], tuple(each["box"]), each["difficult"]) for each in stored]

    return {
        digest: Annotations(boxes(each["boxes"]), boxes(each["rejected"]), each["complete"])
        for digest, each in json.loads(content).items()
    }
