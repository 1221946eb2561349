"""Counts from Google Books Ngram files, scanned a block at a time."""

import gzip
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sightlore.common.errors import SightloreError
from sightlore.concepts.text.words import Term

_BLOCK = 1 << 22  # characters
_YEAR, _COUNT = r"[12]?\d{1,3}", r"\d{1,13}"
_LINES = {
    "2020": rf"^[^\t]+(\t{_YEAR},{_COUNT}(,\d*)?)+$",
    "2012": rf"^[^\t]+\t{_YEAR}\t{_COUNT}(\t[^\t]*)?$",
    "totals": rf"^[^\t]+, *{_COUNT}$",
}


def read_counts(
    file: Path, terms: Sequence[Term], *, by_year: bool
) -> Iterator[tuple[str, int, int]]:
    """(ngram in lower case, year or 0, count) of lines with a concept's word. Rows may repeat."""
    import pyarrow
    from pyarrow import compute

    words = "|".join(re.escape(form) for term in terms for form in sorted(term.forms[-1]))
    keys, recognised = ["ngram", "year"][: 1 + by_year], False
    for block in _blocks(file):
        lines = compute.split_pattern(pyarrow.array([block]), "\n").flatten()
        recognised = recognised or any(
            re.match(form, line.strip())
            for line in lines[:20].to_pylist()
            for form in _LINES.values()
        )
        wanted = compute.match_substring_regex(lines, f'(?i)(^|[ >"])({words})[^a-z]')
        lines = compute.ascii_trim_whitespace(lines.filter(wanted))
        for layout, form in _LINES.items():
            rows = _rows(lines.filter(compute.match_substring_regex(lines, form)), layout)
            sums = (
                pyarrow.table(rows).group_by(keys, use_threads=False).aggregate([("count", "sum")])
            )
            for row in sums.to_pylist():
                yield row["ngram"].strip('"').lower(), row.get("year", 0), row["count_sum"]
    if not recognised:
        raise SightloreError(
            f"{file} is not an ngram file. Give Google Books Ngram lines of 2012 or 2020, "
            "or lines of ngram,count."
        )


def _rows(lines: Any, layout: str) -> dict[str, Any]:
    import pyarrow
    from pyarrow import compute

    def number(fields: Any, place: int) -> Any:
        return compute.ascii_ltrim_whitespace(compute.list_element(fields, place)).cast("int64")

    if layout == "totals":
        fields = compute.split_pattern(lines, ",", max_splits=1, reverse=True)
        years = pyarrow.repeat(0, len(lines))
        return {"ngram": compute.list_element(fields, 0), "year": years, "count": number(fields, 1)}
    fields = compute.split_pattern(lines, "\t")
    ngrams = compute.list_element(fields, 0)
    if layout == "2012":
        return {"ngram": ngrams, "year": number(fields, 1), "count": number(fields, 2)}
    yearly = compute.list_slice(fields, 1)
    fields = compute.split_pattern(yearly.flatten(), ",")
    ngrams = ngrams.dictionary_encode().take(compute.list_parent_indices(yearly))
    return {"ngram": ngrams, "year": number(fields, 0), "count": number(fields, 1)}


def _blocks(file: Path) -> Iterator[str]:
    opener = gzip.open if file.suffix.lower() == ".gz" else open
    try:
        with opener(os.fspath(file), "rt", encoding="utf-8-sig") as text:
            while block := text.read(_BLOCK):
                yield block + text.readline(_BLOCK)
    except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise SightloreError(f"Cannot read the ngram file {file}: {reason}.") from None
