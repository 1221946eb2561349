"""Boxes as a file lists them, and as they lie on photos."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sightlore.common.errors import SightloreError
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
    crowd: bool = False  # any box inside it is ignored too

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
    split: str = ""  # such as "train"
    origin: Path | None = None  # the file that lists it, if that lists many


def is_set(flag: object) -> bool:
    return str(flag).strip().lower() in ("1", "1.0", "true", "yes")


def enclosing(xs: Sequence[float], ys: Sequence[float], degrees: float = 0) -> Box:
    """The upright box around these points, after turning it about its centre."""
    if not all(map(math.isfinite, [*xs, *ys, degrees])):
        raise ValueError("a number is not finite")
    x0, y0, x1, y1 = min(xs), min(ys), max(xs), max(ys)
    if not degrees % 180:
        return x0, y0, x1, y1
    cos, sin = (abs(part(math.radians(degrees))) for part in (math.cos, math.sin))
    x, y, across, down = (x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) / 2, (y1 - y0) / 2
    across, down = across * cos + down * sin, across * sin + down * cos
    return x - across, y - down, x + across, y + down


def refuse_shifted(listed: Collection[int], used: Collection[int], file: Path) -> None:
    """Counted from 0 in one place and from 1 in the other, every box would get the wrong class."""
    if listed and not set(used) <= set(listed):
        for shift in (-1, 1):
            if {number + shift for number in used} <= set(listed):
                raise SightloreError(
                    f"{file} numbers its classes from {min(listed)} to {max(listed)}, but the "
                    f"boxes use {min(used)} to {max(used)}. Make the two agree."
                )


GroundTruth = dict[Path, list[TrueBox]]


def fold_label(name: str) -> str:
    """Equal for names that differ only by case, number or spacing."""
    return "".join(map(singular, split_words(VOC_SPELLINGS.get(name.casefold(), name))))
