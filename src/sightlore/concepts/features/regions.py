"""What an encoder gives for a photo. Everything that is learned is linear in these numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from safetensors import numpy as safetensors

from sightlore.common.arrays import Floats, Ints, namespace, unit
from sightlore.concepts.features.linear import Linear


@dataclass(frozen=True)
class Features:
    """What describes regions. The fields share one matrix, so that a classifier is one product.

    Their order is known here alone. Stored classifiers depend on it.
    """

    matrix: Floats  # (..., width)

    @classmethod
    def of(cls, *, embeddings: Floats, offsets: Floats, objectness: Floats) -> "Features":
        fields = [embeddings, offsets[..., None], objectness[..., None]]
        return cls(namespace(embeddings).concat(fields, axis=-1))

    @property
    def embeddings(self) -> Floats:
        return self.matrix[..., :-2]

    @property
    def offsets(self) -> Floats:
        """What every class's logit gains: OWL-ViT's own shift, or DINOv2's log size."""
        return self.matrix[..., -2]

    @property
    def objectness(self) -> Floats:
        """The logit of being any object."""
        return self.matrix[..., -1]

    @property
    def appearance(self) -> Floats:
        """The embedding with its offset, at length one: for comparing regions by cosine."""
        return unit(self.matrix[..., :-1])

    @property
    def width(self) -> int:
        return int(self.matrix.shape[-1])

    @property
    def appearance_width(self) -> int:
        return self.width - 1

    def __getitem__(self, rows: Any) -> "Features":
        return Features(self.matrix[rows])

    def logits(self, classifier: Linear) -> Floats:
        return classifier(self.matrix)


def per_feature(
    width: int, *, embedding: float = 0, offset: float = 0, objectness: float = 0
) -> Floats:
    """(width,): a number for each feature, such as its weight or its penalty."""
    features = Features(np.full(width, embedding, np.float32))
    features.offsets[...], features.objectness[...] = offset, objectness
    return features.matrix


@dataclass(frozen=True)
class Regions:
    """One photo's: one or more, the likeliest object first."""

    boxes: Floats  # (regions, 4), xyxy as fractions of the photo
    features: Features
    scene: Floats  # (scene width,), which describes the whole photo

    def take(self, rows: Ints) -> "Regions":
        xp = namespace(self.boxes)
        features = Features(xp.take(self.features.matrix, rows, axis=0))
        return Regions(xp.take(self.boxes, rows, axis=0), features, self.scene)

    def logits(self, classifier: Linear) -> Floats:
        return self.features.logits(classifier)


def in_context(features: Features, scenes: Floats) -> Floats:
    """What variants are told apart by: appearance, and the scene of all or of each."""
    xp, appearance = namespace(scenes), features.appearance
    joined: Floats = xp.concat([appearance, xp.zeros_like(appearance[:, :1]) + scenes], axis=1)
    return joined


@dataclass(frozen=True)
class EncodedPhoto:
    """A photo's regions with its upright size, as the cache and the index keep them."""

    regions: Regions
    width: int
    height: int

    def to_bytes(self) -> bytes:
        """Embeddings take a byte a number, with a step for each region."""
        features = self.regions.features
        steps = np.maximum(abs(features.embeddings).max(axis=1), 1e-6) / 127
        rest = np.stack([steps, features.offsets, features.objectness], axis=1)
        levels = np.rint(features.embeddings / steps[:, None])
        return safetensors.save(
            {
                "boxes": np.ascontiguousarray(self.regions.boxes, np.float32),
                "looks": np.ascontiguousarray(levels, np.int8),
                "rest": np.ascontiguousarray(rest, np.float32),
                "scene": np.ascontiguousarray(self.regions.scene, np.float16),
                "size": np.array([self.width, self.height]),
            }
        )

    @classmethod
    def from_bytes(cls, stored: bytes) -> "EncodedPhoto":
        arrays = safetensors.load(stored)
        steps, offsets, objectness = arrays["rest"].T
        embeddings = arrays["looks"] * steps[:, None]
        features = Features.of(embeddings=embeddings, offsets=offsets, objectness=objectness)
        regions = Regions(arrays["boxes"], features, arrays["scene"].astype(np.float32))
        return cls(regions, *arrays["size"].tolist())
