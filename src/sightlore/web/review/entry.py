"""One photo of a review, with what the model and a person say of it."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any

from sightlore.common.errors import UnreadableImage
from sightlore.concepts.annotations import Annotations
from sightlore.concepts.datasets.items import LabelledPhoto
from sightlore.concepts.export.labelling import GONE, Policy
from sightlore.concepts.records import Detection, Photo, PhotoDetections
from sightlore.concepts.sources.screening import photo_digests
from sightlore.web.pictures import size_of


@dataclass(frozen=True)
class Prediction:
    model: str = ""  # the version of the one that made it; "" until one has
    digest: str | None = None  # of the photo
    width: int = 0
    height: int = 0
    detections: list[Detection] = field(default_factory=list)
    problem: str = ""

    def to_json(self) -> dict[str, Any]:
        boxes = [[d.concept, d.variant, d.score, *d.box] for d in self.detections]
        return vars(self) | {"detections": boxes}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Prediction":
        rows = stored["detections"]
        found = [Detection(name, kind, score, tuple(box)) for name, kind, score, *box in rows]
        return replace(cls(**stored), detections=found)


def photo_id(name: str) -> str:
    """A name may hold bytes that no address can."""
    return hashlib.sha256(ascii(name).encode()).hexdigest()[:12]


class Entry:
    def __init__(self, photo: Photo, prediction: Prediction) -> None:
        self.id, self.photo, self.prediction = photo_id(photo.name), photo, prediction
        self.known: Annotations | None = None
        self._judged: tuple[Prediction, Annotations | None, PhotoDetections] | None = None
        self._labelled: tuple[Policy, PhotoDetections, LabelledPhoto] | None = None

    @property
    def digest(self) -> str | None:
        return self.prediction.digest

    def look_again(self) -> None:
        """A file may have been changed or removed since its boxes were predicted."""
        (digest,) = photo_digests([self.photo])
        if digest is None or digest != self.digest:
            self.prediction = Prediction(digest=digest, problem="" if digest else GONE)

    def measure(self) -> None:
        if not (self.prediction.width or self.prediction.problem):
            try:
                width, height = size_of(self.photo.path)
                self.prediction = replace(self.prediction, width=width, height=height)
            except UnreadableImage as error:
                self.prediction = replace(self.prediction, problem=f"unreadable: {error.reason}")

    def judged(self) -> PhotoDetections:
        """The model's boxes at every score, under the person's word."""
        own, known, kept = self.prediction, self.known, self._judged
        if not (kept and kept[0] is own and kept[1] is known):
            boxes = known.applied_to(own.detections, None) if known else own.detections
            found = PhotoDetections(None, own.width, own.height, [d for d in boxes if d.score])
            kept = self._judged = own, known, found
        return kept[2]

    def labelled(self, policy: Policy) -> LabelledPhoto:
        found, kept = self.judged(), self._labelled
        if not (kept and kept[0] is policy and kept[1] is found):
            labelled = policy.label(self.photo, found, self.known)
            if self.prediction.problem:
                labelled = replace(labelled, left_out=self.prediction.problem)
            kept = self._labelled = policy, found, labelled
        return kept[2]
