"""What else is on a page: lines, arrows, writing, scribbles and ruling. Ink is 255, on 0."""

import string

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sightlore.common.arrays import Floats
from sightlore.shapes.tangram.generation import generate_solution
from sightlore.shapes.tangram.sketches import choose_sketches, draw_sketches

WORDS, LETTER = 240, 32  # the second in pixels
AXES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
_SUBPIXEL_BITS = 3


def warped(
    ink: np.ndarray, linear: Floats, wobble: float, rng: np.random.Generator
) -> tuple[np.ndarray, Floats]:
    """Under a linear map and a smooth distortion, on a canvas that holds it; and its box there."""
    size = np.array(ink.shape[::-1])
    extent = abs(linear) @ size
    width, height = np.ceil(extent * (1 + 4 * wobble) + 2).astype(int)
    shrink = min(1.0, 1.3 * abs(np.linalg.det(linear)) ** 0.5)  # remapping alone would alias
    small = cv2.resize(ink, np.ceil(size * shrink).astype(int), interpolation=cv2.INTER_AREA)
    drift = rng.normal(0, wobble, (4, 4, 2)) * np.sqrt(extent * extent.min())
    points = cv2.resize(drift, (width, height), interpolation=cv2.INTER_CUBIC)
    points[..., 0] += np.arange(width) - (width - 1) / 2
    points[..., 1] += np.arange(height)[:, None] - (height - 1) / 2
    scale = np.array(small.shape[::-1]) / size
    back = np.column_stack([scale[:, None] * np.linalg.inv(linear), (scale * size - 1) / 2])
    result = cv2.remap(
        small, cv2.transform(points, back).astype(np.float32), None, cv2.INTER_LINEAR
    )
    # A thin line fades as it shrinks.
    result = cv2.convertScaleAbs(result, alpha=255 / max(40, 0.9 * int(result.max())))
    return result, ink_box(result)


def ink_box(ink: np.ndarray) -> Floats:
    """It leaves out the last hundredth of the ink on each side, such as the stub of a line."""
    shares = (np.cumsum(ink.sum(axis=axis, dtype=float)) / max(1, ink.sum()) for axis in (0, 1))
    (left, right), (top, bottom) = (np.searchsorted(each, (0.01, 0.99)) for each in shares)
    return np.array([left - 0.5, top - 0.5, right + 1.5, bottom + 1.5])


def paste(canvas: np.ndarray, ink: np.ndarray, left: int, top: int, *, erase: bool = False) -> None:
    under = canvas[max(top, 0) : max(top + len(ink), 0), max(left, 0) : max(left + ink.shape[1], 0)]
    over = ink[max(-top, 0) :, max(-left, 0) :][: len(under), : under.shape[1]]
    under[:] = np.where(over, 0, under) if erase else np.maximum(under, over)


def make_words(rng: np.random.Generator) -> list[np.ndarray]:
    """Half are in a bent typeface, and half in letters that are sketches of tangrams."""
    layouts = np.stack([generate_solution(rng).layout for _ in range(20)]).repeat(10, axis=0)
    sketches = draw_sketches(choose_sketches(layouts, rng), LETTER, rng)
    letters = sketches[sketches.mean(axis=(1, 2)) < 50]
    alphabet, font = list(string.printable[:62] + 4 * "aeiounrstdl"), ImageFont.load_default(LETTER)
    words = []
    for number in range(WORDS):
        length, slant = int(rng.integers(2, 9)), rng.normal(-0.1, 0.15)
        if number % 2:
            word, width = np.hstack(list(rng.choice(letters, length)[:, :, 3:-3])), 0.65
        else:
            image = Image.new("L", (LETTER * length, 44))
            ImageDraw.Draw(image).text((2, 0), "".join(rng.choice(alphabet, length)), 255, font)
            word, width = np.asarray(image.crop(image.getbbox())), 1.0
        words.append(
            warped(word, np.array([[width * rng.uniform(0.8, 1.3), slant], [0, 1]]), 0.03, rng)[0]
        )
    return words


def write(
    canvas: np.ndarray, words: list[np.ndarray], at: Floats, height: float, rng: np.random.Generator
) -> None:
    """A few lines of writing, whose top middle is `at`."""
    turned = rng.random() < 0.07
    for line in range(rng.integers(1, 4)):
        text = np.ascontiguousarray(words[rng.integers(len(words))])
        size = np.ceil(np.array(text.shape[::-1]) * height / LETTER).astype(int)
        small = cv2.resize(text, size, interpolation=cv2.INTER_AREA)
        small = cv2.convertScaleAbs(small, alpha=rng.uniform(220, 330) / max(40, int(small.max())))
        if turned:
            return paste(canvas, np.rot90(small), int(at[0]), int(at[1]))
        left = at[0] - size[0] / 2 + rng.normal(0, height / 2)
        paste(canvas, small, int(left), int(at[1] + 1.15 * line * height))
    return None


