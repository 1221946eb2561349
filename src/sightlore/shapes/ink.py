"""What is drawn in an image, whatever its colours, lighting and size."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from sightlore.common.arguments import as_list
from sightlore.common.arrays import Bools, Floats
from sightlore.common.errors import UnreadableImage
from sightlore.common.files import PathLike, natural_key
from sightlore.common.reporting import Reporter
from sightlore.media.collection import media_in
from sightlore.media.images import Picture, open_picture

ImageLike = PathLike | Image.Image | np.ndarray
WORKING_SIDE = 1000
FAINTEST = 12  # of 255: anything closer than this to the ground is not drawn
ROUGHEST = 12  # of 255: the grain of paper in a poor photo
RIM = 0.04  # of each side, where the ground is looked for
PAGE_EDGE = 0.06  # of each side
SMALLEST_PAGE = 200  # pixels; a smaller image is an icon, whose frame is part of it
MARGIN = 1.18  # leaves room for the warps of training


def name_of(image: ImageLike) -> str:
    return "the image" if isinstance(image, Image.Image | np.ndarray) else str(image)


def picture_of(image: ImageLike) -> Picture:
    if isinstance(image, np.ndarray):
        image = _from_array(image)
    return open_picture(
        image if isinstance(image, Image.Image) else Path(image), at_least=WORKING_SIDE
    )


def open_colours(image: ImageLike) -> np.ndarray:
    """Bytes (height, width, 3), reduced if there are over 4 megapixels."""
    pixels = picture_of(image).pixels
    return np.asarray(
        pixels.reduce(max(1, int((pixels.width * pixels.height) ** 0.5 / WORKING_SIDE)))
    )


def each_image(
    images: ImageLike | Sequence[ImageLike], reporter: Reporter, *, videos: bool = False
) -> list[ImageLike]:
    """One image or several, with folders opened, and 2.png before 10.png."""
    found: list[ImageLike] = []
    for image in as_list(images):
        if isinstance(image, Image.Image | np.ndarray):
            found.append(image)
        else:
            found += sorted(media_in(Path(image), reporter, videos=videos), key=natural_key)
    return found


def read_ink(image: ImageLike) -> Floats:
    if isinstance(image, np.ndarray) and image.dtype == bool and image.ndim == 2 and image.any():
        return image.astype(np.float32)  # a mask says itself which side is drawn
    return ink_of(open_colours(image), name_of(image))


def ink_of(colours: np.ndarray, name: str) -> Floats:
    """(height, width): 0 on the ground, and 1 where it is fully drawn on."""
    ground, grain = _ground(colours)
    blue, green, red = cv2.split(cv2.absdiff(colours, ground))
    distance = cv2.max(cv2.max(blue, green), red)
    split, _ = cv2.threshold(distance, 0, 1, cv2.THRESH_OTSU)
    drawn = distance[distance > max(split, FAINTEST, 3 * grain)]
    if not drawn.size:
        raise UnreadableImage(name, "it is blank")
    full = _quantile(drawn, 0.7)
    floor = min(0.45 * full, max(5 * grain, 0.3 * full)) if grain else 0.0
    return np.asarray(((distance.astype(np.float32) - floor) / (full - floor)).clip(0, 1))


def whole_frame(ink: Floats, side: int) -> Floats:
    """All of the image, centred in a square."""
    height, width = ink.shape
    return window(ink, width / 2, height / 2, max(height, width) / 2, side)


def close_up(ink: Floats, side: int) -> Floats:
    """The drawing alone, centred in a square that it nearly fills."""
    square = window(ink, *framing(ink), side)
    # A fine pen on a large page would fade away.
    return np.asarray((square / _quantile(square[square > 0.1 * square.max()], 0.85)).clip(0, 1))


def framing(ink: Floats) -> tuple[float, float, float]:
    """The centre and half the side of a square around the drawing."""
    rows, columns = np.nonzero(_drawing_alone(ink > 0.3))
    points = np.stack([columns, rows]) + 0.5
    low, high = points.min(axis=1) - 0.5, points.max(axis=1) + 0.5
    # Halfway to the centre of mass, which one long stroke moves less than it moves the box.
    x, y = centre = (points.mean(axis=1) + (low + high) / 2) / 2
    return x, y, MARGIN * np.maximum(high - centre, centre - low).max()


def _quantile(values: np.ndarray, share: float) -> float:
    rank = round(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def _from_array(array: np.ndarray) -> Image.Image:
    if array.dtype.kind not in "buif" or not array.size or not np.isfinite(array).all():
        raise UnreadableImage("the image", "it is not an array of finite numbers")
    array = array[..., 0] if array.shape[2:] == (1,) else array
    if array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise UnreadableImage("the image", f"{array.shape} is not (height, width[, 3 or 4])")
    levels = array.astype(np.float32) - min(0.0, float(array.min()))
    white = 1 if levels.max() <= 1 else max(255, levels.max())
    return Image.fromarray(np.rint(levels * (255 / white)).astype(np.uint8))


def _ground(colours: np.ndarray) -> tuple[np.ndarray, float]:
    """The image with nothing drawn on it, and how far its grain strays from that."""
    height, width = colours.shape[:2]
    sample = colours[:: max(1, height // 40), :: max(1, width // 40)]
    x, y, rim = _grid(*sample.shape[:2])
    plain = np.sort(sample[rim], axis=0)[rim.sum() // 2]
    strays = abs(sample[rim].astype(np.int16) - plain).max(axis=-1)
    if (strays <= 1).mean() > 0.5 and ((strays > 1) & (strays < FAINTEST)).mean() <= 0.1:
        return np.tile(plain, (height, width, 1)), 0.0
    error = abs(sample.astype(np.float32) - plain).max(axis=-1)
    # Paper is lit unevenly: fit a smooth surface, leaving out what lies far from it.
    terms = np.stack([x**i * y**j for i in range(4) for j in range(4 - i)], axis=-1)
    bare = rim & (error <= np.percentile(error[rim], 80))
    for used in ([0, 1, 4], [0, 1, 2, 4, 5, 7], *[list(range(10))] * 3):
        surface = terms[..., used] @ np.linalg.lstsq(terms[bare][:, used], sample[bare])[0]
        error = abs(sample - surface).max(axis=-1)
        grain = max(1.0, float(np.median(error[bare])))
        bare = error < 4 * grain + 4
    corners = colours[[0, 0, -1, -1], [0, -1, 0, -1]]
    shares = (sample[:, :, None] == corners).all(axis=-1).mean(axis=(0, 1))
    alike = (corners[:, None] == corners).all(axis=-1).sum(axis=1)
    if grain > ROUGHEST and shares.max() > 0.02:  # no paper: an icon that reaches the edges
        return np.tile(corners[(shares + alike).argmax()], (height, width, 1)), 0.0
    return cv2.resize(surface.clip(0, 255).astype(np.uint8), (width, height)), grain


@lru_cache(maxsize=16)
def _grid(rows: int, columns: int) -> tuple[Floats, Floats, Bools]:
    """x and y from -1 to 1, and the rim."""
    y, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij")
    return x, y, np.maximum(abs(x), abs(y)) >= 1 - 2 * RIM


def _drawing_alone(drawn: Bools) -> Bools:
    """Without the page's edge, or dust, which is far smaller than a dot from the same pen."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(drawn.astype(np.uint8))
    left, top, wide, high, areas = stats.T
    height, width = drawn.shape
    rows, columns = round(PAGE_EDGE * height), round(PAGE_EDGE * width)
    middle = labels[rows : height - rows, columns : width - columns]
    inner = np.bincount(middle.ravel(), minlength=len(areas)) > 0
    touching = (left == 0) | (top == 0) | (left + wide == width) | (top + high == height)
    page_edge = touching & ~inner & ((wide > 0.9 * width) | (high > 0.9 * height))
    if min(height, width) >= SMALLEST_PAGE and inner[1:].any():
        drawn, areas = drawn & ~page_edge[labels], areas * ~page_edge
    edges = np.count_nonzero(np.diff(drawn, axis=0)) + np.count_nonzero(np.diff(drawn, axis=1))
    total = areas[1:].sum()
    pen = 2.5 * total / max(edges, 1)
    kept = areas >= min(0.5 * pen**2, 0.01 * total, areas[1:].max())
    return np.asarray(drawn & kept[labels])


def window(ink: Floats, x: float, y: float, half: float, side: int) -> Floats:
    left, top, size = round(x - half), round(y - half), max(1, round(2 * half))
    # Pillow pads a crop with zeros, and its resizing averages when it shrinks.
    square = Image.fromarray(ink.astype(np.float32)).crop((left, top, left + size, top + size))
    method = Image.Resampling.BOX if size >= 2 * side else Image.Resampling.BILINEAR
    return np.asarray(square.resize((side, side), method))
