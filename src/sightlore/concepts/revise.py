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
from sightlore.concepts.corrections import (
    ExampleList,
    with_boxes,
    with_examples,
    with_old_examples,
    with_photos,
    with_rejected,
)
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.model import Model
from sightlore.concepts.pipeline import train_model
from sightlore.concepts.records import Concept, Example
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
    boxes: PathLike | None = None,
    examples: ExampleList = (),
    rejected: Example | Sequence[Example] = (),
    quick: bool = False,
    sense: int | None = None,
    photos: PathLike | None = None,
    out: PathLike | None = None,
    encoder: PathLike | None = None,
    reporter: Reporter | None = None,
) -> Model:
    """Correct a model, and learn it again.

    Earlier corrections stay in force until `restore` names them.

    `exclude` takes variants and phrases, `add` takes folders, and `photos` says where the model's
    own folder of photos is, if it has moved. `boxes`, `examples` and `rejected` are as for `learn`.

    A tuned model is saved twice: within seconds, with its heads adjusted, and again when it is
    tuned in full. `quick` stops after the first.
    """
    reporter, folder = reporter or Reporter(), Path(model if out is None else out)
    with storage.FORMAT.editing(Path(model), folder, reporter):
        stored, config = storage.read(Path(model)), storage.read_config(Path(model))
        storage.FORMAT.check_replaceable(folder)
        config = replace(config, photos=recover(config.photos, config.source, photos, reporter))
        for added in map(Path, as_list(add)):
            config = with_photos(config, FolderSource(added).photos(reporter)[0])
        config = with_old_examples(config)
        before = config.annotations
        if boxes is not None:
            near = (
                [*map(Path, as_list(add)), Path(photos or config.source)]
                if config.source
                else list(map(Path, as_list(add)))
            )
            truth = read_ground_truth(Path(boxes), None, reporter, also_in=near)
            config = with_boxes(config, truth, Path(boxes), reporter)
        config = with_rejected(with_examples(config, as_list(examples)), as_list(rejected))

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
        encoder = str(encoder or stored.encoder)
        if stored.ensemble and config.annotations != before:
            from sightlore.concepts.retuning import save_retuned

            save_retuned(stored, config, encoder, Path(model), folder, reporter)
            only_boxes = not (phrases or names or restored or add) and sense is None
            if quick and only_boxes:
                return Model(folder, None, reporter)
            reporter.note(
                f"Saved {folder} with the corrections, so `review` and `detect` can go on. "
                "Tuning it in full."
            )
        return train_model(config, encoder, folder, reporter, quick=quick and not stored.ensemble)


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
