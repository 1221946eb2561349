"""A person's annotations as targets, and how well a detector's boxes meet them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Floats, Ints
from sightlore.common.boxes import containment, iou
from sightlore.common.defaults import MIN_SCORE
from sightlore.common.targets import Targets
from sightlore.concepts.annotations import SAME_OBJECT_IOU, DrawnBox
from sightlore.concepts.datasets.matching import IGNORED, match, precision_and_recall
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.records import Estimate
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import Collection
from sightlore.concepts.training.samples import Samples

FITS, MISSES = 0.5, 0.3  # IoU of a region with a box: it stands for the box, or is something else
OBJECTNESS_WEIGHT = 0.03  # of regions that fit about as well, the most object-like stands for a box
SAME_PLACE, NESTED_IOU = 0.7, 0.6
REMEMBERED_BOXES = 40


def targets_of(collection: Collection, terms: Sequence[Term]) -> dict[int, Targets]:
    """By photo, for those that say anything of `terms`. A label is a term's place."""
    names, found = [term.name for term in terms], {}
    for photo, annotations in collection.annotations.items():
        size = collection.sizes[photo]
        own = [box for box in annotations.boxes if box.concept in names]
        wanted = [(box, names.index(str(box.concept))) for box in own if not box.difficult]
        wrong = [
            (b, k)
            for b in annotations.rejected
            for k, name in enumerate(names)
            if b.concept in (None, name)
        ]
        ignored = _fractions([(box, 0) for box in own if box.difficult], size)[0]
        if own or wrong or annotations.complete:
            found[photo] = Targets(
                *_fractions(wanted, size), ignored, *_fractions(wrong, size), annotations.complete
            )
    return found


def _fractions(pairs: Sequence[tuple[DrawnBox, int]], size: tuple[int, int]) -> tuple[Floats, Ints]:
    boxes = np.array([each.box for each, _ in pairs], float).reshape(-1, 4) / (size * 2)
    return boxes.clip(0, 1), np.array([label for _, label in pairs], int)


def known_samples(table: RegionTable, targets: dict[int, Targets], label: int) -> Samples:
    """The regions that annotations decide: the one that fits each box, and those that are wrong."""
    rows, right = [np.empty(0, int)], [np.empty(0, bool)]
    for photo, known in targets.items():
        boxes = (regions := table.of_photo(photo)).boxes
        fits = iou(boxes, known.boxes[known.labels == label])
        merits = (fits >= FITS) * (
            1 + fits + OBJECTNESS_WEIGHT * regions.features.objectness[:, None]
        )
        positives = np.unique(merits.argmax(axis=0)[fits.max(axis=0) >= FITS])
        wrong = known.complete | (iou(boxes, known.wrong_for(label)) >= SAME_OBJECT_IOU).any(axis=1)
        wrong &= (fits.max(axis=1, initial=0) < MISSES) & ~(
            containment(boxes, known.ignored) > FITS
        ).any(axis=1)
        rows.append(table.starts[photo] + np.append(positives, np.flatnonzero(wrong)))
        right.append(np.arange(len(rows[-1])) < len(positives))
    values = np.concatenate(right).astype(np.float32)
    return Samples(np.concatenate(rows), values, np.ones_like(values))


@dataclass(frozen=True)
class Outcomes:
    """One concept's boxes on annotated photos."""

    scores: Floats
    right: Floats  # see `match`
    wanted: int
    complete: bool  # whether any photo was, without which false alarms go unseen

    @classmethod
    def joined(cls, parts: Iterable["Outcomes"]) -> "Outcomes":
        each = [cls(np.empty(0), np.empty(0), 0, False), *parts]
        scores, right = (
            np.concatenate([getattr(o, name) for o in each]) for name in ("scores", "right")
        )
        return cls(scores, right, sum(o.wanted for o in each), any(o.complete for o in each))

    @property
    def _kept(self) -> Floats:
        """Whether each box that counts at the default threshold is right."""
        return np.asarray(self.right[(self.scores >= MIN_SCORE) & (self.right != IGNORED)])

    def f1(self, credit: float = 0) -> float:
        """At the default threshold, as if `credit` more boxes had been found."""
        kept = self._kept
        return float(2 * (kept.sum() + credit) / max(len(kept) + self.wanted + 2 * credit, 1e-9))

    def is_confused(self) -> bool:
        """Whether the boxes known to be wrong mostly outscore the right ones."""
        judged = self.right != IGNORED
        best = self.right[judged][np.argsort(-self.scores[judged], kind="stable")[: self.wanted]]
        return bool(2 * best.sum() <= self.wanted)

    def estimate(self) -> Estimate | None:
        if not self.wanted:
            return None
        precision, recall = precision_and_recall(self.scores, self.right, self.wanted, MIN_SCORE)
        return Estimate(
            round(precision, 3) if self.complete else None, round(recall, 3), self.wanted
        )

    def after(self, earlier: Estimate | None) -> Estimate | None:
        """The estimate with these too. The model has learned since, so the earlier boxes count as
        only a few."""
        if not (earlier and earlier.precision and self.complete):
            return (self.estimate() if self.complete else None) or earlier
        kept = self._kept
        boxes = min(earlier.boxes, REMEMBERED_BOXES)
        right = earlier.recall * boxes
        found, wanted = len(kept) + right / earlier.precision, self.wanted + boxes
        right += float(kept.sum())
        return Estimate(round(right / found, 3), round(right / wanted, 3), wanted)


def judge(boxes: Floats, scores: Floats, targets: Targets, label: int) -> Outcomes:
    """Unless the photo is complete, a box that meets nothing known is neither right nor wrong."""
    order, own = np.argsort(-scores, kind="stable"), targets.boxes[targets.labels == label]
    true = np.vstack([own, targets.ignored])
    right = match(boxes[order], true, np.arange(len(true)) >= len(own))
    if not targets.complete:
        known = (iou(boxes[order], targets.wrong_for(label)) >= SAME_PLACE).any(axis=1)
        right[(right == 0) & ~known] = IGNORED
    return Outcomes(scores[order], right, len(own), targets.complete)


def nested_pairs(targets: Sequence[Targets], count: int) -> list[list[bool]]:
    """Concepts whose boxes a person has put on much the same place, more than by a slip."""
    together, labels = (
        np.zeros((count, count)),
        np.concatenate([np.empty(0, int), *(each.labels for each in targets)]),
    )
    for each in targets:
        first, second = np.nonzero(iou(each.boxes, each.boxes) > NESTED_IOU)
        np.add.at(together, (each.labels[first], each.labels[second]), 1)
    totals: Ints = np.bincount(labels, minlength=count)
    nested: list[list[bool]] = (
        (together > 0.1 * np.minimum.outer(totals, totals)) | np.eye(count, dtype=bool)
    ).tolist()
    return nested
