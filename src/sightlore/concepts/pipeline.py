"""From a lesson to a model on disk. Learning and revising both end here."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike, name_as_text
from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.config import ExamplePhoto, TrainingConfig
from sightlore.concepts.encoders import open_encoder
from sightlore.concepts.model import Model
from sightlore.concepts.records import Example
from sightlore.concepts.reports.atlas import render_atlas
from sightlore.concepts.sources import Photo
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.actions import learn_actions
from sightlore.concepts.training.collection import encode_selection, select_photos
from sightlore.concepts.training.concept import learn_concept
from sightlore.concepts.training.phrase_embeddings import embed_phrases
from sightlore.concepts.training.study import Study
from sightlore.media.images import open_picture, require_images

ExampleList = Sequence[Example | PathLike]


def teach(lesson: TrainingConfig, folder: Path, encoder_name: str, reporter: Reporter) -> Model:
    terms = [Term.parse(name) for name in lesson.concepts]
    index = lesson.open_index()
    selection = select_photos(lesson, terms, reporter, index)
    encoder = open_encoder(encoder_name, reporter, lesson.fast)
    if index and (index.facts.fingerprint, index.facts.fast) != (encoder.fingerprint, lesson.fast):
        raise SightloreError(
            f"The index {index.folder} was made with another encoder or speed. Leave out "
            "--encoder and --fast, or make another index."
        )
    encoder.queries([term.noun for term in terms])  # its peak of memory comes before the regions'
    collection = encode_selection(selection, encoder, reporter, index)
    # The matrices are small, and BLAS threads spend longer waiting on each other than working.
    with threadpool_limits(1):
        actions = learn_actions(collection.named, collection.regions, encoder)
        findings, results = [], []
        for term in reporter.track(terms, "Learning", len(terms)):
            study = Study(term, collection, lesson, encoder, reporter, actions.get(term))
            findings.append((term.name, found := study.run()))
            results.append(learn_concept(study, found))
    looks = embed_phrases(findings, collection.regions)

    learned = storage.Learned(
        encoder=encoder.name,
        fingerprint=encoder.fingerprint,
        fast=lesson.fast,
        concepts=[concept for concept, _ in results],
        detectors=[detector for _, detector in results],
        dropped_photos=collection.dropped,
    )
    photos = {photo.name: photo for photo in collection.photos}
    atlas = render_atlas(learned.concepts, learned.dropped_photos, photos, looks, lesson.notice)
    reporter.check()
    storage.save(learned, {"lesson.json": lesson.to_bytes()} | looks.to_parts(), atlas, folder)
    return Model(folder, None, reporter)


def with_photos(lesson: TrainingConfig, added: Sequence[Photo]) -> TrainingConfig:
    """A file that the lesson has already keeps its name and gains the text."""
    by_path = {photo.path: photo for photo in lesson.photos}
    names = {photo.name for photo in lesson.photos}
    for photo in added:
        if known := by_path.get(photo.path):
            photo = replace(known, texts=tuple(dict.fromkeys(known.texts + photo.texts)))
        while not known and photo.name in names:
            photo = replace(photo, name=f"added/{photo.name}")
        names.add(photo.name)
        by_path[photo.path] = photo
    return replace(lesson, photos=list(by_path.values()))


def with_examples(lesson: TrainingConfig, examples: ExampleList) -> TrainingConfig:
    for given in examples:
        example = given if isinstance(given, Example) else Example(given)
        concept, place = _concept_of(example, lesson.concepts), Path(example.image).absolute()
        for path in require_images(place) if place.is_dir() else [place]:
            _check_box(path, example)
            lesson = with_photos(
                lesson, [Photo(path, f"examples/{name_as_text(path.name)}", (concept,))]
            )
            name = next(photo.name for photo in lesson.photos if photo.path == path)
            kept = [s for s in lesson.examples if (s.concept, s.photo) != (concept, name)]
            lesson = replace(lesson, examples=[*kept, ExamplePhoto(concept, name, example.box)])
    return lesson


def _concept_of(example: Example, concepts: Sequence[str]) -> str:
    noun = example.concept and Term.parse(example.concept).noun
    meant = [name for name in concepts if noun in (None, Term.parse(name).noun)]
    if len(meant) != 1:
        raise SightloreError(
            f"Say which of {', '.join(concepts)} the example {example.image} shows, with --concept."
        )
    return meant[0]


def _check_box(path: Path, example: Example) -> None:
    picture = open_picture(path, at_least=64)
    x0, y0, x1, y1 = example.box or (0, 0, picture.width, picture.height)
    if not (0 <= x0 < x1 <= picture.width + 1 and 0 <= y0 < y1 <= picture.height + 1):
        raise SightloreError(
            f"The box {example.box} does not fit {path}, which is "
            f"{picture.width}x{picture.height}. Give x0,y0,x1,y1 in pixels."
        )
