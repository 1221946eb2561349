"""Leaving variants, phrases and photos out of a training configuration, and restoring them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike
from sightlore.concepts.config import ExcludedVariant, TrainingConfig
from sightlore.concepts.records import Concept
from sightlore.concepts.text.exclusions import Exclusions
from sightlore.concepts.text.words import Term


def without_phrase(
    config: TrainingConfig, text: str, concepts: Sequence[Concept]
) -> TrainingConfig:
    """A variant's name stands for all of its phrases, and for its photos whatever their text."""
    variants = [variant for concept in concepts for variant in concept.variants]
    exclusions, phrases = Exclusions([text], list(map(Term.parse, config.concepts))), [text]
    if variant := next((v for v in variants if v.name.casefold() == text.casefold()), None):
        phrases = variant.phrases
        gone = ExcludedVariant(phrases, [example.file for example in variant.examples])
        config = replace(config, excluded_variants=[*config.excluded_variants, gone])
    else:
        texts = [*(photo.texts for photo in config.photos), *(v.phrases for v in variants)]
        if not any(map(exclusions.first_in, texts)):
            names = ", ".join(variant.name for variant in variants)
            raise SightloreError(f'No variant or photo has "{text}". The variants are: {names}.')
    return replace(config, excluded_phrases=sorted({*config.excluded_phrases, *phrases}))


def without_photo(config: TrainingConfig, given: PathLike) -> TrainingConfig:
    if (name := _photo_name(given, config)) is None:
        raise SightloreError(
            f"The model has no photo {given}. Give its path, or its name in the atlas."
        )
    return replace(config, excluded_photos=sorted({*config.excluded_photos, name}))


def restored(config: TrainingConfig, names: Sequence[str]) -> TrainingConfig:
    """Any phrase of a variant brings back the whole variant."""
    phrases, photos = set[str](), set[str]()
    for name in names:
        same = {each for each in config.excluded_phrases if each.casefold() == name.casefold()}
        photo = {name, _photo_name(name, config)}.intersection(config.excluded_photos)
        if not (same or photo):
            excluded = ", ".join(config.excluded_names + config.excluded_photos) or "nothing"
            raise SightloreError(f"{name!r} is not excluded. The model excludes: {excluded}.")
        phrases.update(same)
        photos.update(map(str, photo))
    back = [each for each in config.excluded_variants if phrases.intersection(each.phrases)]
    phrases.update(*(each.phrases for each in back))
    return replace(
        config,
        excluded_phrases=sorted(set(config.excluded_phrases) - phrases),
        excluded_photos=sorted(set(config.excluded_photos) - photos),
        excluded_variants=[each for each in config.excluded_variants if each not in back],
    )


def _photo_name(given: PathLike, config: TrainingConfig) -> str | None:
    if any(photo.name == str(given) for photo in config.photos):
        return str(given)
    path = Path(given).resolve()
    same = (p for p in config.photos if p.path.name == path.name and p.path.resolve() == path)
    return next((photo.name for photo in same), None)
