"""DINOv2 as an encoder."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from sightlore.common.arrays import Floats
from sightlore.common.cache import file_digest
from sightlore.common.reporting import Reporter
from sightlore.concepts.encoders.dinov2.feature_map import Dinov2Map
from sightlore.concepts.features.linear import Calibration, Linear
from sightlore.concepts.features.regions import Features
from sightlore.concepts.features.scales import Scales, TextScales
from sightlore.media.images import Picture
from sightlore.media.resizing import cut_patches
from sightlore.pretrained.checkpoint import Checkpoint
from sightlore.pretrained.runtime import OnnxModel, Runtime

RECIPE, LAYOUT = 1, 1  # see OWL-ViT's
PATCHES, FAST_PATCHES = 640, 256
MIN_SIDE = 6  # patches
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
        self.fingerprint = f"dinov2-{LAYOUT}-{file_digest(checkpoint.weights_file)[:16]}"
        self.network = OnnxModel(f"{self.fingerprint}-{RECIPE}", self._graph, runtime)
        self.cache_key = f"{self.network.key}-{self._patches}"

    def prepare(self, streams: int, reporter: Reporter) -> None:
        self.network.session(streams, reporter)

    def encode(self, picture: Picture, *, streams: int) -> Dinov2Map:
        density = (self._patches / picture.width / picture.height) ** 0.5
        rows, columns = (
            int(np.clip(round(side * density), MIN_SIDE, self._patches // MIN_SIDE))
            for side in (picture.height, picture.width)
        )
        patch = self._checkpoint.config["patch_size"]
        positions = [
            cv2.resize(some, (columns, rows), interpolation=cv2.INTER_AREA)
            for some in self._positions
        ]
        inputs = {
            "patches": cut_patches(picture.pixels, np.array([rows, columns]), patch),
            "positions": np.dstack(positions).reshape(rows * columns, -1),
        }
        out = self.network.runner(streams)(inputs)
        return Dinov2Map(rows, columns, out["features"], out["attention"], out["scene"][0])

    def queries(
        self, nouns: Sequence[str], *, quick: bool = False, reporter: Reporter | None = None
    ) -> Linear:
        """No word means anything to it."""
        zeros = np.zeros((len(nouns), self._checkpoint.config["hidden_size"]))
        weights = Features.of(embeddings=zeros, offsets=zeros[:, 0], objectness=np.ones(len(nouns)))
        return Linear(weights.matrix.T, np.full(len(nouns), NO_MEANING))

    @cached_property
    def _positions(self) -> list[Floats]:
        """The published grid, in as many channels at a time as OpenCV takes."""
        with self._checkpoint.weights() as weights:
            flat = weights["embeddings.position_embeddings"][0, 1:]
        grid = flat.reshape(round(len(flat) ** 0.5), -1, flat.shape[1])
        return [np.ascontiguousarray(some) for some in np.split(grid, flat.shape[1] // 4, axis=2)]

    def _graph(self, quantised: bool, _: Reporter) -> bytes:
        from sightlore.concepts.encoders.dinov2.graph import patch_graph

        with self._checkpoint.weights() as weights:
            return patch_graph(weights, self._checkpoint.config, quantised)
