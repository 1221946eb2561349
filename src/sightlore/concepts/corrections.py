"""Adding a user's photos, examples and boxes to a training configuration."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike, name_as_text
from sightlore.common.problems import Problems
from sightlore.common.reporting import Reporter
from sightlore.concepts.annotations import Annotations, DrawnBox
from sightlore.concepts.config import ExamplePhoto, TrainingConfig
from sightlore.concepts.datasets.ground_truth import GroundTruth, fold_label
from sightlore.concepts.datasets.writing import original_names
from sightlore.concepts.records import Box, Example, Photo
from sightlore.concepts.sources.duplicates import is_copy
from sightlore.concepts.sources.screening import photo_digests
from sightlore.concepts.text.words import Term
from sightlore.media.archives import is_present
from sightlore.media.images import image_digest, require_images
from sightlore.media.thumbnails import thumbnail_of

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
    drawn: dict[Path, list[DrawnBox]] = defaultdict(list)
    for given in examples:
        example = given if isinstance(given, Example) else Example(given)
        concept, place = _concept_of(example, config.concepts), Path(example.image).absolute()
        paths = require_images(place) if place.is_dir() else [place]
        for path in paths:
            _check_box(path, example)
            if example.box:
                drawn[path].append(DrawnBox(concept, _as_box(example.box)))
        config = with_photos(
            config, [Photo(p, f"examples/{name_as_text(p.name)}", (concept,)) for p in paths]
        )
        names = {photo.path: photo.name for photo in config.photos}
        unboxed = [ExamplePhoto(concept, names[path]) for path in paths if not example.box]
        config = replace(config, examples=list(dict.fromkeys([*config.examples, *unboxed])))
    for path, boxes in drawn.items():
        config = _annotated(config, path, partial(Annotations.with_boxes, new=boxes))
    return config


def with_old_examples(config: TrainingConfig) -> TrainingConfig:
    """Formats 1 and 2 kept an example's box by the name of its photo."""
    paths = {photo.name: photo.path for photo in config.photos}
    boxed = [each for each in config.examples if each.box and is_present(paths[each.photo])]
    config = replace(config, examples=[each for each in config.examples if each not in boxed])
    return with_examples(
        config, [Example(paths[each.photo], each.box, each.concept) for each in boxed]
    )


def with_rejected(config: TrainingConfig, rejected: Sequence[Example]) -> TrainingConfig:
    for example in rejected:
        if not (isinstance(example, Example) and example.box):
            image = getattr(example, "image", example)
            raise SightloreError(f"Say which box of {image} is wrong, as PHOTO@x0,y0,x1,y1.")
        _check_box(path := Path(example.image).absolute(), example)
        concept = _concept_of(example, config.concepts) if example.concept else None
        wrong = DrawnBox(concept, _as_box(example.box))
        config = _annotated(
            _including(config, [path]), path, partial(Annotations.with_rejected, wrong=wrong)
        )
    return config


def with_boxes(
    config: TrainingConfig, truth: GroundTruth, source: Path, reporter: Reporter
) -> TrainingConfig:
    """Each photo of `truth` becomes complete, with just these boxes."""
    concepts, problems = {fold_label(name): name for name in config.concepts}, Problems(source)
    labels = {box.label for boxes in truth.values() for box in boxes}
    meant = {label: concepts.get(fold_label(label)) for label in labels}
    if labels and not any(meant.values()):
        raise SightloreError(
            f"{source} has no box of {', '.join(config.concepts)}. Its classes are: "
            f"{', '.join(sorted(labels))}. Use those names, or with `learn` leave the concepts out."
        )
    originals = _exported_from(config, source, list(truth))
    config = _including(config, [originals.get(path, path.absolute()) for path in truth])
    annotations = dict(config.annotations)
    for path, boxes in truth.items():
        for box in (box for box in boxes if not meant[box.label]):
            problems.add("boxes left out, as their class is none of the concepts", box.label)
        size = _size(path) * 2
        drawn = [
            DrawnBox(meant[box.label], _as_box(np.clip(box.xyxy, 0, size).tolist()), box.difficult)
            for box in boxes
            if meant[box.label]
        ]
        digest = image_digest(originals.get(path, path))
        annotations[digest] = annotations.get(digest, Annotations()).completed(drawn)
    problems.report(reporter)
    return replace(config, annotations=annotations)


def with_annotations(
    config: TrainingConfig, given: Mapping[PathLike, Annotations]
) -> TrainingConfig:
    by_path = {Path(photo).absolute(): each for photo, each in given.items()}
    for path, each in by_path.items():
        for drawn in each.boxes + each.rejected:
            if drawn.concept not in config.concepts and (drawn.concept or drawn in each.boxes):
                raise SightloreError(
                    f"A box on {path} is of {drawn.concept!r}. "
                    f"Name one of the model's concepts: {', '.join(config.concepts)}."
                )
            _check_box(path, Example(path, drawn.box))
    joined = config.annotations | {image_digest(path): each for path, each in by_path.items()}
    kept = {digest: each for digest, each in joined.items() if each != Annotations()}
    return replace(_including(config, list(by_path)), annotations=kept)


def _annotated(
    config: TrainingConfig, path: Path, change: Callable[[Annotations], Annotations]
) -> TrainingConfig:
    digest = image_digest(path)
    changed = change(config.annotations.get(digest, Annotations()))
    return replace(config, annotations=config.annotations | {digest: changed})


def _including(config: TrainingConfig, paths: Sequence[Path]) -> TrainingConfig:
    """With those of `paths` whose content it lacks."""
    held = set(photo_digests(config.photos) if paths else ())
    new = {digest: path for path in paths if (digest := image_digest(path)) not in held}
    return with_photos(config, [Photo(path, name_as_text(path.name), ()) for path in new.values()])


def _exported_from(config: TrainingConfig, source: Path, paths: Sequence[Path]) -> dict[Path, Path]:
    """For the photos of a dataset that Sightlore wrote, the ones that they are copies of."""
    names, own = original_names(source), {photo.name: photo.path for photo in config.photos}
    pairs = ((path, own.get(names.get(path.name, ""))) for path in paths)
    return {path: original for path, original in pairs if original and is_copy(path, original)}


def _size(path: Path) -> tuple[int, int]:
    thumbnail = thumbnail_of(path)
    return thumbnail.width, thumbnail.height


def _as_box(values: Sequence[float]) -> Box:
    x0, y0, x1, y1 = map(float, values)
    return x0, y0, x1, y1


def _concept_of(example: Example, concepts: Sequence[str]) -> str:
    noun = example.concept and Term.parse(example.concept).noun
    meant = [name for name in concepts if noun in (None, Term.parse(name).noun)]
    if len(meant) != 1:
        raise SightloreError(
            f"Say which of {', '.join(concepts)} the example {example.image} shows, with --concept."
        )
    return meant[0]


def _check_box(path: Path, example: Example) -> None:
    width, height = _size(path)
    x0, y0, x1, y1 = example.box or (0, 0, width, height)
    if not (0 <= x0 < x1 <= width + 1 and 0 <= y0 < y1 <= height + 1):
        raise SightloreError(
            f"The box {example.box} does not fit {path}, which is "
            f"{width}x{height}. Give x0,y0,x1,y1 in pixels."
        )
