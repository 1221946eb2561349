"""Photos inside img2dataset's shards, read in place.

Such a photo's path is its shard's path and then its name, as in `00000.tar/000000012.jpg`.
"""

import tarfile
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from sightlore.common.errors import SightloreError
from sightlore.common.files import stamp

SUFFIXES = (".tar", ".parquet")
IMAGE_COLUMNS = ("jpg", "png", "webp")
MAX_MEMBER_BYTES = 500_000_000
MAX_CAPTION_BYTES = 100_000


@dataclass(frozen=True)
class Member:
    place: tuple[int, int]  # offset and size in a tar file; row group and row in a Parquet file
    texts: tuple[str, ...]


def is_shard_name(name: str) -> bool:
    return not name.startswith(".") and name.lower().endswith(SUFFIXES)


def members(shard: Path) -> dict[str, Member]:
    """By name, without the side files. A Parquet file that holds only metadata has none."""
    return _members(shard, stamp(shard))


def shard_of(path: Path) -> Path | None:
    return next((up for up in path.parents if is_shard_name(up.name) and up.is_file()), None)


def is_present(path: Path) -> bool:
    if not (shard := shard_of(path)):
        return path.is_file()
    return path.relative_to(shard).as_posix() in members(shard)


def read_bytes(path: Path) -> bytes:
    """Of a file, or of a shard's member."""
    shard = shard_of(path)
    if not (shard and (member := members(shard).get(path.relative_to(shard).as_posix()))):
        return path.read_bytes()
    first, second = member.place
    if shard.suffix.lower() == ".parquet":
        return bytes(_row_group(shard, stamp(shard), first, path.suffix[1:])[second].as_py() or b"")
    with shard.open("rb") as file:
        file.seek(first)
        return file.read(second)


@lru_cache(maxsize=16)
def _members(shard: Path, _stamp: str) -> dict[str, Member]:
    try:
        found = (
            _parquet_members(shard) if shard.suffix.lower() == ".parquet" else _tar_members(shard)
        )
    except (tarfile.TarError, OSError, ValueError) as error:
        raise _damaged(shard, error) from None
    return {name: member for name, member in found.items() if _stays_inside(name)}


def _tar_members(shard: Path) -> dict[str, Member]:
    places = {}
    texts: dict[PurePosixPath, list[str]] = defaultdict(list)
    with tarfile.open(shard, "r:") as tar:
        for entry in filter(tarfile.TarInfo.isfile, tar):
            name = PurePosixPath(entry.name)
            if name.suffix == ".txt" and (file := tar.extractfile(entry)):
                text = file.read(MAX_CAPTION_BYTES).decode("utf-8-sig", "replace")
                texts[name.with_suffix("")] += text.splitlines()
            elif name.suffix != ".json" and entry.size <= MAX_MEMBER_BYTES:
                places[name] = entry.offset_data, entry.size
    return {str(n): Member(place, tuple(texts[n.with_suffix("")])) for n, place in places.items()}


def _parquet_members(shard: Path) -> dict[str, Member]:
    from pyarrow.parquet import ParquetFile

    found: dict[str, Member] = {}
    with shard.open("rb") as file:
        table = ParquetFile(file)
        columns = set(table.schema_arrow.names)
        suffix = next((column for column in IMAGE_COLUMNS if column in columns), None)
        wanted = sorted(columns & {"key", "caption", "status"})
        for group in range(table.num_row_groups if suffix else 0):
            for k, row in enumerate(table.read_row_group(group, wanted).to_pylist()):
                if row.get("status", "success") == "success":
                    texts = tuple(str(row.get("caption") or "").splitlines())
                    found[f"{row.get('key', len(found))}.{suffix}"] = Member((group, k), texts)
    return found


@lru_cache(maxsize=2)
def _row_group(shard: Path, _stamp: str, group: int, column: str) -> Any:
    from pyarrow.parquet import ParquetFile

    try:
        with shard.open("rb") as file:
            return ParquetFile(file).read_row_group(group, [column]).column(0)
    except (OSError, ValueError) as error:
        raise _damaged(shard, error) from None


def _stays_inside(name: str) -> bool:
    return not (name.startswith("/") or {"\\", ":"} & set(name) or ".." in name.split("/"))


def _damaged(shard: Path, error: Exception) -> SightloreError:
    return SightloreError(f"The shard {shard} is damaged ({error}). Make it again, or remove it.")
