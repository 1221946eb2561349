"""The encoders that this process has open: one for each name and speed."""

import threading

from sightlore.common.files import stamp
from sightlore.common.reporting import Reporter
from sightlore.concepts.features.encoder import Encoder, SecondOpinion
from sightlore.pretrained.checkpoint import DINOV2, Checkpoint, find_checkpoint
from sightlore.pretrained.runtime import Runtime, choose_runtime

# Each with what it was opened from. When that changes, the new encoder takes the old one's place.
_OPEN: dict[tuple[str, bool], tuple[object, Encoder]] = {}
_LOCK = threading.Lock()


def open_encoder(name: str, reporter: Reporter, fast: bool = False) -> Encoder:
    """A `fast` one encodes fewer patches. Its features mean the same."""
    checkpoint, runtime = find_checkpoint(name, reporter), choose_runtime(reporter)
    key, origin = (checkpoint.name, fast), (stamp(checkpoint.weights_file), runtime)
    with _LOCK:
        if key not in _OPEN or _OPEN[key][0] != origin:
            _OPEN[key] = origin, _create(checkpoint, runtime, fast)
        return _OPEN[key][1]


def open_second_opinion(reporter: Reporter) -> SecondOpinion | None:
    """None if it is turned off, or if the usual one cannot be fetched."""
    from sightlore.pretrained.siglip.encoder import open_siglip

    return open_siglip(reporter, "no variant or kind is searched for by look")


def _create(checkpoint: Checkpoint, runtime: Runtime, fast: bool) -> Encoder:
    if checkpoint.kind == DINOV2:
        from sightlore.concepts.encoders.dinov2.encoder import Dinov2

        return Dinov2(checkpoint, runtime, fast)
    from sightlore.concepts.encoders.owlvit.encoder import OwlVit

    return OwlVit(checkpoint, runtime, fast)
