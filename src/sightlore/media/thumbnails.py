"""Small versions of a photo: a tiny one for screening, and a JPEG for people."""

import io
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from sightlore.common.arrays import Floats
from sightlore.common.cache import Cache
from sightlore.media.images import Picture, image_digest, open_picture

THUMBNAIL_SIZE = 16
_HEADER = struct.Struct("<IIH")


@dataclass(frozen=True)
class Thumbnail:
    width: int  # of the photo
    height: int
    year: int | None  # from EXIF
    values: Floats  # (size * size * 3,), with mean 0 and variance 1

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Thumbnail":
        width, height, year = _HEADER.unpack_from(stored)
        values = np.frombuffer(stored, np.uint8, offset=_HEADER.size).astype(np.float32)
        standard = (values - values.mean()) / max(float(values.std()), 1e-3)
        return cls(width, height, year or None, standard)


def make_thumbnail(path: Path | bytes) -> bytes:
    picture = open_picture(path, at_least=8 * THUMBNAIL_SIZE)
    small = picture.pixels.resize((THUMBNAIL_SIZE, THUMBNAIL_SIZE), Image.Resampling.BILINEAR)
    return _HEADER.pack(picture.width, picture.height, picture.year or 0) + small.tobytes()


def cached_thumbnail(path: Path) -> bytes:
    return Cache("thumbnails-1").get_or_make(image_digest(path), lambda: make_thumbnail(path))


def thumbnail_of(path: Path) -> Thumbnail:
    return Thumbnail.from_bytes(cached_thumbnail(path))


def as_jpeg(picture: Picture, side: int, *, fine: bool = False) -> bytes:
    """At most `side` pixels a side, with no metadata. The picture is shrunk in place."""
    picture.pixels.thumbnail((side, side))
    jpeg = io.BytesIO()
    quality, subsampling = (92, 0) if fine else (78, 2)
    picture.pixels.save(jpeg, "JPEG", quality=quality, subsampling=subsampling, comment=b"")
    return jpeg.getvalue()
