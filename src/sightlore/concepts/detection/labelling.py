"""Putting names to what a detector found."""

from sightlore.concepts.detection.detector import MIN_CLAIM, Find
from sightlore.concepts.features.regions import Sighting, in_pixels
from sightlore.concepts.records import Concept, Detection, Label, Part


def interpret(find: Find, concept: Concept, seen: Sighting, file: str | None) -> Detection:
    variants = concept.variants[1:]
    labels = [
        Label(variant.name, variant.kind, round(claim, 3))
        for variant, claim in zip(variants, find.claims.tolist(), strict=True)
        if claim > MIN_CLAIM
    ]
    labels.sort(key=lambda label: -label.score)
    periods = {
        v.period: chance for v, chance in zip(variants, find.chances, strict=True) if v.period
    }
    parts = (
        Part(concept.parts[part].name, round(score, 6), in_pixels(box, seen.width, seen.height))
        for part, score, box in find.parts
    )
    return Detection(
        concept=concept.name,
        variant=labels[0].name if labels else concept.variants[0].name,
        score=find.score,
        box=in_pixels(find.box, seen.width, seen.height),
        file=file,
        labels=tuple(labels),
        parts=tuple(parts),
        period=max(periods, key=periods.__getitem__, default=None),
    )
