"""Random crops for the dense network: turned, zoomed, recoloured, and with objects pasted in."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from PIL import Image

from sightlore.common.arrays import Floats
from sightlore.common.boxes import containment
from sightlore.common.parallel import core_count, map_in_order
from sightlore.common.targets import Targets, clipped
from sightlore.concepts.tuning.scenes import ENOUGH_BOXES, Scene, chances_of
from sightlore.nn.dense_training import CROP

LOG_ZOOM, LOG_STRETCH = 0.5, 0.12
QUARTER_TURNS, TILTS, LARGEST_TILT = 0.5, 0.5, 0.6  # two chances, and radians
PASTING, MOST_PASTED = 0.8, 4
ON_AN_OBJECT = 0.7  # of the crops; the others are of anywhere
BALANCE = 0.7  # 1 would show every concept equally often
GREY = (114, 114, 114)


class Crops:
    def __init__(
        self,
        drawn: Sequence[Scene],
        guessed: Sequence[Scene],
        side: int,
        *,
        favoured: int | None = None,
    ) -> None:
        """Objects are pasted only from `drawn`, whose boxes are sure, if it has enough. Those
        scenes are also shown more often, or only the first `favoured` of them."""
        self._scenes = [*drawn, *guessed]
        tiles = {scene.key: scene for scene in self._scenes}  # several may share one
        at_side = map_in_order(partial(_at_side, side=side), tiles.values(), core_count())
        resized = dict(zip(tiles, at_side, strict=True))
        self._pixels = [resized[scene.key] for scene in self._scenes]
        favoured = len(drawn) if favoured is None else favoured
        self._chances = chances_of(self._scenes[:favoured], self._scenes[favoured:])
        self._objects = [
            (k, n) for k, s in enumerate(self._scenes) for n in range(len(s.targets.boxes))
        ]
        owners = np.array([k for k, _ in self._objects])
        labels = np.concatenate([scene.targets.labels for scene in self._scenes])
        weights = (
            self._chances[owners] * np.bincount(labels, self._chances[owners])[labels] ** -BALANCE
        )
        pasted = (owners < len(drawn)) | ((owners < len(drawn)).sum() < ENOUGH_BOXES)
        self._to_show, self._to_paste = weights.cumsum(), (weights * pasted).cumsum()

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, Targets]:
        if rng.random() < ON_AN_OBJECT:
            k, box, _ = self._object(self._to_show, rng)
            centre = (box[:2] + box[2:]) / 2 + rng.uniform(-0.4, 0.4, 2) * CROP
        else:
            k = _choice(self._chances.cumsum(), rng)
            centre = rng.uniform(0, 1, 2) * self._size(k)
        size, known = self._size(k), self._scenes[k].targets
        margin = np.minimum(size / 2, 0.4 * CROP)
        matrix, pixels = _warp(self._pixels[k], centre.clip(margin, size - margin), CROP, rng)
        boxes, ignored, rejected = (
            _warp_boxes(each * np.tile(size, 2), matrix) / CROP
            for each in (known.boxes, known.ignored, known.rejected)
        )
        targets = clipped(replace(known, boxes=boxes, ignored=ignored, rejected=rejected))
        for _ in range(rng.integers(1, MOST_PASTED + 1) * (rng.random() < PASTING)):
            targets = self._paste(pixels, targets, rng)
        return _recoloured(pixels, rng), targets

    def _paste(self, pixels: np.ndarray, targets: Targets, rng: np.random.Generator) -> Targets:
        k, box, label = self._object(self._to_paste, rng)
        if (side := int(2 * (box[2:] - box[:2]).max() + 8)) > 1.6 * CROP:
            return targets
        matrix, patch = _warp(self._pixels[k], (box[:2] + box[2:]) / 2, side, rng)
        (box,) = _warp_boxes(box[None], matrix)
        feather = max(2, 0.08 * (box[2:] - box[:2]).min())
        x0, y0, x1, y1 = (
            (box + feather * np.array([-1, -1, 1, 1])).clip(0, side).round().astype(int)
        )
        if max(width := x1 - x0, height := y1 - y0) >= CROP:
            return targets
        x, y = rng.integers(0, [CROP - width, CROP - height])
        box = (box + (x - x0, y - y0) * 2)[None].clip(0, CROP) / CROP
        if containment(targets.boxes, box).max(initial=0) > 0.2:
            return targets
        down, across = (
            np.minimum(np.arange(1, n + 1), np.arange(n, 0, -1)) / (1.2 * feather)
            for n in (height, width)
        )
        alpha = np.outer(down.clip(0, 1), across.clip(0, 1)).astype(np.float32)
        place = pixels[y : y + height, x : x + width]
        place[:] = cv2.blendLinear(patch[y0:y1, x0:x1], place, alpha, 1 - alpha)
        return replace(
            targets, boxes=np.vstack([targets.boxes, box]), labels=np.append(targets.labels, label)
        )

    def _object(self, cumulative: Floats, rng: np.random.Generator) -> tuple[int, Floats, int]:
        """Its scene, its box in pixels, and its label."""
        k, n = self._objects[_choice(cumulative, rng)]
        targets = self._scenes[k].targets
        return k, targets.boxes[n] * np.tile(self._size(k), 2), int(targets.labels[n])

    def _size(self, k: int) -> Floats:
        return np.array(self._pixels[k].shape[1::-1], float)


def _at_side(scene: Scene, side: int) -> np.ndarray:
    height, width = np.maximum(scene.shape * side, 1).round().astype(int).tolist()
    return np.asarray(scene.image.resize((width, height), Image.Resampling.BICUBIC))


def _choice(cumulative: Floats, rng: np.random.Generator) -> int:
    return int(np.searchsorted(cumulative, rng.random() * cumulative[-1], side="right"))


def _warp(
    pixels: np.ndarray, centre: Floats, side: int, rng: np.random.Generator
) -> tuple[Floats, np.ndarray]:
    zoom, stretch = np.exp(rng.uniform(-1, 1, 2) * (LOG_ZOOM, LOG_STRETCH))
    angle = rng.uniform(-LARGEST_TILT, LARGEST_TILT) * (rng.random() < TILTS)
    angle += rng.integers(4) * np.pi / 2 * (rng.random() < QUARTER_TURNS)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * (zoom * stretch * rng.choice([-1, 1]), zoom / stretch)
    shift = side / 2 - linear @ centre
    # OpenCV counts from the centres of pixels, and boxes from their corners.
    for_pixels = np.column_stack([linear, shift + (linear.sum(axis=1) - 1) / 2])
    return np.column_stack([linear, shift]), cv2.warpAffine(
        pixels, for_pixels, (side, side), borderValue=GREY
    )


def _warp_boxes(boxes: Floats, matrix: Floats) -> Floats:
    """A tilted object's box lies between that of its old box and that of the ellipse within."""
    linear, half = matrix[:, :2].T, (boxes[:, 2:] - boxes[:, :2]) / 2
    centres = (boxes[:, :2] + half) @ linear + matrix[:, 2]
    half = (half @ abs(linear) + np.sqrt(half**2 @ linear**2)) / 2
    return np.hstack([centres - half, centres + half])


def _recoloured(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    saturation, contrast = rng.uniform(0.6, 1.4), rng.uniform(0.7, 1.3)
    gains = rng.uniform(0.75, 1.25) * rng.uniform(0.93, 1.07, (3, 1))
    mixing = contrast * (saturation * np.eye(3) + (1 - saturation) / 3)
    level = np.full(3, (1 - contrast) * np.mean(cv2.mean(pixels)[:3]))
    return cv2.transform(pixels, gains * np.column_stack([mixing, level]))
