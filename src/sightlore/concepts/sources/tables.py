"""Tables about photos, in any format, read as rows."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sightlore.common.files import decode_text
from sightlore.concepts.sources.columns import file_rank
from sightlore.media import archives, images, parquet

Row = dict[str, Any]
SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".parquet")
HEADER_WITHIN = 10  # lines; spreadsheets often have a title above the header
HEADER_BYTES = 1 << 18
SURPLUS = "cells past the header's last column"
_DELIMITERS = ",;\t|"
_PHOTO_NAME = re.compile(
    rf"\.(?:{'|'.join(s[1:] for s in sorted(images.SUFFIXES))})(?:#\d+)?\"?( *[{_DELIMITERS}]| |$)",
    re.IGNORECASE,
)


class BadTable(Exception):
    """Its message is a clause that names the cause and the way out."""


class NoTable(BadTable):
    """The file is something else."""


def names_photo(cell: str) -> bool:
    return any(not found[1] for found in _PHOTO_NAME.finditer(cell))


def read_table(path: Path) -> list[Row]:
    kind = path.suffix.lower()
    if kind == ".parquet":
        return [row for _, row in read_parquet(path)]
    with _reading():
        if kind in (".csv", ".tsv", ".txt"):  # a huge log is turned down by its start alone
            _find_header(decode_text(archives.read_bytes(path, HEADER_BYTES)).split("\n"))
        text = decode_text(archives.read_bytes(path))
    if kind == ".json":
        return _json_rows(text)
    return list(_json_lines(text) if kind in (".jsonl", ".ndjson") else _delimited(text))


def read_parquet(path: Path) -> list[tuple[str | None, Row]]:
    """Each row, after its photo's name if the file holds the photos."""
    with _reading(), archives.open_file(path) as file:
        return list(parquet.read_rows(file))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, NotImplementedError) as error:
        raise BadTable(f"it cannot be read ({getattr(error, 'strerror', '') or error})") from None


def _delimited(text: str) -> Iterator[Row]:
    lines = text.split("\n")
    header, delimiter, first = _find_header(lines)
    if delimiter == " ":  # only the one after the name
        delimiter, lines = "\t", [_PHOTO_NAME.sub(r"\g<0>\t", line, count=1) for line in lines]
    if header is None and delimiter == "\t":
        rows = list(map(_tabbed, lines[first:]))
        header = ["text"] * len(rows[0])
    else:
        try:
            rows = _cells(lines, first, delimiter, csv.QUOTE_MINIMAL)
        except BadTable:
            if delimiter in ",;":
                raise
            rows = _cells(lines, first, delimiter, csv.QUOTE_NONE)
    titles = _distinct(header or ["file", "text"])
    for cells in rows:
        surplus = list(filter(None, cells[len(titles) :]))
        row: Row = dict(zip(titles, cells, strict=False))
        if surplus:
            row[SURPLUS] = ", ".join(surplus)
        yield row


def _find_header(lines: list[str]) -> tuple[list[str] | None, str, int]:
    """The titles, if there are any; the delimiter; and where the rows start."""
    above: tuple[list[str], str, int] | None = None
    filled = ((k, line) for k, line in enumerate(lines) if line.strip(f' "{_DELIMITERS}'))
    for _, (number, line) in zip(range(HEADER_WITHIN), filled, strict=False):
        if named := _PHOTO_NAME.search(line):
            after = named[1].strip(" ") or "\t" * ("\t" in line)
            if above and (above[1] == after if after else above[1] in line):
                return above
            if above and not named[1] and file_rank(above[0][0]) is not None:
                return above
            return None, after or named[1] or ",", number
        delimiter = max(_DELIMITERS, key=line.count)
        titles = [title.strip(' "') for title in line.split(delimiter)]
        known = any(file_rank(title) is not None for title in titles)
        if known and sum(map(bool, titles)) > 1:
            return _cells([line], 0, delimiter, csv.QUOTE_MINIMAL)[0], delimiter, number + 1
        if known or (len(titles) > 1 and not line.startswith(("#", "sep="))):
            above = titles, delimiter, number + 1
    if above and any(file_rank(title) is not None for title in above[0]):
        return above
    raise NoTable("it has no column of file names. Give it a header, such as file_name,text")


def _cells(lines: list[str], first: int, delimiter: str, quoting: Any) -> list[list[str]]:
    text = io.StringIO("\n".join(lines[first:]))
    reader = csv.reader(
        text, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
    )
    rows, start = [], first + 1
    try:
        for cells in reader:
            rows.append(cells)
            start = first + reader.line_num + 1
    except csv.Error as error:
        raise BadTable(f"line {start}: {error}. Check its quotation marks") from None
    return rows


def _tabbed(line: str) -> list[str]:
    """A line alone, as Flickr8k's captions have quotation marks of their own."""
    try:
        return (_cells([line], 0, "\t", csv.QUOTE_MINIMAL) or [[]])[0]
    except BadTable:
        return line.split("\t")


def _distinct(header: list[str]) -> list[str]:
    """Without the empty titles at its end, and with a number after any that repeats."""
    titles = [title.strip() for title in header]
    while len(titles) > 1 and not titles[-1]:
        titles.pop()
    return [
        f"{title or 'column'} {k + 1}" if not title or title in titles[:k] else title
        for k, title in enumerate(titles)
    ]


def _json_lines(text: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise BadTable(f"line {number} is not a JSON object. Mend or remove it")
            yield record


def _json_rows(text: str) -> list[Row]:
    """COCO's captions, a list of records, or an object whose keys are file names."""
    try:
        given = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadTable(f"it is not valid JSON ({error})") from None
    if isinstance(given, dict) and isinstance(given.get("images"), list):
        if isinstance(given.get("annotations"), list):
            return _coco_captions(_records(given["images"]), _records(given["annotations"]))
        given = given["images"]
    if isinstance(given, list):
        return _records(given)
    if not isinstance(given, dict):
        raise NoTable("it is not a list of photos")
    return [
        (value if isinstance(value, dict) else {"text": value}) | {"file": name}
        for name, value in given.items()
    ]


def _records(values: list[Any]) -> list[Row]:
    return [value for value in values if isinstance(value, dict)]


def _coco_captions(photos: list[Row], annotations: list[Row]) -> list[Row]:
    names = {str(photo.get("id")): photo.get("file_name") for photo in photos}
    rows = [
        {"file_name": names.get(own := str(each.get("image_id")), own), "caption": each["caption"]}
        for each in annotations
        if "caption" in each
    ]
    if not rows:
        raise NoTable("it is COCO without captions. Give boxes with --boxes")
    return rows
