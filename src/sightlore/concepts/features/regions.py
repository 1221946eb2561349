"""What an encoder sees in a photo. Everything that is learned is linear in these numbers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from safetensors import numpy as safetensors

from sightlore.common.arrays import Floats, Ints
from sightlore.concepts.records import Box


@dataclass(frozen=True)
class Regions:
    """The regions of one photo or, with a leading axis, of many."""

    boxes: Floats  # (regions, 4), xyxy as fractions of the photo
    features: Floats  # (regions, features); the last feature is the logit of being any object
    scene: Floats  # (scene features,)

    @classmethod
    def stack(cls, photos: Iterable["Regions"], count: int) -> "Regions":
        """One photo at a time, so that memory never holds them twice."""
        stacks: list[Floats] = []
        for k, photo in enumerate(photos):
            parts = vars(photo).values()
            stacks = stacks or [np.empty((count, *part.shape), np.float32) for part in parts]
            for stack, part in zip(stacks, parts, strict=True):
                stack[k] = part
        return cls(*stacks)

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, photos: Ints) -> "Regions":
        return Regions(self.boxes[photos], self.features[photos], self.scene[photos])

    def one(self, photo: int) -> "Regions":
        return Regions(self.boxes[photo], self.features[photo], self.scene[photo])

    @property
    def objectness(self) -> Floats:
        return self.features[..., -1]

    def logits(self, weights: Floats) -> Floats:
        """Weights (features + 1,) or (features + 1, n) end with their bias."""
        flat = self.features.reshape(-1, self.features.shape[-1])
        logits = flat @ weights[:-1].astype(np.float32) + weights[-1].astype(np.float32)
        return np.asarray(logits.reshape(self.features.shape[:-1] + weights.shape[1:]))


@dataclass(frozen=True)
class Sighting:
    """One photo's regions with its upright size, as the cache keeps them."""

    regions: Regions
    width: int
    height: int

    def to_bytes(self) -> bytes:
        """A byte a feature, but for the last two, which are on a scale of their own."""
        looks, last = np.split(self.regions.features, [-2], axis=1)
        steps = np.maximum(abs(looks).max(axis=1, keepdims=True), 1e-6) / 127
        return safetensors.save(
            {
                "boxes": np.ascontiguousarray(self.regions.boxes, np.float32),
                "looks": np.ascontiguousarray(np.rint(looks / steps), np.int8),
                "rest": np.ascontiguousarray(np.hstack([steps, last]), np.float32),
                "scene": np.ascontiguousarray(self.regions.scene, np.float16),
                "size": np.array([self.width, self.height]),
            }
        )

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Sighting":
        arrays = safetensors.load(stored)
        steps, last = np.split(arrays["rest"], [1], axis=1)
        features = np.hstack([arrays["looks"] * steps, last])
        regions = Regions(arrays["boxes"], features, arrays["scene"].astype(np.float32))
        return cls(regions, *arrays["size"].tolist())


def in_pixels(box: Floats, width: int, height: int) -> Box:
    x0, y0, x1, y1 = box.tolist()
    return round(x0 * width, 1), round(y0 * height, 1), round(x1 * width, 1), round(y1 * height, 1)
