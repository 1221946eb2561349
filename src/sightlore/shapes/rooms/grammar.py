"""A stochastic grammar of good layouts, in metres.

room    -> anchor, then up to two storage pieces in free corners, turned at random
bedroom -> bed against a wall, with a nightstand on one side or both
dining  -> table in the middle, with rows of chairs and perhaps one at each end
office  -> one desk or a pair against a wall, each with its chair
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sightlore.shapes.polygons import gaps
from sightlore.shapes.rooms.room import Piece, Room

CHAIR = 0.5
GAP = 0.08
CLEARANCE = 0.3  # that storage keeps from other pieces
STORAGE = {
    "bedroom": [("wardrobe", 1.5, 0.6), ("dresser", 1.1, 0.5)],
    "dining": [("sideboard", 1.5, 0.45), ("cabinet", 0.9, 0.45)],
    "office": [("bookcase", 1.4, 0.4), ("cabinet", 0.9, 0.5)],
}


def good_room(kind: str, rng: np.random.Generator) -> Room:
    width, depth = rng.uniform(3.9, 4.8, 2).round(2).tolist()
    room = Room(width, depth, tuple(_ANCHORS[kind](width, depth, rng)))
    for name, wide, deep in STORAGE[kind]:
        if rng.random() < 0.8:
            room = _with_storage(room, name, round(wide * rng.uniform(0.85, 1.15), 2), deep, rng)
    for _ in range(rng.integers(4)):
        turned = (
            replace(p, x=room.depth - p.y, y=p.x, angle=(p.angle + 90) % 360)
            for p in room.furniture
        )
        room = Room(room.depth, room.width, tuple(turned))
    return room


def _bedroom(width: float, depth: float, rng: np.random.Generator) -> list[Piece]:
    bed = Piece("bed", width / 2, 1.0, float(rng.choice([1.0, 1.4, 1.6, 1.8])), 2.0)
    sides = (-1, 1) if bed.width > 1 else (int(rng.choice([-1, 1])),)
    reach = (bed.width + CHAIR) / 2 + GAP
    return [bed, *(Piece("nightstand", bed.x + s * reach, 0.225, CHAIR, 0.45) for s in sides)]


def _dining(width: float, depth: float, rng: np.random.Generator) -> list[Piece]:
    a_side = int(rng.integers(1, 4))
    table = Piece(
        "table", width / 2, depth / 2, 0.3 + 0.65 * a_side, round(rng.uniform(0.8, 1.05), 2)
    )
    out, along = ((extent + CHAIR) / 2 + GAP for extent in (table.depth, table.width))
    seats = [
        (0.68 * (k - (a_side - 1) / 2), s * out, 90 + 90 * s)
        for s in (-1, 1)
        for k in range(a_side)
    ]
    if a_side == 1 or (a_side == 2 and rng.random() < 0.5):
        seats += [(s * along, 0, 180 - 90 * s) for s in (-1, 1)]
    return [
        table,
        *(Piece("chair", table.x + x, table.y + y, CHAIR, CHAIR, a) for x, y, a in seats),
    ]


def _office(width: float, depth: float, rng: np.random.Generator) -> list[Piece]:
    wide, deep = round(rng.uniform(1.2, 1.6), 2), 0.7
    places = (
        [width / 2] if rng.random() < 0.5 else [width / 2 + s * (wide + GAP) / 2 for s in (-1, 1)]
    )
    desks = [Piece("desk", x, deep / 2, wide, deep) for x in places]
    return desks + [Piece("chair", x, deep + GAP + CHAIR / 2, CHAIR, CHAIR, 180) for x in places]


def _with_storage(
    room: Room, name: str, wide: float, deep: float, rng: np.random.Generator
) -> Room:
    for corner in rng.permutation(8):
        right, low, sideways = (bool(corner & bit) for bit in (1, 2, 4))
        half_x, half_y = (deep / 2, wide / 2) if sideways else (wide / 2, deep / 2)
        x, y = room.width - half_x if right else half_x, room.depth - half_y if low else half_y
        piece = Piece(name, x, y, wide, deep, (90 if right else 270) if sideways else 180 * low)
        roomy = replace(piece, width=wide + 2 * CLEARANCE, depth=deep + 2 * CLEARANCE)
        if gaps(roomy.corners[None], room.corners).min() > 0:
            return replace(room, furniture=(*room.furniture, piece))
    return room


_ANCHORS: dict[str, Callable[[float, float, np.random.Generator], list[Piece]]] = {
    "bedroom": _bedroom,
    "dining": _dining,
    "office": _office,
}
