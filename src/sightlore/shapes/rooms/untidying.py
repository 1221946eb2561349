"""Demonstrations of tidying: a good layout is disturbed step by step, and the steps reversed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from sightlore.common import defaults
from sightlore.common.arguments import as_list, require_between, require_one_of
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike, json_bytes, require_vacant, write_folder
from sightlore.media.plots import png
from sightlore.shapes.rooms.grammar import good_room
from sightlore.shapes.rooms.rendering import floor_plan
from sightlore.shapes.rooms.room import Room, read_room

STEPS = 7
SHIFT = 0.1  # of the room's longer side: the paper's 10 pixels on a board of 100
TURN = 15


def untidied(room: Room, rng: np.random.Generator) -> list[Room]:
    """From the worst layout to `room`. A step shifts or turns one piece, and never undoes one."""
    rooms = [room]
    ways = rng.choice([-1.0, 1.0], size=(len(room.furniture), 3))
    for _ in range(100 * STEPS):
        index, change = rng.integers(len(room.furniture)), rng.choice(3, p=[0.25, 0.25, 0.5])
        piece, (dx, dy, turn) = rooms[0].furniture[index], ways[index] * (np.arange(3) == change)
        step = SHIFT * room.span
        after = replace(
            piece, x=piece.x + dx * step, y=piece.y + dy * step, angle=piece.angle + turn * TURN
        )
        inside = 0 < after.x < room.width and 0 < after.y < room.depth
        if (
            inside
            and not piece.fixed
            and abs(after.angle - room.furniture[index].angle) <= 3 * TURN
        ):
            rooms.insert(0, rooms[0].moved(int(index), after))
        if len(rooms) > STEPS:
            break
    return rooms


def make_rooms(
    out: PathLike,
    count: int = 30,
    *,
    kinds: Sequence[str] = defaults.ROOM_KINDS,
    like: PathLike | Sequence[PathLike] = (),
    seed: int = 0,
) -> Path:
    """Demonstrations for `fit`, from the grammar or from the good rooms in the files `like`."""
    require_between("count", count, 1, 10**5)
    for kind in (kinds := as_list(kinds) or defaults.ROOM_KINDS):
        require_one_of("kind of room", kind, defaults.ROOM_KINDS)
    given = [read_room(Path(path)) for path in as_list(like)]
    require_vacant(Path(out))

    def files() -> Iterator[tuple[str, bytes]]:
        for k in range(count):
            rng = np.random.default_rng([seed % 2**64, k])
            rooms = untidied(
                given[k % len(given)] if given else good_room(kinds[k % len(kinds)], rng), rng
            )
            if len(rooms) < 2:
                raise SightloreError(f"No piece in {as_list(like)[k % len(given)]} can be moved.")
            yield f"{k + 1}/untidy.json", json_bytes(rooms[0].to_json())
            yield f"{k + 1}/tidy.json", json_bytes(rooms[-1].to_json())
            for step, room in enumerate(rooms, 1):
                yield f"{k + 1}/{step}.png", png(Image.fromarray(255 - floor_plan(room)))

    write_folder(Path(out), files())
    return Path(out)
