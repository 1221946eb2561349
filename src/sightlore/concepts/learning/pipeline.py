"""`learn`: from names and a source of photos to a model on disk."""

import os
from collections.abc import Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from sightlore import defaults
from sightlore.concepts import storage
from sightlore.concepts.atlas import render_atlas
from sightlore.concepts.encoders import open_encoder
from sightlore.concepts.learning.collection import look_at_selection, select_photos
from sightlore.concepts.learning.concept import Learner
from sightlore.concepts.learning.grounding import MIN_PHOTOS
from sightlore.concepts.model import Model
from sightlore.concepts.sources.folder import FolderSource
from sightlore.concepts.vocabulary.ngrams import read_phrases
from sightlore.concepts.vocabulary.words import Term
from sightlore.errors import SightloreError
from sightlore.files import PathLike, safe_name
from sightlore.reporting import Reporter


def learn(
    concepts: str | Sequence[str],
    *,
    source: PathLike,
    out: PathLike | None = None,
    ngrams: PathLike | Sequence[PathLike] = (),
    encoder: PathLike = defaults.ENCODER,
    all_photos: bool = False,
    max_variants: int = defaults.MAX_VARIANTS,
    max_photos: int = defaults.MAX_PHOTOS,
    notice: str | None = None,
    reporter: Reporter | None = None,
) -> Model:
    """Learn `concepts` from the photos in `source`, and save the model in the folder `out`.

    `all_photos` says that every photo shows the concept. `notice` heads the atlas.
    """
    reporter = reporter or Reporter()
    terms = _parse_terms([concepts] if isinstance(concepts, str) else concepts)
    if max_variants < 0 or max_photos < 2 * MIN_PHOTOS:
        raise SightloreError(f"Allow 0 or more variants, and {2 * MIN_PHOTOS} or more photos.")
    folder = Path(safe_name(" ".join(term.name for term in terms)) if out is None else out)
    storage.check_replaceable(folder)
    ngram_files = [ngrams] if isinstance(ngrams, str | os.PathLike) else ngrams
    from_ngrams = read_phrases([Path(file) for file in ngram_files], terms, reporter)
    selection = select_photos(
        FolderSource(Path(source)),
        terms,
        all_photos=all_photos,
        max_photos=max_photos,
        reporter=reporter,
    )

    eyes = open_encoder(str(encoder), reporter)
    collection = look_at_selection(selection, eyes, reporter)
    learner = Learner(collection, eyes, max_variants, reporter)
    # The matrices are small, and BLAS threads spend longer waiting on each other than working.
    with threadpool_limits(1):
        results = [
            learner.learn(t, from_ngrams[t]) for t in reporter.track(terms, "Learning", len(terms))
        ]

    learned = storage.Learned(
        encoder=eyes.name,
        fingerprint=eyes.fingerprint,
        concepts=[concept for concept, _ in results],
        detectors=[detector for _, detector in results],
        dropped_photos=collection.dropped,
    )
    paths = {photo.name: photo.path for photo in collection.photos}
    atlas = render_atlas(learned.concepts, learned.dropped_photos, paths, notice)
    storage.save(learned, atlas, folder)
    return Model(folder, None, reporter)


def _parse_terms(names: Sequence[str]) -> list[Term]:
    """Names that differ only by case or number are one concept, under the first spelling."""
    terms: dict[str, Term] = {}
    for term in map(Term.parse, names):
        terms.setdefault(term.noun, term)
    if not terms:
        raise SightloreError("No concept was given. Name a thing, such as dog.")
    return list(terms.values())
