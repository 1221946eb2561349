"""Pictures of detections."""

import io
import zlib
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Protocol

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sightlore.common.boxes import area, iou
from sightlore.common.files import write_whole
from sightlore.media.images import open_picture
from sightlore.media.in_memory import ImageLike, as_photo
from sightlore.media.palette import COLOURS

LABELS_SHARE = 0.1  # of the picture, so that a crowd is not hidden by its labels
SIGNATURE = b"Drawn by Sightlore"

Box = tuple[float, float, float, float]


class Boxed(Protocol):
    @property
    def box(self) -> Box: ...


class Drawable(Boxed, Protocol):
    """A detection of a concept, or of a symbol."""

    @property
    def concept(self) -> str: ...
    @property
    def variant(self) -> str: ...
    @property
    def score(self) -> float: ...
    @property
    def parts(self) -> Sequence[Boxed]: ...
    @property
    def track(self) -> int | None: ...


def draw(image: ImageLike, detections: Sequence[Drawable]) -> Image.Image:
    """An upright copy of the photo, with each box and, as room allows, its variant and score."""
    canvas = open_picture(as_photo(image)).pixels
    if not detections:
        return canvas
    pen, colours = ImageDraw.Draw(canvas), _colours({each.concept for each in detections})
    typical = np.sqrt(np.median(area(np.array([each.box for each in detections]))))
    size = int(max(11, min(max(canvas.size) / 40, typical / 5)))
    ranked = sorted(detections, key=lambda each: -each.score)
    for each in reversed(ranked):
        pen.rectangle(each.box, outline=colours[each.concept], width=max(2, size // 6))
        for part in each.parts:
            _dashed(pen, part.box, colours[each.concept], dash=max(3, size // 3))

    font, taken = ImageFont.load_default(size), np.empty((0, 4))
    surest = {each.concept: each for each in reversed(ranked)}
    for each in sorted(ranked, key=lambda each: each is not surest[each.concept]):
        name = each.variant if each.track is None else f"#{each.track} {each.concept}"
        label = f" {name} {each.score:.2f} "
        width, height = pen.textlength(label, font), size * 1.3
        x = max(0, min(each.box[0], canvas.width - width))
        outside = (each.box[1] - height, each.box[3])  # above the box, or else below it
        y = next((y for y in outside if 0 <= y <= canvas.height - height), 0)
        place = np.array([[x, y, x + width, y + height]])
        crowded = area(taken).sum() > LABELS_SHARE * canvas.width * canvas.height
        if not iou(place, taken).any() and (each is surest[each.concept] or not crowded):
            pen.rectangle(place[0].tolist(), fill=colours[each.concept])
            pen.text((x, y), label, fill="black", font=font)
            taken = np.vstack([taken, place])
    return canvas


def _dashed(pen: ImageDraw.ImageDraw, box: Box, colour: str, dash: int) -> None:
    """For a part, which would otherwise look like a second box of the whole."""
    x0, y0, x1, y1 = box
    for x in np.arange(x0, x1, 2 * dash).tolist():
        for y in (y0, y1):
            pen.line((x, y, min(x + dash, x1), y), colour)
    for y in np.arange(y0, y1, 2 * dash).tolist():
        for x in (x0, x1):
            pen.line((x, y, x, min(y + dash, y1)), colour)


def _colours(concepts: set[str]) -> dict[str, str]:
    """A concept keeps its colour from photo to photo, unless another in the photo has it."""
    chosen: dict[str, str] = {}
    for concept in sorted(concepts):
        usual = zlib.crc32(ascii(concept).encode()) % len(COLOURS)
        chosen[concept] = min(COLOURS[usual:] + COLOURS[:usual], key=[*chosen.values()].count)
    return chosen


class DrawingFolder:
    """Saves `NAME-boxes.jpg`, replacing nothing but drawings from earlier runs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._written: set[str] = set()

    def add(self, file: Path, detections: Sequence[Drawable]) -> None:
        jpeg = io.BytesIO()
        draw(file, detections).save(jpeg, "JPEG", quality=90, comment=SIGNATURE)
        write_whole({self.claim(file.stem[:60], ".jpg"): jpeg.getvalue()}, durable=False)

    def claim(self, stem: str, suffix: str) -> Path:
        """A place for a drawing, which must have SIGNATURE near its start or at its end."""
        names = (f"{stem}-boxes{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
        name = next(filter(self._is_free, names))
        self._written.add(name.casefold())
        return self._folder / name

    def _is_free(self, name: str) -> bool:
        if name.casefold() in self._written:
            return False
        if not (self._folder / name).exists():
            return True
        with (self._folder / name).open("rb") as file:
            start = file.read(256)
            file.seek(max(0, file.seek(0, io.SEEK_END) - len(SIGNATURE)))
            return SIGNATURE in start or file.read() == SIGNATURE
