"""A folder of photos or shards, with text from tables, `.txt` files or the names themselves."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sightlore.common.errors import SightloreError
from sightlore.common.files import name_as_text, read_text
from sightlore.common.reporting import Reporter
from sightlore.concepts.records import DroppedPhoto, Photo
from sightlore.concepts.sources.metadata import READERS
from sightlore.media import archives
from sightlore.media.images import is_image_name, list_files, require_images


@dataclass(frozen=True)
class FolderSource:
    folder: Path

    @property
    def root(self) -> Path:
        """Where the photos' names start. `folder` may also be a single shard."""
        return self.folder.parent if self.folder.is_file() else self.folder

    def photos(self, reporter: Reporter) -> tuple[list[Photo], list[DroppedPhoto]]:
        if self.folder.is_file() and archives.is_shard_name(self.folder.name):
            paths, shards = [], [self.folder]
        elif self.folder.is_dir():
            paths, shards = list_files(self.folder), list_files(self.folder, archives.is_shard_name)
            # Beside loose photos, an archive that img2dataset did not name is someone's backup.
            shards = [shard for shard in shards if shard.stem.isdigit() or not paths]
        else:
            paths, shards = [], []
        photos, dropped = self._loose(paths, reporter), []
        for shard in shards:
            try:
                photos += self._in_shard(shard)
            except SightloreError as error:
                reporter.note(str(error))
                dropped.append(DroppedPhoto(self._name(shard), "unreadable: a damaged shard"))
        if not photos:
            require_images(self.folder)
        return photos, dropped

    def _name(self, path: Path) -> str:
        return name_as_text(path.relative_to(self.root).as_posix())

    def _in_shard(self, shard: Path) -> list[Photo]:
        place, prefix = shard.absolute(), self._name(shard)
        return [
            Photo(place / name, f"{prefix}/{name_as_text(name)}", _worded(member.texts))
            for name, member in archives.members(shard).items()
            if is_image_name(name.rpartition("/")[2])
        ]

    def _loose(self, paths: list[Path], reporter: Reporter) -> list[Photo]:
        names = [path.relative_to(self.folder) for path in paths]
        folders = sorted({self.folder / parent for name in names for parent in name.parents})
        files = [file for folder in folders for file in sorted(folder.iterdir())]
        tables = [file for file in files if file.name.lower() in READERS]
        listed, years = _texts_from_tables(tables, paths, self.folder, reporter)
        notes = {file.with_suffix(""): file for file in files if file.suffix.lower() == ".txt"}
        photos = []
        for path in paths:
            note, name = notes.get(path) or notes.get(path.with_suffix("")), self._name(path)
            texts = _worded(listed[path] + (read_text(note).splitlines() if note else []))
            texts = texts or _texts_from_name(Path(name))
            photos.append(Photo(path.absolute(), name, texts, year=years.get(path)))
        return photos


def _worded(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(text for text in texts if any(c.isalpha() for c in text))


def _texts_from_tables(
    tables: list[Path], paths: list[Path], root: Path, reporter: Reporter
) -> tuple[dict[Path, list[str]], dict[Path, int]]:
    # Rows are only matched against the photos found, so no row can lead outside the folder.
    exact = {_spelling(path): path for path in paths} if tables else {}
    caseless = {spelling.casefold(): path for spelling, path in exact.items()}
    texts: dict[Path, list[str]] = defaultdict(list)
    years = {}
    for table in tables:
        rows = READERS[table.name.lower()](table)
        unmatched: list[str] = []
        outside: list[str] = []
        for name, text, year in rows:
            spelling = _spelling(table.parent, name.strip().replace("\\", "/"))
            if path := exact.get(spelling) or caseless.get(spelling.casefold()):
                texts[path].append(text)
                if year:
                    years[path] = year
            else:
                inside = Path(spelling).is_relative_to(_spelling(root))
                (unmatched if inside else outside).append(name)
        if rows and len(unmatched + outside) == len(rows):
            raise SightloreError(
                f"No row of {table} names a photo in the folder (the first is {rows[0][0]!r}). "
                "Give each photo's path from the table's folder, with its extension."
            )
        if unmatched:
            reporter.note(
                f"{table}: passed over {len(unmatched)} of {len(rows)} rows that name no photo "
                f"in the folder, such as {unmatched[0]!r}."
            )
        if outside:
            reporter.note(
                f"{table}: refused {len(outside)} of {len(rows)} rows whose path leads outside "
                f"the folder, such as {outside[0]!r}."
            )
    return texts, years


def _spelling(path: Path, below: str = "") -> str:
    # macOS and Windows spell accented file names with different code points.
    return unicodedata.normalize(
        "NFC", os.path.normpath(Path(name_as_text(path.absolute()), below))
    )


def _texts_from_name(name: Path) -> tuple[str, ...]:
    parts = [*name.parent.parts, name.stem]
    spaced = [re.sub(r"(?<=[a-z])(?=[A-Z])", " ", part) for part in parts]
    # Nested folders read as a phrase from the inside out: dog/black holds black dogs.
    nested = " ".join(reversed(spaced[:-1]))
    return tuple(dict.fromkeys(filter(None, [*parts, *spaced, nested])))
