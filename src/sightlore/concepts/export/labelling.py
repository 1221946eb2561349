"""A model's photos, with every object boxed, split into train and val."""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.concepts.datasets.dataset import Item
from sightlore.concepts.features.index import Index
from sightlore.concepts.model import Model
from sightlore.concepts.records import Photo, PhotoDetections
from sightlore.concepts.sources.screening import relative_groups
from sightlore.media.archives import is_present

# A photo with a box scored between this and the threshold may hold an unboxed object, which would
# teach a trainer that the thing is background.
DOUBT = 0.7  # of the threshold


def box_photos(
    model: Model,
    photos: Sequence[Photo],
    annotated: Container[str],
    index: Index | None,
    min_score: float,
    val_share: float,
    reporter: Reporter,
) -> list[Item]:
    """The `annotated` photos are never left out."""
    present = [photo for photo in photos if is_present(photo.path)]
    if not present:
        raise SightloreError(
            f"The model's photos are gone, such as {photos[0].path}. "
            "Name their folder with --photos."
        )
    by_path = {str(photo.path): photo for photo in present}
    expected = {c.name: {e.file for e in c.variants[0].examples} for c in model.concepts}

    def is_complete(found: PhotoDetections) -> bool:
        name, boxed = by_path[str(found.file)].name, {d.concept for d in found.detections}
        sure = all(detection.score >= min_score for detection in found.detections)
        return name in annotated or (
            sure and all(c in boxed for c, names in expected.items() if name in names)
        )

    results = model.detect_photos([photo.path for photo in present], DOUBT * min_score, index=index)
    complete = [
        replace(found, detections=[d for d in found.detections if d.score >= min_score])
        for found in results
        if isinstance(found, PhotoDetections) and is_complete(found)
    ]
    if not complete:
        raise SightloreError("No photo has all of its objects surely boxed. Lower --min-score.")
    if len(complete) < len(photos):
        reporter.note(
            f"Left out: {len(present) - len(complete)} photos that may hold an unboxed object, "
            f"and {len(photos) - len(present)} that are gone."
        )
    chosen = [by_path[str(found.file)] for found in complete]
    splits = _split(relative_groups(chosen), val_share)
    return [
        Item(f"{k + 1:06}", splits[k], chosen[k], found.width, found.height, found.detections)
        for k, found in enumerate(complete)
    ]


def _split(groups: Sequence[int], val_share: float) -> list[str]:
    """Whole groups go to val, in a seeded order, while they fit."""
    sizes = np.bincount(groups)
    room = max(1, round(val_share * len(groups))) if val_share and len(sizes) > 1 else 0
    in_val: set[int] = set()
    for group in np.random.default_rng(0).permutation(len(sizes)).tolist():
        if sizes[group] <= room and len(in_val) + 1 < len(sizes):
            in_val.add(group)
            room -= sizes[group]
    return ["val" if group in in_val else "train" for group in groups]
