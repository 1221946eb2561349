"""Photos with their boxes and their names in an export, ready to be written in any layout."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import PurePosixPath
from typing import Any

from PIL.JpegImagePlugin import JpegImageFile

from sightlore.concepts.records import Detection, DroppedPhoto, Photo
from sightlore.media.archives import read_bytes
from sightlore.media.images import held_picture

# The formats that trainers read. Any other becomes JPEG or PNG.
_JPEG: dict[str, Any] = {"format": "JPEG", "quality": 95}
_TIFF: dict[str, Any] = {"format": "TIFF", "compression": "tiff_lzw"}
_ENCODINGS: dict[str, dict[str, Any]] = {
    ".jpg": _JPEG,
    ".png": {"format": "PNG", "compress_level": 3},
    ".jpeg": _JPEG,
    ".bmp": {"format": "BMP"},
    ".webp": {"format": "WEBP", "quality": 95},
    ".tif": _TIFF,
    ".tiff": _TIFF,
}
_LOSSLESS = (".gif", ".ppm", ".pgm")
_PNG_EXTRAS = (b"eXIf", b"tEXt", b"iTXt", b"zTXt", b"iCCP", b"tRNS", b"acTL")
# What Windows refuses, and what a list of names would read as a comment or lose.
_UNPORTABLE = re.compile(r'[<>:"/\\|?*]|^[#.\s]|[.\s]$')
_RESERVED = re.compile(r"classes|con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_LONGEST_STEM = 230  # bytes


@dataclass(frozen=True)
class LabelledPhoto:
    photo: Photo
    width: int = 0
    height: int = 0
    detections: list[Detection] = field(default_factory=list)
    doubtful: list[Detection] = field(default_factory=list)  # a little below their threshold
    checked: bool = False  # a person has said that its boxes are all there are
    left_out: str = ""  # why it is not exported


@dataclass(frozen=True, kw_only=True)
class Item(LabelledPhoto):
    number: int
    file_name: str
    split: str

    @property
    def stem(self) -> str:
        return self.file_name.rpartition(".")[0]

    def content(self) -> bytes:
        """Upright and without EXIF, so that boxes agree in every tool and no location leaks."""
        original = read_bytes(self.photo.path)
        encoding = _ENCODINGS[PurePosixPath(self.file_name).suffix.lower()]
        if _is_plain(original, encoding["format"]):
            return original
        with held_picture(self.photo.path) as picture:
            picture.pixels.save(content := io.BytesIO(), **encoding)
        return content.getvalue()


@dataclass(frozen=True)
class Dataset:
    items: list[Item]
    left_out: list[DroppedPhoto]
    classes: list[str]
    variants_as_classes: bool
    notice: str

    def class_of(self, detection: Detection) -> int:
        name = detection.variant if self.variants_as_classes else detection.concept
        return self.classes.index(name)


def file_names(photos: Sequence[Photo]) -> Iterator[str]:
    """A photo keeps its own name, and one from the web gets a number. Layouts are flat and name
    labels by the stem, so photos that share a stem get their folders before it."""
    names = [
        PurePosixPath(f"{k:06}.jpg" if photo.url else photo.name)
        for k, photo in enumerate(photos, 1)
    ]
    uses, taken = Counter(_portable(name.stem).casefold() for name in names), set[str]()
    for name in names:
        stem = _portable(name.stem)
        if uses[stem.casefold()] > 1:
            whole = _portable("_".join((*name.parent.parts, name.stem)))
            stems = chain([whole], (f"{whole}-{n}" for n in count(2)))
            stem = next(s for s in stems if s.casefold() not in taken and uses[s.casefold()] != 1)
        taken.add(stem.casefold())
        suffix = name.suffix.lower()
        yield stem + (
            name.suffix if suffix in _ENCODINGS else ".png" if suffix in _LOSSLESS else ".jpg"
        )


def _portable(stem: str) -> str:
    shown = "".join(c if c.isprintable() else "_" for c in stem)
    short = _UNPORTABLE.sub("_", shown.encode()[-_LONGEST_STEM:].decode(errors="ignore"))
    return f"{short}_" if _RESERVED.fullmatch(short) else short


def _is_plain(content: bytes, format: str) -> bool:
    """Whether every tool reads the file as Sightlore does, and finds nothing else in it."""
    if format == "JPEG" and content.startswith(b"\xff\xd8"):
        image = JpegImageFile(io.BytesIO(content))
        return image.mode == "RGB" and all(kind in ("APP0", "APP14") for kind, _ in image.applist)
    if format == "PNG" and content.startswith(b"\x89PNG"):
        grey_or_rgb_bytes = content[24:26] in (b"\x08\x00", b"\x08\x02")
        return grey_or_rgb_bytes and not any(chunk in content for chunk in _PNG_EXTRAS)
    return False
