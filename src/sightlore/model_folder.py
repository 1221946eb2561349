"""A model's folder: `model.json`, and parts that are named by their content.

So replacing the manifest replaces the model at once, and a changed part is noticed.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from sightlore.errors import SightloreError
from sightlore.files import UNFINISHED, write_whole

MANIFEST = "model.json"
_PART = re.compile(r"[a-z]+-[0-9a-f]{16}\.(safetensors|json)")


@dataclass(frozen=True)
class ModelFormat:
    name: str
    version: int
    maker: str  # the command that makes such models

    def check_replaceable(self, folder: Path) -> None:
        """Raise unless a model can be written at `folder` with nothing but an old model lost."""
        if folder.exists() and self._manifest(folder) is None and not _is_vacant(folder):
            raise SightloreError(
                f"{folder} exists and is not a Sightlore model from `{self.maker}`, so it is left "
                "alone. Choose another place with --out."
            )
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise SightloreError(f"Cannot write in {nearest}. Choose another place with --out.")

    def save(
        self,
        folder: Path,
        facts: Mapping[str, Any],
        parts: Mapping[str, bytes],
        pages: Mapping[str, bytes] | None = None,
    ) -> None:
        """The part "weights.safetensors" is listed as "weights". `pages` are for people."""
        self.check_replaceable(folder)
        files = {Path(name): content for name, content in parts.items()}
        named = {part: f"{part.stem}-{_hash(files[part])}{part.suffix}" for part in files}
        manifest = {"format": self.name, "version": self.version}
        manifest |= {part.stem: name for part, name in named.items()} | dict(facts)
        write_whole(
            {folder / named[part]: content for part, content in files.items()}
            | {folder / MANIFEST: json.dumps(manifest).encode()}
            | {folder / name: content for name, content in (pages or {}).items()}
        )
        for file in folder.iterdir():
            if _is_leftover(file) and file.name not in named.values():
                file.unlink(missing_ok=True)

    @contextmanager
    def opened(self, folder: Path) -> Iterator[dict[str, Any]]:
        """Gives the manifest. Whatever then fails to parse is reported as damage."""
        if not (folder / MANIFEST).is_file():
            problem = "is not a Sightlore model" if folder.exists() else "does not exist"
            raise SightloreError(f"{folder} {problem}. Name a folder that `{self.maker}` made.")
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            if manifest["format"] != self.name:
                raise SightloreError(
                    f"{folder} holds another kind of model ({manifest['format']}). Name a folder "
                    f"that `{self.maker}` made."
                )
            if manifest["version"] > self.version:
                raise SightloreError(
                    f"The model {folder} has format {manifest['version']}, and this Sightlore "
                    f"reads up to {self.version}. Upgrade Sightlore."
                )
            yield manifest
        except (
            FileNotFoundError,
            LookupError,
            TypeError,
            ValueError,
            RuntimeError,
            SafetensorError,
        ) as error:
            raise SightloreError(
                f"The model {folder} is damaged ({str(error)[:200]}). Restore it from a copy, or "
                "make it again."
            ) from None

    def _manifest(self, folder: Path) -> dict[str, Any] | None:
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
        except (OSError, ValueError):
            return None
        return (
            manifest if isinstance(manifest, dict) and manifest.get("format") == self.name else None
        )


def read_part(folder: Path, name: str) -> bytes:
    content = (folder / Path(name).name).read_bytes()
    if _hash(content) not in name:
        raise ValueError(f"{name} has changed")
    return content


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _is_leftover(file: Path) -> bool:
    return bool(_PART.fullmatch(file.name)) or file.name.endswith(UNFINISHED)


def _is_vacant(folder: Path) -> bool:
    return folder.is_dir() and all(map(_is_leftover, folder.iterdir()))
