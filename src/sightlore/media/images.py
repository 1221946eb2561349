"""Finding image files, and opening them as a viewer would show them."""

import hashlib
import io
import math
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from sightlore.common.cache import file_digest
from sightlore.common.dates import year_taken
from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.media import archives
from sightlore.media.budget import PixelBudget
from sightlore.media.colours import LEAST_CONTRAST, display_range, rgb_converter, to_bytes
from sightlore.media.folders import is_hidden, walk

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP", "PPM")
SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .png .webp .avif .heic .heif .tif .tiff .gif .bmp .ppm .pgm".split()
)
MAX_PIXELS = 250_000_000
LARGE_PIXELS = 16_000_000  # a larger image is converted in strips, and may be reduced
STRIP_PIXELS = 2_000_000
_BUDGET = PixelBudget(MAX_PIXELS)
_TURNS = {  # by EXIF orientation; from 5 on they swap width and height
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

PhotoInput = Path | bytes | Image.Image
Least = int | Callable[[tuple[int, int]], int | None] | None  # pixels; it may go by the size


@dataclass(frozen=True)
class Picture:
    pixels: Image.Image  # upright RGB; may be smaller than the photo
    width: int  # of the upright photo
    height: int
    year: int | None = None  # when it was taken, by its EXIF


def is_image_name(name: str) -> bool:
    return not is_hidden(name) and Path(name).suffix.lower() in SUFFIXES


def list_files(folder: Path, wanted: Callable[[str], bool] = is_image_name) -> list[Path]:
    """Every wanted file at or below `folder`, in order, without hidden files and folders."""
    return [file for file in walk(folder).files if wanted(file.name)]


def require_images(folder: Path) -> list[Path]:
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise SightloreError(f"{folder} {problem}. Name a folder of photos.")
    if not (found := list_files(folder)):
        raise SightloreError(f"{folder} has no photos. Name a folder with JPEG, PNG or the like.")
    return found


def image_digest(path: Path) -> str:
    """Like `content_digest`, but a file is read again only when it has been touched."""
    return (
        file_digest(path) if path.is_file() and os.access(path, os.R_OK) else content_digest(path)
    )


def content_digest(path: Path) -> str:
    try:
        return hashlib.sha256(archives.read_bytes(path)).hexdigest()
    except OSError as error:
        reason = "it is missing, or may not be read" if error.errno else str(error)
        raise UnreadableImage(path, reason) from None


def open_picture(
    source: Path | bytes | Image.Image, *, at_least: int | None = None, name: str = "the photo"
) -> Picture:
    """Decode `source`. With `at_least`, a large one may come smaller, down to that many pixels."""
    with held_picture(source, at_least=at_least, name=name) as picture:
        return picture


@contextmanager
def held_picture(
    source: Path | bytes | Image.Image, *, at_least: Least = None, name: str = "the photo"
) -> Iterator[Picture]:
    """For threads that work on photos at full size: it counts as in flight until the block ends."""
    with ExitStack() as held:
        try:
            if isinstance(source, Image.Image):
                held.enter_context(_BUDGET.reserve(source.width * source.height))
                picture = _decode(source, None, None)
            else:
                picture = _read(source, at_least, held)
        except Exception as error:  # decoders raise nearly every kind, and no file may end a run
            raise UnreadableImage(
                source if isinstance(source, Path) else name, _reason(error)
            ) from None
        yield picture


def open_header(file: IO[bytes]) -> ImageFile.ImageFile:
    """No pixel is decoded yet."""
    _prepare_pillow()
    return Image.open(file, formats=FORMATS)


def _read(source: Path | bytes, at_least: Least, held: ExitStack) -> Picture:
    with io.BytesIO(source) if isinstance(source, bytes) else archives.open_file(source) as file:
        if not file.read(1):
            raise _Refused("the file is empty")
        image = open_header(file)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        held.enter_context(_BUDGET.reserve(image.width * image.height))
        return _decode(image, at_least(image.size) if callable(at_least) else at_least, file)


class _Refused(Exception):
    """Its message is the reason."""


def _reason(error: Exception) -> str:
    if isinstance(error, UnidentifiedImageError):
        return "it is not an image"
    if isinstance(error, Image.DecompressionBombError | Image.DecompressionBombWarning):
        return f"it has more than the limit of {MAX_PIXELS // 10**6} megapixels"
    if isinstance(error, MemoryError):
        return "there is too little memory for it"
    if isinstance(error, _Refused | archives.UnreadableMember):
        return str(error)
    return getattr(error, "strerror", None) or f"it is damaged ({error})"


def _decode(image: Image.Image, at_least: int | None, file: IO[bytes] | None) -> Picture:
    size = image.size
    drafted = at_least and image.draft("RGB", (at_least, at_least))
    cut = file is not None and _is_cut_to_8_bits(image)
    image.load()  # a TIFF is turned upright here, and loses its orientation
    width, height = size if drafted else image.size
    orientation, year = 1, None
    with suppress(Exception):  # broken tags do not spoil the pixels
        orientation = int(image.getexif().get(ExifTags.Base.Orientation, 1))
    with suppress(Exception):
        year = year_taken(image.getexif())
    if file and cut:
        image = _with_all_bits(image, file)
    pixels = _as_rgb(image, at_least)
    if orientation in _TURNS:
        pixels = pixels.transpose(_TURNS[orientation])
        width, height = (height, width) if orientation >= 5 else (width, height)
    pixels.info = {}  # or opening these pixels would turn them again
    return Picture(pixels, width, height, year)


def _as_rgb(image: Image.Image, at_least: int | None) -> Image.Image:
    """A large one goes strip by strip, so that no step makes another copy of the whole."""
    width, height = image.size
    if width * height <= LARGE_PIXELS:
        return rgb_converter(image)(image)
    step = math.ceil(math.sqrt(width * height / STRIP_PIXELS))
    sample = image.resize((-(-width // step), -(-height // step)), Image.Resampling.NEAREST)
    convert = rgb_converter(sample)
    factor = math.ceil(math.sqrt(width * height / LARGE_PIXELS))
    factor = max(1, min(factor, min(width, height) // at_least)) if at_least else 1
    rows = factor * max(1, STRIP_PIXELS // width // factor)
    whole = Image.new("RGB", (-(-width // factor), -(-height // factor)))
    for top in range(0, height, rows):
        strip = convert(image.crop((0, top, width, min(height, top + rows))))
        whole.paste(strip.reduce(factor), (0, top // factor))
    return whole


def _is_cut_to_8_bits(image: Image.Image) -> bool:
    """Pillow keeps only the high byte of 16-bit colour. Ask before it has decoded the file."""
    layouts = str([tile.args for tile in getattr(image, "tile", [])[:1]])
    return image.mode in ("RGB", "RGBA") and bool(re.search(r";16[BLN]|65535", layouts))


def _with_all_bits(image: Image.Image, file: IO[bytes]) -> Image.Image:
    """`image` itself, unless its high bytes show too little."""
    import cv2

    bands = np.array(image.getextrema())[:3]
    if bands.max() - bands.min() > LEAST_CONTRAST * 256:
        return image
    file.seek(0)
    values = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None or values.ndim != 3 or values.shape[1::-1] != image.size:
        return image
    colours, step = values[..., 2::-1], math.ceil(math.sqrt(values.size / LARGE_PIXELS))
    levels = display_range(colours[::step, ::step])
    strips = np.array_split(colours, step * step)
    deep = Image.fromarray(np.concatenate([to_bytes(strip, levels) for strip in strips]))
    if image.mode == "RGBA":
        deep.putalpha(image.getchannel("A"))
    deep.info = image.info
    return deep


@cache
def _prepare_pillow() -> None:
    import pi_heif

    if Image.MAX_IMAGE_PIXELS and Image.MAX_IMAGE_PIXELS < MAX_PIXELS:
        Image.MAX_IMAGE_PIXELS = MAX_PIXELS
        warnings.filterwarnings("error", category=Image.DecompressionBombWarning)
    # Its warnings about odd tags name no file, and leave nothing to do.
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")
    pi_heif.register_heif_opener()
