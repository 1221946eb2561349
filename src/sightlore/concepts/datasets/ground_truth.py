"""Boxes as a file lists them, and as they lie on photos."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from sightlore.concepts.records import Box
from sightlore.concepts.text.words import singular, split_words

VOC_SPELLINGS = {
    "aeroplane": "airplane",
    "diningtable": "dining table",
    "motorbike": "motorcycle",
    "pottedplant": "potted plant",
    "tvmonitor": "tv monitor",
}


@dataclass(frozen=True)
class TrueBox:
    label: str
    xyxy: Box
    difficult: bool = False  # or a crowd: neither wanted nor wrong

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, self.xyxy)):
            raise ValueError(f"the box {self.xyxy} is not finite")


@dataclass(frozen=True)
class ListedPhoto:
    """Before it has been found on disk."""

    names: list[str]  # that it may have, the likeliest first
    folders: list[Path]  # where its format puts photos
    boxes: list[TrueBox] = field(default_factory=list)
    size: tuple[float, float] | None = None  # what the boxes are measured in; (1, 1) for fractions


GroundTruth = dict[Path, list[TrueBox]]


def fold_label(name: str) -> str:
    """Equal for names that differ only by case, number or spacing."""
    return "".join(map(singular, split_words(VOC_SPELLINGS.get(name.casefold(), name))))
