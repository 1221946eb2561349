"""Files inside zip and tar archives, photos inside Parquet files and frames of videos.

Such a file's path is its archive's path and then its name, as in `00000.tar/000000012.jpg`.
"""

import io
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Any

from sightlore.common.errors import SightloreError
from sightlore.common.files import parse_json, stamp, text_as_path
from sightlore.media import parquet, stills
from sightlore.media.video import is_video

SUFFIXES = (".tar", ".parquet", ".zip")
MAX_MEMBER_BYTES = 500_000_000
_ZIP_ENCRYPTED, _ZIP_UTF8 = 0x1, 0x800

# In a tar, an offset and a size; in a zip, a number and a size; in Parquet, a group and a row.
Place = tuple[int, int]


class UnreadableMember(OSError):
    """Its message is the reason."""


@dataclass(frozen=True)
class Contents:
    places: dict[str, Place]  # by name
    refused: list[str]  # names that lead outside


def is_shard_name(name: str) -> bool:
    return not name.startswith(".") and name.lower().endswith(SUFFIXES)


def is_dataset_shard(shard: Path) -> bool:
    """Whether a tool for datasets wrote it, where a person packs a folder."""
    kind = shard.suffix.lower()
    return kind == ".parquet" or (kind == ".tar" and shard.stem.isdigit())


def contents(shard: Path) -> Contents:
    """A Parquet file that holds no photos has none."""
    return _contents(shard, stamp(shard))


def shard_of(path: Path) -> Path | None:
    holders = (up for up in path.parents if is_shard_name(up.name) or is_video(up))
    return next(filter(Path.is_file, holders), None)


def is_present(path: Path) -> bool:
    if not (shard := shard_of(path)):
        return path.is_file()
    if is_video(shard):
        return stills.number_of(path) is not None
    with suppress(SightloreError):
        return path.relative_to(shard).as_posix() in contents(shard).places
    return False


def read_bytes(path: Path, most: int = -1) -> bytes:
    with open_file(path) as file:
        try:
            return file.read(most)
        except OSError:
            raise
        except Exception as error:  # each of a zip's decompressors has its own kind
            raise UnreadableMember(f"it is damaged ({error})") from None


def read_json(path: Path, most_bytes: int) -> Any:
    return parse_json(read_bytes(path, most_bytes + 1), path, most_bytes)


def open_file(path: Path) -> IO[bytes]:
    """A file, or an archive's member. Every failure is an OSError."""
    if path.is_file() or not (shard := shard_of(path)):
        if path.is_fifo():  # it would block for ever
            raise UnreadableMember("it is a pipe, not a file")
        return path.open("rb")
    if is_video(shard):
        if not (still := stills.read(path)):
            raise UnreadableMember("its video has no such frame")
        return io.BytesIO(still)
    try:
        place = contents(shard).places.get(path.relative_to(shard).as_posix())
        if place is None:
            raise UnreadableMember("it is missing")
        return _open_member(shard, place)
    except UnreadableMember:
        raise
    except Exception as error:
        raise UnreadableMember(f"its archive is damaged ({error})") from None


def _open_member(shard: Path, place: Place) -> IO[bytes]:
    kind, (start, size) = shard.suffix.lower(), place
    if kind == ".parquet":
        return io.BytesIO(parquet.read_photo(shard, *place))
    if size > MAX_MEMBER_BYTES:
        raise UnreadableMember(f"it is larger than the limit of {MAX_MEMBER_BYTES // 10**6} MB")
    if kind == ".zip":
        archive = _open_zip(shard, stamp(shard))
        if (entry := archive.infolist()[start]).flag_bits & _ZIP_ENCRYPTED:
            raise UnreadableMember("it needs a password, so unpack its archive first")
        try:
            return archive.open(entry)
        except NotImplementedError:
            raise UnreadableMember("its compression is unusual, so unpack it first") from None
    with shard.open("rb") as file:
        file.seek(start)
        return io.BytesIO(file.read(size))


@lru_cache(maxsize=16)
def _contents(shard: Path, _stamp: str) -> Contents:
    list_members = {".tar": _tar_members, ".zip": _zip_members, ".parquet": parquet.list_photos}
    found = Contents({}, [])
    try:
        for name, place in list_members[shard.suffix.lower()](shard):
            inner = PurePosixPath(name.replace("\\", "/"))
            if PureWindowsPath(name).anchor or ".." in inner.parts:
                found.refused.append(name)
            else:
                found.places[text_as_path(str(inner)).as_posix()] = place
    except Exception as error:  # three libraries, with many kinds each
        raise SightloreError(
            f"{shard} is damaged ({error}). Make it again, or remove it."
        ) from None
    return found


def _tar_members(shard: Path) -> Iterator[tuple[str, Place]]:
    with tarfile.open(shard, "r:", encoding="utf-8") as tar:
        for entry in filter(tarfile.TarInfo.isfile, tar):
            yield entry.name, (entry.offset_data, entry.size)


def _zip_members(shard: Path) -> Iterator[tuple[str, Place]]:
    for number, entry in enumerate(_open_zip(shard, stamp(shard)).infolist()):
        name = entry.filename
        if not entry.flag_bits & _ZIP_UTF8:
            with suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so
                name = name.encode("cp437").decode()
        if not name.endswith(("/", "\\")):
            yield name, (number, entry.file_size)


@lru_cache(maxsize=4)
def _open_zip(shard: Path, _stamp: str) -> zipfile.ZipFile:
    """Kept open, as opening reads the whole list of members. Threads may share it."""
    return zipfile.ZipFile(shard)
