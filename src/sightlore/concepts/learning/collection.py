"""A source's photos: screened, looked at, and marked with the concepts that their text names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sightlore.arrays import Bools, spread
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.learning.grounding import MIN_PHOTOS
from sightlore.concepts.looking import look_at
from sightlore.concepts.records import DroppedPhoto
from sightlore.concepts.regions import Regions
from sightlore.concepts.screening import screen
from sightlore.concepts.sources import Photo, Source
from sightlore.concepts.vocabulary.words import Term
from sightlore.errors import SightloreError, UnreadableImage
from sightlore.reporting import Reporter


@dataclass(frozen=True)
class Selection:
    photos: list[Photo]
    named: dict[Term, Bools]  # (photos,)
    dropped: list[DroppedPhoto]


@dataclass(frozen=True)
class Collection(Selection):
    regions: Regions
    sizes: list[tuple[int, int]]


def select_photos(
    source: Source, terms: Sequence[Term], *, all_photos: bool, max_photos: int, reporter: Reporter
) -> Selection:
    """Everything that needs no encoder, so that a hopeless folder is refused at once."""
    found = source.photos(reporter)
    photos, dropped = screen(found, reporter)
    if len(photos) < MIN_PHOTOS:
        example = f" ({dropped[0].file}: {dropped[0].reason})" if dropped else ""
        raise SightloreError(
            f"Too few photos: {len(photos)} of {len(found)} can be used{example}, and learning "
            f"needs {MIN_PHOTOS}. Add more photos."
        )
    named = {term: _named(term, photos, source.title, all_photos, reporter) for term in terms}
    if len(photos) <= max_photos:
        return Selection(photos, named, dropped)

    reporter.note(f"Learning from {max_photos} of {len(photos)} photos; --max-photos sets that.")
    kept = np.zeros(len(photos), bool)
    for marks in named.values():
        kept[spread(np.flatnonzero(marks), max_photos // (2 * len(terms)))] = True
    kept[spread(np.flatnonzero(~kept), max_photos - int(kept.sum()))] = True
    dropped += [DroppedPhoto(photos[k].name, "beyond --max-photos") for k in np.flatnonzero(~kept)]
    named = {term: marks[kept] for term, marks in named.items()}
    return Selection([photos[k] for k in np.flatnonzero(kept)], named, dropped)


def look_at_selection(selection: Selection, encoder: Encoder, reporter: Reporter) -> Collection:
    sightings = []
    for seen in look_at([photo.path for photo in selection.photos], encoder, reporter):
        if isinstance(seen, UnreadableImage):  # screening has just read it
            raise SightloreError(f"{seen} It changed during the run; run again to resume.")
        sightings.append(seen)
    regions = Regions.stack([seen.regions for seen in sightings])
    sizes = [(seen.width, seen.height) for seen in sightings]
    return Collection(selection.photos, selection.named, selection.dropped, regions, sizes)


def _named(
    term: Term, photos: Sequence[Photo], title: str, every: bool, reporter: Reporter
) -> Bools:
    named = np.array([every or any(map(term.occurs_in, photo.texts)) for photo in photos])
    if not named.any() and term.occurs_in(title):
        reporter.note(f'Only the folder\'s name mentions "{term.name}"; taking it for every photo.')
        return ~named
    if not named.any():
        reporter.note(f'No text mentions "{term.name}"; searching the photos by their look.')
    elif named.sum() < MIN_PHOTOS:
        reporter.note(
            f'Too little text mentions "{term.name}"; searching the photos by their look.'
        )
    return named
