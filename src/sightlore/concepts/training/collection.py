"""The start of a run: its photos, screened and encoded."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from sightlore.common.arrays import Bools, unit
from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.common.parallel import map_in_order, stream_count
from sightlore.common.reporting import Reporter
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.encoders.registry import open_encoder, open_second_opinion
from sightlore.concepts.features.encoder import Encoder, SecondOpinion
from sightlore.concepts.features.extraction import extract_regions
from sightlore.concepts.features.index import Index, open_if_whole
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.text.words import Term, may_deny
from sightlore.concepts.training.nouns import nouns_of
from sightlore.concepts.training.selection import MIN_PHOTOS, Selection, select_photos

T = TypeVar("T")
R = TypeVar("R")
NARROW = 0.835  # the mean cosine of two photos' scenes; mixed everyday photos stay under it


@dataclass(frozen=True)
class Collection(Selection):
    table: RegionTable
    sizes: list[tuple[int, int]]

    @cached_property
    def is_narrow(self) -> bool:
        """Whether the photos are of one kind of scene, which a small network can learn."""
        count, total = len(self.photos), unit(self.table.scenes).sum(axis=0)
        return count >= 2 * MIN_PHOTOS and bool(
            (total @ total - count) / (count**2 - count) >= NARROW
        )


@dataclass(frozen=True)
class TrainingRun:
    """What all of a model's concepts are learned from."""

    config: TrainingConfig
    collection: Collection
    encoder: Encoder
    reporter: Reporter
    # By concept, the names of its variants before this revision, which are to stay steady.
    earlier: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def terms(self) -> list[Term]:
        return list(self.collection.named)

    @cached_property
    def second_opinion(self) -> SecondOpinion | None:
        """It is a large download, so it is opened only when first asked for."""
        return open_second_opinion(self.reporter)

    def is_tagged(self, term: Term, fewest: int) -> bool:
        """Whether text names it in that many photos that nobody has annotated."""
        named = np.delete(self.collection.named[term], list(self.collection.annotations))
        return bool(named.sum() >= fewest)

    def denied(self, term: Term) -> Bools:
        """(photos,): those whose text says that they lack it."""
        return self._denials[term]

    @cached_property
    def _denials(self) -> dict[Term, Bools]:
        photos = self.collection.photos
        suspects = [k for k, photo in enumerate(photos) if any(map(may_deny, photo.texts))]
        denials = {term: np.zeros(len(photos), bool) for term in self.terms}
        for term, named in self.collection.named.items():
            denials[term][suspects] = [term.is_denied_in(photos[k].texts) for k in suspects]
            denials[term] &= ~named
        return denials

    def for_each(self, work: Callable[[T], R], concepts: Sequence[T], label: str) -> list[R]:
        """A concept to a thread. BLAS's own threads would mostly wait on matrices so small."""
        nouns_of(self.encoder)  # once, not in each thread
        with threadpool_limits(1):
            results = map_in_order(work, concepts, stream_count(len(concepts)))
            return list(self.reporter.track(results, label, len(concepts)))


def start_run(config: TrainingConfig, encoder_name: str, reporter: Reporter) -> TrainingRun:
    terms = [Term.parse(name) for name in config.concepts]
    index = open_if_whole(Path(config.index)) if config.index else None
    selection = select_photos(config, terms, reporter, index)
    encoder = open_encoder(encoder_name, reporter, config.fast)
    if index and (index.header.fingerprint, index.header.fast) != (
        encoder.fingerprint,
        config.fast,
    ):
        raise SightloreError(
            f"The index {index.folder} was made with another encoder or speed. Leave out "
            "--encoder and --fast, or make another index."
        )
    encoder.queries([term.noun for term in terms])  # its peak of memory comes before the regions'
    return TrainingRun(config, _encode(selection, encoder, reporter, index), encoder, reporter)


def _encode(
    selection: Selection, encoder: Encoder, reporter: Reporter, index: Index | None
) -> Collection:
    paths, sizes = [photo.path for photo in selection.photos], []

    def each_photo() -> Iterator[Regions]:
        for photo in extract_regions(paths, encoder, reporter, index=index):
            if isinstance(photo, UnreadableImage):  # an example, or one changed since screening
                raise SightloreError(f"{photo} Restore it or exclude it, and run again.")
            sizes.append((photo.width, photo.height))
            yield photo.regions

    table = RegionTable.concatenate(each_photo())
    return Collection(
        selection.photos, selection.named, selection.dropped, selection.annotations, table, sizes
    )
