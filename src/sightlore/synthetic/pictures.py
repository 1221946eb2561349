"""A small, noisily captioned collection of pictures of tangram figures."""

import csv
import io
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from sightlore.shapes.tangram.figures import FIGURES

CONCEPT = "bird"
SIDE = 224
_OVERSAMPLING = 3  # drawn large and shrunk, for smooth edges
_COLOURS = {"red": (205, 45, 40), "yellow": (240, 195, 30), "black": (30, 30, 35)}
_GROUNDS = {"water": (50, 115, 190), "grass": (85, 160, 70), "sky": None}
_ACTIONS = {"swimming": "water", "standing": "grass", "flying": "sky"}
_OTHER_FIGURES = ("house", "boat", "fish")
_IDLE_WORDS = ("nice", "famous")  # they say nothing about the picture, and should be pruned


@dataclass(frozen=True)
class Drawing:
    image: Image.Image
    caption: str
    figure: str
    xyxy: tuple[float, ...]


def collection_files(folder: Path, count: int = 150, seed: int = 0) -> dict[Path, bytes]:
    """The pictures and their `metadata.csv`, by path."""
    rng = random.Random(seed)
    files: dict[Path, bytes] = {}
    table = io.StringIO()
    rows = csv.writer(table)
    rows.writerow(["file_name", "text"])
    for index in range(count):
        drawing, picture = draw_one(rng), io.BytesIO()
        drawing.image.save(picture, "PNG")
        files[folder / f"{index:03}.png"] = picture.getvalue()
        rows.writerow([f"{index:03}.png", drawing.caption])
    return files | {folder / "metadata.csv": table.getvalue().encode()}


def draw_one(rng: random.Random) -> Drawing:
    colour, action = rng.choice(list(_COLOURS)), rng.choice(list(_ACTIONS))
    is_bird = rng.random() < 0.7
    figure = f"{action} bird" if is_bird else rng.choice(_OTHER_FIGURES)
    image = _scenery(_ACTIONS[action], rng)
    xyxy = _draw_figure(image, figure, _COLOURS[colour], rng)

    words = [rng.choice(_IDLE_WORDS)] if rng.random() < 0.4 else []
    words += [colour] if rng.random() < 0.8 else []
    wrong = rng.random() < 0.06  # a bird goes unnamed, or something else is called one
    words.append(CONCEPT if is_bird != wrong else "shape" if is_bird else figure)
    if is_bird:
        words.append(rng.choice([action, f"in the {_ACTIONS[action]}"]))
    small = image.resize((SIDE, SIDE), Image.Resampling.LANCZOS)
    return Drawing(small, f"A {' '.join(words)}.", figure, xyxy)


def _vary(colour: tuple[int, ...], rng: random.Random, by: int) -> tuple[int, ...]:
    shift = rng.randint(-by, by)
    return tuple(min(255, max(0, value + shift)) for value in colour)


def _scenery(ground: str, rng: random.Random) -> Image.Image:
    side = SIDE * _OVERSAMPLING
    image = Image.new("RGB", (side, side), _vary((190, 218, 240), rng, 15))
    pen = ImageDraw.Draw(image)
    for _ in range(rng.randint(1, 3)):
        x, y, size = rng.uniform(-0.1, 0.9) * side, rng.uniform(0, 0.3) * side, rng.uniform(90, 200)
        pen.ellipse((x, y, x + size, y + size / 3), fill=(245, 248, 252))
    if colour := _GROUNDS[ground]:
        horizon = rng.uniform(0.3, 0.5) * side
        pen.rectangle((0, horizon, side, side), fill=_vary(colour, rng, 15))
        dx, dy = (36, 0) if ground == "water" else (4, -18)
        for _ in range(90):
            x, y = rng.uniform(0, side), rng.uniform(horizon + 15, side)
            pen.line((x, y, x + dx, y + dy), fill=_vary(colour, rng, 45), width=4)
    return image


def _draw_figure(
    image: Image.Image, figure: str, colour: tuple[int, ...], rng: random.Random
) -> tuple[float, ...]:
    """Returns the figure's box in the finished picture."""
    angle = np.radians(rng.uniform(-10, 10))
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    mirror = np.array([rng.choice((-1, 1)), -1])
    tans = [np.array(tan) @ turn * mirror for tan in FIGURES[figure]]
    low, span = np.vstack(tans).min(axis=0), np.ptp(np.vstack(tans), axis=0)
    scale = rng.uniform(0.4, 0.65) * image.width / span.max()
    place = np.array([rng.uniform(0.05, 0.95), rng.uniform(0.45, 0.95)])
    corner = place * (image.width - span * scale)
    for tan in tans:
        points = ((tan - low) * scale + corner).ravel().tolist()
        ImageDraw.Draw(image).polygon(points, fill=_vary(colour, rng, 14))
    return tuple(np.concatenate([corner, corner + span * scale]) / _OVERSAMPLING)
