"""`ngrams fetch`: boil Google Books' shards down to a small per-year table for each word."""

import gzip
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from sightlore.common.errors import SightloreError
from sightlore.common.files import write_whole, writing
from sightlore.common.net.api import ServiceError
from sightlore.common.net.client import Client, FetchError, endpoint_setting
from sightlore.common.net.limits import Limits
from sightlore.common.reporting import Reporter
from sightlore.concepts.text.ngram_files import read_counts
from sightlore.concepts.text.ngrams import MIN_COUNT, interpret, table_path
from sightlore.concepts.text.words import Term

SERVICE = "Google Books Ngrams"
DEFAULT_URL = "https://storage.googleapis.com/books/ngrams/books/"
# 2012's dependencies, which the paper used, are filed under the first letter of their head word.
SHARD = "googlebooks-eng-all-0gram-20120701-{}.gz"
PIECE = 16_000_000
LIMITS = Limits(at_once=1, deadline=600, max_bytes=PIECE)


def fetch_ngrams(
    words: str | Sequence[str],
    *,
    confirm: Callable[[int], bool] = lambda _: True,
    reporter: Reporter | None = None,
) -> list[Path]:
    """Make the tables that `learn` then uses. `confirm` is told the bytes to download."""
    reporter = reporter or Reporter()
    terms = [Term.parse(word) for word in ([words] if isinstance(words, str) else words)]
    by_shard: dict[str, list[Term]] = defaultdict(list)
    for term in terms:
        if not _has_table(term):
            by_shard[_shard_of(term)].append(term)
    root = endpoint_setting("SIGHTLORE_NGRAMS_URL", DEFAULT_URL).rstrip("/")
    with Client(root, reporter.check) as client:
        sizes = {shard: _piece(client, f"{root}/{shard}", 0, 1)[1] for shard in by_shard}
        if sizes:
            reporter.note(
                f"Shards to download: {len(sizes)}, {sum(sizes.values()) / 1e6:,.1f} MB in all. "
                "Each is deleted once it has been read."
            )
            if not confirm(sum(sizes.values())):
                raise SightloreError("Nothing was downloaded, as you chose.")
        for shard, shard_terms in by_shard.items():
            file = table_path(shard_terms[0]).with_name(shard)
            _download(client, f"{root}/{shard}", file, sizes[shard], reporter)
            reporter.note(f"Reading {shard}.")
            _tabulate(file, shard_terms)
    return [table_path(term) for term in terms]


def _has_table(term: Term) -> bool:
    with suppress(SightloreError):
        return bool(list(read_counts(table_path(term), [term], by_year=False)))
    return False


def _shard_of(term: Term) -> str:
    letter = term.noun.split()[-1][0]
    if not re.fullmatch("[a-z0-9]", letter):
        raise SightloreError(f'"{term.name}" does not start with an English letter. Leave it out.')
    return SHARD.format(letter)


def _piece(client: Client, url: str, start: int, length: int) -> tuple[bytes, int]:
    """Some of a file's bytes, and the file's size."""
    wanted = {"Range": f"bytes={start}-{start + length - 1}", "Accept-Encoding": "identity"}
    try:
        answer = client.get(url, LIMITS, wanted)
    except FetchError as error:
        raise ServiceError(SERVICE, error) from None
    given = re.fullmatch(rf"bytes {start}-\d+/(\d+)", answer.headers.get("content-range", ""))
    if answer.status != 206 or not given or not answer.body:
        raise ServiceError(SERVICE, f"HTTP {answer.status} where a range of {url} was asked for")
    return answer.body, int(given[1])


def _download(client: Client, url: str, file: Path, size: int, reporter: Reporter) -> None:
    # Kept compressed on disk, as a gzip stream cannot be taken up again in the middle.
    file.parent.mkdir(parents=True, exist_ok=True)
    with writing(file), file.open("ab") as partial:
        starts = range(partial.tell(), size, PIECE)
        for start in reporter.track(starts, f"Downloading {file.name}", len(starts)):
            partial.write(_piece(client, url, start, PIECE)[0])
            partial.flush()


def _tabulate(shard: Path, terms: Sequence[Term]) -> None:
    """Write the phrases' lines in the 2020 format, one line an ngram, and delete the shard."""
    years: dict[str, Counter[int]] = defaultdict(Counter)
    try:
        for ngram, year, count in read_counts(shard, terms, by_year=True):
            years[ngram][year] += count
    except SightloreError:
        shard.unlink()
        raise ServiceError(SERVICE, f"{shard.name} came damaged, and was deleted") from None
    tables = {}
    for term in terms:
        lines = [
            "\t".join([ngram, *(f"{year},{count},0" for year, count in sorted(counts.items()))])
            for ngram, counts in years.items()
            if counts.total() >= MIN_COUNT / 10 and interpret(term, ngram)
        ]
        if lines:
            tables[table_path(term)] = gzip.compress("\n".join(lines).encode())
    write_whole(tables)
    shard.unlink()
    if lacking := [term.name for term in terms if table_path(term) not in tables]:
        raise SightloreError(
            f"{SERVICE} has no phrases for {', '.join(lacking)}. Check the spelling."
        )
