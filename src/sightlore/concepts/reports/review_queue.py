"""Which photos are most worth checking: doubtful, varied, and showing the rarer concepts."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from safetensors import numpy as safetensors

from sightlore.common.arrays import Floats

BOXES_SEEN = 5  # added to a concept's count of boxes, so that its first is not worth everything
REDUNDANCY = 0.8  # what a photo loses if its scene is just like a checked one's


@dataclass(frozen=True)
class ReviewQueue:
    names: list[str]  # the photos that are not complete
    expected: Floats  # (photos, concepts): about how many objects each has
    doubt: Floats  # (photos, concepts): the variance of that
    scenes: Floats  # (photos, dimensions), of length one
    checked: Floats  # the scenes of the complete photos

    def best(self, count: int, boxes: Sequence[int]) -> list[tuple[str, int]]:
        """Each with the concept that it would help most. `boxes` counts those drawn of each."""
        known, chosen = np.array(boxes, float) + BOXES_SEEN, list[tuple[str, int]]()
        nearest = (self.scenes @ self.checked.T).max(axis=1, initial=0)
        # The root, since the tenth box of a photo teaches less than the first.
        gains, is_open = np.sqrt(4 * self.doubt + self.expected / 4), np.ones(len(self.names), bool)
        for _ in range(min(count, len(self.names))):
            worth = gains / np.sqrt(known)
            merit = (worth.sum(axis=1) + 1e-6) * (1 - REDUNDANCY * nearest)
            photo = int(np.where(is_open, merit, -np.inf).argmax())
            chosen.append((self.names[photo], int(worth[photo].argmax())))
            is_open[photo], known = False, known + self.expected[photo]
            nearest = np.maximum(nearest, self.scenes @ self.scenes[photo])
        return chosen

    def to_parts(self) -> dict[str, bytes]:
        arrays = {
            k: np.ascontiguousarray(v, np.float16) for k, v in vars(self).items() if k != "names"
        }
        return {
            "doubts.safetensors": safetensors.save(arrays),
            "unchecked.json": json.dumps(self.names).encode(),
        }

    @classmethod
    def from_parts(cls, doubts: bytes, names: bytes) -> "ReviewQueue":
        return cls(
            json.loads(names),
            **{k: v.astype(np.float32) for k, v in safetensors.load(doubts).items()},
        )
