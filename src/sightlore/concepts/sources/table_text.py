"""Photos' text and years from the tables among them. What is passed over is named."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

from sightlore.common.dates import year_in
from sightlore.common.errors import SightloreError
from sightlore.common.files import text_as_path
from sightlore.common.problems import Problems
from sightlore.common.reporting import Reporter
from sightlore.concepts.sources import columns, tables
from sightlore.concepts.sources.photo_names import PhotoNames
from sightlore.concepts.sources.tables import SURPLUS, BadTable, NoTable, Row
from sightlore.media import archives

SAMPLED_ROWS = 200  # that decide which columns are worth trying as file names
_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")
_ABOUT_THE_SET = re.compile(r"(readme|licen[cs]e|source|credits|classes|train|val|test)\b", re.I)


def is_worded(text: str) -> bool:
    return any(c.isalpha() for c in text)


class TableText:
    def __init__(
        self, photos: Sequence[Path], root: Path, problems: Problems, reporter: Reporter
    ) -> None:
        self._names, self._problems, self._reporter = PhotoNames(photos, root), problems, reporter
        self.texts: dict[Path, list[str]] = defaultdict(list)
        self.years: dict[Path, int] = {}

    def add(self, file: Path) -> None:
        """Any file that is not a photo's own sidecar. Only `metadata.*` has to be right."""
        kind = file.suffix.lower()
        try:
            if kind in _SPREADSHEETS:
                self._problems.add("spreadsheets passed over; save them as CSV", file.name)
            elif kind == ".parquet" and file.is_file() and archives.contents(file).places:
                self._add_own_columns(file)
            elif kind in tables.SUFFIXES and _may_hold_text(file):
                self._add_table(file)
        except BadTable as error:
            self._refuse(file, error)

    def _refuse(self, file: Path, error: BadTable) -> None:
        kind = file.suffix.lower()
        is_main = file.stem.lower() == "metadata" and kind not in (".json", ".txt")
        if is_main and self._names.holds_photos(file.parent):
            raise SightloreError(f"Cannot use {file}: {error}.") from None
        if kind != ".txt" or not isinstance(error, NoTable):
            self._problems.add(f"tables passed over ({str(error).partition('. ')[0]})", file.name)
        elif not _ABOUT_THE_SET.match(file.name):
            self._problems.add("text files passed over, as they match no photo", file.name)

    def _add_own_columns(self, shard: Path) -> None:
        named = tables.read_parquet(shard)
        rows = [row for _, row in named]
        self._take(rows, [[shard / text_as_path(str(name))] for name, _ in named], None, shard)

    def _add_table(self, file: Path) -> None:
        rows = [row for row in tables.read_table(file) if any(map(_as_text, row.values()))]
        if not rows:
            return
        column, matches = self._file_column(rows, file)
        names = [_as_text(row.get(column)) for row in rows]
        unmatched = [name for name in names if name not in matches]
        outside = [name for name in unmatched if self._names.leads_outside(name, file.parent)]
        if missing := [
            name for name in unmatched if not self._names.leads_outside(name, file.parent)
        ]:
            self._reporter.note(
                f"{file}: passed over {len(missing)} of {len(rows)} rows that name no photo in the "
                f"folder, or several, such as {missing[0]!r}."
            )
        if outside:
            self._reporter.note(
                f"{file}: refused {len(outside)} of {len(rows)} rows whose path leads outside "
                f"the folder, such as {outside[0]!r}."
            )
        self._take(rows, [matches.get(name, []) for name in names], column, file)

    def _file_column(self, rows: list[Row], file: Path) -> tuple[str, dict[str, list[Path]]]:
        """The first that names photos, of those whose values or titles look as if they might."""
        ranks = {}
        for title in _titles(rows):
            named = any(tables.names_photo(_as_text(row.get(title))) for row in rows[:SAMPLED_ROWS])
            if (rank := columns.file_rank(title)) is not None or named:
                ranks[title] = not named, rank is None, rank or 0
        if not (candidates := sorted(ranks, key=ranks.__getitem__)):
            raise NoTable("it has no column of file names. Call that column file_name")
        for title in candidates:
            names = filter(None, (_as_text(row.get(title)) for row in rows))
            if matches := self._names.match(names, file.parent):
                return title, matches
        raise NoTable(
            f"no row names a photo in the folder. The first is {rows[0].get(candidates[0])!r}; "
            "give each photo's path from the table's folder"
        )

    def _take(
        self, rows: list[Row], photos: list[list[Path]], name: str | None, file: Path
    ) -> None:
        titles = [title for title in _titles(rows) if title not in (name, SURPLUS)]
        if any(SURPLUS in row for row in rows):
            # Text in the last column is often typed with its commas unquoted.
            last = _titles(rows)[_titles(rows).index(SURPLUS) - 1]
            titles.append(SURPLUS)
            if columns.is_text(last):
                rows = [_with_surplus(row, last) for row in rows]
        worded = [t for t in titles if any(is_worded(_as_text(row.get(t))) for row in rows)]
        texts = [title for title in worded if columns.is_text(title)]
        dates = sorted(
            (title for title in titles if columns.date_rank(title) is not None),
            key=lambda title: columns.date_rank(title) or 0,
        )
        for row, own in zip(rows, photos, strict=True):
            year = next(filter(None, (_year(row.get(title)) for title in dates)), None)
            for photo in own:
                self.texts[photo] += (text for title in texts for text in _each(row.get(title)))
                if year:
                    self.years[photo] = year
        for title in dates:
            if odd := [v for row in rows if _as_text(v := row.get(title)) and not _year(v)]:
                kind = "date columns with values that give no year; write all four digits"
                self._problems.add(kind, f"{title} of {file.name}, such as {odd[0]!r}")
        for title in titles:
            if title in texts + dates or (columns.file_rank(title) is not None and title != "name"):
                continue
            if title in worded:
                kind = "columns passed over; to use one, end its title with text, caption or tags"
                self._problems.add(kind, f"{title} of {file.name}")
            elif (columns.is_text(title) or not texts + dates) and any(
                _as_text(row.get(title)) for row in rows
            ):
                kind = "columns passed over, as they hold numbers and no words"
                self._problems.add(kind, f"{title} of {file.name}")


def _may_hold_text(file: Path) -> bool:
    """Most JSON beside photos is some program's own, and img2dataset lists each shard's photos."""
    if file.suffix.lower() == ".parquet":
        return not file.stem.isdigit()
    if file.suffix.lower() != ".json" or re.search("metadata|caption|label", file.name.lower()):
        return True
    with suppress(OSError):
        return bool(re.search(rb'"(captions?|SourceFile)"\s*:', archives.read_bytes(file)))
    return False


def _year(cell: object) -> int | None:
    """A spreadsheet may save a date as its number of days since 1900."""
    if days := re.fullmatch(r"([1-6]\d{4})([.,]\d+)?", str(cell).strip()):
        return (date(1899, 12, 30) + timedelta(int(days[1]))).year
    return year_in(cell)


def _titles(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(title for row in rows for title in row))


def _with_surplus(row: Row, last: str) -> Row:
    joined = ", ".join(filter(None, (row.get(last), row.get(SURPLUS))))
    return {title: value for title, value in row.items() if title != SURPLUS} | {last: joined}


def _each(value: object) -> Iterator[str]:
    """A cell's texts. JSON and Parquet may hold a list of them."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _each(item)
    elif isinstance(value, str):
        yield from filter(None, map(str.strip, value.splitlines()))


def _as_text(value: object) -> str:
    return str(value) if type(value) in (int, float) else ", ".join(_each(value))
