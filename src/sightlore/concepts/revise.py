"""`revise`: correct a model, and learn it again from the regions in the cache."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sightlore.common.arguments import as_list
from sightlore.common.defaults import SERVICES
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike
from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.annotations import Annotations
from sightlore.concepts.corrections import (
    ExampleList,
    with_annotations,
    with_boxes,
    with_examples,
    with_old_examples,
    with_photos,
    with_rejected,
)
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.excluding import restored, without_photo, without_phrase
from sightlore.concepts.model import Model
from sightlore.concepts.records import Example
from sightlore.concepts.sources.folder import FolderSource
from sightlore.concepts.sources.recovery import recover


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
    annotations: Mapping[PathLike, Annotations] | None = None,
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
    `annotations` replace all that the model holds of their photos; empty ones forget it.

    A tuned model is saved within seconds, with its heads adjusted. If the annotations have changed
    much, it is then tuned in full and saved again, unless `quick`.
    """
    reporter, folder = reporter or Reporter(), Path(model if out is None else out)
    with storage.FORMAT.editing(Path(model), folder, reporter):
        stored, config = storage.read(Path(model)), storage.read_config(Path(model))
        stored.require_full(Path(model))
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
        config = with_annotations(config, annotations or {})
        config = with_rejected(with_examples(config, as_list(examples)), as_list(rejected))

        chosen = config
        for text in as_list(exclude):
            config = without_phrase(config, text, stored.concepts)
        for photo in as_list(exclude_photos):
            config = without_photo(config, photo)
        config = restored(config, as_list(restore))
        if sense is not None and (sense < 0 or config.source not in SERVICES):
            raise SightloreError(
                "--sense takes a number from 0, for a model learned from a search."
            )
        config = replace(config, sense=config.sense if sense is None else sense)
        encoder = str(encoder or stored.encoder)
        if stored.ensemble and config.annotations != before:
            from sightlore.concepts.retuning import save_retuned

            worth_tuning = save_retuned(stored, config, encoder, Path(model), folder, reporter)
            if (quick or not worth_tuning) and config == chosen and not add:
                if not quick:
                    reporter.note(
                        "So few corrections only adjust the box heads. More will tune the model "
                        "in full, and so will `revise` with none."
                    )
                return Model(folder, None, reporter)
            reporter.note(
                f"Saved {folder} with the corrections, so `review` and `detect` can go on. "
                "Tuning it in full."
            )
        from sightlore.concepts.pipeline import train_model  # a quick revision spares the import

        # New photos and restored variants must be able to win a place.
        earlier = [] if add or restore or sense is not None else stored.concepts
        quick = quick and not stored.ensemble
        return train_model(config, encoder, folder, reporter, quick=quick, earlier=earlier)
