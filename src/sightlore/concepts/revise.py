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
from sightlore.concepts.corrections import ExampleList, with_examples, with_photos
from sightlore.concepts.model import Model
from sightlore.concepts.pipeline import train_model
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
    """Correct a model, and learn it again.

    Earlier corrections stay in force until `restore` names them.

    `exclude` takes variants and phrases, `add` takes folders, and `photos` says where the model's
    own folder of photos is, if it has moved.
    """
    reporter, folder = reporter or Reporter(), Path(model if out is None else out)
    with storage.FORMAT.editing(Path(model), folder, reporter):
        stored, config = storage.read(Path(model)), storage.read_config(Path(model))
        storage.FORMAT.check_replaceable(folder)
        config = replace(config, photos=recover(config.photos, config.source, photos, reporter))
        for added in map(Path, as_list(add)):
            config = with_photos(config, FolderSource(added).photos(reporter)[0])
        config = with_examples(config, as_list(examples))

        phrases = [p for text in as_list(exclude) for p in _phrases(text, stored.concepts, config)]
        names = [_photo_name(photo, config) for photo in as_list(exclude_photos)]
        restored = set(as_list(restore))
        if unknown := restored.difference(config.excluded_phrases, config.excluded_photos):
            excluded = ", ".join(config.excluded_phrases + config.excluded_photos) or "nothing"
            raise SightloreError(
                f"{min(unknown)!r} is not excluded. The model excludes: {excluded}."
            )
        if sense is not None and (sense < 0 or config.source not in SERVICES):
            raise SightloreError(
                "--sense takes a number from 0, for a model learned from a search."
            )
        config = replace(
            config,
            excluded_phrases=sorted({*config.excluded_phrases, *phrases} - restored),
            excluded_photos=sorted({*config.excluded_photos, *names} - restored),
            sense=config.sense if sense is None else sense,
        )
        return train_model(config, str(encoder or stored.encoder), folder, reporter)


def _phrases(text: str, concepts: Sequence[Concept], config: TrainingConfig) -> list[str]:
    """A variant's name stands for all of its phrases."""
    variants = [variant for concept in concepts for variant in concept.variants]
    for variant in variants:
        if variant.name.casefold() == text.casefold():
            return variant.phrases
    exclusions = Exclusions([text], [Term.parse(name) for name in config.concepts])
    texts = [*(photo.texts for photo in config.photos), *(v.phrases for v in variants)]
    if not any(map(exclusions.first_in, texts)):
        names = ", ".join(variant.name for variant in variants)
        raise SightloreError(f'No variant or photo has "{text}". The variants are: {names}.')
    return [text]


def _photo_name(given: PathLike, config: TrainingConfig) -> str:
    for photo in config.photos:
        if photo.name == str(given):
            return photo.name
    path = Path(given).resolve()
    for photo in config.photos:
        if photo.path.name == path.name and photo.path.resolve() == path:
            return photo.name
    raise SightloreError(
        f"The model has no photo {given}. Give its path, or its name in the atlas."
    )
