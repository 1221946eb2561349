"""Scoring detections against true boxes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.common.boxes import iou
from sightlore.common.defaults import MIN_SCORE
from sightlore.common.errors import SightloreError
from sightlore.concepts.datasets.ground_truth import GroundTruth, fold_label
from sightlore.concepts.datasets.matching import (
    MIN_IOU,
    average_precision,
    match,
    precision_and_recall,
    without_crowded,
)
from sightlore.concepts.records import Box, Detection

COCO_IOUS, COCO_POINTS = np.linspace(0.5, 0.95, 10), 101
NAMED_CLASSES = 20
Found = Mapping[Path, Sequence[Detection]]


@dataclass(frozen=True)
class ConceptScores:
    """One concept's. All but the counts are in percent."""

    average_precision: float
    """By the VOC2007 rule."""
    average_precision_50_95: float
    """By COCO's: the mean over IoUs from 0.5 to 0.95."""
    precision: float
    """At the threshold, as are the rest."""
    recall: float
    f1: float
    found: int
    true: int
    count_error: float
    """By how many objects a photo's count is off, on average."""


@dataclass(frozen=True)
class Confusion:
    """True objects of one concept that were found as another."""

    true: str
    found: str
    count: int


@dataclass(frozen=True)
class Evaluation:
    """How well a model's boxes match true ones."""

    concepts: dict[str, ConceptScores]
    confusions: list[Confusion]
    """The commonest first."""

    @property
    def average_precision(self) -> dict[str, float]:
        """In percent, by concept."""
        return {name: scores.average_precision for name, scores in self.concepts.items()}

    @property
    def mean_average_precision(self) -> float:
        return fmean(self.average_precision.values())


def match_labels(concepts: Iterable[str], truth: GroundTruth) -> dict[str, set[str]]:
    """Each concept that has true boxes, with the labels under which the truth lists it."""
    boxes = [box for photo_boxes in truth.values() for box in photo_boxes]
    labels = {box.label for box in boxes}
    findable = {box.label for box in boxes if not box.difficult}
    matches = {
        c: {label for label in labels if fold_label(label) == fold_label(c)} for c in concepts
    }
    if not (scorable := {c: found for c, found in matches.items() if found & findable}):
        raise SightloreError(
            f"The truth has no boxes for {', '.join(matches)}. "
            f"Its labels are: {', '.join(sorted(findable)) or 'none'}."
        )
    return scorable


def remarks(
    concepts: Iterable[str], truth: GroundTruth, labels: Mapping[str, set[str]]
) -> Iterator[str]:
    """What in the truth may make a score mean something else than its reader thinks."""
    if unscored := [concept for concept in concepts if concept not in labels]:
        yield f"Not scored, for want of true boxes: {', '.join(unscored)}."
    counts = Counter(box.label for boxes in truth.values() for box in boxes)
    if others := sorted(counts.keys() - set().union(*labels.values())):
        named = ", ".join(f"{label} ({counts[label]})" for label in others[:NAMED_CLASSES])
        more = f" and {len(others) - NAMED_CLASSES} more" * (len(others) > NAMED_CLASSES)
        yield f"True boxes not counted, as their class is none of the concepts: {named}{more}."
    for concept, own in labels.items():
        if len(own) > 1:
            yield f"Scored together as {concept}: {', '.join(sorted(own))}."
    if 2 * (empty := sum(not boxes for boxes in truth.values())) > len(truth):
        yield (
            f"{empty} of {len(truth)} photos have no true box, so all that is found in them counts "
            "as false. If nobody has annotated them, take them out of the truth."
        )


def score_detections(
    found: Found, truth: GroundTruth, labels: Mapping[str, set[str]], min_score: float = MIN_SCORE
) -> Evaluation:
    scores = {c: _score(c, labels[c], found, truth, min_score) for c in sorted(labels)}
    return Evaluation(scores, _confusions(found, truth, labels, min_score))


def _score(
    concept: str, labels: set[str], found: Found, truth: GroundTruth, min_score: float
) -> ConceptScores:
    photos, crowds, by_photo = [], [], []
    for photo, all_boxes in truth.items():
        true = [box for box in all_boxes if box.label in labels and not box.crowd]
        crowds.append(_array(b.xyxy for b in all_boxes if b.label in labels and b.crowd))
        own = sorted(
            (d for d in found.get(photo, ()) if d.concept == concept), key=lambda d: -d.score
        )
        difficult = np.array([box.difficult for box in true], bool)
        photos.append((_array(d.box for d in own), _array(box.xyxy for box in true), difficult))
        by_photo.append(np.array([d.score for d in own]))

    def judged(least: float, *, coco: bool) -> list[Floats]:
        return [
            without_crowded(match(*photo, least, coco=coco), photo[0], crowd, least)
            for photo, crowd in zip(photos, crowds, strict=True)
        ]

    scores, outcomes = np.concatenate(by_photo), judged(MIN_IOU, coco=False)
    counts = np.array(
        [((s >= min_score) & (o >= 0)).sum() for s, o in zip(by_photo, outcomes, strict=True)]
    )
    true_counts = np.array([(~difficult).sum() for *_, difficult in photos])
    wanted = int(true_counts.sum())
    precision, recall = precision_and_recall(scores, np.concatenate(outcomes), wanted, min_score)
    strict = (np.concatenate(judged(least, coco=True)) for least in COCO_IOUS)
    return ConceptScores(
        average_precision=100 * average_precision(scores, np.concatenate(outcomes), wanted),
        average_precision_50_95=100
        * fmean(average_precision(scores, o, wanted, COCO_POINTS) for o in strict),
        precision=100 * precision,
        recall=100 * recall,
        f1=200 * precision * recall / max(precision + recall, 1e-12),
        found=int(counts.sum()),
        true=wanted,
        count_error=float(abs(counts - true_counts).mean()),
    )


def _confusions(
    found: Found, truth: GroundTruth, labels: Mapping[str, set[str]], min_score: float
) -> list[Confusion]:
    concept_of = {label: concept for concept, own in labels.items() for label in own}
    pairs = Counter[tuple[str, str]]()
    for photo, boxes in truth.items():
        names, true = (
            [concept_of.get(box.label, box.label) for box in boxes],
            _array(b.xyxy for b in boxes),
        )
        for detection in (d for d in found.get(photo, ()) if d.score >= min_score):
            overlaps = iou(_array([detection.box]), true)[0]
            on = [names[k] for k in np.argsort(-overlaps) if overlaps[k] >= MIN_IOU]
            if on and detection.concept not in on:
                pairs[on[0], detection.concept] += 1
    return [Confusion(*pair, count) for pair, count in pairs.most_common()]


def _array(boxes: Iterable[Box]) -> Floats:
    return np.reshape(np.array(list(boxes), float), (-1, 4))
