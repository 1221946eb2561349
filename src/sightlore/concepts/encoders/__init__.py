"""Region encoders: the only part of the pipeline that looks at pixels."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from sightlore.common.arrays import Floats
from sightlore.common.reporting import Reporter
from sightlore.concepts.features.regions import Regions
from sightlore.media.images import Picture

if TYPE_CHECKING:
    from sightlore.concepts.encoders.onnx_graph import Graph


class Encoder(Protocol):
    name: str  # opens it again: a short name, a name on the hub, or a folder
    side: int  # pixels that a photo's sides need to have, at most
    knows_objects: bool  # or else its regions are also groups, and things with their surroundings

    @property
    def fingerprint(self) -> str:
        """Equal for encoders whose features mean the same, on any runtime."""

    @property
    def cache_key(self) -> str:
        """Equal for encoders whose features are the same."""

    def encode(self, picture: Picture, *, streams: int) -> Regions:
        """Safe to call from `streams` threads at once, which then share the cores."""

    def queries(self, nouns: Sequence[str], *, quick: bool = False) -> Floats:
        """StateDict (features + 1, nouns) that score regions. `quick` is for long lists."""

    def add_regions(self, graph: "Graph", photo: str) -> tuple[str, str, str]:
        """`encode` as ONNX nodes. Returns the names of the boxes, the features and the scene."""


def open_encoder(name: str, reporter: Reporter, fast: bool = False) -> Encoder:
    """A `fast` one looks at fewer patches. Its features mean the same."""
    from sightlore.concepts.encoders.checkpoint import is_dinov2
    from sightlore.concepts.encoders.owlvit import OwlVit

    if not is_dinov2(name):
        return OwlVit(name, reporter, fast)
    from sightlore.concepts.encoders.dinov2 import Dinov2

    return Dinov2(name, reporter, fast)
