"""A model's folder: `model.json`, its weights, its training configuration and its atlas."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import numpy as safetensors

from sightlore.common.errors import SightloreError
from sightlore.common.model_folder import MANIFEST, ModelFormat, read_part
from sightlore.common.reporting import Reporter
from sightlore.concepts.annotations import Annotations, annotations_from_bytes, annotations_to_bytes
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.detection.arrays import from_arrays, to_arrays
from sightlore.concepts.detection.detector import Detector
from sightlore.concepts.ensemble.settings import EnsembleSettings, StoredEnsemble, StoredStudent
from sightlore.concepts.records import (
    Agreement,
    BoxedPhoto,
    Concept,
    DroppedPhoto,
    DroppedPhrase,
    Estimate,
    Sense,
    Unlearned,
    Variant,
)
from sightlore.concepts.reports.review_queue import ReviewQueue

if TYPE_CHECKING:
    from sightlore.concepts.text.similarity import PhraseEmbeddings

FORMAT = ModelFormat("sightlore-concepts", 3, "sightlore learn")
ATLAS = "atlas.html"
CONFIG = "lesson.json"
_SMALL = (
    "{} is a small model, which only detects. Use the full model that it was distilled from, and "
    "distill that again after a change."
)


@dataclass(frozen=True)
class StoredModel:
    encoder: str
    fingerprint: str
    fast: bool
    concepts: list[Concept]
    detectors: list[Detector]  # one a concept
    dropped_photos: list[DroppedPhoto]
    unlearned: list[Unlearned]
    annotations: dict[str, Annotations]  # by the digest of a photo's content
    ensemble: StoredEnsemble | None
    second_opinion: str | None = None  # its fingerprint, if `detect` needs it
    student: StoredStudent | None = None  # if it is distilled

    def require_full(self, folder: Path) -> None:
        if self.student:
            raise SightloreError(_SMALL.format(folder))


def save(
    model: StoredModel, parts: dict[str, bytes], atlas: str, folder: Path, reporter: Reporter
) -> None:
    weights = safetensors.save(
        {
            f"{index}.{name}": np.ascontiguousarray(array, np.float32)
            for index, detector in enumerate(model.detectors)
            for name, array in to_arrays(detector).items()
        }
    )
    manifest = {
        "encoder": {
            "name": model.encoder,
            "fingerprint": model.fingerprint,
            "fast": model.fast,
            "second_opinion": model.second_opinion,
        },
        "concepts": [asdict(concept) for concept in model.concepts],
        "dropped_photos": [asdict(photo) for photo in model.dropped_photos],
        "unlearned": [asdict(each) for each in model.unlearned],
        "tuning": model.ensemble and asdict(model.ensemble.settings),
    }
    parts = parts | {"weights.safetensors": weights}
    if model.annotations:
        parts["annotations.json"] = annotations_to_bytes(model.annotations)
    if model.ensemble:
        parts["ensemble.safetensors"] = model.ensemble.weights
    if student := model.student:
        parts["student.onnx"] = student.graph
        manifest["distilled"] = {k: v for k, v in asdict(student).items() if k != "graph"}
    FORMAT.save(folder, manifest, parts, {ATLAS: atlas.encode(errors="replace")}, reporter)


def read(folder: Path) -> StoredModel:
    return FORMAT.read(folder, lambda manifest: _parse(manifest, folder))


def holds_full_model(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and FORMAT.read(folder, lambda m: "distilled" not in m)


def read_config(folder: Path) -> TrainingConfig:
    return FORMAT.read(folder, lambda manifest: _config(manifest, folder))


def read_for_review(folder: Path) -> tuple[StoredModel, TrainingConfig, ReviewQueue]:
    def parse(manifest: dict[str, Any]) -> tuple[StoredModel, TrainingConfig, ReviewQueue]:
        _require_full(manifest, folder)
        if manifest["version"] < 3:
            raise SightloreError(
                f"{folder} keeps no doubts of its photos. `sightlore revise` adds them."
            )
        queue = ReviewQueue.from_parts(
            *(read_part(folder, manifest[k]) for k in ("doubts", "unchecked"))
        )
        return _parse(manifest, folder), _config(manifest, folder), queue

    return FORMAT.read(folder, parse)


def _require_full(manifest: dict[str, Any], folder: Path) -> None:
    if "distilled" in manifest:
        raise SightloreError(_SMALL.format(folder))


def _config(manifest: dict[str, Any], folder: Path) -> TrainingConfig:
    try:
        config = TrainingConfig.from_bytes(read_part(folder, manifest["lesson"]))
    except (FileNotFoundError, KeyError, TypeError, ValueError):
        raise SightloreError(
            f"The model {folder} lacks a whole lesson-*.json, which lists its photos. It still "
            "detects; to revise it or export its photos, learn it again."
        ) from None
    return replace(config, annotations=_annotations(manifest, folder))


def _annotations(manifest: dict[str, Any], folder: Path) -> dict[str, Annotations]:
    name = manifest.get("annotations")
    return annotations_from_bytes(read_part(folder, name)) if name else {}


def read_phrase_embeddings(folder: Path) -> "PhraseEmbeddings":
    from sightlore.concepts.text.similarity import PhraseEmbeddings

    def parse(manifest: dict[str, Any]) -> PhraseEmbeddings:
        _require_full(manifest, folder)
        if manifest["version"] == 1:
            raise SightloreError(
                f"{folder} keeps no embeddings of its phrases. `sightlore revise` adds them."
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


def _parse(manifest: dict[str, Any], folder: Path) -> StoredModel:
    arrays = safetensors.load(read_part(folder, manifest["weights"]))
    stored = manifest["concepts"]
    concepts = [
        _concept(**each)
        for each in (map(_from_version_1, stored) if manifest["version"] == 1 else stored)
    ]
    detectors = [from_arrays(arrays, f"{index}.") for index in range(len(concepts))]
    counts = [len(d.variants.classifiers) + 1 if d.variants else 1 for d in detectors]
    if counts != [len(concept.variants) for concept in concepts]:
        raise ValueError("its variants do not match its weights")
    dropped = [DroppedPhoto(**photo) for photo in manifest["dropped_photos"]]
    encoder = manifest["encoder"]
    fast = manifest["version"] > 1 and encoder["fast"]
    unlearned, ensemble = [Unlearned(**each) for each in manifest.get("unlearned", [])], None
    if settings := manifest.get("tuning"):
        ensemble = StoredEnsemble(
            EnsembleSettings.from_json(settings), read_part(folder, manifest["ensemble"])
        )
    return StoredModel(
        encoder["name"],
        encoder["fingerprint"],
        fast,
        concepts,
        detectors,
        dropped,
        unlearned,
        _annotations(manifest, folder),
        ensemble,
        encoder.get("second_opinion"),
        _student(read_part(folder, manifest["student"]), **manifest["distilled"])
        if "distilled" in manifest
        else None,
    )


def _student(graph: bytes, width: int, height: int, agreement: Any) -> StoredStudent:
    estimate = agreement["estimate"] and Estimate(**agreement["estimate"])
    return StoredStudent(graph, width, height, Agreement(**agreement | {"estimate": estimate}))


def _concept(
    variants: Any,
    dropped: Any,
    dropped_photos: Any,
    senses: Any,
    parts: Any,
    estimate: Any = None,
    **rest: Any,
) -> Concept:
    return Concept(
        variants=[_variant(**variant) for variant in variants],
        dropped=[DroppedPhrase(**phrase) for phrase in dropped],
        dropped_photos=[DroppedPhoto(**photo) for photo in dropped_photos],
        senses=[Sense(**sense) for sense in senses],
        parts=[_variant(**part) for part in parts],
        estimate=estimate and Estimate(**estimate),
        **rest,
    )


def _variant(examples: Any, **rest: Any) -> Variant:
    boxed = [BoxedPhoto(**example | {"box": tuple(example["box"])}) for example in examples]
    return Variant(examples=boxed, **rest)
