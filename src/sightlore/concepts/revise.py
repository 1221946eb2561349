"""`revise`: correct a model, and learn it again from the regions in the cache."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sightlore.common.arguments import as_list
from sightlore.common.defaults import SERVICES
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike
from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.model import Model
from sightlore.concepts.pipeline import ExampleList, teach, with_examples, with_photos
from sightlore.concepts.records import Concept
from sightlore.concepts.sources.folder import FolderSource
from sightlore.concepts.sources.recovery import recover
from sightlore.concepts.text.exclusions import Exclusions
from sightlore.concepts.text.words import Term


def revise(
    model: PathLike,
    *,
    exclude: str | Sequence[str] = (),
    exclude_photos: PathLike | Sequence[PathLike] = (),
    restore: str | Sequence[str] = (),
    add: PathLike | Sequence[PathLike] = (),
    examples: ExampleList = (),
    sense: int | None = None,
    photos: PathLike | None = None,
    out: PathLike | None = None,
    encoder: PathLike | None = None,
    reporter: Reporter | None = None,
) -> Model:
    """Earlier corrections stay in force until `restore` names them.

    `exclude` takes variants and phrases, `add` takes folders, and `photos` says where the model's
    own folder of photos is, if it has moved.
    """
    reporter, folder = reporter or Reporter(), Path(model if out is None else out)
    learned, lesson = storage.read(Path(model)), storage.read_config(Path(model))
    storage.FORMAT.check_replaceable(folder)
    lesson = replace(lesson, photos=recover(lesson.photos, lesson.source, photos, reporter))
    for added in map(Path, as_list(add)):
        lesson = with_photos(lesson, FolderSource(added).photos(reporter)[0])
    lesson = with_examples(lesson, as_list(examples))

    phrases = [p for text in as_list(exclude) for p in _phrases(text, learned.concepts, lesson)]
    names = [_photo_name(photo, lesson) for photo in as_list(exclude_photos)]
    restored = set(as_list(restore))
    if unknown := restored.difference(lesson.excluded_phrases, lesson.excluded_photos):
        excluded = ", ".join(lesson.excluded_phrases + lesson.excluded_photos) or "nothing"
        raise SightloreError(f"{min(unknown)!r} is not excluded. The model excludes: {excluded}.")
    if sense is not None and (sense < 0 or lesson.source not in SERVICES):
        raise SightloreError("--sense takes a number from 0, for a model learned from a search.")
    lesson = replace(
        lesson,
        excluded_phrases=sorted({*lesson.excluded_phrases, *phrases} - restored),
        excluded_photos=sorted({*lesson.excluded_photos, *names} - restored),
        sense=lesson.sense if sense is None else sense,
    )
    return teach(lesson, folder, str(encoder or learned.encoder), reporter)


def _phrases(text: str, concepts: Sequence[Concept], lesson: TrainingConfig) -> list[str]:
    """A variant's name stands for all of its phrases."""
    variants = [variant for concept in concepts for variant in concept.variants]
    for variant in variants:
        if variant.name.casefold() == text.casefold():
            return variant.phrases
    exclusions = Exclusions([text], [Term.parse(name) for name in lesson.concepts])
    texts = [*(photo.texts for photo in lesson.photos), *(v.phrases for v in variants)]
    if not any(map(exclusions.first_in, texts)):
        names = ", ".join(variant.name for variant in variants)
        raise SightloreError(f'No variant or photo has "{text}". The variants are: {names}.')
    return [text]


def _photo_name(given: PathLike, lesson: TrainingConfig) -> str:
    for photo in lesson.photos:
        if photo.name == str(given):
            return photo.name
    path = Path(given).resolve()
    for photo in lesson.photos:
        if photo.path.name == path.name and photo.path.resolve() == path:
            return photo.name
    raise SightloreError(
        f"The model has no photo {given}. Give its path, or its name in the atlas."
    )
