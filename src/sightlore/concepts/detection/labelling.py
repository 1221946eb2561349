"""Putting names, parts and pixels to the objects found in a photo."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sightlore.common.defaults import MIN_SCORE
from sightlore.concepts.detection.detector import Detector
from sightlore.concepts.detection.objects import MIN_LIFT, Objects, TunedBoxes, find_objects
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.records import Concept, Detection, Label, Part, PhotoDetections, in_pixels

LEAST_WHOLE, LEAST_PART = 0.2, 0.02  # scores below which parts are not sought, or given


@dataclass(frozen=True)
class NetworkOutputs:
    """What the networks gave for a photo."""

    width: int
    height: int
    regions: Regions | None
    tuned: TunedBoxes


def label_photo(
    photo: NetworkOutputs,
    file: str | None,
    concepts: Sequence[Concept],
    detectors: Sequence[Detector],
    min_score: float,
) -> PhotoDetections:
    detections = [
        detection
        for found in find_objects(detectors, photo.regions, photo.tuned, min_score)
        for detection in _label(
            found, concepts[found.concept], detectors[found.concept], photo, file, min_score
        )
    ]
    detections.sort(key=lambda detection: -detection.score)
    return PhotoDetections(file, photo.width, photo.height, detections)


def _label(
    found: Objects,
    concept: Concept,
    detector: Detector,
    photo: NetworkOutputs,
    file: str | None,
    min_score: float,
) -> Iterator[Detection]:
    size, variants, parts = (photo.width, photo.height), concept.variants[1:], []
    lifts = detector.variants.lifts(found.chances) if detector.variants else found.chances
    if detector.parts and photo.regions:
        least = max(min(min_score, MIN_SCORE), LEAST_PART)
        parts = detector.parts.find(photo.regions, found.boxes[found.scores >= LEAST_WHOLE], least)
    for k, score in enumerate(found.scores.tolist()):
        ranked = sorted(zip(variants, lifts[k].tolist(), strict=True), key=lambda each: -each[1])
        periods = {v.period: p for v, p in zip(variants, found.chances[k], strict=True) if v.period}
        yield Detection(
            concept=concept.name,
            variant=concept.variants[found.variants[k]].name,
            score=round(score, 6),
            box=in_pixels(found.boxes[k], *size),
            file=file,
            labels=tuple(
                Label(v.name, v.kind, round(lift, 3)) for v, lift in ranked if lift > MIN_LIFT
            ),
            parts=tuple(
                Part(concept.parts[part].name, round(part_score, 6), in_pixels(box, *size))
                for part, part_score, box in (parts[k] if k < len(parts) else [])
            ),
            period=max(periods, key=periods.__getitem__, default=None),
        )
