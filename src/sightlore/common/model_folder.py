"""A model's folder: `model.json`, and parts that are named by their content.

So replacing the manifest replaces the model at once, and a changed part is noticed.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError

from sightlore.common.errors import SightloreError
from sightlore.common.files import stamp, write_whole
from sightlore.common.locks import LOCK_FILE, wait_for_lock
from sightlore.common.reporting import Reporter
from sightlore.common.staging import UNFINISHED

T = TypeVar("T")
MANIFEST = "model.json"
_PART = re.compile(r"[a-z]+-[0-9a-f]{16}\.(safetensors|json|onnx)")


@dataclass(frozen=True)
class ModelFormat:
    name: str
    version: int
    maker: str  # the command that makes such models

    def check_replaceable(self, folder: Path) -> None:
        """Raise unless a model can be written at `folder` with nothing but an old model lost."""
        # In this order, another run's first save cannot fall between the two tests.
        if folder.exists() and not _is_vacant(folder) and self._manifest(folder) is None:
            raise SightloreError(
                f"{folder} exists and is not a Sightlore model from `{self.maker}`, so it is left "
                "alone. Choose another place with --out."
            )
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise SightloreError(f"Cannot write in {nearest}. Choose another place with --out.")

    def editing(
        self, source: Path, destination: Path, reporter: Reporter
    ) -> AbstractContextManager[None]:
        """Hold this from reading a model to saving it, so that two edits in place both count."""
        if source.resolve() != destination.resolve():
            return nullcontext()
        self.read(source, lambda _: None)
        self.check_replaceable(destination)
        return wait_for_lock(destination, reporter)

    def save(
        self,
        folder: Path,
        fields: Mapping[str, Any],
        parts: Mapping[str, bytes],
        pages: Mapping[str, bytes] | None = None,
        reporter: Reporter | None = None,
    ) -> None:
        """The part "weights.safetensors" is listed as "weights". `pages` are for people."""
        self.check_replaceable(folder)
        files = {Path(name): content for name, content in parts.items()}
        named = {part: f"{part.stem}-{_hash(files[part])}{part.suffix}" for part in files}
        manifest = {"format": self.name, "version": self.version}
        manifest |= {part.stem: name for part, name in named.items()} | dict(fields)
        folder.mkdir(parents=True, exist_ok=True)
        with wait_for_lock(folder, reporter or Reporter()):
            self.check_replaceable(folder)  # another kind of model may have come meanwhile
            write_whole(
                {folder / named[part]: content for part, content in files.items()}
                | {folder / MANIFEST: json.dumps(manifest).encode()}
                | {folder / name: content for name, content in (pages or {}).items()}
            )
            for file in folder.iterdir():
                if _is_leftover(file) and file.name not in named.values():
                    with suppress(OSError):  # Windows keeps one that is open, until the next save
                        file.unlink()

    def read(self, folder: Path, parse: Callable[[dict[str, Any]], T]) -> T:
        """`parse` is given the manifest. Whatever it fails on is reported as damage.

        Readers take no lock, as they may not be allowed to write. If a save removes the parts
        from under one, it starts again with the new manifest.
        """
        if not (folder / MANIFEST).is_file():
            problem = "is not a Sightlore model" if folder.exists() else "does not exist"
            raise SightloreError(f"{folder} {problem}. Name a folder that `{self.maker}` made.")
        while True:
            before = stamp(folder / MANIFEST)
            try:
                return self._parse(folder, parse)
            except SightloreError:
                if stamp(folder / MANIFEST) == before:
                    raise

    def _parse(self, folder: Path, parse: Callable[[dict[str, Any]], T]) -> T:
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
            return parse(manifest)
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
    return folder.is_dir() and all(
        file.name == LOCK_FILE or _is_leftover(file) for file in folder.iterdir()
    )
