"""Finding image files, and opening them as a viewer would show them."""

import hashlib
import io
import os
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from sightlore.common.cache import file_digest
from sightlore.common.dates import year_taken
from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.common.files import natural_key
from sightlore.media import archives

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP", "PPM")
SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .png .webp .avif .heic .heif .tif .tiff .gif .bmp .ppm .pgm".split()
)
MAX_PIXELS = 250_000_000
_QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations that swap width and height


@dataclass(frozen=True)
class Picture:
    pixels: Image.Image  # upright RGB; may be smaller than the photo
    width: int  # of the upright photo
    height: int
    year: int | None = None  # when it was taken, by its EXIF


def is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX", "@eaDir"))


def is_image_name(name: str) -> bool:
    return not is_hidden(name) and Path(name).suffix.lower() in SUFFIXES


def list_files(folder: Path, wanted: Callable[[str], bool] = is_image_name) -> list[Path]:
    """Every wanted file at or below `folder`, in order, without hidden files and folders."""
    found: list[Path] = []
    visited: set[Path] = set()
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_refuse_folder):
        place = Path(parent).resolve()
        if place in visited:
            folders.clear()
            continue
        visited.add(place)
        folders[:] = sorted(f for f in folders if not is_hidden(f))
        found += [Path(parent, name) for name in names if wanted(name)]
    return sorted(found)


def require_images(folder: Path) -> list[Path]:
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise SightloreError(f"{folder} {problem}. Name a folder of photos.")
    if not (found := list_files(folder)):
        raise SightloreError(f"{folder} has no photos. Name a folder with JPEG, PNG or the like.")
    return found


def expand_folders(paths: Iterable[Path]) -> list[Path]:
    """Each folder gives way to its images, with 2.png before 10.png."""
    found = []
    for path in paths:
        if not path.exists():
            raise SightloreError(f"{path} does not exist.")
        found += sorted(require_images(path), key=natural_key) if path.is_dir() else [path]
    return found


def image_digest(path: Path) -> str:
    """Like `content_digest`, but a file is read again only when it has been touched."""
    return (
        file_digest(path) if path.is_file() and os.access(path, os.R_OK) else content_digest(path)
    )


def content_digest(path: Path) -> str:
    try:
        return hashlib.sha256(archives.read_bytes(path)).hexdigest()
    except OSError:
        raise UnreadableImage(path, "it is missing, or may not be read") from None


def open_picture(
    source: Path | bytes | Image.Image, *, at_least: int | None = None, name: str = "the photo"
) -> Picture:
    """Decode `source`. With `at_least`, a large JPEG may come smaller, down to that many pixels."""
    if isinstance(source, Image.Image):
        return _decode(source, None)
    _prepare_pillow()
    label = name if isinstance(source, bytes) else source
    try:
        if isinstance(source, Path) and not source.is_file():
            source = archives.read_bytes(source)
        with Image.open(
            io.BytesIO(source) if isinstance(source, bytes) else source, formats=FORMATS
        ) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return _decode(image, at_least)
    except UnidentifiedImageError:
        size = len(source) if isinstance(source, bytes) else source.stat().st_size
        reason = "it is not an image" if size else "the file is empty"
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        reason = f"it has more than the limit of {MAX_PIXELS // 10**6} megapixels"
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError) as error:
        reason = getattr(error, "strerror", None) or f"it is damaged ({error})"
    raise UnreadableImage(label, reason)


def _decode(image: Image.Image, at_least: int | None) -> Picture:
    width, height = image.size
    drafted = at_least and image.draft("RGB", (at_least, at_least))
    upright, exif = _as_rgb(ImageOps.exif_transpose(image)), image.getexif()
    if not drafted:
        width, height = upright.size
    elif exif.get(ExifTags.Base.Orientation) in _QUARTER_TURNS:
        width, height = height, width
    return Picture(upright, width, height, year_taken(exif))


def _as_rgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode == "F" or image.mode.startswith("I"):  # Pillow would clip these to white
        levels = np.nan_to_num(np.asarray(image, np.float32))
        white = 65535 if image.mode != "F" else max(1, levels.max())
        image = Image.fromarray(np.rint(levels.clip(0, white) * (255 / white)).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        image = Image.alpha_composite(
            Image.new("RGBA", image.size, _backdrop(image)), image
        ).convert("RGB")
    if profile and (transform := _to_srgb(profile, image.mode)):
        return transform.apply(image)
    return image.convert("RGB")


def _backdrop(image: Image.Image) -> str:
    """White, unless all that is drawn would vanish on it, as an icon for a dark theme does."""
    grey, alpha = np.asarray(image.convert("LA")).reshape(-1, 2).T
    visible = alpha > 127
    return "black" if 0 < visible.mean() < 1 and np.quantile(grey[visible], 0.02) > 215 else "white"


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where viewers, too, would use the numbers as they are."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" in ImageCms.getProfileDescription(source):
            return None
        return ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, ImageCms.PyCMSError):
        return None


def _refuse_folder(error: OSError) -> None:
    raise SightloreError(f"Cannot list {error.filename}: {error.strerror}.")


@cache
def _prepare_pillow() -> None:
    import pi_heif

    if Image.MAX_IMAGE_PIXELS and Image.MAX_IMAGE_PIXELS < MAX_PIXELS:
        Image.MAX_IMAGE_PIXELS = MAX_PIXELS
        warnings.filterwarnings("error", category=Image.DecompressionBombWarning)
    pi_heif.register_heif_opener()
