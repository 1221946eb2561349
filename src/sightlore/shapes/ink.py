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
TIGHT = 0.6  # of the image: a drawing that spans more leaves too little ground to go by
MARGIN = 1.18  # leaves room for the warps of training


def name_of(image: ImageLike) -> str:
    return "the image" if isinstance(image, Image.Image | np.ndarray) else str(image)


def picture_of(image: ImageLike, at_least: int = WORKING_SIDE) -> Picture:
    if isinstance(image, np.ndarray):
        image = _from_array(image)
    return open_picture(image if isinstance(image, Image.Image) else Path(image), at_least=at_least)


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


def is_mask(image: ImageLike) -> bool:
    """A mask says itself which side is drawn."""
    return (
        isinstance(image, np.ndarray)
        and image.dtype == bool
        and image.ndim == 2
        and bool(image.any())
    )


def read_ink(image: ImageLike) -> Floats:
    if is_mask(image):
        return np.asarray(image, np.float32)
    return ink_of(open_colours(image), name_of(image))


def ink_of(colours: np.ndarray, name: str) -> Floats:
    """(height, width): 0 on the ground, and 1 where it is fully drawn on."""
    return _ink(*from_ground(colours), colours, name)


def _ink(distance: np.ndarray, grain: float, colours: np.ndarray, name: str) -> Floats:
    split, _ = cv2.threshold(distance, 0, 1, cv2.THRESH_OTSU)
    drawn = distance[distance > max(split, FAINTEST, 3 * grain)]
    if not drawn.size:  # the drawing, or the scene around it, may have passed for the ground
        require_visible(colours, name)
        return ink_on_paper(colours)
    full = _quantile(drawn, 0.7)
    floor = min(0.45 * full, max(5 * grain, 0.3 * full)) if grain else 0.0
    return np.asarray(((distance.astype(np.float32) - floor) / (full - floor)).clip(0, 1))


def require_visible(colours: np.ndarray, name: str) -> None:
    """Blank is what has no more to it than uneven light and grain, however dark it is."""
    small = cv2.resize(colours, (24, 24), interpolation=cv2.INTER_AREA).astype(np.float32)
    terms = _polynomial(24, 24, 3).reshape(24 * 24, -1)
    flat = small.reshape(-1, 3)
    relief = np.ptp(flat - terms @ np.linalg.lstsq(terms, flat)[0], axis=0).max()
    fine = colours.astype(np.float32)
    noise = 1.4 * float(np.median(abs(fine - cv2.blur(fine, (3, 3)))))
    shrunk = max(1.0, (colours.shape[0] * colours.shape[1]) ** 0.5 / 24)
    if relief <= max(2, min(FAINTEST, 0.2 * small.mean()), 9 * noise / shrunk):
        raise UnreadableImage(name, "it is blank")


def ink_on_paper(colours: np.ndarray) -> Floats:
    """For a tight crop, whose rim is no guide: the paper is a plane through its brighter half."""
    grey = (colours.min(axis=2) + colours.mean(axis=2, dtype=np.float32)) / 2
    sample = _sampled(grey)
    terms, bare = _polynomial(len(sample), sample.shape[1], 1), sample >= np.percentile(sample, 60)
    for used in ([0], [0, 1, 2], [0, 1, 2]):
        paper = terms[..., used] @ np.linalg.lstsq(terms[bare][:, used], sample[bare])[0]
        bare = sample - paper >= np.median(sample - paper)
    light = cv2.resize(paper.astype(np.float32), grey.shape[::-1])
    darkness = 1 - grey / np.maximum(light, 1)
    darkness = (darkness if darkness.max() > 0.01 else abs(darkness)).clip(0, 1)
    split, _ = cv2.threshold(np.ceil(255 * darkness).astype(np.uint8), 0, 1, cv2.THRESH_OTSU)
    full = max(_quantile(darkness[darkness >= min(split / 255, darkness.max())], 0.7), 1e-6)
    return np.asarray(((darkness / full - 0.3) / 0.7).clip(0, 1), np.float32)


