"""A model's folder: `model.json`, its weights, its lesson and its atlas."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import numpy as safetensors

from sightlore.common.errors import SightloreError
from sightlore.common.model_folder import ModelFormat, read_part
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.detection.detector import Detector
from sightlore.concepts.records import (
    BoxedPhoto,
    Concept,
    DroppedPhoto,
    DroppedPhrase,
    Sense,
    Variant,
)

if TYPE_CHECKING:
    from sightlore.concepts.reports.similarity import PhraseEmbeddings

FORMAT = ModelFormat("sightlore-concepts", 2, "sightlore learn")
ATLAS = "atlas.html"


@dataclass(frozen=True)
class Learned:
    encoder: str
    fingerprint: str
    fast: bool
    concepts: list[Concept]
    detectors: list[Detector]  # one a concept
    dropped_photos: list[DroppedPhoto]


def save(learned: Learned, parts: dict[str, bytes], atlas: str, folder: Path) -> None:
    weights = safetensors.save(
        {
            f"{index}.{field.name}": np.ascontiguousarray(getattr(detector, field.name), np.float32)
            for index, detector in enumerate(learned.detectors)
            for field in fields(Detector)
        }
    )
    facts = {
        "encoder": {
            "name": learned.encoder,
            "fingerprint": learned.fingerprint,
            "fast": learned.fast,
        },
        "concepts": [asdict(concept) for concept in learned.concepts],
        "dropped_photos": [asdict(photo) for photo in learned.dropped_photos],
    }
    parts = parts | {"weights.safetensors": weights}
    FORMAT.save(folder, facts, parts, {ATLAS: atlas.encode(errors="replace")})


def read(folder: Path) -> Learned:
    return FORMAT.read(folder, lambda manifest: _parse(manifest, folder))


def read_config(folder: Path) -> TrainingConfig:
    def parse(manifest: dict[str, Any]) -> TrainingConfig:
        try:
            return TrainingConfig.from_bytes(read_part(folder, manifest["lesson"]))
        except (FileNotFoundError, KeyError, TypeError, ValueError):
            raise SightloreError(
                f"The model {folder} lacks a whole lesson file, which lists its photos. It still "
                "detects; to revise it or export its photos, learn it again."
            ) from None

    return FORMAT.read(folder, parse)


def read_phrase_embeddings(folder: Path) -> "PhraseEmbeddings":
    from sightlore.concepts.reports.similarity import PhraseEmbeddings

    def parse(manifest: dict[str, Any]) -> PhraseEmbeddings:
        if manifest["version"] == 1:
            raise SightloreError(
                f"{folder} keeps no looks of its phrases. `sightlore revise` adds them."
            )
        return PhraseEmbeddings.from_parts(
            *(read_part(folder, manifest[k]) for k in ("looks", "mentions"))
        )

    return FORMAT.read(folder, parse)


def _from_version_1(concept: dict[str, Any]) -> dict[str, Any]:
    from sightlore.concepts.text.kinds import PLAIN, kind_of
    from sightlore.concepts.text.words import Term

    term, variants = Term.parse(concept["name"]), enumerate(concept["variants"])
    kinded = [each | {"kind": kind_of(term, each["name"]) if k else PLAIN} for k, each in variants]
    return concept | {"variants": kinded, "parts": []}


def _parse(manifest: dict[str, Any], folder: Path) -> Learned:
    arrays = safetensors.load(read_part(folder, manifest["weights"]))
    stored = manifest["concepts"]
    concepts = [
        _concept(**each)
        for each in (map(_from_version_1, stored) if manifest["version"] == 1 else stored)
    ]
    detectors = [
        Detector(**{k.partition(".")[2]: v for k, v in arrays.items() if k.startswith(f"{index}.")})
        for index in range(len(concepts))
    ]
    if any(d.variant_count != len(c.variants) for c, d in zip(concepts, detectors, strict=True)):
        raise ValueError("its variants do not match its weights")
    dropped = [DroppedPhoto(**photo) for photo in manifest["dropped_photos"]]
    encoder = manifest["encoder"]
    fast = manifest["version"] > 1 and encoder["fast"]
    return Learned(encoder["name"], encoder["fingerprint"], fast, concepts, detectors, dropped)


def _concept(
    variants: Any, dropped: Any, dropped_photos: Any, senses: Any, parts: Any, **rest: Any
) -> Concept:
    return Concept(
        variants=[_variant(**variant) for variant in variants],
        dropped=[DroppedPhrase(**phrase) for phrase in dropped],
        dropped_photos=[DroppedPhoto(**photo) for photo in dropped_photos],
        senses=[Sense(**sense) for sense in senses],
        parts=[_variant(**part) for part in parts],
        **rest,
    )


def _variant(examples: Any, **rest: Any) -> Variant:
    boxed = [BoxedPhoto(**example | {"box": tuple(example["box"])}) for example in examples]
    return Variant(examples=boxed, **rest)
