"""Parquet files of photos, as img2dataset and Hugging Face write them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from sightlore.common.files import stamp

_IMG2DATASET_COLUMNS = ("jpg", "png", "webp")
_IMG2DATASET_RECORDS = ("key", "url", "status", "error_message", "exif", "sha256", "md5")
_USUAL_COLUMNS = ("image", "img", "photo", *_IMG2DATASET_COLUMNS)
_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif")
Row = dict[str, Any]


def list_photos(path: Path) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each photo's name, row group and row."""
    with path.open("rb") as file:
        table = _table(file)
        if column := _photo_column(table):
            for name, place, _ in _rows(table, column, ["key", "status", f"{column}.path"]):
                if name:
                    yield name, place


def read_rows(file: IO[bytes]) -> Iterator[tuple[str | None, Row]]:
    """Each row's plain values, after its photo's name if the file holds the photos."""
    table = _table(file)
    column, features = _photo_column(table), _features(table)
    leaves = [table.schema.column(k) for k in range(len(table.schema))]
    plain = [leaf.path for leaf in leaves if not _is_binary(leaf)]
    for name, _, row in _rows(table, column, plain):
        if name or not column:
            own = (column, *_IMG2DATASET_RECORDS) if column else ()
            yield (
                name,
                _flat({k: _named(v, features.get(k)) for k, v in row.items() if k not in own}),
            )


def read_photo(path: Path, group: int, row: int) -> bytes:
    value = _row_group(path, stamp(path), group)[row].as_py()
    return bytes((value["bytes"] if isinstance(value, dict) else value) or b"")


@lru_cache(maxsize=2)
def _row_group(path: Path, _stamp: str, group: int) -> Any:
    with path.open("rb") as file:
        table = _table(file)
        return table.read_row_group(group, [_photo_column(table)]).column(0)


def _table(file: IO[bytes]) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(file)


def _is_binary(leaf: Any) -> bool:
    return bool(leaf.physical_type == "BYTE_ARRAY" and leaf.logical_type.type == "NONE")


def _photo_column(table: Any) -> str | None:
    """Bytes under a usual name, or Hugging Face's `struct<bytes, path>` under any."""
    found = []
    for k in range(len(table.schema)):
        leaf = table.schema.column(k)
        column, _, field = leaf.path.partition(".")
        if _is_binary(leaf) and (field == "bytes" or leaf.path in _USUAL_COLUMNS):
            # With only paths in it, the file is a table about photos that lie elsewhere.
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            nulls = sum(getattr(g.column(k).statistics, "null_count", 0) or 0 for g in groups)
            if nulls < table.metadata.num_rows:
                found.append(column)
    return min(found, key=lambda column: column not in _USUAL_COLUMNS, default=None)


def _rows(
    table: Any, column: str | None, wanted: list[str]
) -> Iterator[tuple[str | None, tuple[int, int], Row]]:
    number = 0
    for group in range(table.num_row_groups):
        count = table.metadata.row_group(group).num_rows
        rows = table.read_row_group(group, wanted).to_pylist() or [{}] * count
        for k, row in enumerate(rows):
            yield column and _name(row, column, number), (group, k), row
            number += 1


def _name(row: Row, column: str, number: int) -> str | None:
    """None for a download that failed."""
    if column in _IMG2DATASET_COLUMNS:
        done = row.get("status", "success") == "success"
        return f"{row.get('key', number)}.{column}" if done else None
    # Paths may repeat or be missing, so the row's number comes first.
    given = PureWindowsPath((row.get(column) or {}).get("path") or "").name
    name = f"{number:06}-{given}" if given else f"{number:06}"
    return name if name.lower().endswith(_SUFFIXES) else f"{name}.jpg"


def _features(table: Any) -> Row:
    with suppress(LookupError, TypeError, ValueError):
        return dict(json.loads(table.schema_arrow.metadata[b"huggingface"])["info"]["features"])
    return {}


def _named(value: Any, feature: Any) -> Any:
    """With each `ClassLabel`'s name in the place of its number."""
    if isinstance(feature, list) and feature:
        return _named(value, feature[0])
    if not isinstance(feature, dict):
        return value
    if "feature" in feature:
        return _named(value, feature["feature"])
    if isinstance(value, list):
        return [_named(each, feature) for each in value]
    if isinstance(value, dict):
        return {key: _named(each, feature.get(key)) for key, each in value.items()}
    names = feature.get("names") or []
    return names[value] if isinstance(value, int) and 0 <= value < len(names) else value


def _flat(row: Row) -> Row:
    """`{"objects": {"category": c}}` becomes `{"objects.category": c}`."""
    flat: Row = {}
    for key, value in row.items():
        inner = _flat(value) if isinstance(value, dict) else {"": value}
        flat |= {f"{key}.{field}".rstrip("."): each for field, each in inner.items()}
    return flat
