"""Moving furniture until nothing clashes, and then until the score stops rising."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit

from sightlore.common.arrays import Floats
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike, json_bytes, require_vacant, write_folder
from sightlore.media.plots import strip
from sightlore.shapes.rooms.rendering import picture
from sightlore.shapes.rooms.room import Piece, Room

EFFORT = 1.0  # what a move across the whole room must earn, in the score's logits
LEAST_GAIN = 0.08
ASKEW = 0.15  # a small piece's slant barely shows at the network's size
PASSES = 4
REACH = 0.25  # of the room's span: the farthest that one tidying move goes
NEIGHBOUR_GAP = 0.018  # of the span
Scores = Callable[[Sequence[Room]], Floats]


@dataclass(frozen=True)
class Tidying:
    """A room before and after tidying."""

    before: Room
    after: Room
    scores: tuple[float, float]

    @property
    def changed(self) -> list[int]:
        pairs = zip(self.before.furniture, self.after.furniture, strict=True)
        return [index for index, (old, new) in enumerate(pairs) if old != new]

    def to_json(self) -> dict[str, Any]:
        def pose(room: Room, index: int) -> dict[str, float]:
            return {key: getattr(room.furniture[index], key) for key in ("x", "y", "angle")}

        moves = [
            {
                "piece": k,
                "name": self.before.furniture[k].name,
                "from": pose(self.before, k),
                "to": pose(self.after, k),
            }
            for k in self.changed
        ]
        before, after = (round(score, 4) for score in self.scores)
        return {
            "moves": moves,
            "score_before": before,
            "score_after": after,
            "room": self.after.to_json(),
        }

    def save(self, out: PathLike) -> None:
        require_vacant(Path(out))
        rooms = zip(("Before", "After"), (self.before, self.after), self.scores, strict=True)
        panels = [
            picture(room, f"{when}: {score:.2f}", set(self.changed)) for when, room, score in rooms
        ]
        files = {
            "moves.json": json_bytes(self.to_json()),
            "room.json": json_bytes(self.after.to_json()),
        }
        write_folder(Path(out), [*files.items(), ("tidy.png", strip(panels))])


def tidy(before: Room, scores: Scores, where: str) -> Tidying:
    room = _untangled(before, where)
    for _ in range(PASSES):
        start = room
        for index in _largest_first(room):
            poses = [room.furniture[index], *_tidy_poses(room, index)]
            free = room.clashes(index, np.stack([pose.corners for pose in poses])) == 0
            rooms = [
                room.moved(index, pose) for pose, fits in zip(poses, free, strict=True) if fits
            ]
            costs = [_cost(before, index, each.furniture[index]) for each in rooms]
            room = rooms[int((logit(scores(rooms).clip(1e-6, 1 - 1e-6)) - costs).argmax())]
        if room == start:
            break
    first, last = scores([before, room]).tolist()
    return Tidying(before, room, (first, last))


def _largest_first(room: Room) -> list[int]:
    movable = [k for k, piece in enumerate(room.furniture) if not piece.fixed]
    return sorted(movable, key=lambda k: -room.furniture[k].width * room.furniture[k].depth)


def _cost(before: Room, index: int, pose: Piece) -> float:
    old = before.furniture[index]
    return float(
        LEAST_GAIN * (pose != old)
        + ASKEW * (pose.angle % 90 != 0)
        + EFFORT * np.hypot(pose.x - old.x, pose.y - old.y) / before.span
    )


def _untangled(room: Room, where: str) -> Room:
    """Largest first, each clashing piece takes the nearest pose that is free of those before it."""
    order = _largest_first(room)
    fixed = tuple(piece for piece in room.furniture if piece.fixed)
    for attempt in range(2 * len(order) + 1):
        # If staying near leaves no room for the rest, pack from a corner.
        settled, result = Room(room.width, room.depth, fixed), room
        for index in order:
            piece = room.furniture[index]
            settled = replace(settled, furniture=(*settled.furniture, piece))
            last = len(settled.furniture) - 1
            if settled.clash(last) or attempt > len(order):
                if (pose := _nearest_free(settled, last, packed=attempt > len(order))) is None:
                    order = [index, *(k for k in order if k != index)]
                    break
                settled, result = settled.moved(last, pose), result.moved(index, pose)
        else:
            return result
    raise SightloreError(
        f"The furniture in {where} does not fit: no free place was found for {piece.name}."
    )


def _nearest_free(room: Room, index: int, *, packed: bool) -> Piece | None:
    piece = room.furniture[index]
    square = 90.0 * round(piece.angle / 90)
    for angle in dict.fromkeys((square, square + 90, piece.angle)):
        shape = replace(piece, x=0, y=0, angle=angle).corners
        lines = _lines(room, index, shape.max(axis=0))
        spots = np.array(list(product(*lines)))
        away = np.linalg.norm(spots - (0 if packed else np.array([piece.x, piece.y])), axis=1)
        for near in np.array_split(spots[np.argsort(away, kind="stable")], 1 + len(spots) // 500):
            if (free := room.clashes(index, shape + near[:, None]) == 0).any():
                x, y = near[free.argmax()].tolist()
                return replace(piece, x=x, y=y, angle=angle)
    return None


def _tidy_poses(room: Room, index: int) -> list[Piece]:
    """Square to the walls, and on the nearest lines that order suggests."""
    piece = room.furniture[index]
    piece = replace(piece, angle=90.0 * round(piece.angle / 90))
    half = np.ptp(piece.corners, axis=0) / 2
    near = []
    for lines, at in zip(_lines(room, index, half), (piece.x, piece.y), strict=True):
        kept: list[float] = []
        for line in lines:
            if abs(line - at) <= REACH * room.span and all(
                abs(line - k) > room.span / 50 for k in kept
            ):
                kept.append(line)
        near.append(list(dict.fromkeys([at, *sorted(kept, key=lambda line: abs(line - at))[:6]])))
    return [replace(piece, x=x, y=y) for x, y in product(*near)]


def _lines(room: Room, index: int, half: Floats) -> list[list[float]]:
    """Places for a centre, on each axis: by a wall or a piece, in line, or opposite a twin."""
    piece, others = room.furniture[index], np.delete(room.corners, index, axis=0)
    twins = [
        each.corners.mean(axis=0)
        for k, each in enumerate(room.furniture)
        if k != index and each.name == piece.name
    ]
    lines = []
    for axis, (extent, at) in enumerate(((room.width, piece.x), (room.depth, piece.y))):
        low, high = others[..., axis].min(axis=1), others[..., axis].max(axis=1)
        middles = [extent / 2, *(low + high) / 2]
        found = [half[axis], extent - half[axis], *middles]
        for gap in (NEIGHBOUR_GAP * room.span, 0):
            found += [*(low - half[axis] - gap), *(high + half[axis] + gap)]
        found += [extent - twin[axis] for twin in twins] + [at]
        lines.append([float(line) for line in dict.fromkeys(found) if 0 < line < extent])
    return lines
