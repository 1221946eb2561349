"""Results that are slow to make, kept on disk: one checksummed file an entry."""

import hashlib
import os
import zlib
from collections.abc import Callable
from pathlib import Path

import platformdirs

from sightlore.files import write_whole


def cache_root() -> Path:
    chosen = os.environ.get("SIGHTLORE_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("sightlore")


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's content. It is read again only when the file has been touched."""
    stat = path.stat()
    state = ascii((path.resolve(), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))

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
        value = self.get(key)
        if value is None:
            value = make()
            self.put(key, value)
        return value

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode()).hexdigest()
        return self._folder / name[:2] / name[2:40]


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4)
