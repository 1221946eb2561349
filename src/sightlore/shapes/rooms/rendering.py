"""A room from above: as the network sees it, and as a person does."""

import cv2
import numpy as np
from PIL import Image, ImageDraw

from sightlore.common.arrays import Floats
from sightlore.shapes.rooms.room import Room

PLAN_SIDE, PICTURE_SIDE = 224, 480
FILLED = 0.88  # of the frame, by the room's longer side


def floor_plan(room: Room) -> np.ndarray:
    """Bytes (side, side), 255 on walls and furniture."""
    canvas = np.zeros((PLAN_SIDE, PLAN_SIDE), np.uint8)
    top_left, bottom_right = np.rint(_pixels(room, _extent(room), PLAN_SIDE)).astype(int)
    cv2.rectangle(canvas, (top_left - 2).tolist(), (bottom_right + 1).tolist(), (255,), 2)
    for corners in np.rint(16 * (_pixels(room, room.corners, PLAN_SIDE) - 0.5)).astype(np.int32):
        cv2.fillConvexPoly(canvas, corners, (255,), shift=4)
    return canvas


def picture(room: Room, title: str, changed: set[int]) -> Image.Image:
    image = Image.new("RGB", (PICTURE_SIDE, PICTURE_SIDE), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle(
        _pixels(room, _extent(room), PICTURE_SIDE).ravel().tolist(), "#f7f3ea", "black", 2
    )
    outlines = _pixels(room, room.corners, PICTURE_SIDE)
    for index, corners in enumerate(outlines):
        draw.polygon(
            corners.ravel().tolist(), "#f4b183" if index in changed else "#a9c4e4", "black"
        )
    for piece, corners in zip(room.furniture, outlines, strict=True):
        label = " ".join(piece.name.split())[:24]
        draw.text(corners.mean(axis=0).tolist(), label, "black", anchor="mm", font_size=12)
    draw.text((8, 4), title, "black", font_size=16)
    return image


def _extent(room: Room) -> Floats:
    return np.array([(0, 0), (room.width, room.depth)])


def _pixels(room: Room, points: Floats, side: int) -> Floats:
    centred = (points - (room.width / 2, room.depth / 2)) / room.span
    return np.asarray((0.5 + FILLED * centred.clip(-10, 10)) * side)
