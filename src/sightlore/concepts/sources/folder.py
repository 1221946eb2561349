"""A folder of photos, with text from metadata tables, `.txt` files or the names themselves."""

import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from sightlore.concepts.records import DroppedPhoto
from sightlore.concepts.sources import Photo
from sightlore.concepts.sources.metadata import READERS
from sightlore.errors import SightloreError
from sightlore.files import read_text
from sightlore.images import require_images
from sightlore.reporting import Reporter


@dataclass(frozen=True)
class FolderSource:
    folder: Path

    def photos(self, reporter: Reporter) -> tuple[list[Photo], list[DroppedPhoto]]:
        paths = require_images(self.folder)
        names = [path.relative_to(self.folder) for path in paths]
        folders = sorted({self.folder / parent for name in names for parent in name.parents})
        files = [file for folder in folders for file in sorted(folder.iterdir())]
        tables = [file for file in files if file.name.lower() in READERS]
        listed, years = _texts_from_tables(tables, paths, reporter)
        notes = {file.with_suffix(""): file for file in files if file.suffix.lower() == ".txt"}
        photos = []
        for path, name in zip(paths, names, strict=True):
            note = notes.get(path) or notes.get(path.with_suffix(""))
            texts = listed[path] + (read_text(note).splitlines() if note else [])
            worded = [text for text in texts if any(c.isalpha() for c in text)]
            photos.append(
                Photo(
                    path.absolute(),
                    name.as_posix(),
                    tuple(worded or _texts_from_name(name)),
                    year=years.get(path),
                )
            )
        return photos, []


def _texts_from_tables(
    tables: list[Path], paths: list[Path], reporter: Reporter
) -> tuple[dict[Path, list[str]], dict[Path, int]]:
    # Rows are only matched against the photos found, so no row can lead outside the folder.
    exact = {_spelling(path): path for path in paths}
    caseless = {spelling.casefold(): path for spelling, path in exact.items()}
    texts: dict[Path, list[str]] = defaultdict(list)
    years = {}
    for table in tables:
        rows, unmatched = READERS[table.name.lower()](table), []
        for name, text, year in rows:
            spelling = _spelling(table.parent / name.strip().replace("\\", "/"))
            if path := exact.get(spelling) or caseless.get(spelling.casefold()):
                texts[path].append(text)
                if year:
                    years[path] = year
            else:
                unmatched.append(name)
        if unmatched and len(unmatched) == len(rows):
            raise SightloreError(
                f"No row of {table} names a photo in the folder (the first is {unmatched[0]!r}). "
                "Give each photo's path from the table's folder, with its extension."
            )
        if unmatched:
            reporter.note(
                f"{table}: passed over {len(unmatched)} of {len(rows)} rows that name no photo "
                f"in the folder, such as {unmatched[0]!r}."
            )
    return texts, years


def _spelling(path: Path) -> str:
    # macOS and Windows spell accented file names with different code points.
    return unicodedata.normalize("NFC", os.path.normpath(path.absolute()))


def _texts_from_name(name: Path) -> list[str]:
    parts = [*name.parent.parts, name.stem]
    spaced = [re.sub(r"(?<=[a-z])(?=[A-Z])", " ", part) for part in parts]
    # Nested folders read as a phrase from the inside out: dog/black holds black dogs.
    nested = " ".join(reversed(spaced[:-1]))
    return list(dict.fromkeys(filter(None, [*parts, *spaced, nested])))
