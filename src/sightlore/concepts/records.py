"""Plain records: photos, and what was learned from them and found in them."""

from dataclasses import dataclass, field
from pathlib import Path

from sightlore.common.arrays import Floats
from sightlore.common.files import PathLike
from sightlore.media.video import Frame

Box = tuple[float, float, float, float]  # x0, y0, x1, y1 in pixels of the upright photo
CLOSE_AGREEMENT = 85  # mAP


def in_pixels(fractions: Floats, width: int, height: int) -> Box:
    x0, y0, x1, y1 = fractions.tolist()
    return round(x0 * width, 1), round(y0 * height, 1), round(x1 * width, 1), round(y1 * height, 1)


@dataclass(frozen=True)
class Credit:
    author: str
    licence: str
    licence_url: str
    link: str  # the photo's own page


@dataclass(frozen=True)
class Photo:
    path: Path
    name: str  # within its source, with forward slashes
    texts: tuple[str, ...]
    url: str = ""  # for a photo from the web, whose `path` is then in the cache
    credit: Credit | None = None
    year: int | None = None


@dataclass(frozen=True)
class Label:
    """A variant that applies to a detection."""

    name: str
    """A variant's."""
    kind: str
    score: float


@dataclass(frozen=True)
class Part:
    """A part of a detected object, such as its head."""

    name: str
    score: float
    box: Box


@dataclass(frozen=True)
class Likeness:
    """A phrase, and how alike its photos look to another's, from 0 to 1."""

    phrase: str
    score: float


@dataclass(frozen=True)
class Detection:
    """One object in a photo."""

    concept: str
    variant: str
    score: float
    box: Box
    file: str | None = None
    """None for an image given in memory."""
    labels: tuple[Label, ...] = ()
    """Every variant that applies, the surest first."""
    parts: tuple[Part, ...] = ()
    period: str | None = None
    """Such as "1920s", if the concept has periods."""
    source: str = "model"
    """Either "model", or "person" for a box that was drawn on this very photo."""
    difficult: bool = False
    """Whether a person marked their box so, or as a crowd."""
    frame: int | None = None
    """Its frame's number in a video, or its image's place among those given in memory, from 0."""
    seconds: float | None = None
    """Its frame's time."""
    track: int | None = None
    """With tracking, the object's id, from 1. None until it has been seen often enough to count."""


@dataclass(frozen=True)
class PhotoDetections:
    """All that was found in one photo, or one frame of a video."""

    file: str | None
    width: int
    height: int
    detections: list[Detection]
    frame: Frame | None = None
    """For a video."""
    counts: dict[str, int] | None = None
    """With tracking, how many distinct objects of each concept have been seen so far."""


@dataclass(frozen=True)
class Example:
    """A photo that shows the concept, or a folder of them."""

    image: PathLike
    box: Box | None = None
    concept: str | None = None
    """Needed if the model has several."""


@dataclass(frozen=True)
class DroppedPhoto:
    file: str
    reason: str


@dataclass(frozen=True)
class DroppedPhrase:
    phrase: str
    reason: str


@dataclass(frozen=True)
class BoxedPhoto:
    file: str  # within the source
    box: Box
    score: float
    source: str = "model"  # or "person"


@dataclass(frozen=True)
class Variant:
    """One of the ways that a concept can look."""

    name: str
    phrases: list[str]
    components: int
    examples: list[BoxedPhoto]
    """One a photo, the most typical first."""
    kind: str
    """Plain, action, type, attribute, part, interaction or period."""
    period: str | None = None

    @property
    def photos(self) -> int:
        return len(self.examples)


@dataclass(frozen=True)
class Sense:
    words: list[str]  # that tell its photos' text from the other senses'
    photos: list[str]
    learned: bool


@dataclass(frozen=True)
class Estimate:
    """How a concept did at the default threshold, on a person's boxes that were held out."""

    precision: float | None
    """From 0 to 1. None if no photo is complete, as false alarms then go unseen."""
    recall: float
    boxes: int
    """How many it rests on."""


@dataclass(frozen=True)
class Agreement:
    """How well a small model matches its teacher, on photos that it was not trained on."""

    taught: int
    """The photos that it was trained on."""
    left_out: int
    average_precision: dict[str, float]
    """In percent, for each concept that those show, with the teacher's sure boxes as the truth."""
    estimate: Estimate | None
    """Over all concepts. None if no box was left out."""

    @property
    def mean_average_precision(self) -> float | None:
        own = self.average_precision.values()
        return round(sum(own) / len(own), 1) if own else None

    @property
    def is_close(self) -> bool:
        """Whether it can stand in for its teacher."""
        return (self.mean_average_precision or 0) >= CLOSE_AGREEMENT


@dataclass(frozen=True)
class Unlearned:
    """A concept that was asked for, and could not be learned."""

    name: str
    reason: str


@dataclass(frozen=True)
class Concept:
    """What was learned of one thing."""

    name: str
    photos: int
    basis: str
    """A sentence: what the detector was learned from."""
    variants: list[Variant]
    dropped: list[DroppedPhrase]
    dropped_photos: list[DroppedPhoto]
    senses: list[Sense]
    """Empty if there is only one."""
    parts: list[Variant] = field(default_factory=list)
    boxes: int = 0
    """How many a person has drawn."""
    estimate: Estimate | None = None