def read_strokes(image: ImageLike) -> Floats:
    """As `read_ink`, but it also reads a symbol that was cut tightly from a photo of paper."""
    if is_mask(image):
        return read_ink(image)
    return strokes_of(open_colours(image), name_of(image))[0]


def strokes_of(colours: np.ndarray, name: str) -> tuple[Floats, float]:
    """The ink, and the ground's grain."""
    distance, grain = from_ground(colours)
    ink, grey = _ink(distance, grain, colours, name), _sampled(colours).mean(axis=2)
    _, _, width, height = cv2.boundingRect((ink > 0.5).astype(np.uint8))
    rim = _grid(len(grey), grey.shape[1])[2]
    tight = max(width / ink.shape[1], height / ink.shape[0]) > TIGHT
    dark_on_light = np.percentile(grey[rim], 70) > grey.mean()
    return (ink_on_paper(colours) if grain and tight and dark_on_light else ink), grain


def from_ground(colours: np.ndarray) -> tuple[np.ndarray, float]:
    """How far each pixel is from the ground, as bytes, and the ground's grain: 0 if it is flat."""
    ground, grain = _ground(colours)
    blue, green, red = cv2.split(cv2.absdiff(colours, ground))
    return cv2.max(cv2.max(blue, green), red), grain


def as_bytes(ink: Floats) -> np.ndarray:
    return np.asarray(np.rint(255 * ink), np.uint8)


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
    rows, columns = np.nonzero(drawing_alone(ink > 0.3))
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
    sample = _sampled(colours)
    rim = _grid(*sample.shape[:2])[2]
    plain = np.sort(sample[rim], axis=0)[rim.sum() // 2]
    strays = abs(sample[rim].astype(np.int16) - plain).max(axis=-1)
    if (strays <= 1).mean() > 0.5 and ((strays > 1) & (strays < FAINTEST)).mean() <= 0.1:
        return np.tile(plain, (height, width, 1)), 0.0
    error = abs(sample.astype(np.float32) - plain).max(axis=-1)
    # Paper is lit unevenly: fit a smooth surface, leaving out what lies far from it.
    terms = _polynomial(len(sample), sample.shape[1], 3)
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


def _sampled(pixels: np.ndarray) -> np.ndarray:
    return pixels[:: max(1, len(pixels) // 40), :: max(1, pixels.shape[1] // 40)]


def _polynomial(rows: int, columns: int, degree: int) -> Floats:
    """(rows, columns, terms)"""
    x, y, _ = _grid(rows, columns)
    powers = [(i, j) for i in range(degree + 1) for j in range(degree + 1 - i)]
    return np.stack([x**i * y**j for i, j in powers], axis=-1)


@lru_cache(maxsize=16)
def _grid(rows: int, columns: int) -> tuple[Floats, Floats, Bools]:
    """x and y from -1 to 1, and the rim."""
    y, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij")
    return x, y, np.maximum(abs(x), abs(y)) >= 1 - 2 * RIM


def drawing_alone(drawn: Bools) -> Bools:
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
    total, pen = areas[1:].sum(), pen_width(drawn)
    kept = areas >= min(0.5 * pen**2, 0.01 * total, areas[1:].max())
    return np.asarray(drawn & kept[labels])


def pen_width(drawn: Bools) -> float:
    edges = np.count_nonzero(np.diff(drawn, axis=0)) + np.count_nonzero(np.diff(drawn, axis=1))
    return float(2.5 * np.count_nonzero(drawn) / max(int(edges), 1))


def window(ink: Floats, x: float, y: float, half: float, side: int) -> Floats:
    left, top, size = round(x - half), round(y - half), max(1, round(2 * half))
    # Pillow pads a crop with zeros, and its resizing averages when it shrinks.
    square = Image.fromarray(ink.astype(np.float32)).crop((left, top, left + size, top + size))
    method = Image.Resampling.BOX if size >= 2 * side else Image.Resampling.BILINEAR
    return np.asarray(square.resize((side, side), method))
