"""The folder in which the app keeps its models, uploads and exports, and what else it may read."""

import hashlib
import re
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count
from pathlib import Path

from sightlore.common.defaults import SERVICES
from sightlore.common.errors import SightloreError
from sightlore.common.files import safe_name, stamp, text_as_path, write_whole
from sightlore.common.model_folder import MANIFEST
from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.model import Model
from sightlore.concepts.records import Photo
from sightlore.concepts.reports.atlas import Preview, read_previews
from sightlore.concepts.sources.recovery import recover
from sightlore.media.archives import is_present, is_shard_name
from sightlore.media.collection import scan
from sightlore.media.images import Picture, list_files, open_picture
from sightlore.web.relocation import holds_photos

QUIET = Reporter(quiet=True)


class Missing(SightloreError):
    pass


class Workspace:
    def __init__(self, root: Path, folders: Sequence[Path], encoder: str) -> None:
        for folder in folders:
            if not (folder.is_dir() and list_files(folder, is_shard_name)):  # those open slowly
                scan(folder, QUIET, videos=True)
        self.root, self.encoder = root.resolve(), encoder
        self.given_folders = [folder.resolve() for folder in folders]
        self.models, self.uploads = self.root / "models", self.root / "uploads"
        self.collections, self.reviews = self.root / "collections", self.root / "reviews"
        self.recordings = self.root / "recordings"
        self.models.mkdir(parents=True, exist_ok=True)

    @property
    def folders(self) -> list[Path]:
        """Those that `serve` was given, and then those that were uploaded."""
        return self.given_folders + sorted(filter(Path.is_dir, self.collections.glob("[!.]*")))

    def model_names(self) -> list[str]:
        return sorted(file.parent.name for file in self.models.glob(f"[!.]*/{MANIFEST}"))

    def model_path(self, name: str) -> Path:
        if name not in self.model_names():
            raise Missing(f"There is no model {name!r}.")
        return self.models / name

    def model(self, name: str) -> Model:
        return _open_model(*self.state(name))

    def config(self, name: str) -> TrainingConfig:
        return _open_config(*self.state(name))

    def previews(self, name: str) -> dict[str, Preview]:
        atlas = self.model_path(name) / storage.ATLAS
        return _open_previews(atlas, stamp(atlas)) if atlas.is_file() else {}

    def state(self, name: str) -> tuple[Path, str]:
        """It changes whenever the model does."""
        path = self.model_path(name)
        return path, stamp(path / MANIFEST)

    def located(self, name: str) -> tuple[TrainingConfig, Path | None]:
        """With paths that the app may read, and the folder to which its photos have moved, if
        they have. A model may have been learned elsewhere."""
        config = self.config(name)
        first = next((photo for photo in config.photos if not photo.url), None)
        if first and not (self.may_read([first]) and is_present(first.path)):
            for folder in self.folders:
                if holds_photos(folder, self.previews(name)):
                    photos = recover(config.photos, "", folder, QUIET)
                    self.check_readable(photos)
                    return replace(config, photos=photos, source=_moved(config, folder)), folder
        self.check_readable(config.photos)
        own_source = config.source in SERVICES or Path(config.source) in self.folders
        return (config if own_source else replace(config, source="")), None

    def free_name(self, wanted: str, reserved: Container[str]) -> str:
        base = safe_name(wanted, "model").lower()
        names = (f"{base}-{n}" if n > 1 else base for n in count(1))
        return next(name for name in names if name not in reserved and not self.is_taken(name))

    def is_taken(self, name: str) -> bool:
        return (self.models / name).exists() or (self.reviews / name).exists()

    def source(self, name: str) -> str | Path:
        return name if name in SERVICES else self.folder(name)

    def folder(self, name: str) -> Path:
        if Path(name) not in self.folders:
            raise SightloreError(f"The app may not read {name}. Name it with serve --folder.")
        return Path(name)

    def may_read(self, photos: Sequence[Photo]) -> bool:
        return self._first_closed(photos) is None

    def check_readable(self, photos: Sequence[Photo]) -> None:
        if photo := self._first_closed(photos):
            raise SightloreError(
                f"The app may not read {photo.path.parent}. Name it with serve --folder, or upload "
                "the photos on the page for a new model."
            )

    def store_upload(self, content: bytes) -> tuple[str, Picture]:
        picture, key = open_picture(content, at_least=64), hashlib.sha256(content).hexdigest()[:16]
        write_whole({self.uploads / key: content})
        return key, picture

    def upload(self, key: str) -> Path:
        if not (re.fullmatch("[0-9a-f]{16}", key) and (self.uploads / key).is_file()):
            raise SightloreError(f"There is no upload {key!r}. Post the photo to /api/uploads.")
        return self.uploads / key

    def _first_closed(self, photos: Sequence[Photo]) -> Photo | None:
        roots = [root.parts for root in (*self.folders, self.uploads)]
        for photo in photos:
            parts = photo.path.parts
            inside = ".." not in parts and any(parts[: len(root)] == root for root in roots)
            if not (photo.url or inside):
                return photo
        return None


def file_in(folder: Path, name: str) -> Path:
    path = folder / text_as_path(name)
    if "\0" in name or ".." in path.parts or not path.is_relative_to(folder):
        raise SightloreError(f"The name {name!r} leads outside its folder. Rename the file.")
    return path


def _moved(config: TrainingConfig, folder: Path) -> str:
    return config.source if config.source in SERVICES else str(folder)


@lru_cache(maxsize=3)
def _open_model(path: Path, _stamp: str) -> Model:
    return Model(path, None, QUIET)


@lru_cache(maxsize=3)
def _open_config(path: Path, _stamp: str) -> TrainingConfig:
    return storage.read_config(path)


@lru_cache(maxsize=3)
def _open_previews(atlas: Path, _stamp: str) -> dict[str, Preview]:
    return read_previews(atlas)
