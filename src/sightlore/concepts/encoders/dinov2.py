"""DINOv2 as a region encoder. It has never seen a box, a label or a word."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image

from sightlore.common.arrays import Floats
from sightlore.common.cache import file_digest
from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.concepts.encoders.checkpoint import DINOV2, find_checkpoint
from sightlore.concepts.encoders.runtime import OnnxModel
from sightlore.concepts.encoders.segments import segment_regions
from sightlore.concepts.features.regions import Regions
from sightlore.media.images import Picture

if TYPE_CHECKING:
    from sightlore.concepts.encoders.onnx_graph import Graph

RECIPE, LAYOUT = 1, 1  # see `owlvit`
PATCHES, FAST_PATCHES = 640, 256
MIN_SIDE = 6  # patches
NO_MEANING = -12.0


class Dinov2:
    knows_objects = False

    def __init__(self, name: str, reporter: Reporter, fast: bool = False) -> None:
        self._checkpoint = find_checkpoint(name, DINOV2, reporter)
        self._network = OnnxModel(self._graph, reporter)
        self._patches = FAST_PATCHES if fast else PATCHES
        self.name, self.side = self._checkpoint.name, 448

    @cached_property
    def fingerprint(self) -> str:
        return f"dinov2-{LAYOUT}-{file_digest(self._checkpoint.weights_file)[:16]}"

    @cached_property
    def cache_key(self) -> str:
        return f"{self.fingerprint}-{RECIPE}-{self._network.precision}-{self._patches}"

    def encode(self, picture: Picture, *, streams: int) -> Regions:
        return segment_regions(*self.patch_features(picture, streams))

    def patch_features(self, picture: Picture, streams: int) -> tuple[Floats, Floats, Floats]:
        """Features (rows, columns, width), attention (rows, columns, heads), and the scene."""
        patch, density = (
            self._checkpoint.config["patch_size"],
            (self._patches / picture.width / picture.height) ** 0.5,
        )
        columns, rows = (
            int(np.clip(round(side * density), MIN_SIDE, self._patches // MIN_SIDE))
            for side in (picture.width, picture.height)
        )
        pixels = picture.pixels.resize((columns * patch, rows * patch), Image.Resampling.BICUBIC)
        patches = np.asarray(pixels).reshape(rows, patch, columns, patch * 3).swapaxes(1, 2)
        positions = np.dstack(
            [
                cv2.resize(some, (columns, rows), interpolation=cv2.INTER_AREA)
                for some in self._positions
            ]
        )
        inputs = {
            "patches": patches.reshape(rows * columns, -1),
            "positions": positions.reshape(rows * columns, -1),
        }
        features, scene, attention = self._network.session(self.cache_key, streams).run(
            None, inputs
        )
        return features.reshape(rows, columns, -1), attention.reshape(rows, columns, -1), scene[0]

    def queries(self, nouns: Sequence[str], *, quick: bool = False) -> Floats:
        """No word means anything to it."""
        weights = np.zeros((self._checkpoint.config["hidden_size"] + 3, len(nouns)), np.float32)
        weights[-2:] = [[1], [NO_MEANING]]
        return weights

    def add_regions(self, graph: "Graph", photo: str) -> tuple[str, str, str]:
        raise SightloreError(
            "ONNX has no way to cluster DINOv2's patches. Export a dataset, or learn with owlvit."
        )

    @cached_property
    def _positions(self) -> list[Floats]:
        """The published grid, in as many channels at a time as OpenCV takes."""
        with self._checkpoint.weights() as weights:
            flat = weights["embeddings.position_embeddings"][0, 1:]
        grid = flat.reshape(round(len(flat) ** 0.5), -1, flat.shape[1])
        return [np.ascontiguousarray(some) for some in np.split(grid, flat.shape[1] // 4, axis=2)]

    def _graph(self, quantised: bool) -> bytes:
        from sightlore.concepts.encoders.dinov2_graph import patch_graph

        with self._checkpoint.weights() as weights:
            return patch_graph(weights, self._checkpoint.config, quantised)
