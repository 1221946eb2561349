"""A model's folder: `model.json`, its weights, its lesson and its atlas."""

import hashlib
import json
import os
import re
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import numpy as safetensors

from sightlore.concepts.detector import Detector
from sightlore.concepts.lesson import Lesson
from sightlore.concepts.records import (
    BoxedPhoto,
    Concept,
    DroppedPhoto,
    DroppedPhrase,
    Sense,
    Variant,
)
from sightlore.errors import SightloreError
from sightlore.files import UNFINISHED, write_whole

FORMAT = "sightlore-concepts"
VERSION = 1
MANIFEST = "model.json"
ATLAS = "atlas.html"
_PARTS = re.compile(r"(weights-[0-9a-f]{16}\.safetensors|lesson-[0-9a-f]{16}\.json)")


@dataclass(frozen=True)
class Learned:
    encoder: str
    fingerprint: str
    concepts: list[Concept]
    detectors: list[Detector]  # one a concept
    dropped_photos: list[DroppedPhoto]


def check_replaceable(folder: Path) -> None:
    """Raise unless a model can be written at `folder` with nothing but an old model lost."""
    if folder.exists() and _manifest(folder) is None and not _is_vacant(folder):
        raise SightloreError(
            f"{folder} exists and is not a Sightlore model, so it is left alone. "
            "Choose another place with --out."
        )
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise SightloreError(f"Cannot write in {nearest}. Choose another place with --out.")


def save(learned: Learned, lesson: bytes, atlas: str, folder: Path) -> None:
    """Parts are named by their content, so replacing the manifest replaces the model at once."""
    check_replaceable(folder)
    weights = safetensors.save(
        {
            f"{index}.{field.name}": np.ascontiguousarray(getattr(detector, field.name), np.float32)
            for index, detector in enumerate(learned.detectors)
            for field in fields(Detector)
        }
    )
    weights_name, lesson_name = (
        f"weights-{_hash(weights)}.safetensors",
        f"lesson-{_hash(lesson)}.json",
    )
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "encoder": {"name": learned.encoder, "fingerprint": learned.fingerprint},
        "weights": weights_name,
        "lesson": lesson_name,
        "concepts": [asdict(concept) for concept in learned.concepts],
        "dropped_photos": [asdict(photo) for photo in learned.dropped_photos],
    }
    write_whole(
        {
            folder / weights_name: weights,
            folder / lesson_name: lesson,
            folder / MANIFEST: json.dumps(manifest).encode(),
            folder / ATLAS: atlas.encode(errors="replace"),
        }
    )
    for file in folder.iterdir():
        if _is_leftover(file) and file.name not in (weights_name, lesson_name):
            file.unlink(missing_ok=True)


def read(folder: Path) -> Learned:
    if not (folder / MANIFEST).is_file():
        problem = "is not a Sightlore model" if folder.exists() else "does not exist"
        raise SightloreError(f"{folder} {problem}. Name a folder that `sightlore learn` made.")
    damaged = f"The model {folder} is damaged ({{}}). Restore it from a copy, or learn it again."
    if (manifest := _manifest(folder)) is None:
        raise SightloreError(damaged.replace("{}", f"{MANIFEST} is not a model's"))
    try:
        if manifest["version"] > VERSION:
            raise SightloreError(
                f"The model {folder} has format {manifest['version']}, and this Sightlore reads "
                f"up to {VERSION}. Upgrade Sightlore."
            )
        return _parse(manifest, folder)
    except (FileNotFoundError, KeyError, TypeError, ValueError) as error:
        raise SightloreError(damaged.replace("{}", str(error))) from None


def read_lesson(folder: Path) -> Lesson:
    try:
        return Lesson.from_bytes(_read_part(folder, (_manifest(folder) or {})["lesson"]))
    except (FileNotFoundError, KeyError, TypeError, ValueError):
        raise SightloreError(
            f"The model {folder} lacks a whole lesson file, which lists its photos. It still "
            "detects; to revise it or export its photos, learn it again."
        ) from None


def _read_part(folder: Path, name: str) -> bytes:
    content = (folder / Path(name).name).read_bytes()
    if _hash(content) not in name:
        raise ValueError(f"{name} has changed")
    return content


def _parse(manifest: dict[str, Any], folder: Path) -> Learned:
    arrays = safetensors.load(_read_part(folder, manifest["weights"]))
    concepts = [_concept(**concept) for concept in manifest["concepts"]]
    detectors = [
        Detector(**{field.name: arrays[f"{index}.{field.name}"] for field in fields(Detector)})
        for index in range(len(concepts))
    ]
    if any(d.variant_count != len(c.variants) for c, d in zip(concepts, detectors, strict=True)):
        raise ValueError("its variants do not match its weights")
    dropped = [DroppedPhoto(**photo) for photo in manifest["dropped_photos"]]
    encoder = manifest["encoder"]
    return Learned(encoder["name"], encoder["fingerprint"], concepts, detectors, dropped)


def _concept(variants: Any, dropped: Any, dropped_photos: Any, senses: Any, **rest: Any) -> Concept:
    return Concept(
        variants=[_variant(**variant) for variant in variants],
        dropped=[DroppedPhrase(**phrase) for phrase in dropped],
        dropped_photos=[DroppedPhoto(**photo) for photo in dropped_photos],
        senses=[Sense(**sense) for sense in senses],
        **rest,
    )


def _variant(examples: Any, **rest: Any) -> Variant:
    boxed = [BoxedPhoto(**example | {"box": tuple(example["box"])}) for example in examples]
    return Variant(examples=boxed, **rest)


def _manifest(folder: Path) -> dict[str, Any] | None:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _is_leftover(file: Path) -> bool:
    return bool(_PARTS.fullmatch(file.name)) or file.name.endswith(UNFINISHED)


def _is_vacant(folder: Path) -> bool:
    return folder.is_dir() and all(map(_is_leftover, folder.iterdir()))
