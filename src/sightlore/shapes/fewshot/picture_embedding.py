"""Symbols as SigLIP sees them. It knows icons and signs, of which the stroke network saw none."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from PIL import Image

from sightlore.common.arrays import Floats
from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.pretrained.siglip.encoder import SIDE, Siglip, open_siglip
from sightlore.shapes.fewshot.appearance import CUTTINGS, PICTURES, PRINT, STROKES, Specimen
from sightlore.shapes.ink import close_up

# Its share of a similarity. Its cosines vary little, so an equal say takes more than half.
WEIGHTS = {STROKES: 0.7, CUTTINGS: 0.7, PRINT: 0.97, PICTURES: 1.0}


@dataclass(frozen=True)
class PictureEmbedder:
    fingerprint: str
    weight: float
    in_colour: bool  # or else it is shown the ink alone, black on white
    reporter: Reporter = field(default_factory=Reporter, compare=False, repr=False)

    def to_json(self) -> dict[str, object]:
        return {"fingerprint": self.fingerprint, "weight": self.weight, "in_colour": self.in_colour}

    def view(self, specimen: Specimen) -> Image.Image:
        if not self.in_colour:
            paper = 255 - 255 * close_up(specimen.ink, SIDE)
            return Image.fromarray(paper.astype(np.uint8)).convert("RGB")
        darkest, brightest = np.percentile(specimen.colours, [1, 99])
        if brightest - darkest < 2:
            darkest, brightest = specimen.colours.min(), specimen.colours.max()
        levels = (np.arange(256) - darkest) * 255 / max(brightest - darkest, 1)
        stretched = levels.clip(0, 255).astype(np.uint8)[specimen.colours]
        return Image.fromarray(stretched).resize((SIDE, SIDE), Image.Resampling.BICUBIC)

    def embed(self, views: Sequence[Image.Image]) -> Floats:
        return self._siglip.crops(views, np.tile([0.0, 0, 1, 1], (len(views), 1)), label="Encoding")

    @cached_property
    def _siglip(self) -> Siglip:
        siglip = open_siglip(self.reporter)
        if not siglip or siglip.fingerprint != self.fingerprint:
            raise SightloreError(
                "This recogniser needs the SigLIP that it was fitted with. Set "
                "SIGHTLORE_SECOND_OPINION as it was then, or fit it again."
            )
        return siglip
