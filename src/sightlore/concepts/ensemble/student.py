"""A distilled model's detector: the dense network alone, in 8 bits. It needs no PyTorch."""

from functools import cache, partial
from typing import Any

import numpy as np
from PIL import Image

from sightlore.common.arrays import Floats
from sightlore.common.errors import SightloreError
from sightlore.common.parallel import core_count
from sightlore.concepts.detection.objects import FEWEST_CANDIDATES
from sightlore.concepts.ensemble.fusion import (
    FAINT,
    Candidates,
    Labelled,
    decide,
    suppress_by_label,
)
from sightlore.concepts.ensemble.inference import DetectTile, dense_candidates
from sightlore.concepts.ensemble.settings import EnsembleSettings
from sightlore.pretrained.runtime import CPU, open_session


class Student:
    def __init__(self, settings: EnsembleSettings, graph: bytes) -> None:
        self.settings, self._graph = settings, graph
        self._session = cache(self._open)

    def detector(self, streams: int, min_score: float = 0) -> DetectTile:
        session = self._session(max(1, core_count() // streams))
        return partial(self._detect_tile, session=session, min_score=min_score)

    def _detect_tile(
        self, image: Image.Image, shape: Floats, *, session: Any, min_score: float
    ) -> Labelled:
        def network(pixels: np.ndarray) -> Any:
            return session.run(None, {"pixels": pixels})

        candidates = dense_candidates(network, image, shape, self.settings.tiling.side)
        return decide(distinct_boxes(candidates, min_score), self.settings)

    def _open(self, threads: int) -> Any:
        try:
            return open_session(self._graph, CPU, threads)
        except Exception as error:  # ONNX Runtime's errors share no class
            raise SightloreError(
                f"ONNX Runtime cannot run this small model ({str(error)[:200]}). Upgrade "
                "onnxruntime, or run `sightlore distill` again."
            ) from None


def distinct_boxes(candidates: Candidates, min_score: float) -> Labelled:
    """With no least score, each concept also keeps its best few, however faint."""
    likeliest = candidates.likeliest()
    wanted = likeliest.scores >= (min_score or FAINT)
    if not min_score:
        wanted |= (-likeliest.scores).argsort(axis=0).argsort(axis=0) < FEWEST_CANDIDATES
    rows, labels = np.nonzero(wanted)
    return suppress_by_label(Labelled(likeliest.boxes[rows], likeliest.scores[wanted], labels))
