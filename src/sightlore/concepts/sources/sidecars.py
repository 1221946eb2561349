"""The small files beside a photo: captions, XMP, and Google Takeout's JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sightlore.common.dates import year_in
from sightlore.common.files import decode_text
from sightlore.common.problems import Problems
from sightlore.media import archives
from sightlore.media.embedded import read_xmp

MAX_BYTES = 1_000_000
TAKEOUT_NAME = 46  # characters that Takeout keeps of a sidecar's name, before ".json"
_CAPTIONS = (".txt", ".caption")


class Sidecars:
    def __init__(self, files: Sequence[Path], problems: Problems) -> None:
        self._files = {(file.parent, file.name.casefold()): file for file in files}
        self._problems = problems
        self.used: set[Path] = set()

    def captions(self, photo: Path) -> list[str]:
        """One a line."""
        names = (base + suffix for suffix in _CAPTIONS for base in (photo.name, photo.stem))
        files = self._find(photo, names)
        return [line for file in files for line in decode_text(self._read(file)).splitlines()]

    def managed(self, photo: Path) -> tuple[list[str], int | None]:
        """The texts and the year that a photo manager keeps for it."""
        texts: list[str] = []
        year = None
        for file in [
            *self._find(photo, (f"{photo.name}.xmp", f"{photo.stem}.xmp")),
            *self._find(photo, _takeout_names(photo))[:1],
        ]:
            try:
                if content := self._read(file):
                    own, taken = (read_xmp if file.suffix.lower() == ".xmp" else _json)(content)
                    texts, year = texts + own, year or taken
            except (ValueError, RecursionError):
                self._problems.add("sidecars passed over, as they are damaged", file.name)
        return texts, year

    def _find(self, photo: Path, names: Iterator[str] | Sequence[str]) -> list[Path]:
        found = (self._files.get((photo.parent, name.casefold())) for name in names)
        self.used.update(files := list(dict.fromkeys(filter(None, found))))
        return files

    def _read(self, file: Path) -> bytes:
        try:
            content = archives.read_bytes(file, MAX_BYTES + 1)
        except OSError:
            self._problems.add("sidecars passed over, as they cannot be read", file.name)
            return b""
        if len(content) > MAX_BYTES:
            self._problems.add("sidecars passed over, as they are larger than 1 MB", file.name)
            return b""
        return content


def _takeout_names(photo: Path) -> Iterator[str]:
    """It cuts long names, moves a copy's "(1)" to the end, and gives an edited photo none."""
    plain = re.sub(r"-edited(?=(\(\d+\))?$)", "", photo.stem)
    stem, number = re.findall(r"(?s)^(.*?)(\(\d+\))?$", plain)[0]
    for start, end in dict.fromkeys([(photo.stem, ""), (plain, ""), (stem, number)]):
        for rest in (f"{photo.suffix}.supplemental-metadata", photo.suffix, ""):
            yield f"{start}{rest}{end}.json"
            yield f"{(start + rest)[:TAKEOUT_NAME]}{end}.json"


def _json(content: bytes) -> tuple[list[str], int | None]:
    """Takeout's, or img2dataset's. Takeout's `title` is only the file's name."""
    record = json.loads(decode_text(content))
    if not isinstance(record, dict):
        return [], None
    year = None
    with suppress(LookupError, TypeError, ValueError, OverflowError):
        since = timedelta(seconds=int(record["photoTakenTime"]["timestamp"]))
        year = year_in((datetime.fromtimestamp(0, UTC) + since).year) if since else None
    values = [record.get(key) for key in ("description", "caption", "text", "tags", "keywords")]
    texts = (each for value in values for each in (value if isinstance(value, list) else [value]))
    return [text for text in texts if isinstance(text, str)], year
