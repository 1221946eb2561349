"""`export`: choose the photos, and write the result whole or not at all."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from sightlore.common import defaults
from sightlore.common.arguments import as_list
from sightlore.common.errors import SightloreError
from sightlore.common.files import (
    PathLike,
    require_absent,
    require_vacant,
    write_folder,
    write_whole,
)
from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.datasets.dataset import Dataset
from sightlore.concepts.datasets.writing import LAYOUTS, credits
from sightlore.concepts.export.labelling import box_photos
from sightlore.concepts.features.index import open_if_whole
from sightlore.concepts.model import Model
from sightlore.concepts.sources.licences import licence_code, parse_licences
from sightlore.concepts.sources.recovery import recover
from sightlore.concepts.sources.screening import photo_digests


def export(
    model: PathLike,
    format: str,
    out: PathLike,
    *,
    variants: str = "attributes",
    val_share: float = defaults.VAL_SHARE,
    min_score: float = defaults.MIN_SCORE,
    licenses: str | Sequence[str] = (),
    photos: PathLike | None = None,
    encoder: PathLike | None = None,
    reporter: Reporter | None = None,
) -> Path:
    """Write the folder (or, for "onnx", the file) `out`, which must not hold anything yet."""
    reporter, target = reporter or Reporter(), Path(out)
    if format not in defaults.FORMATS or variants not in defaults.VARIANT_MODES:
        raise SightloreError(
            f"Choose a format from {', '.join(defaults.FORMATS)}, and variants as "
            f"{' or '.join(defaults.VARIANT_MODES)}."
        )
    if not (0 <= val_share < 1 and 0 < min_score <= 1):
        raise SightloreError("Give --val-share and --min-score between 0 and 1.")
    loaded = Model(Path(model), encoder, reporter)
    (require_absent if format == "onnx" else require_vacant)(target)
    if format == "onnx":
        from sightlore.concepts.export.onnx_model import onnx_model

        write_whole({target: onnx_model(loaded, min_score, reporter)})
        return target

    config, licences = storage.read_config(loaded.path), parse_licences(as_list(licenses))
    names = {e.file for concept in loaded.concepts for e in concept.variants[0].examples}
    if loaded.ensemble:  # it has been run on only some of a large collection
        names = {photo.name for photo in config.photos} - {
            each.file for each in loaded.dropped_photos
        }
    chosen = [photo for photo in config.photos if photo.name in names or loaded.annotations]
    if licences:
        chosen = [p for p in chosen if p.credit and licence_code(p.credit.licence) in licences]
        if not chosen:
            raise SightloreError(f"No photo is under {', '.join(licences)}. Allow more licences.")
    chosen = recover(chosen, config.source, photos, reporter)
    digests = photo_digests(chosen) if loaded.annotations else [None] * len(chosen)
    dropped = {each.file for each in loaded.dropped_photos}
    annotated = {
        p.name for p, digest in zip(chosen, digests, strict=True) if digest in loaded.annotations
    } - dropped
    chosen = [photo for photo in chosen if photo.name in names or photo.name in annotated]
    index = open_if_whole(Path(config.index)) if config.index else None
    items = box_photos(loaded, chosen, annotated, index, min_score, val_share, reporter)
    as_classes = variants == "classes"
    kinds = [kind for c in loaded.concepts for kind in (c.variants if as_classes else [c])]
    dataset = Dataset(
        items, list(dict.fromkeys(kind.name for kind in kinds)), as_classes, config.notice
    )
    write_folder(target, chain(LAYOUTS[format](dataset), credits(dataset)))
    sources = [detection.source for item in items for detection in item.detections]
    drawn = f", {sources.count('person')} of them a person's" * ("person" in sources)
    reporter.note(f"Exported {len(items)} photos with {len(sources)} boxes{drawn}.")
    return target
