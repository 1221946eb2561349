"""A rectangular room and its furniture, in any one unit, from the top left corner."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.common.errors import SightloreError
from sightlore.common.files import read_json
from sightlore.shapes.polygons import gaps, turned

MAX_PIECES = 40
MAX_BYTES = 1_000_000
LARGEST = 1e6
_CORNERS = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


@dataclass(frozen=True)
class Piece:
    name: str
    x: float  # of its centre
    y: float
    width: float
    depth: float
    angle: float = 0.0  # degrees clockwise
    fixed: bool = False

    @cached_property
    def corners(self) -> Floats:
        shape = turned(_CORNERS * (self.width, self.depth), np.radians(self.angle))
        return np.asarray(shape + np.array([self.x, self.y]))


@dataclass(frozen=True)
class Room:
    width: float
    depth: float
    furniture: tuple[Piece, ...]

    @property
    def span(self) -> float:
        return max(self.width, self.depth)

    @cached_property
    def corners(self) -> Floats:
        return np.stack([piece.corners for piece in self.furniture])

    def moved(self, index: int, piece: Piece) -> "Room":
        return replace(
            self, furniture=(*self.furniture[:index], piece, *self.furniture[index + 1 :])
        )

    def clashes(self, index: int, corners: Floats) -> Floats:
        """How deep a piece would cut into walls and others, at each of `corners` (n, 4, 2)."""
        outside = np.maximum(-corners, corners - (self.width, self.depth)).max(axis=1)
        inside = -np.delete(gaps(corners / self.span, self.corners / self.span), index, axis=1)
        depths = np.hstack([outside / self.span, inside])
        return np.asarray(np.where(depths > 1e-10, depths, 0).sum(axis=1))

    def clash(self, index: int) -> float:
        return float(self.clashes(index, self.corners[index][None])[0])

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def read_room(path: Path) -> Room:
    return parse_room(read_json(path, MAX_BYTES), str(path))


def parse_room(stored: Any, where: str) -> Room:
    def refuse(cause: str) -> SightloreError:
        return SightloreError(f"{where} is not a usable room: {cause}.")

    def number(owner: str, fields: Any, key: str, default: float | None = None) -> float:
        value = fields.get(key, default)
        least = 1 / LARGEST if key in ("width", "depth") else -LARGEST
        if (
            isinstance(value, bool)
            or not isinstance(value, int | float)
            or not least <= value <= LARGEST
        ):
            raise refuse(
                f'{owner} needs "{key}" as a {"positive " * (least > 0)}number, up to a million'
            )
        return float(value)

    if not isinstance(stored, dict):
        raise refuse('it is not an object with "width", "depth" and "furniture"')
    width, depth = (number("it", stored, key) for key in ("width", "depth"))
    listed = stored.get("furniture")
    if not (isinstance(listed, list | tuple) and 1 <= len(listed) <= MAX_PIECES):
        raise refuse(f'"furniture" must be a list of 1 to {MAX_PIECES} pieces')
    pieces = []
    for count, fields in enumerate(listed, 1):
        owner = f"piece {count}"
        if not isinstance(fields, dict):
            raise refuse(f"{owner} is not an object")
        name, fixed = fields.get("name", owner), fields.get("fixed", False)
        if not (isinstance(name, str) and isinstance(fixed, bool)):
            raise refuse(f'{owner} needs "name" as text and "fixed" as true or false')
        x, y, wide, deep = (number(owner, fields, key) for key in ("x", "y", "width", "depth"))
        pieces.append(Piece(name, x, y, wide, deep, number(owner, fields, "angle", 0), fixed))
    return Room(width, depth, tuple(pieces))
