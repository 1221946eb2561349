"""Pictures of a plan: a panel for each step, and the folds on the photo itself."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw

from sightlore.common.arrays import Bools, Floats
from sightlore.shapes.folding.garment import Garment
from sightlore.shapes.folding.simulator import SIDE, Fold

ZOOM = 4
CLOTH, CREASE = (40, 70, 130), "#e4572e"
FLAP_SHADE = 0.85  # so that a flap stands out from the cloth under it


def step_panels(
    garment: Garment, folds: Sequence[Fold], states: Bools, scores: Floats
) -> list[Image.Image]:
    layers, panels = _cloth_layer(garment), []
    for step, (state, score) in enumerate(zip(states, scores, strict=True)):
        panel = Image.new("RGB", layers.shape[:2], "white")
        panel.paste(cloth := Image.fromarray(layers), mask=cloth)
        pen = ImageDraw.Draw(panel)
        pen.text((6, 4), f"{score:.2f}", "black", font_size=16)
        if step < len(folds):
            _draw_fold(
                pen, folds[step], state, (np.arange(SIDE) + 0.5)[None].repeat(2, 0) * ZOOM, 3
            )
            layers = _folded(layers, folds[step], state)
        panels.append(panel)
    return panels


def marked_photo(garment: Garment, folds: Sequence[Fold], states: Bools) -> Image.Image:
    """The ground is paled, and each fold has its number and an arrow."""
    assert garment.photo is not None and garment.mask is not None
    paled = np.where(garment.mask[..., None], garment.photo, garment.photo // 2 + 127)
    picture, zoom = Image.fromarray(paled), paled.shape[1] / garment.size[0]
    places = zoom * np.array(
        [[garment.pixel(a, k) for k in range(SIDE)] for a in ("column", "row")]
    )
    pen, width = ImageDraw.Draw(picture), max(2, max(picture.size) // 180)
    ends = [_draw_fold(pen, f, s, places, width) for f, s in zip(folds, states, strict=False)]
    for number, end in enumerate(ends, 1):
        spot = np.clip(end, 5 * width, np.array(picture.size) - 5 * width).tolist()
        pen.circle(spot, 4.5 * width, CREASE, "white")
        pen.text(spot, str(number), "white", anchor="mm", font_size=6 * width)
    return picture


def _cloth_layer(garment: Garment) -> np.ndarray:
    """RGBA, in the simulator's frame."""
    if garment.photo is None or garment.mask is None:
        flat = garment.cloth[..., None] * np.array([*CLOTH, 255], np.uint8)
        return np.asarray(flat.repeat(ZOOM, axis=0).repeat(ZOOM, axis=1))
    x, y, half = np.array(garment.square) * garment.mask.shape[1] / garment.size[0]
    whole = Image.fromarray(np.dstack([garment.photo, 255 * garment.mask.astype(np.uint8)]))
    return np.array(whole.crop((x - half, y - half, x + half, y + half)).resize((SIDE * ZOOM,) * 2))


def _folded(layers: np.ndarray, fold: Fold, cloth: Bools) -> np.ndarray:
    rows = (layers if fold.axis == "row" else layers.swapaxes(0, 1)).copy()
    crease, each = round((fold.line + 0.5) * ZOOM), np.arange(len(rows))
    moving = each[(each < crease) == fold.moves_lower(cloth)]
    landing = 2 * crease - 1 - moving
    flap = np.zeros_like(rows)
    flap[landing[np.isin(landing, each)]] = rows[moving[np.isin(landing, each)]]
    flap[..., :3] = FLAP_SHADE * flap[..., :3]
    rows[moving] = 0
    rows = np.where(flap[..., 3:] > 127, flap, rows)
    return np.ascontiguousarray(rows if fold.axis == "row" else rows.swapaxes(0, 1))


def _draw_fold(
    pen: ImageDraw.ImageDraw, fold: Fold, cloth: Bools, places: Floats, width: int
) -> Floats:
    """`places` (2, 84) has each column's x and each row's y. It returns the crease's first end."""
    across = int(fold.axis == "row")
    left, top, wide, high = cv2.boundingRect(cloth.astype(np.uint8))
    first, last = (left, left + wide - 1) if across else (top, top + high - 1)
    along, at = places[1 - across], places[across][fold.line]
    step, start, end = along[1] - along[0], along[first], along[last]
    towards, middle = (1 if fold.moves_lower(cloth) else -1) * step, (2 * start + end) / 3

    def points(*pairs: tuple[float, float]) -> list[tuple[float, float]]:
        return [(a, b) if across else (b, a) for a, b in pairs]

    tip, barb = (middle, at + 5 * towards), at + 2.5 * towards
    crease = points((start - 3 * step, at), (end + 3 * step, at))
    arrow = points(
        (middle, at - 5 * towards), tip, (middle - 2 * step, barb), tip, (middle + 2 * step, barb)
    )
    for colour, thickness in (("white", width + 2), (CREASE, width)):
        pen.line(crease, colour, thickness)
        pen.line(arrow, colour, thickness)
    return np.array(crease[0])
