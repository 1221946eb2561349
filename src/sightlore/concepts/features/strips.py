"""Long strips, such as panoramas and line scans, are encoded piece by piece."""

from collections.abc import Callable

import numpy as np

from sightlore.concepts.features.regions import Features, Regions
from sightlore.media.images import Picture

LONGEST_WHOLE = 3.0  # as a multiple of the shorter side
PIECE_LENGTH, PIECE_STEP = 2.0, 1.0  # in shorter sides, so any square object is whole in one
MOST_PIECES = 32


def regions_in_pieces(picture: Picture, find: Callable[[Picture], Regions]) -> Regions:
    """`find` gets the whole of any photo that is no strip."""
    size = picture.pixels.size
    along, aspect = int(size[1] > size[0]), max(size) / min(size)
    if aspect <= LONGEST_WHOLE:
        return find(picture)
    count = min(MOST_PIECES, int(np.ceil((aspect - PIECE_LENGTH) / PIECE_STEP)) + 1)
    length = max(PIECE_LENGTH / aspect, 2 / (count + 1))  # as a fraction of the strip
    starts = np.linspace(0, 1 - length, count)
    boxes, features, scenes = [], [], []
    for k, start in enumerate(starts):
        window = np.array([0.0, 0, 1, 1])
        window[along::2] = start, start + length
        piece = picture.pixels.crop(tuple((window * (size * 2)).round().tolist()))
        regions = find(Picture(piece, *piece.size))
        own = regions.boxes * np.tile(window[2:] - window[:2], 2) + np.tile(window[:2], 2)
        # A box belongs to the piece whose middle is nearest, which sees most of what is around it.
        distances = abs(own[:, along::2].mean(axis=1, keepdims=True) - (starts + length / 2))
        kept = (distances.argmin(axis=1) == k) | (np.arange(len(own)) + k == 0)
        boxes.append(own[kept])
        features.append(regions.features.matrix[kept])
        scenes.append(regions.scene)
    joined = Regions(
        np.vstack(boxes, dtype=np.float32), Features(np.vstack(features)), np.mean(scenes, axis=0)
    )
    return joined.take(np.argsort(-joined.features.objectness, kind="stable"))
