"""The encoders that this process has open: one for each name and speed."""

import os
import threading

from sightlore.common.errors import SightloreError
from sightlore.common.files import stamp
from sightlore.common.reporting import Reporter
from sightlore.concepts.features.encoder import Encoder, SecondOpinion
from sightlore.pretrained.checkpoint import DINOV2, Checkpoint, find_checkpoint, find_siglip
from sightlore.pretrained.runtime import Runtime, choose_runtime

SECOND_OPINION = "google/siglip-base-patch16-224"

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
    from sightlore.pretrained.siglip.encoder import Siglip

    if (chosen := os.environ.get("SIGHTLORE_SECOND_OPINION")) == "off":
        return None
    try:
        checkpoint = find_siglip(chosen or SECOND_OPINION, reporter)
    except SightloreError:
        if chosen:
            raise
        reporter.note(
            f"Cannot download {SECOND_OPINION}, so no variant or kind is searched for by look. "
            "Connect and run again, or name its folder in SIGHTLORE_SECOND_OPINION."
        )
        return None
    return Siglip(checkpoint, choose_runtime(reporter), reporter)


def _create(checkpoint: Checkpoint, runtime: Runtime, fast: bool) -> Encoder:
    if checkpoint.kind == DINOV2:
        from sightlore.concepts.encoders.dinov2.encoder import Dinov2

        return Dinov2(checkpoint, runtime, fast)
    from sightlore.concepts.encoders.owlvit.encoder import OwlVit

    return OwlVit(checkpoint, runtime, fast)
