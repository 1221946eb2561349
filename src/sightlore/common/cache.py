"""Results that are slow to make, kept on disk: one checksummed file an entry."""

import hashlib
import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from sightlore.common.files import stamp, write_whole
from sightlore.common.staging import PART_NAME

# The folder may be one that also holds the user's own files, so only these forms count.
_OWN_FILE = re.compile(
    rf"[\w-]+/[0-9a-f]{{2}}/([0-9a-f]{{30}}|[0-9a-f]{{38}}|{PART_NAME})"
    r"|ngrams/([\w-]+\.tsv|googlebooks-[\w-]+)\.gz"
    r"|indexes/[0-9a-f]{16}/index\.sqlite(-journal)?"
)


@dataclass(frozen=True)
class CacheUsage:
    """The size of the cache."""

    path: Path
    sections: dict[str, int]
    """Bytes."""

    @property
    def bytes(self) -> int:
        return sum(self.sections.values())


def cache_root() -> Path:
    chosen = os.environ.get("SIGHTLORE_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("sightlore")


def cache_usage() -> CacheUsage:
    """Measure the cache."""
    root, sizes = cache_root(), Counter[str]()
    for file in _own_files(root):
        with suppress(FileNotFoundError):
            sizes[file.relative_to(root).parts[0].split("-")[0]] += file.stat().st_size
    return CacheUsage(root, dict(sizes.most_common()))


def clear_cache() -> None:
    """Remove the files that Sightlore put in the cache, and no others."""
    for file in list(_own_files(cache_root())):
        file.unlink(missing_ok=True)
        for folder in file.parents[: len(file.relative_to(cache_root()).parents) - 1]:
            with suppress(OSError):  # it holds more
                folder.rmdir()


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's content. It is read again only when the file has been touched."""
    state = ascii((path.resolve(), stamp(path)))

    def digest() -> bytes:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    return Cache("digests").get_or_make(state, digest).hex()


class Cache:
    def __init__(self, section: str) -> None:
        self._folder = cache_root() / section

    def __contains__(self, key: str) -> bool:
        return self._path(key).is_file()

    def get(self, key: str) -> bytes | None:
        """None for an entry that is absent or damaged."""
        try:
            with self._path(key).open("rb") as file:
                checksum, value = file.read(4), file.read()
        except OSError:
            return None
        return value if checksum == _checksum(value) and value else None

    def put(self, key: str, value: bytes) -> None:
        write_whole({self._path(key): _checksum(value) + value}, durable=False)

    def get_or_make(self, key: str, make: Callable[[], bytes]) -> bytes:
        """It also works where the cache is full or read-only, by making the value each time."""
        value = self.get(key)
        if value is None:
            value = make()
            with suppress(OSError):
                self.put(key, value)
        return value

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode()).hexdigest()
        return self._folder / name[:2] / name[2:40]


def _own_files(root: Path) -> Iterator[Path]:
    for file in (*root.glob("*/*/*"), *root.glob("ngrams/*")):
        if _OWN_FILE.fullmatch(file.relative_to(root).as_posix()):
            yield file


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4)
