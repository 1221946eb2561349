"""DINOv2 as an encoder."""

from collections.abc import Sequence

import numpy as np

from sightlore.common.reporting import Reporter
from sightlore.concepts.encoders.dinov2.feature_map import Dinov2Map
from sightlore.concepts.features.linear import Calibration, Linear
from sightlore.concepts.features.regions import Features
from sightlore.concepts.features.scales import Scales, TextScales
from sightlore.media.images import Picture
from sightlore.pretrained.checkpoint import Checkpoint
from sightlore.pretrained.dinov2.network import RECIPE, Dinov2Network
from sightlore.pretrained.runtime import Runtime

PATCHES, FAST_PATCHES = 640, 256
NO_MEANING = -12.0  # every word's logit, beside the objectness
# Its embeddings are stretched to the length of OWL-ViT's, so that much the same numbers suit.
SCALES = Scales(
    text=TextScales(objectness_weight=-0.25, bias=-0.6),
    l2_from_text=60.0,
    l2_from_scratch=20.0,
    l2_offset=900.0,
    l2_objectness=100.0,
    calibration=Calibration(1.45, -0.5),
    examples_middle=(0.3, -1.0),
    same_kind_cosine=0.45,
    regions_are_objects=False,
    scenery_cost=0.4,
)


class Dinov2:
    scales = SCALES

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, fast: bool) -> None:
        self._checkpoint, self._patches = checkpoint, FAST_PATCHES if fast else PATCHES
        self.name, self.side, self.recipe = checkpoint.name, 448, RECIPE
        self._network = Dinov2Network(checkpoint, runtime)
        self.fingerprint, self.network = self._network.fingerprint, self._network.model
        self.cache_key = f"{self.network.key}-{self._patches}"

    def prepare(self, streams: int, reporter: Reporter) -> None:
        self.network.session(streams, reporter)

    def encode(self, picture: Picture, *, streams: int) -> Dinov2Map:
        rows, columns, out = self._network.run(picture, self._patches, streams)
        return Dinov2Map(rows, columns, out["features"], out["attention"], out["scene"][0])

    def queries(
        self, nouns: Sequence[str], *, quick: bool = False, reporter: Reporter | None = None
    ) -> Linear:
        """No word means anything to it."""
        zeros = np.zeros((len(nouns), self._checkpoint.config["hidden_size"]))
        weights = Features.of(embeddings=zeros, offsets=zeros[:, 0], objectness=np.ones(len(nouns)))
        return Linear(weights.matrix.T, np.full(len(nouns), NO_MEANING))
