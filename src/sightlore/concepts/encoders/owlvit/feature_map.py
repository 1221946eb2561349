"""From OWL-ViT's output tokens to regions. Each token brings its own box."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from safetensors import numpy as safetensors

from sightlore.common.arrays import Floats, namespace
from sightlore.common.boxes import iou
from sightlore.concepts.features.encoder import Proposals
from sightlore.concepts.features.regions import Features, Regions

KEPT_REGIONS = 64
RANK_PENALTY = 0.5  # in logits, for each unit of log rank


@dataclass(frozen=True)
class Tokens:
    """All of an image's, with what the heads are given, so that they can be tuned."""

    hidden: Floats  # (tokens, the tower's width)
    features: Floats  # a `Features.matrix`
    priors: Floats  # (tokens, 4), which the box head adds to its logits
    boxes: Floats  # (tokens, 4), as the published head has them
    extent: Floats

    def to_bytes(self) -> bytes:
        halved = {
            "hidden": self.hidden.astype(np.float16),
            "features": self.features.astype(np.float16),
        }
        return safetensors.save(vars(self) | halved)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Tokens":
        return cls(**safetensors.load(stored))


@dataclass(frozen=True)
class OwlVitMap:
    """Tokens come most attended first. A text's logit is `(embedding . text + shift) * scale`."""

    centres_and_sizes: Floats  # (tokens, 4), as fractions of the full grid
    embeddings: Floats  # (tokens, width)
    shifts: Floats  # (tokens, 1)
    scales: Floats  # (tokens, 1)
    scene: Floats
    extent: Floats  # (2,): the part of the full grid's width and height that the photo covers
    broad_nouns: Floats  # (nouns, width); OWL-ViT has no objectness, so the best of them stands in

    def propose(self) -> Proposals:
        xp, tokens = namespace(self.scene), self.every_region
        ranks = xp.cumulative_sum(xp.ones_like(tokens.features.objectness))
        # Attention speaks for objects that no broad noun fits.
        promise = tokens.features.objectness - RANK_PENALTY * xp.log(ranks)
        kept = xp.argsort(-promise)[:KEPT_REGIONS]
        masks = xp.take(ranks, kept)[:, None] == ranks
        return Proposals(xp.take(tokens.boxes, kept, axis=0), masks)

    def describe(self, proposals: Proposals) -> Regions:
        """A box from elsewhere takes the features of the token whose own box fits it best."""
        xp, tokens = namespace(self.scene), self.every_region
        fit = iou(proposals.boxes, tokens.boxes) if proposals.masks is None else proposals.masks
        own = tokens.take(xp.argmax(xp.astype(fit, xp.float32), axis=1))
        return Regions(proposals.boxes, own.features, self.scene)

    @cached_property
    def every_region(self) -> Regions:
        xp = namespace(self.scene)
        # Not a matrix product: BLAS would start threads to compete with the other streams.
        best_noun = xp.max(
            xp.vecdot(self.embeddings[:, None, :], xp.asarray(self.broad_nouns)), axis=1
        )
        shifts, scales = self.shifts[:, 0], self.scales[:, 0]
        features = Features.of(
            embeddings=self.embeddings * self.scales,
            offsets=shifts * scales,
            objectness=(best_noun + shifts) * scales,
        )
        centre = self.centres_and_sizes[:, :2] / self.extent
        half = self.centres_and_sizes[:, 2:] / self.extent / 2
        boxes = xp.clip(xp.concat([centre - half, centre + half], axis=1), 0.0, 1.0)
        return Regions(boxes, features, self.scene)


def text_weights(embeddings: Floats) -> Floats:
    """(features, texts): the weights under which a region has OWL-ViT's own logit for each text."""
    ones = np.ones(len(embeddings), np.float32)
    return Features.of(embeddings=embeddings, offsets=ones, objectness=0 * ones).matrix.T
