"""Photos as a browser gets them: the pixels that the library read, upright, as JPEG."""

from collections.abc import Sequence
from pathlib import Path

from PIL import ImageDraw
from werkzeug import Response

from sightlore.common.cache import Cache
from sightlore.media.images import held_picture, image_digest
from sightlore.media.thumbnails import as_jpeg, thumbnail_of

SMALL, LARGE = 480, 6000  # pixels a side; phones fail on larger canvases


def small_jpeg(path: Path) -> bytes:
    return Cache("previews").get_or_make(image_digest(path), lambda: jpeg_of(path, SMALL))


def jpeg_of(photo: Path | bytes, side: int) -> bytes:
    with held_picture(photo, at_least=side) as picture:
        return as_jpeg(picture, side, fine=side > SMALL)


def boxed_jpeg(photo: Path | bytes, box: Sequence[float], colour: str, width: int = 0) -> bytes:
    """`width` is that of the photo in which `box` was measured, if this is a smaller copy."""
    with held_picture(photo, at_least=SMALL) as picture:
        picture.pixels.thumbnail((SMALL, SMALL))
        if len(box) == 4 and 0 <= box[0] <= box[2] < 1e6 and 0 <= box[1] <= box[3] < 1e6:
            scaled = [value * picture.pixels.width / (width or picture.width) for value in box]
            line = max(2, max(picture.pixels.size) // 70)
            ImageDraw.Draw(picture.pixels).rectangle(scaled, outline=colour, width=line)
        return as_jpeg(picture, SMALL)


def jpeg_response(jpeg: bytes, *, lasting: bool = False) -> Response:
    """`lasting` is for an address that changes whenever its picture does."""
    caching = "private, max-age=86400, immutable" if lasting else "no-cache"
    return Response(jpeg, mimetype="image/jpeg", headers={"Cache-Control": caching})


def size_of(path: Path) -> tuple[int, int]:
    thumbnail = thumbnail_of(path)
    return thumbnail.width, thumbnail.height
