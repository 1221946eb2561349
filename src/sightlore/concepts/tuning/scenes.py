"""What the ensemble is trained on: tiles of photos, with what is known of each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Lock

import numpy as np
from PIL import Image

from sightlore.common.arrays import Floats
from sightlore.common.boxes import area
from sightlore.common.targets import Targets, clipped
from sightlore.concepts.ensemble.settings import TOKEN_SIDE, Tiling
from sightlore.concepts.ensemble.tiles import TileGrid
from sightlore.media.images import held_picture, image_digest
from sightlore.nn.loop import digest

OBJECT_SIDE = 48  # pixels that an object should have, for the dense network
SIDES = (256, 960)  # the least and the most of a tile
SMALLEST_UNTILED, TILED_OBJECT_SIDE = 24, 40  # at the largest side
MOST_ENLARGEMENT = 2.5
# What a person boxed gets at least this share of the training, or less if the boxes are few.
DRAWN_SHARE, ENOUGH_BOXES = 0.5, 15


@dataclass(frozen=True)
class Scene:
    key: str  # for caches: the photo's content and the tile
    photo: int  # its place in the collection
    grid: TileGrid
    tile: Floats
    load: Callable[[], Image.Image]
    targets: Targets  # as fractions of the tile

    @property
    def image(self) -> Image.Image:
        return self.load()

    @property
    def shape(self) -> Floats:
        """Height and width, as fractions of a whole tile's side."""
        return np.asarray((self.tile[2:] - self.tile[:2])[::-1] / self.grid.length)


def choose_tiling(targets: Sequence[Targets], sizes: Sequence[tuple[int, int]]) -> Tiling:
    """From how large the boxes are in their photos, with an eye to the smallest concept."""
    sides = np.concatenate(
        [_sides(each, size) / max(size) for each, size in zip(targets, sizes, strict=True)]
    )
    labels = np.concatenate([each.labels for each in targets])
    smallest = min(np.median(sides[labels == label]) for label in np.unique(labels))
    typical, photo_side = (
        np.sqrt(np.median(sides) * smallest),
        int(np.median(np.max(sizes, axis=1))),
    )
    large, across = float(np.quantile(sides, 0.95)), 1.0
    if typical * SIDES[1] < SMALLEST_UNTILED:
        wanted, sharp = (
            TILED_OBJECT_SIDE / typical / SIDES[1],
            MOST_ENLARGEMENT * photo_side / SIDES[1],
        )
        across = float(max(1, min(wanted, sharp, 0.4 / large)))
    side = int(np.clip(OBJECT_SIDE / (typical * across), *SIDES))
    return Tiling(side, across, float(np.clip(1.3 * large * across, 0.1, 0.5)), photo_side)


def cut_photos(
    photos: Sequence[tuple[Path, tuple[int, int], int, Targets]], tiling: Tiling, most: int
) -> list[Scene]:
    """About `most` tiles in all, but at least one of each photo."""
    return [s for each in photos for s in cut_scenes(*each, tiling, max(1, most // len(photos)))]


def cut_scenes(
    path: Path, size: tuple[int, int], photo: int, targets: Targets, tiling: Tiling, most: int
) -> Iterator[Scene]:
    """Of more than `most` tiles, those with boxes come first and the rest are a seeded choice."""
    lengths = np.array(tiling.lengths(max(size)))
    length = lengths[0]
    if len(targets.boxes):  # they show which scale the photo has
        seen = np.median(_sides(targets, size)) * tiling.side / lengths
        length = lengths[abs(np.log(seen / OBJECT_SIDE)).argmin()]
    grid = TileGrid(np.array(size, float), np.array(length), tiling.overlap)
    tiles = [
        grid.tile(np.array(k)) for k in np.random.default_rng(photo).permutation(int(grid.count))
    ]
    pairs = [(tile, within(targets, tile / np.tile(size, 2))) for tile in tiles]
    pairs = sorted(pairs, key=lambda pair: not len(pair[1].boxes))[:most]
    zoom = min(1, max(tiling.side, TOKEN_SIDE) / length)
    images, digest = _TileImages(path, [tile for tile, _ in pairs], zoom), image_digest(path)
    for k, (tile, own) in enumerate(pairs):
        key = f"{digest}-{tile.tolist()}-{length:.1f}-{images.sizes[k][0]}"
        yield Scene(key, photo, grid, tile, partial(images.get, k), own)


class _TileImages:
    """A photo is decoded once, and only if needed: a quick revision finds all else in the cache."""

    def __init__(self, path: Path, tiles: list[Floats], zoom: float) -> None:
        self._path, self._tiles, self._lock = path, tiles, Lock()
        self._images: list[Image.Image] = []
        self.sizes = [
            np.maximum((t[2:] - t[:2]) * zoom, 1).round().astype(int).tolist() for t in tiles
        ]

    def get(self, tile: int) -> Image.Image:
        with self._lock:
            if not self._images:
                with held_picture(self._path) as picture:
                    self._images = [
                        picture.pixels.resize(size, Image.Resampling.BICUBIC, tuple(box.tolist()))
                        for size, box in zip(self.sizes, self._tiles, strict=True)
                    ]
        return self._images[tile]


def chances_of(drawn: Sequence[Scene], guessed: Sequence[Scene]) -> Floats:
    """How often to train on each."""
    counts, boxes = np.array([len(drawn), len(guessed)]), sum(len(s.targets.boxes) for s in drawn)
    share = max(min(DRAWN_SHARE, boxes / (boxes + ENOUGH_BOXES)), len(drawn) / counts.sum())
    return np.repeat((share, 1 - share) / np.maximum(counts, 1), counts)


def within(targets: Targets, window: Floats) -> Targets:
    """As fractions of `window`. One whose right side comes first is a mirror image."""

    def moved(boxes: Floats) -> Floats:
        corners = (boxes.reshape(-1, 2, 2) - window[:2]) / (window[2:] - window[:2])
        return np.sort(corners, axis=1).reshape(-1, 4)

    return clipped(
        replace(
            targets,
            boxes=moved(targets.boxes),
            ignored=moved(targets.ignored),
            rejected=moved(targets.rejected),
        )
    )


def _sides(targets: Targets, size: tuple[int, int]) -> Floats:
    return np.sqrt(area(targets.boxes) * size[0] * size[1])


def scenes_digest(setting: object, *groups: Sequence[Scene]) -> str:
    """Names a training run by its data, so that a stopped one resumes."""
    scenes = [scene for group in groups for scene in group]
    parts = (part for scene in scenes for part in (scene.key, *vars(scene.targets).values()))
    return digest(setting, list(map(len, groups)), *parts)
