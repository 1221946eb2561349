"""Adding a user's photos and examples to a training configuration."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike, name_as_text
from sightlore.concepts.config import ExamplePhoto, TrainingConfig
from sightlore.concepts.records import Example, Photo
from sightlore.concepts.text.words import Term
from sightlore.media.images import open_picture, require_images

ExampleList = Sequence[Example | PathLike]


def with_photos(config: TrainingConfig, added: Sequence[Photo]) -> TrainingConfig:
    """A file that it has already keeps its name and gains the text."""
    by_path = {photo.path: photo for photo in config.photos}
    names = {photo.name for photo in config.photos}
    for photo in added:
        if known := by_path.get(photo.path):
            photo = replace(known, texts=tuple(dict.fromkeys(known.texts + photo.texts)))
        while not known and photo.name in names:
            photo = replace(photo, name=f"added/{photo.name}")
        names.add(photo.name)
        by_path[photo.path] = photo
    return replace(config, photos=list(by_path.values()))


def with_examples(config: TrainingConfig, examples: ExampleList) -> TrainingConfig:
    for given in examples:
        example = given if isinstance(given, Example) else Example(given)
        concept, place = _concept_of(example, config.concepts), Path(example.image).absolute()
        for path in require_images(place) if place.is_dir() else [place]:
            _check_box(path, example)
            config = with_photos(
                config, [Photo(path, f"examples/{name_as_text(path.name)}", (concept,))]
            )
            name = next(photo.name for photo in config.photos if photo.path == path)
            kept = [s for s in config.examples if (s.concept, s.photo) != (concept, name)]
            config = replace(config, examples=[*kept, ExamplePhoto(concept, name, example.box)])
    return config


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
