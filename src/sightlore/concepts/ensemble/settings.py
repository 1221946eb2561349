"""All of an ensemble but its networks. This module loads no PyTorch."""

from dataclasses import dataclass, field
from typing import Any

from sightlore.concepts.records import Agreement

TOKEN_HEAD, DENSE = "token_head", "dense"
TOKEN_SIDE = 768  # the most pixels of a tile's side that the token head sees


@dataclass(frozen=True)
class Tiling:
    side: int  # pixels that a tile's longer side is resized to, for the dense network
    across: float  # tile lengths in a photo's longer side; 1 for no tiles
    overlap: float  # of a tile
    photo_side: int  # the usual longer side of the photos learned from

    def lengths(self, longer_side: int) -> list[float]:
        """A tile's, in a photo's pixels. A far larger photo than those learned from may show the
        same scene more finely or a wider scene, so it has two."""
        same_scene, same_pixels = longer_side / self.across, self.photo_side / self.across
        return [same_scene, same_pixels][: 1 + (longer_side > 1.5 * self.photo_side)]


@dataclass(frozen=True)
class EnsembleSettings:
    concepts: list[int]  # which of the model's it finds; the lists below are in this order
    tiling: Tiling
    shares: dict[str, list[float]]  # by member: its weight in each concept's score
    slope: float  # the chance that a box is right is sigmoid(slope * (logit of score - middle))
    middles: list[float]
    nested: list[list[bool]]  # pairs of concepts that may share a box
    # By concept: the changes to its annotations since it was tuned in full, as a share of them.
    changed: list[float] = field(default_factory=list)
    stretch: float = 1.0  # of every box's sides, so that they are as large as a person draws them

    def pixels_needed(self, size: tuple[int, int]) -> int | None:
        """On each side of a photo of this size, or None for all that it has."""
        side = max(self.tiling.side, TOKEN_SIDE * (TOKEN_HEAD in self.shares))
        return None if self.tiling.lengths(max(size))[1:] else round(side * self.tiling.across)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "EnsembleSettings":
        fields: dict[str, Any] = stored | {"tiling": Tiling(**stored["tiling"])}
        return cls(**fields)


@dataclass(frozen=True)
class StoredEnsemble:
    settings: EnsembleSettings
    weights: bytes  # safetensors


@dataclass(frozen=True)
class StoredStudent:
    """What a small model has beside its ensemble, which is a dense network alone."""

    graph: bytes  # that network as ONNX, in 8 bits
    width: int  # of an input that suits its photos, for an export
    height: int
    agreement: Agreement
