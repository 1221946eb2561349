"""`timeline`: when books used each of a concept's phrases most."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d, label

from sightlore.common import defaults
from sightlore.common.arguments import as_list, require_between
from sightlore.common.arrays import Floats
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike, require_absent, write_whole
from sightlore.concepts import storage
from sightlore.concepts.text.ngram_files import read_counts
from sightlore.concepts.text.ngrams import (
    MIN_COUNT,
    interpret,
    notation_of,
    table_path,
)
from sightlore.concepts.text.phrases import PhraseKey
from sightlore.concepts.text.words import Term
from sightlore.media.plots import line_chart

SMOOTHING = 3  # years
PEAK_SHARE = 0.7  # of a phrase's highest level
THIN_YEAR = 0.02  # of the usual year's uses; a share of fewer is mostly noise
MOST_PLOTTED = 10
Years = Counter[int]


@dataclass(frozen=True)
class PhraseHistory:
    phrase: str
    count: int
    peaks: list[tuple[int, int]]  # first and last years; none for a phrase that is always as common
    shares: list[float]  # by year, of all uses of the concept's phrases


@dataclass(frozen=True)
class Timeline:
    """How much each of a concept's phrases was used, year by year."""

    concept: str
    years: list[int]
    phrases: list[PhraseHistory]
    """In the order of their peaks."""
    periods: list[tuple[str, int]]
    """A model's, each with its number of photos."""

    def plot(self, out: PathLike) -> None:
        if not self.phrases:
            raise SightloreError("There are no ngram counts to plot. Give some with --ngrams.")
        require_absent(Path(out))
        commonest = sorted(self.phrases, key=lambda each: (not each.peaks, -each.count))[
            :MOST_PLOTTED
        ]
        lines = {
            h.phrase: np.divide(h.shares, max(h.shares)) for h in self.phrases if h in commonest
        }
        write_whole(
            {Path(out): line_chart(lines, "year", "use, against its peak", first=self.years[0])}
        )


def timeline(
    concept: str,
    *,
    ngrams: PathLike | Sequence[PathLike] = (),
    model: PathLike | None = None,
    phrases: int = defaults.TIMELINE_PHRASES,
) -> Timeline:
    """From `ngrams` or the table that `fetch_ngrams` made, and from a model's periods."""
    require_between("phrases", phrases, 1, 10_000)
    term = Term.parse(concept)
    files = list(map(Path, as_list(ngrams))) or [
        path for path in [table_path(term)] if path.is_file()
    ]
    periods = [] if model is None else _periods(term, Path(model), required=not files)
    if periods and not files:
        return Timeline(term.name, [], [], periods)
    counts = _yearly_counts(term, files)
    first, last = (end(year for each in counts.values() for year in each) for end in (min, max))
    table = np.array(
        [[each[year] for year in range(first, last + 1)] for each in counts.values()], float
    )
    smooth = gaussian_filter1d(table, SMOOTHING, axis=1, mode="nearest")
    # Later years have far more books, so a count means something only as a share.
    totals = smooth.sum(axis=0)
    shares = smooth / (totals + THIN_YEAR * np.median(totals[totals > 0]))
    histories = [
        PhraseHistory(text, counts[text].total(), _peaks(own, first), own.round(8).tolist())
        for text, own in zip(counts, shares, strict=True)
    ]
    histories = sorted(histories, key=lambda each: -each.count)[:phrases]
    histories.sort(key=lambda each: (not each.peaks, each.peaks))
    return Timeline(term.name, list(range(first, last + 1)), histories, periods)


def _periods(term: Term, model: Path, *, required: bool) -> list[tuple[str, int]]:
    concepts = {Term.parse(each.name).noun: each for each in storage.read(model).concepts}
    if term.noun not in concepts:
        raise SightloreError(
            f'{model} has no concept "{term.name}". It has: {", ".join(concepts)}.'
        )
    variants = concepts[term.noun].variants
    if required and not any(variant.period for variant in variants):
        raise SightloreError(
            f"{model} has no periods of {term.name}: its photos had no dates, or looked alike in "
            f"all. Its variants are: {', '.join(variant.name for variant in variants)}."
        )
    return [(variant.period, variant.photos) for variant in variants if variant.period]


def _yearly_counts(term: Term, files: Sequence[Path]) -> dict[str, Years]:
    if not files:
        raise SightloreError(
            f"There are no ngram counts for {term.name}. Give --ngrams, or run `sightlore ngrams "
            "fetch`; or give --model for the periods that its dated photos showed."
        )
    by_ngram: dict[str, Years] = defaultdict(Counter)
    for file in files:
        for ngram, year, count in read_counts(file, [term], by_year=True):
            by_ngram[ngram][year] += count
    by_key: dict[PhraseKey, dict[object, Years]] = defaultdict(lambda: defaultdict(Counter))
    spellings: dict[PhraseKey, str] = {}
    for ngram, years in sorted(by_ngram.items(), key=lambda each: -each[1].total()):
        if found := interpret(term, ngram):
            spellings.setdefault(*found)
            by_key[found[0]][notation_of(ngram)].update(years)
    counts = {spellings[key]: max(each.values(), key=Counter.total) for key, each in by_key.items()}
    counts = {text: years for text, years in counts.items() if years.total() >= MIN_COUNT}
    dated = {text: years for text, years in counts.items() if 0 not in years}
    if not dated:
        held = f"only totals, for {', '.join(list(counts)[:8])}" if counts else "no phrase of it"
        raise SightloreError(
            f"{files[0]} has no counts by year for {term.name}: it has {held}. "
            "Give Google's own files."
        )
    return dated


def _peaks(shares: Floats, first: int) -> list[tuple[int, int]]:
    runs, count = label(shares >= PEAK_SHARE * shares.max())
    if (runs > 0).mean() > 0.6:
        return []
    spans = (np.flatnonzero(runs == run) for run in range(1, count + 1))
    return [(first + int(span[0]), first + int(span[-1])) for span in spans]
