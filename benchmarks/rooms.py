"""Rooms: picking the best layout of new sequences, from the grammar and from scans."""

import gzip
import json
import time
from dataclasses import replace

import numpy as np
from common import scratch, timed_command
from PIL import Image
from progress_common import comparison, fitted, options, row

from sightlore import progress
from sightlore.common import defaults
from sightlore.shapes.folding.simulator import SIDE
from sightlore.shapes.ink import whole_frame
from sightlore.shapes.polygons import turned
from sightlore.shapes.rooms.grammar import good_room
from sightlore.shapes.rooms.rendering import floor_plan
from sightlore.shapes.rooms.room import Piece, Room
from sightlore.shapes.rooms.untidying import untidied
from sightlore.shapes.training.ordering import precision_at

TESTS = 100
JITTER_SHIFT, JITTER_TURN = 0.01, 2  # of the room's longer side, and degrees
ON_THE_FLOOR = "bed table chair stool sofa cabinet shelf refrigerator toilet bathtub washer".split()


def jittered(rooms, rng):
    """Each piece of each layout on its own, so that the best one is no longer exact."""

    def shaken(piece, span):
        dx, dy, turn = rng.uniform(-1, 1, 3) * (
            JITTER_SHIFT * span,
            JITTER_SHIFT * span,
            JITTER_TURN,
        )
        return replace(piece, x=piece.x + dx, y=piece.y + dy, angle=piece.angle + turn)

    return [replace(r, furniture=tuple(shaken(p, r.span) for p in r.furniture)) for r in rooms]


def scanned_rooms(path):
    """Scans have no walls: each room is turned square to its furniture, and walled around it."""
    for scan in json.loads(gzip.decompress(path.read_bytes())).values():
        boxes = [(name, box) for name in ON_THE_FLOOR for box in scan["object_bbox"].get(name, [])]
        floor = min((box["min"][2] for _, box in boxes), default=0)
        pieces = [
            Piece(
                name,
                *box["centroid"][:2],
                *box["axesLengths"][:2],
                np.degrees(np.arctan2(*box["normalizedAxes"][1::-1])),
            )
            for name, box in boxes
            if box["min"][2] < floor + 0.4
        ]
        if not 3 <= len(pieces) <= 20:
            continue
        skew = (
            np.angle(sum(p.width * p.depth * np.exp(4j * np.radians(p.angle)) for p in pieces)) / 4
        )
        corners = turned(np.stack([piece.corners for piece in pieces]), np.float64(-skew))
        corners -= corners.min(axis=(0, 1))
        placed = (
            replace(piece, x=x, y=y, angle=piece.angle - np.degrees(skew))
            for piece, (x, y) in zip(pieces, corners.mean(axis=1), strict=True)
        )
        yield Room(*corners.max(axis=(0, 1)), tuple(placed))


def main():
    chosen, rng = options(__doc__), np.random.default_rng(2024)
    demos = progress.rooms(scratch(), 30)
    scans = list(scanned_rooms(chosen.data / "shapes/rooms/arkitscenes_meta_info_val.json.gz"))
    new = [untidied(good_room(defaults.ROOM_KINDS[k % 3], rng), rng) for k in range(TESTS)]
    scanned = [untidied(room, rng) for room in scans[30 : 30 + TESTS]]
    sets = [new, [jittered(s, rng) for s in new], scanned, [jittered(s, rng) for s in scanned]]
    seen = [
        np.stack([1 - np.float32(Image.open(f)) / 255 for f in sorted(d.glob("*.png"))])
        for d in demos.iterdir()
    ]
    plans = [
        seen,
        *([np.stack([floor_plan(room) / 255 for room in s]) for s in each] for each in sets),
    ]
    plans = [[np.stack([whole_frame(plan, SIDE) for plan in s]) for s in each] for each in plans]

    def judge(scores):
        return [np.mean([precision_at(scores(s), 1) for s in each]) for each in plans]

    print(f"| | Training | {len(new)} new | jittered | {len(scanned)} scanned | jittered |")
    print(row("Pixel count", [judge(lambda s: s.sum(axis=(1, 2)))]))
    print(row("Random", [judge(lambda s: rng.random(len(s))) for _ in range(chosen.seeds)]))
    for line in comparison(demos, chosen, lambda model: judge(model.score_silhouettes)):
        print(line, flush=True)
    if chosen.demos:
        return

    files = [scratch() / "room.json" for _ in range(30)]
    for file, room in zip(files, scans, strict=False):
        file.write_text(json.dumps(room.to_json()))
    model = fitted(progress.rooms(scratch(), 30, like=files))
    print(row("The defaults, fitted on 30 other scans", [judge(model.score_silhouettes)]))

    seconds, _ = timed_command("progress", "fit", demos, "--out", out := scratch())
    model, start = progress.load(out), time.perf_counter()
    tidied = [model.tidy(sequence[0].to_json()) for sequence in new[:20]]
    each, (before, after) = (
        (time.perf_counter() - start) / 20,
        np.mean([t.scores for t in tidied], axis=0),
    )
    print(f"fit: {seconds:.1f} s. tidy: {each:.1f} s, from a score of {before:.2f} to {after:.2f}.")


if __name__ == "__main__":
    main()
