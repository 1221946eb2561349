"""An ensemble over many photos, on threads."""

from collections.abc import Iterator, Sequence

import torch
from threadpoolctl import ThreadpoolController

from sightlore.common.errors import UnreadableImage
from sightlore.common.parallel import core_count, map_in_order, stream_count
from sightlore.common.reporting import Reporter
from sightlore.concepts.detection.labelling import NetworkOutputs
from sightlore.concepts.detection.objects import TunedBoxes
from sightlore.concepts.encoders.owlvit.encoder import OwlVit
from sightlore.concepts.ensemble.detector import Ensemble
from sightlore.concepts.ensemble.fusion import Labelled
from sightlore.concepts.ensemble.settings import TOKEN_HEAD
from sightlore.concepts.features.encoder import Encoder
from sightlore.media.images import PhotoInput, held_picture


def detect_all(
    ensemble: Ensemble, images: Sequence[PhotoInput], encoder: Encoder, reporter: Reporter
) -> Iterator[NetworkOutputs | UnreadableImage]:
    """One result an image, in order."""
    streams, pools = stream_count(len(images)), ThreadpoolController().select(user_api="openmp")
    if TOKEN_HEAD in ensemble.members and isinstance(encoder, OwlVit):
        encoder.token_network.session(streams, reporter)

    def detect(image: PhotoInput) -> NetworkOutputs | UnreadableImage:
        torch.get_num_threads()  # a thread's first call to PyTorch would undo the limit below
        try:
            with (
                held_picture(image) as picture,
                pools.limit(limits=max(1, core_count() // streams)),
            ):
                found = ensemble.detect(picture.pixels, encoder, streams)
        except UnreadableImage as error:
            return error
        tuned = by_concept(found, ensemble.settings.concepts)
        return NetworkOutputs(picture.width, picture.height, None, tuned)

    return reporter.track(map_in_order(detect, images, streams), "Detecting", len(images))


def by_concept(found: Labelled, concepts: Sequence[int]) -> TunedBoxes:
    own = {concept: found.where(found.labels == label) for label, concept in enumerate(concepts)}
    return {concept: (each.boxes, each.scores) for concept, each in own.items()}
