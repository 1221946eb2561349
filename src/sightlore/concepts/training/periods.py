"""A variant for each period, where the concept's look does change with its photos' dates."""

from collections.abc import Sequence

import numpy as np

from sightlore.common.arrays import Ints
from sightlore.common.dates import decade_in
from sightlore.concepts.records import DroppedPhrase, Photo
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.pruning import MIN_PHRASE_PHOTOS, keep_visual
from sightlore.concepts.training.ridge import Ridge
from sightlore.concepts.training.variants import PhraseGroup

MAX_PERIODS = 12
YEARLY_SPAN = 15  # photos from fewer years than this are told apart by year, not by decade


def year_of(photo: Photo, searched: Sequence[int]) -> int | None:
    """A car of the 1920s may have been photographed last year, so a stated decade comes first."""
    stated = {decade for text in photo.texts if (decade := decade_in(text))}
    if searched:
        stated &= set(searched)
    return stated.pop() if len(stated) == 1 else None if searched else photo.year


def find_periods(
    term: Term, years: Sequence[int | None], ridge: Ridge
) -> tuple[list[PhraseGroup], list[DroppedPhrase]]:
    """In order of time. `years` are those of the concept's photos."""
    dated = np.array([year or 0 for year in years])
    if (dated > 0).sum() < 2 * MIN_PHRASE_PHOTOS:
        return [], []
    step = 1 if np.ptp(dated[dated > 0]) < YEARLY_SPAN and (dated % 10).any() else 10
    starts = dated // step * step
    if len(spans := _spans(starts[dated > 0])) < 2:
        return [], []
    labels = [
        "-".join(f"{year}{'s' * (step > 1)}" for year in dict.fromkeys(span)) for span in spans
    ]
    names = [f"{label} {term.noun}" for label in labels]
    members = np.stack([(starts >= first) & (starts <= last) for first, last in spans], axis=1)
    visual, dropped = keep_visual(names, members, ridge)
    if 2 * len(visual) < len(names):
        reason = "no look of its own: most periods look alike"
        return [], dropped + [DroppedPhrase(phrase.text, reason) for phrase in visual]
    groups = zip(names, members.T, labels, strict=True)
    return [PhraseGroup([name], own, label) for name, own, label in groups], []


def _spans(starts: Ints) -> list[tuple[int, int]]:
    """Neighbours are joined, the thinnest first, until each has enough photos."""
    values, counts = (each.tolist() for each in np.unique(starts, return_counts=True))
    spans = [(value, value) for value in values]
    while len(spans) > 1 and (min(counts) < MIN_PHRASE_PHOTOS or len(spans) > MAX_PERIODS):
        thin = int(np.argmin(counts))
        before = spans[thin][0] - spans[thin - 1][1] if thin else np.inf
        after = spans[thin + 1][0] - spans[thin][1] if thin + 1 < len(spans) else np.inf
        k = thin - (before <= after)
        spans[k : k + 2] = [(spans[k][0], spans[k + 1][1])]
        counts[k : k + 2] = [counts[k] + counts[k + 1]]
    return spans
