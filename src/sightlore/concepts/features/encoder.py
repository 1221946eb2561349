"""What the pipeline asks of an encoder, the only part of it that reads pixels."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from PIL import Image

from sightlore.common.arrays import Bools, Floats
from sightlore.common.reporting import Reporter
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.features.scales import Scales
from sightlore.media.images import Picture


@dataclass(frozen=True)
class Proposals:
    """Boxes that may hold an object, from any origin: a feature map, a tile, a head or a person."""

    boxes: Floats  # (proposals, 4), xyxy as fractions of the photo
    # (proposals, tokens): what a feature map made each from. Only that map can read these.
    masks: Bools | None = None


class FeatureMap(Protocol):
    """One pass of an encoder over a photo."""

    def propose(self) -> Proposals:
        """The likeliest object first."""

    def describe(self, proposals: Proposals) -> Regions:
        """A region for each, with the same box."""


class Encoder(Hashable, Protocol):
    """One is shared by all of a process's models and threads, so it keeps no reporter."""

    name: str  # opens it again: a short name, a name on the hub, or a folder
    side: int  # pixels that a photo's sides need to have, at most
    recipe: int  # changes whenever the same weights would give a photo other regions
    scales: Scales

    @property
    def fingerprint(self) -> str:
        """Equal for encoders whose features mean the same, on any runtime."""

    @property
    def cache_key(self) -> str:
        """Equal for encoders whose features are the same."""

    def prepare(self, streams: int, reporter: Reporter) -> None:
        """Do now, and report, the slow set-up that the first `encode` would do in silence."""

    def encode(self, picture: Picture, *, streams: int) -> FeatureMap:
        """Safe to call from `streams` threads at once, which then share the cores."""

    def queries(
        self, nouns: Sequence[str], *, quick: bool = False, reporter: Reporter | None = None
    ) -> Linear:
        """A zero-shot classifier of regions for each noun. `quick` is for long lists."""


class SecondOpinion(Protocol):
    """An encoder of crops and phrases, whose embeddings have length one."""

    fingerprint: str

    def crops(
        self, photos: Sequence[Path | bytes | Image.Image], windows: Floats, *, keep: bool = True
    ) -> Floats:
        """(photos, width). `windows` are (photos, 4), as fractions. With `keep` they are cached."""

    def phrases(self, texts: Sequence[str]) -> Floats: ...
