"""An ensemble or a student over many photos, on threads. This module loads no PyTorch."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from PIL import Image

from sightlore.common.arrays import Floats, namespace
from sightlore.common.errors import UnreadableImage
from sightlore.common.parallel import map_in_order, stream_count
from sightlore.common.reporting import Reporter
from sightlore.concepts.detection.labelling import NetworkOutputs
from sightlore.concepts.detection.objects import TunedBoxes
from sightlore.concepts.ensemble.fusion import Candidates, Labelled
from sightlore.concepts.ensemble.settings import EnsembleSettings
from sightlore.concepts.ensemble.tiles import detect_in_tiles
from sightlore.media.images import PhotoInput, held_picture
from sightlore.media.resizing import crop, resize
from sightlore.nn.sizes import input_size

# A tile's pixels, and its height and width as fractions of a whole tile's side, to its boxes.
DetectTile = Callable[[Image.Image, Floats], Labelled]


def detect_all(
    open_detector: Callable[[int], DetectTile],
    settings: EnsembleSettings,
    images: Sequence[PhotoInput],
    reporter: Reporter,
) -> Iterator[NetworkOutputs | UnreadableImage]:
    """One result an image, in order. `open_detector` is told how many threads will call it."""
    streams = stream_count(len(images))
    detect_tile = open_detector(streams)

    def detect(image: PhotoInput) -> NetworkOutputs | UnreadableImage:
        try:
            with held_picture(image, at_least=settings.pixels_needed) as picture:
                found = detect_in_tiles(
                    np.array(picture.pixels.size, float),
                    settings.tiling,
                    lambda tile, length: detect_tile(*cut_tile(picture.pixels, tile, length)),
                )
        except UnreadableImage as error:
            return error
        tuned = by_concept(found, settings.concepts)
        return NetworkOutputs(picture.width, picture.height, None, tuned)

    return reporter.track(map_in_order(detect, images, streams), "Detecting", len(images))


def cut_tile(image: Image.Image, tile: Floats, length: Floats) -> tuple[Image.Image, Floats]:
    """What a `DetectTile` takes. An export traces this."""
    xp = namespace(tile)
    return crop(image, xp.astype(tile, xp.int64)), xp.flip(tile[2:] - tile[:2]) / length


def dense_candidates(
    network: Callable[[np.ndarray], Sequence[Floats]], image: Image.Image, shape: Floats, side: int
) -> Candidates:
    xp, size = namespace(shape), input_size(shape * side)
    boxes, scores = network(resize(image, size))
    sides = xp.astype(xp.tile(xp.flip(size), (2,)), xp.float32)
    return Candidates(xp.clip(boxes / sides, 0.0, 1.0), scores)


def by_concept(found: Labelled, concepts: Sequence[int]) -> TunedBoxes:
    own = {concept: found.where(found.labels == label) for label, concept in enumerate(concepts)}
    return {concept: (each.boxes, each.scores) for concept, each in own.items()}
