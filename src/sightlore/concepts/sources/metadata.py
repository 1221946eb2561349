"""`metadata.csv` and `metadata.jsonl`, read as rows of (file name, text, year)."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from sightlore.common.dates import year_in
from sightlore.common.errors import SightloreError
from sightlore.common.files import read_text

Rows = list[tuple[str, str, int | None]]
NAME_COLUMNS = ("filename", "image")
TEXT_COLUMNS = ("text", "caption")
DATE_COLUMNS = ("year", "date", "datetaken", "taken", "datetime")
EXPECTED = "file_name (or image) and text (or caption)"
HEADER_WITHIN = 10  # lines; spreadsheets often have a title above the header


def read_csv(path: Path) -> Rows:
    lines = io.StringIO(read_text(path))
    for skipped, line in enumerate(islice(lines, HEADER_WITHIN), 1):  # noqa: B007
        delimiter = max(",;\t|", key=line.count)
        header = line.split(delimiter)
        if columns := _find_columns(header, path):
            break
    else:
        raise SightloreError(f"{path} needs a header row with the columns {EXPECTED}.")
    name_at, text_at, date_at = columns
    # Text in the last column is often typed with its commas unquoted.
    text_end = None if text_at == len(header) - 1 else text_at + 1
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: Rows = []
    start = skipped + 1
    try:
        for row in reader:
            if len(row) > name_at and row[name_at].strip():
                text = ", ".join(filter(None, row[text_at:text_end]))
                rows.append(
                    (row[name_at], text, year_in(row[date_at : date_at + (date_at < len(header))]))
                )
            start = skipped + reader.line_num + 1
    except csv.Error as error:
        raise SightloreError(f"{path}, line {start}: {error}. Check its quotation marks.") from None
    return rows


def read_jsonl(path: Path) -> Rows:
    rows: Rows = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            raise SightloreError(f"{path}, line {number} is not JSON. Mend or remove it.") from None
        if not isinstance(record, dict) or not (columns := _find_columns(record, path)):
            raise SightloreError(f"{path}, line {number} needs an object with {EXPECTED}.")
        name, texts, date = ([*record.values(), None][at] for at in columns)
        texts = texts if isinstance(texts, list) else [texts]
        rows += [(str(name), "" if text is None else str(text), year_in(date)) for text in texts]
    return rows


def _find_columns(header: Iterable[str], path: Path) -> tuple[int, int, int] | None:
    """Where the name, the text and the date are. One that is absent lies past the end."""
    titles = [re.sub(r"[\W_]", "", title).lower() for title in header]
    name = next((title for title in NAME_COLUMNS if title in titles), None)
    text = next((title for title in TEXT_COLUMNS if title in titles), None)
    date = next((title for title in DATE_COLUMNS if title in titles), None)
    if name is None or (text is None and date is None):
        return None
    if titles.count(name) > 1 or titles.count(text or name) > 1:
        raise SightloreError(
            f"{path} has two columns for file names or for text. Keep one of each."
        )
    text_at, date_at = (titles.index(title) if title else len(titles) for title in (text, date))
    return titles.index(name), text_at, date_at


READERS: dict[str, Callable[[Path], Rows]] = {
    "metadata.csv": read_csv,
    "metadata.jsonl": read_jsonl,
}
