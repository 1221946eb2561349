"""A lesson's photos: screened, looked at, and marked with the concepts that their text names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sightlore.common.arrays import Bools, spread
from sightlore.common.defaults import SERVICES
from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.common.reporting import Reporter
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.features.extraction import extract_regions
from sightlore.concepts.features.index import Index
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.records import DroppedPhoto
from sightlore.concepts.sources import Photo
from sightlore.concepts.sources.screening import screen
from sightlore.concepts.text.exclusions import Exclusions
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.grounding import MIN_PHOTOS

SHORTLIST, SHORTEST_LIST = 1.25, 10_000


@dataclass(frozen=True)
class Selection:
    photos: list[Photo]
    named: dict[Term, Bools]  # (photos,)
    dropped: list[DroppedPhoto]


@dataclass(frozen=True)
class Collection(Selection):
    regions: Regions
    sizes: list[tuple[int, int]]


def shortlist(
    photos: list[Photo], lesson: TrainingConfig, terms: Sequence[Term], reporter: Reporter
) -> list[Photo]:
    """Of a large collection, a few more than will be learned from: screening drops some."""
    if len(photos) <= (most := max(SHORTEST_LIST, int(SHORTLIST * lesson.max_photos))):
        return photos
    reporter.note(f"Taking a sample of the collection's {len(photos)} photos.")
    _, photos, _ = _apply_exclusions(replace(lesson, photos=photos), terms, set())
    marks = [np.array([term.occurs_in_any(p.texts) for p in photos]) for term in terms]
    kept = _sample(marks, np.zeros(len(photos), bool), most)
    return [photos[k] for k in np.flatnonzero(kept)]


def select_photos(
    lesson: TrainingConfig, terms: Sequence[Term], reporter: Reporter, index: Index | None = None
) -> Selection:
    """Everything that needs no encoder, so that a hopeless folder is refused at once."""
    example_names = {shown.photo for shown in lesson.examples}
    examples, others, dropped = _apply_exclusions(lesson, terms, example_names)
    others, screened_out = screen(others, reporter, index)
    dropped = [*screened_out, *dropped, *lesson.unfetched]
    if len(others) < MIN_PHOTOS and not examples:
        example = f" ({dropped[0].file}: {dropped[0].reason})" if dropped else ""
        raise SightloreError(
            f"Too few photos: {len(others)} of {len(others) + len(dropped)} can be used{example}, "
            f"and learning needs {MIN_PHOTOS}. Add more photos."
        )
    photos = examples + others
    named = {term: _named(term, photos, lesson, reporter) for term in terms}
    if len(others) <= lesson.max_photos:
        return Selection(photos, named, dropped)

    most = lesson.max_photos
    reporter.note(f"Learning from {most} of {len(photos)} photos; --max-photos sets that.")
    kept = _sample(list(named.values()), np.arange(len(photos)) < len(examples), most)
    dropped += [DroppedPhoto(photos[k].name, "beyond --max-photos") for k in np.flatnonzero(~kept)]
    named = {term: marks[kept] for term, marks in named.items()}
    return Selection([photos[k] for k in np.flatnonzero(kept)], named, dropped)


def encode_selection(
    selection: Selection, encoder: Encoder, reporter: Reporter, index: Index | None = None
) -> Collection:
    paths, sizes = [photo.path for photo in selection.photos], []

    def each_photo() -> Iterator[Regions]:
        for seen in extract_regions(paths, encoder, reporter, index=index):
            if isinstance(seen, UnreadableImage):  # an example, or a photo changed since screening
                raise SightloreError(f"{seen} Restore it or exclude it, and run again.")
            sizes.append((seen.width, seen.height))
            yield seen.regions

    regions = Regions.stack(each_photo(), len(paths))
    return Collection(selection.photos, selection.named, selection.dropped, regions, sizes)


def _sample(named: Sequence[Bools], kept: Bools, most: int) -> Bools:
    """Half of the places are for photos that name a concept."""
    for marks in named:
        kept[spread(np.flatnonzero(marks), most // (2 * len(named)))] = True
    kept[spread(np.flatnonzero(~kept), max(0, most - int(kept.sum())))] = True
    return kept


def _apply_exclusions(
    lesson: TrainingConfig, terms: Sequence[Term], example_names: set[str]
) -> tuple[list[Photo], list[Photo], list[DroppedPhoto]]:
    exclusions, by_name = Exclusions(lesson.excluded_phrases, terms), set(lesson.excluded_photos)
    examples, others, dropped = [], [], []
    for photo in lesson.photos:
        if photo.name in by_name:
            dropped.append(DroppedPhoto(photo.name, "excluded"))
        elif photo.name in example_names:
            examples.append(photo)
        elif phrase := exclusions.first_in(photo.texts):
            dropped.append(DroppedPhoto(photo.name, f'excluded with "{phrase}"'))
        else:
            others.append(photo)
    return examples, others, dropped


def _named(
    term: Term, photos: Sequence[Photo], lesson: TrainingConfig, reporter: Reporter
) -> Bools:
    named = np.array([lesson.all_photos or term.occurs_in_any(p.texts) for p in photos])
    examples = {shown.photo for shown in lesson.examples}
    in_text = any(mark and p.name not in examples for mark, p in zip(named, photos, strict=True))
    title = "" if lesson.source in SERVICES else Path(lesson.source).name
    if not in_text and term.occurs_in(title):
        reporter.note(f'Only the folder\'s name mentions "{term.name}"; taking it for every photo.')
        return np.ones(len(photos), bool)
    if named.sum() < MIN_PHOTOS and not lesson.private:
        amount = "Too little" if in_text else "No"
        reporter.note(f'{amount} text mentions "{term.name}"; searching the photos by their look.')
    return named
