"""A model's photos, with every object boxed, split into train and val."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.concepts.features.extraction import extract_regions
from sightlore.concepts.features.index import Index
from sightlore.concepts.features.regions import Sighting
from sightlore.concepts.model import Model
from sightlore.concepts.records import Detection, PhotoDetections
from sightlore.concepts.sources import Photo
from sightlore.concepts.sources.screening import relative_groups
from sightlore.media.archives import is_present, read_bytes
from sightlore.media.images import open_picture

# A photo with a box scored between this and the threshold may hold an unboxed object, which would
# teach a trainer that the thing is background.
DOUBT = 0.7  # of the threshold


@dataclass(frozen=True)
class Item:
    stem: str  # plain digits, which every trainer and file system takes
    split: str
    photo: Photo
    width: int
    height: int
    detections: list[Detection]

    @property
    def file_name(self) -> str:
        return f"{self.stem}.jpg"

    def jpeg(self) -> bytes:
        """Upright and without EXIF, so that boxes agree in every tool and no location leaks."""
        original = read_bytes(self.photo.path)
        if original.startswith(b"\xff\xd8"):
            image = JpegImageFile(io.BytesIO(original))
            if image.mode == "RGB" and all(kind in ("APP0", "APP14") for kind, _ in image.applist):
                return original
        content = io.BytesIO()
        open_picture(self.photo.path).pixels.save(content, "JPEG", quality=95, comment=b"")
        return content.getvalue()


@dataclass(frozen=True)
class Dataset:
    items: list[Item]
    classes: list[str]
    variants_as_classes: bool
    notice: str

    def class_of(self, detection: Detection) -> int:
        name = detection.variant if self.variants_as_classes else detection.concept
        return self.classes.index(name)


def box_photos(
    model: Model,
    photos: Sequence[Photo],
    index: Index | None,
    min_score: float,
    val_share: float,
    reporter: Reporter,
) -> list[Item]:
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
        return sure and all(c in boxed for c, names in expected.items() if name in names)

    sightings = extract_regions(
        [photo.path for photo in present], model.encoder, reporter, index=index
    )
    results = (
        model.find_in(str(photo.path), seen, DOUBT * min_score)
        for photo, seen in zip(present, sightings, strict=True)
        if isinstance(seen, Sighting)
    )
    complete = list(filter(is_complete, results))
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
