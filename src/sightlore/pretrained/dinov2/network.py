"""Running DINOv2 on a picture of any shape."""

from collections.abc import Mapping
from functools import cached_property

import cv2
import numpy as np

from sightlore.common.arrays import Floats
from sightlore.common.cache import file_digest
from sightlore.common.reporting import Reporter
from sightlore.media.images import Picture
from sightlore.media.resizing import cut_patches
from sightlore.pretrained.checkpoint import Checkpoint
from sightlore.pretrained.runtime import OnnxModel, Runtime

RECIPE, LAYOUT = 1, 1  # see OWL-ViT's
MIN_SIDE = 6  # patches


class Dinov2Network:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self._checkpoint = checkpoint
        self.fingerprint = f"dinov2-{LAYOUT}-{file_digest(checkpoint.weights_file)[:16]}"
        self.model = OnnxModel(f"{self.fingerprint}-{RECIPE}", self._graph, runtime)

    def run(
        self, picture: Picture, patches: int, streams: int
    ) -> tuple[int, int, Mapping[str, Floats]]:
        """The rows and columns of about so many patches, and the graph's outputs."""
        density = (patches / picture.width / picture.height) ** 0.5
        rows, columns = (
            int(np.clip(round(side * density), MIN_SIDE, patches // MIN_SIDE))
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
        return rows, columns, self.model.runner(streams)(inputs)

    @cached_property
    def _positions(self) -> list[Floats]:
        """The published grid, in as many channels at a time as OpenCV takes."""
        with self._checkpoint.weights() as weights:
            flat = weights["embeddings.position_embeddings"][0, 1:]
        grid = flat.reshape(round(len(flat) ** 0.5), -1, flat.shape[1])
        return [np.ascontiguousarray(some) for some in np.split(grid, flat.shape[1] // 4, axis=2)]

    def _graph(self, quantised: bool, _: Reporter) -> bytes:
        from sightlore.pretrained.dinov2.graph import patch_graph

        with self._checkpoint.weights() as weights:
            return patch_graph(weights, self._checkpoint.config, quantised)
