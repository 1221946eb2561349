"""The examples' ink, which a model keeps so that it can learn to find them on pages."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from sightlore.shapes.fewshot.appearance import Specimen
from sightlore.shapes.ink import as_bytes

LONGEST, MOST_A_CLASS = 160, 20


@dataclass(frozen=True)
class Cutout:
    label: str
    png: bytes

    @classmethod
    def of(cls, label: str, specimen: Specimen) -> "Cutout":
        ink = specimen.cropped
        size = np.ceil(np.array(ink.shape[::-1]) * min(1, LONGEST / max(ink.shape))).astype(int)
        small = cv2.resize(ink, size.tolist(), interpolation=cv2.INTER_AREA)
        return cls(label, cv2.imencode(".png", as_bytes(small / small.max()))[1].tobytes())

    @property
    def ink(self) -> np.ndarray:
        return np.asarray(cv2.imdecode(np.frombuffer(self.png, np.uint8), cv2.IMREAD_GRAYSCALE))


def the_first_of_each(cutouts: Iterable[Cutout]) -> tuple[Cutout, ...]:
    seen, kept = Counter[str](), []
    for cutout in cutouts:
        seen[cutout.label] += 1
        kept += [cutout] * (seen[cutout.label] <= MOST_A_CLASS)
    return tuple(kept)
