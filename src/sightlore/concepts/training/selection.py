"""Choosing the photos to learn from, and marking those whose text names each concept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sightlore.common.arrays import Bools, spread
from sightlore.common.defaults import SERVICES
from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.concepts.annotations import Annotations
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.features.index import Index
from sightlore.concepts.records import DroppedPhoto, Photo
from sightlore.concepts.sources.screening import photo_digests, screen
from sightlore.concepts.text.exclusions import Exclusions
from sightlore.concepts.text.names import attachment_of
from sightlore.concepts.text.words import Term

MIN_PHOTOS = 8  # that a concept is learned from
SHORTLIST, SHORTEST_LIST = 1.25, 10_000


@dataclass(frozen=True)
class Selection:
    photos: list[Photo]
    named: dict[Term, Bools]  # (photos,)
    dropped: list[DroppedPhoto]
    annotations: dict[int, Annotations]  # by photo


def shortlist(
    photos: list[Photo], config: TrainingConfig, terms: Sequence[Term], reporter: Reporter
) -> list[Photo]:
    """Of a large collection, a few more than will be learned from: screening drops some."""
    if len(photos) <= (most := max(SHORTEST_LIST, int(SHORTLIST * config.max_photos))):
        return photos
    reporter.note(f"Taking a sample of the collection's {len(photos)} photos.")
    _, photos, _ = _apply_exclusions(replace(config, photos=photos), terms, set())
    marks = [np.array([term.occurs_in_any(p.texts) for p in photos]) for term in terms]
    kept = _sample(marks, np.zeros(len(photos), bool), most)
    return [photos[k] for k in np.flatnonzero(kept)]


def select_photos(
    config: TrainingConfig, terms: Sequence[Term], reporter: Reporter, index: Index | None = None
) -> Selection:
    """Everything that needs no encoder, so that a hopeless folder is refused at once."""
    annotated, copies = _annotated_photos(config, reporter)
    config = replace(config, photos=[photo for photo in config.photos if photo.name not in copies])
    given = {example.photo for example in config.examples} | annotated.keys()
    examples, others, dropped = _apply_exclusions(config, terms, given)
    excluded = {photo.file for photo in dropped}
    dropped += [DroppedPhoto(name, f"copy of {original}") for name, original in copies.items()]
    unwanted = [photo for photo in config.photos if photo.name in excluded]
    others, screened_out = screen(
        others,
        reporter,
        index,
        excluded=unwanted,
        named=lambda photo: [term.occurs_in_any(photo.texts) for term in terms],
    )
    dropped = [*screened_out, *dropped, *config.unfetched]
    if len(others) < MIN_PHOTOS and not examples:
        example = f" ({dropped[0].file}: {dropped[0].reason})" if dropped else ""
        raise SightloreError(
            f"Too few photos: {len(others)} of {len(others) + len(dropped)} can be used{example}, "
            f"and learning needs {MIN_PHOTOS}. Add more photos."
        )
    photos = examples + others
    annotations = {k: annotated[p.name] for k, p in enumerate(examples) if p.name in annotated}
    named = {term: _named(term, photos, annotations, config, reporter) for term in terms}
    if len(others) <= config.max_photos:
        return Selection(photos, named, dropped, annotations)

    most = config.max_photos
    reporter.note(f"Learning from {most} of {len(photos)} photos; --max-photos sets that.")
    kept = _sample(list(named.values()), np.arange(len(photos)) < len(examples), most)
    dropped += [DroppedPhoto(photos[k].name, "beyond --max-photos") for k in np.flatnonzero(~kept)]
    named = {term: marks[kept] for term, marks in named.items()}
    return Selection([photos[k] for k in np.flatnonzero(kept)], named, dropped, annotations)


def _annotated_photos(
    config: TrainingConfig, reporter: Reporter
) -> tuple[dict[str, Annotations], dict[str, str]]:
    """By name; and for each further copy of such a photo, the name of the first."""
    firsts: dict[str, str] = {}
    copies, excluded = {}, set(config.excluded_photos)
    # An excluded photo comes first, so that its copies go with it.
    photos = sorted(
        config.photos if config.annotations else [], key=lambda p: p.name not in excluded
    )
    for photo, digest in zip(photos, photo_digests(photos), strict=True):
        if digest and digest in config.annotations:
            first = firsts.setdefault(digest, photo.name)
            if first != photo.name and photo.name not in excluded:
                copies[photo.name] = first
    if gone := len(config.annotations) - len(firsts):
        if not firsts:
            raise SightloreError(
                "None of the annotated photos is where it was, unchanged. "
                "Name their folder with --photos or --add."
            )
        reporter.note(
            f"Annotated photos that are gone or were edited: {gone}. Their boxes are kept, and "
            "count again once --photos or --add names them."
        )
    return {name: config.annotations[digest] for digest, name in firsts.items()}, copies


def _sample(named: Sequence[Bools], kept: Bools, most: int) -> Bools:
    """Half of the places are for photos that name a concept."""
    for marks in named:
        kept[spread(np.flatnonzero(marks), most // (2 * len(named)))] = True
    kept[spread(np.flatnonzero(~kept), max(0, most - int(kept.sum())))] = True
    return kept


def _apply_exclusions(
    config: TrainingConfig, terms: Sequence[Term], example_names: set[str]
) -> tuple[list[Photo], list[Photo], list[DroppedPhoto]]:
    exclusions, by_name = Exclusions(config.excluded_phrases, terms), set(config.excluded_photos)
    in_variant = {
        name: each.phrases[0] for each in config.excluded_variants for name in each.photos
    }
    examples, others, dropped = [], [], []
    for photo in config.photos:
        if photo.name in by_name:
            dropped.append(DroppedPhoto(photo.name, "excluded"))
        elif photo.name in example_names:
            examples.append(photo)
        elif phrase := in_variant.get(photo.name) or exclusions.first_in(photo.texts):
            dropped.append(DroppedPhoto(photo.name, f'excluded with "{phrase}"'))
        else:
            others.append(photo)
    return examples, others, dropped


def _named(
    term: Term,
    photos: Sequence[Photo],
    annotations: dict[int, Annotations],
    config: TrainingConfig,
    reporter: Reporter,
) -> Bools:
    named = np.array([config.all_photos or term.occurs_in_any(p.texts) for p in photos])
    examples = {example.photo for example in config.examples}
    in_text = any(
        named[k] and p.name not in examples and k not in annotations for k, p in enumerate(photos)
    )
    title = "" if config.source in SERVICES else Path(config.source).name
    denied = np.array([not in_text and term.is_denied_in(photo.texts) for photo in photos])
    if denied.sum() >= MIN_PHOTOS:
        reporter.note(
            f'The text says only which photos lack "{term.name}"; taking it for the rest.'
        )
        named |= ~denied
    elif not in_text and term.occurs_in(title):
        reporter.note(f'Only the folder\'s name mentions "{term.name}"; taking it for every photo.')
        named |= ~denied
    elif named.sum() < MIN_PHOTOS and not (config.private or annotations or attachment_of(term)):
        amount = "Too little" if in_text else "No"
        reporter.note(f'{amount} text mentions "{term.name}"; searching by the word alone.')
    for k, each in annotations.items():
        named[k] = any(box.concept == term.name for box in each.boxes) or (
            named[k] and not each.complete
        )
    return named
