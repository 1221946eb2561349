"""The stroke network, SigLIP or both, as one encoder of symbols."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from sightlore.common.arrays import Floats
from sightlore.pretrained.siglip.graphs import WIDTH
from sightlore.shapes.fewshot.appearance import Specimen
from sightlore.shapes.fewshot.embedding import Embedder
from sightlore.shapes.fewshot.picture_embedding import PictureEmbedder
from sightlore.shapes.fewshot.views import View

Inputs = tuple[Floats | None, Image.Image | None]  # of one image, for each encoder


@dataclass(frozen=True)
class Encoders:
    """Their vectors are joined, so a similarity is a weighted mean of theirs."""

    strokes: Embedder | None
    view: View
    pictures: PictureEmbedder | None

    @property
    def names(self) -> list[str]:
        return ["strokes"] * bool(self.strokes) + ["siglip"] * bool(self.pictures)

    @property
    def stroke_width(self) -> int:
        return self.strokes.poses * self.strokes.network.width if self.strokes else 0

    @property
    def width(self) -> int:
        return self.stroke_width + WIDTH * bool(self.pictures)

    def prepare(self, specimen: Specimen) -> Inputs:
        return (
            self.view.of(specimen) if self.strokes else None,
            self.pictures.view(specimen) if self.pictures else None,
        )

    def embed(self, inputs: Sequence[Inputs]) -> Floats:
        weight, parts = self.pictures.weight if self.pictures else 0.0, []
        drawings, pictures = zip(*inputs, strict=True)
        if self.strokes:
            parts.append((1 - weight) ** 0.5 * self.strokes.embed(np.stack(drawings)))
        if self.pictures:
            parts.append(weight**0.5 * self.pictures.embed(pictures))
        return np.hstack(parts)
