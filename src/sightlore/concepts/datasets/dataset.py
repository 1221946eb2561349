"""Photos with their boxes, ready to be written in any layout."""

import io
from dataclasses import dataclass

from PIL.JpegImagePlugin import JpegImageFile

from sightlore.concepts.records import Detection, Photo
from sightlore.media.archives import read_bytes
from sightlore.media.images import open_picture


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