def draw_path(canvas: np.ndarray, corners: Floats, pen: int, rng: np.random.Generator) -> None:
    """By a slightly unsteady hand. Some paths are dashed."""
    shares = np.linspace(0, 1, 6, endpoint=False)[:, None]
    points = (corners[:-1, None] + shares * np.diff(corners, axis=0)[:, None]).reshape(-1, 2)
    points = np.vstack([points, corners[-1]])
    points = points + rng.normal(0, rng.uniform(0, 0.7), points.shape).cumsum(axis=0)
    pieces = [points]
    if rng.random() < 0.2:
        along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
        stops = np.arange(0, along[-1], rng.uniform(3, 8))
        dots = np.stack([np.interp(stops, along, points[:, k]) for k in (0, 1)], axis=1)
        pieces = list(dots[: len(dots) // 2 * 2].reshape(-1, 2, 2))
    _stroke(canvas, pieces, pen, rng)


def connect(
    canvas: np.ndarray, box: Floats, reach: float, pen: int, rng: np.random.Generator
) -> None:
    """A line from a side of `box`, which may bend, with an arrowhead at either end."""
    out, half = AXES[rng.choice(4, p=[0.33, 0.17, 0.33, 0.17])], (box[2:] - box[:2]) / 2
    start = box[:2] + half + half * (0.97 * out + rng.normal(0, 0.15) * out[::-1])
    heading = out + rng.normal(0, 0.5 if rng.random() < 0.2 else 0.04, 2)
    corners = [start, start + heading * reach * rng.uniform(0.4, 2)]
    for _ in range(rng.integers(3)):
        heading = heading[::-1] * rng.choice([-1, 1])
        corners.append(corners[-1] + heading * reach * rng.uniform(0.5, 3))
    draw_path(canvas, np.array(corners), pen, rng)
    tip, tail = (corners[0], corners[1]) if rng.random() < 0.5 else (corners[-1], corners[-2])
    back = (tail - tip) / np.linalg.norm(tail - tip) * reach * rng.uniform(0.1, 0.25)
    side = back[::-1] * (1, -1) * rng.uniform(0.4, 0.9)
    head = np.array([tip + back + side, tip, tip + back - side, tip + back + side])
    _stroke(canvas, [head[: rng.choice([3, 3, 4])]], pen + int(rng.random() < 0.25), rng)


def long_line(canvas: np.ndarray, pen: int, rng: np.random.Generator) -> None:
    """Part of a frame, a lane or a far connection."""
    axis, corners = rng.integers(4), [rng.uniform(0, len(canvas), 2)]
    corners.insert(0, corners[0] - AXES[axis] * len(canvas))
    way = rng.choice([-1, 0, 1])
    for turn in range(1, rng.integers(2, 4)):
        corners.append(
            corners[-1] + AXES[(axis + way * turn) % 4] * rng.uniform(0.15, 1) * len(canvas)
        )
    draw_path(canvas, np.array(corners) + rng.normal(0, 2, (len(corners), 2)), pen, rng)


def scribble(canvas: np.ndarray, size: float, pen: int, rng: np.random.Generator) -> None:
    """As when something is struck out."""
    points = rng.uniform(-0.5, 0.5, (rng.integers(6, 24), 2)) * size * rng.uniform(0.3, 1.2, 2)
    _stroke(canvas, [points + rng.uniform(0, len(canvas), 2)], pen, rng)


def ruling(side: int, period: float, rng: np.random.Generator) -> Floats:
    """Squared, lined or dotted paper, from 0 to 1."""
    tilt, width, ramp = (
        rng.normal(0, 0.02),
        rng.uniform(0.6, 1.3),
        np.arange(side, dtype=np.float32),
    )
    rows, columns = (
        (1 - abs((each + rng.uniform(0, period)) % period - period / 2) / width).clip(0)
        for each in (ramp[:, None] + tilt * ramp, ramp - tilt * ramp[:, None])
    )
    style = rng.random()
    return np.asarray(
        np.maximum(rows, columns) if style < 0.75 else rows if style < 0.9 else rows * columns
    )


def _stroke(canvas: np.ndarray, paths: list[Floats], pen: int, rng: np.random.Generator) -> None:
    fine = [np.rint(path * 2**_SUBPIXEL_BITS).astype(np.int32) for path in paths]
    cv2.polylines(
        canvas, fine, False, (int(rng.uniform(170, 255)),), pen, cv2.LINE_AA, _SUBPIXEL_BITS
    )
