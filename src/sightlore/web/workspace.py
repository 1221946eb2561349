"""The folder in which the app keeps its models, uploads and exports, and what else it may read."""

import hashlib
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from pathlib import Path

from sightlore.common.defaults import SERVICES
from sightlore.common.errors import SightloreError
from sightlore.common.files import safe_name, write_whole
from sightlore.common.model_folder import MANIFEST
from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.model import Model
from sightlore.concepts.records import Photo
from sightlore.media.archives import is_shard_name
from sightlore.media.images import Picture, list_files, open_picture, require_images


class Missing(SightloreError):
    pass


class Workspace:
    def __init__(self, root: Path, folders: Sequence[Path], encoder: str) -> None:
        for folder in folders:
            if not (folder.is_dir() and list_files(folder, is_shard_name)):
                require_images(folder)
        self.root, self.encoder = root.resolve(), encoder
        self.folders = [folder.resolve() for folder in folders]
        self.models, self.uploads = self.root / "models", self.root / "uploads"
        self.recordings = self.root / "recordings"
        self.models.mkdir(parents=True, exist_ok=True)

    def model_names(self) -> list[str]:
        return sorted(file.parent.name for file in self.models.glob(f"*/{MANIFEST}"))

    def model_path(self, name: str) -> Path:
        if name not in self.model_names():
            raise Missing(f"There is no model {name!r}.")
        return self.models / name

    def model(self, name: str) -> Model:
        return _open_model(*self._state(name))

    def config(self, name: str) -> TrainingConfig:
        return _open_config(*self._state(name))

    def free_name(self, wanted: str, reserved: set[str]) -> str:
        base = safe_name(wanted, "model").lower()
        names = (f"{base}-{n}" if n > 1 else base for n in count(1))
        return next(n for n in names if n not in reserved and not (self.models / n).exists())

    def source(self, name: str) -> str | Path:
        return name if name in SERVICES else self.folder(name)

    def folder(self, name: str) -> Path:
        if Path(name) not in self.folders:
            raise SightloreError(f"The app may not read {name}. Name it with serve --folder.")
        return Path(name)

    def check_readable(self, photos: Sequence[Photo]) -> None:
        """A model may have been learned elsewhere, from folders that this app was not given."""
        roots = (*self.folders, self.uploads)
        for photo in photos:
            inside = ".." not in photo.path.parts and any(map(photo.path.is_relative_to, roots))
            if not (photo.url or inside):
                raise SightloreError(
                    f"The app may not read {photo.path.parent}. Name it with serve --folder."
                )

    def store_upload(self, content: bytes) -> tuple[str, Picture]:
        picture, key = open_picture(content, at_least=64), hashlib.sha256(content).hexdigest()[:16]
        write_whole({self.uploads / key: content})
        return key, picture

    def upload(self, key: str) -> Path:
        if not (re.fullmatch("[0-9a-f]{16}", key) and (self.uploads / key).is_file()):
            raise SightloreError(f"There is no upload {key!r}. Post the photo to /api/uploads.")
        return self.uploads / key

    def _state(self, name: str) -> tuple[Path, int]:
        path = self.model_path(name)
        return path, (path / MANIFEST).stat().st_mtime_ns


@lru_cache(maxsize=3)
def _open_model(path: Path, _written: int) -> Model:
    return Model(path, None, Reporter(quiet=True))


@lru_cache(maxsize=3)
def _open_config(path: Path, _written: int) -> TrainingConfig:
    return storage.read_config(path)
