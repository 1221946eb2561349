"""Pictures of detections."""

import io
import zlib
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from sightlore.common.files import PathLike, write_whole
from sightlore.concepts.records import Detection, PhotoDetections
from sightlore.media.images import open_picture

_COLOURS = ("#ffd60a", "#4cc9f0", "#ff70a6", "#80ed99", "#ff9f1c", "#c8b6ff")
_SIGNATURE = b"Drawn by Sightlore"


def draw(image: PathLike | Image.Image, detections: Sequence[Detection]) -> Image.Image:
    """An upright copy of the photo, with each box and its variant and score."""
    canvas = open_picture(image if isinstance(image, Image.Image) else Path(image)).pixels
    pen = ImageDraw.Draw(canvas)
    size = max(11, max(canvas.size) // 40)
    font = ImageFont.load_default(size)
    for detection in sorted(detections, key=lambda detection: detection.score):
        colour = _COLOURS[zlib.crc32(ascii(detection.concept).encode()) % len(_COLOURS)]
        pen.rectangle(detection.box, outline=colour, width=max(2, size // 6))
        for part in detection.parts:
            pen.rectangle(part.box, outline=colour)
        label = f" {detection.variant} {detection.score:.2f} "
        width, height = pen.textlength(label, font), size * 1.3
        x = max(0, min(detection.box[0], canvas.width - width))
        y = max(0, detection.box[1] - height)
        pen.rectangle((x, y, x + width, y + height), fill=colour)
        pen.text((x, y), label, fill="black", font=font)
    return canvas


class DrawingFolder:
    """Saves `NAME-boxes.jpg`, replacing nothing but drawings from earlier runs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._written: set[str] = set()

    def add(self, found: PhotoDetections) -> None:
        file = Path(str(found.file))
        stem = file.stem[:60] + (f"-{found.frame.number:06}" if found.frame else "")
        names = (f"{stem}-boxes{f'-{n}' if n > 1 else ''}.jpg" for n in count(1))
        name = next(filter(self._is_free, names))
        self._written.add(name.casefold())
        jpeg = io.BytesIO()
        draw(found.frame.image if found.frame else file, found.detections).save(
            jpeg, "JPEG", quality=90, comment=_SIGNATURE
        )
        write_whole({self._folder / name: jpeg.getvalue()}, durable=False)

    def _is_free(self, name: str) -> bool:
        if name.casefold() in self._written:
            return False
        if not (self._folder / name).exists():
            return True
        with (self._folder / name).open("rb") as file:
            return _SIGNATURE in file.read(256)
