"""CSV that a spreadsheet opens as it is meant: in UTF-8, and with no text run as a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator

from sightlore.common.reporting import printable

_FORMULA = r"\s*[=+@-]"


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """None is an empty cell. Excel needs the byte-order mark to read UTF-8."""
    mark = codecs.BOM_UTF8
    for row in rows:
        csv.writer(line := io.StringIO()).writerow(map(_cell, row))
        yield mark + line.getvalue().encode()
        mark = b""


def original_text(cell: str | None) -> str:
    """Of a cell that `csv_lines` wrote."""
    return re.sub(f"^'(?={_FORMULA})", "", cell or "")


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = printable(str(value))
    return f"'{text}" if re.match(_FORMULA, text) else text
