"""Which of a model's photos and boxes make its dataset. The app shows what this decides."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sightlore.common import defaults
from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.concepts.annotations import Annotations
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.datasets.items import LabelledPhoto
from sightlore.concepts.features.index import open_if_whole
from sightlore.concepts.model import Model
from sightlore.concepts.records import Detection, Photo, PhotoDetections
from sightlore.concepts.sources.folder import FolderSource
from sightlore.concepts.sources.screening import photo_digests
from sightlore.concepts.text.exclusions import Exclusions
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.selection import SHORTEST_LIST
from sightlore.media.archives import is_present

# A photo with a box scored between this and the threshold may hold an unboxed object, which would
# teach a trainer that the thing is background.
DOUBT = 0.7  # of the threshold
GONE = "gone: it is not where it was"
NOTHING_FOUND = "not sure: no concept was found in it"


def whole_collection(config: TrainingConfig) -> list[Photo]:
    """Of a very large source, a model lists only the sample that it learned from."""
    source, quiet = Path(config.source), Reporter(quiet=True)
    own = config.source not in ("", *defaults.SERVICES) and source.exists()
    if not own or len(config.photos) < SHORTEST_LIST * 0.9:
        return config.photos
    index = open_if_whole(Path(config.index)) if config.index else None
    exclusions = Exclusions(config.excluded_phrases, list(map(Term.parse, config.concepts)))
    listed = {photo.name for photo in config.photos}
    return config.photos + [
        photo
        for photo in (index or FolderSource(source)).photos(quiet)[0]
        if photo.name not in listed and not exclusions.first_in(photo.texts)
    ]


def usual_keep(source: str) -> str:
    """A folder's owner chose its photos. A search brings many that nobody wants."""
    return "sure" if source in defaults.SERVICES else "all"


@dataclass(frozen=True)
class Policy:
    thresholds: Mapping[str, float]  # by concept
    only_sure: bool = False
    dropped: Mapping[str, str] = field(default_factory=dict)  # why learning did without a photo
    expected: Mapping[str, list[str]] = field(default_factory=dict)  # the concepts learned from it
    unused: Mapping[str, str] = field(default_factory=dict)  # why none was
    ran_on_all: bool = True  # an ensemble is run on only some photos while it is tuned
    doubt: float = DOUBT

    @classmethod
    def of(
        cls, model: Model, thresholds: Mapping[str, float], keep: str, doubt: float = DOUBT
    ) -> "Policy":
        expected: dict[str, list[str]] = {}
        for concept in model.concepts:
            for example in concept.variants[0].examples:
                expected.setdefault(example.file, []).append(concept.name)
        dropped = {each.file: each.reason for each in model.dropped_photos}
        unused = {each.file: each.reason for c in model.concepts for each in c.dropped_photos}
        return cls(thresholds, keep == "sure", dropped, expected, unused, not model.is_tuned, doubt)

    def threshold(self, concept: str) -> float:
        return self.thresholds.get(concept, defaults.MIN_SCORE)

    def refusal(self, photo: Photo, known: Annotations | None) -> str:
        """Why the photo is left out whatever is found in it, or ""."""
        reason = self.dropped.get(photo.name, "")
        if reason == "excluded" or reason.endswith(", which is excluded"):
            return reason
        if known:
            return ""
        if reason.startswith("excluded") or (reason and (self.only_sure or photo.url)):
            return reason
        if self.only_sure and self.ran_on_all and photo.name not in self.expected:
            return self.unused.get(photo.name, NOTHING_FOUND)
        return ""

    def label(
        self, photo: Photo, found: PhotoDetections, known: Annotations | None
    ) -> LabelledPhoto:
        """`found` already obeys what is `known`. An annotated photo is never in doubt."""
        sure: list[Detection] = []
        doubtful: list[Detection] = []
        for each in found.detections:
            if each.score >= self.doubt * (least := self.threshold(each.concept)):
                (sure if each.score >= least else doubtful).append(each)
        checked, reason = bool(known and known.complete), self.refusal(photo, known)
        labelled = LabelledPhoto(photo, found.width, found.height, sure, doubtful, checked, reason)
        if reason or known or not self.only_sure:
            return labelled
        if doubtful:
            return replace(labelled, left_out="not sure: it has a doubtful box")
        if lacking := set(self.expected.get(photo.name, ())) - {each.concept for each in sure}:
            return replace(labelled, left_out=f"not sure: it has no box of {min(lacking)}")
        return labelled


def annotations_of(photos: Sequence[Photo], model: Model) -> list[Annotations | None]:
    digests = photo_digests(photos) if model.annotations else [None] * len(photos)
    return [model.annotations.get(digest or "") for digest in digests]


def label_all(
    photos: Sequence[Photo], model: Model, config: TrainingConfig, policy: Policy
) -> Iterator[LabelledPhoto]:
    known = annotations_of(photos, model)
    reasons = [
        policy.refusal(photo, own) or ("" if is_present(photo.path) else GONE)
        for photo, own in zip(photos, known, strict=True)
    ]
    wanted = [photo.path for photo, reason in zip(photos, reasons, strict=True) if not reason]
    if GONE in reasons and not wanted:
        raise SightloreError(
            f"The model's photos are gone, such as {photos[reasons.index(GONE)].path}. "
            "Name their folder with --photos."
        )
    index = open_if_whole(Path(config.index)) if config.index else None
    results = iter(
        list(
            model.detect_photos(wanted, policy.doubt * min(policy.thresholds.values()), index=index)
        )
    )
    for photo, own, reason in zip(photos, known, reasons, strict=True):
        if reason:
            yield LabelledPhoto(photo, left_out=reason)
        elif isinstance(found := next(results), PhotoDetections):
            yield policy.label(photo, found, own)
        else:
            yield LabelledPhoto(photo, left_out=f"unreadable: {found.reason}")
