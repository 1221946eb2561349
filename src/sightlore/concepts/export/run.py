"""`export`: label the photos, and write the result whole or not at all."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from sightlore.common import defaults
from sightlore.common.arguments import as_list, require_one_of
from sightlore.common.errors import SightloreError
from sightlore.common.files import (
    PathLike,
    require_absent,
    require_vacant,
    text_as_path,
    write_folder,
    write_whole,
)
from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.datasets.items import Dataset, Item, LabelledPhoto, file_names
from sightlore.concepts.datasets.writing import LAYOUTS, REPORT, Files, tables
from sightlore.concepts.export.labelling import Policy, label_all, usual_keep, whole_collection
from sightlore.concepts.export.splitting import split_photos
from sightlore.concepts.model import Model
from sightlore.concepts.records import DroppedPhoto, Photo
from sightlore.concepts.reports.reasons import kind_of_reason
from sightlore.concepts.sources.licences import licence_code, parse_licences
from sightlore.concepts.sources.recovery import recover


@dataclass(frozen=True)
class Layout:
    """How labelled photos are written."""

    format: str
    variants: str = defaults.VARIANT_MODES[0]
    val_share: float = defaults.VAL_SHARE
    licenses: str | Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.format not in defaults.FORMATS or self.variants not in defaults.VARIANT_MODES:
            raise SightloreError(
                f"Choose a format from {', '.join(defaults.FORMATS)}, and variants as "
                f"{' or '.join(defaults.VARIANT_MODES)}."
            )
        if not 0 <= self.val_share < 1:
            raise SightloreError("Give the share of photos in val from 0 to below 1.")
        parse_licences(as_list(self.licenses))


def export(
    model: PathLike,
    format: str,
    out: PathLike,
    *,
    variants: str = "attributes",
    val_share: float = defaults.VAL_SHARE,
    min_score: float | Mapping[str, float] = defaults.MIN_SCORE,
    keep: str | None = None,
    licenses: str | Sequence[str] = (),
    photos: PathLike | None = None,
    encoder: PathLike | None = None,
    reporter: Reporter | None = None,
) -> Path:
    """Write the folder (or, for "onnx", the file) `out`, which must not hold anything yet.

    `min_score` may give each concept its own. `keep` is "all" for every usable photo, or "sure"
    for those with no doubtful box; it defaults to "all" for a folder and to "sure" for the web.
    """
    reporter, target = reporter or Reporter(), Path(out)
    layout = Layout(format, variants, val_share, licenses)
    require_one_of("choice of photos", keep or "all", defaults.KEEP_MODES)
    loaded = Model(Path(model), encoder, reporter)
    thresholds = _thresholds(min_score, [concept.name for concept in loaded.concepts])
    (require_absent if format == "onnx" else require_vacant)(target)
    if format == "onnx":
        if (least := min(thresholds.values())) < max(thresholds.values()):
            reporter.note(f"An ONNX file has one threshold, so it takes the lowest: {least}.")
        write_whole(_onnx_files(loaded, least, target, reporter))
        return target

    config = storage.read_config(loaded.path)
    if photos and config.source not in defaults.SERVICES:
        config = replace(config, source=str(photos))
    policy = Policy.of(loaded, thresholds, keep or usual_keep(config.source))
    collection = recover(whole_collection(config), config.source, photos, reporter)
    labelled = list(label_all(collection, loaded, config, policy))
    write_dataset(labelled, loaded, config, layout, target, reporter)
    return target


def _onnx_files(
    model: Model, min_score: float, target: Path, reporter: Reporter
) -> dict[Path, bytes]:
    if not model.agreement:
        from sightlore.concepts.export.onnx_model import onnx_model

        return {target: onnx_model(model, min_score, reporter)}
    from sightlore.concepts.export.onnx_student import student_files

    stored = storage.read(model.path)
    assert stored.ensemble and stored.student
    require_absent(example := target.with_name(f"{target.stem}_example.py"))
    names = [concept.name for concept in model.concepts]
    files = student_files(stored.ensemble, stored.student, names, min_score)
    reporter.note(
        f"It takes {stored.student.width} x {stored.student.height} pixels. {example.name} runs "
        "it with OpenCV."
    )
    return dict(zip((target, example), files, strict=True))


def write_dataset(
    labelled: Sequence[LabelledPhoto],
    model: Model,
    config: TrainingConfig,
    layout: Layout,
    target: Path,
    reporter: Reporter,
) -> None:
    labelled = _under_licences(labelled, parse_licences(as_list(layout.licenses)))
    kept = [each for each in labelled if not each.left_out]
    left_out = [DroppedPhoto(each.photo.name, each.left_out) for each in labelled if each.left_out]
    if not kept:
        raise SightloreError(
            f"No photo can be exported ({_by_reason(left_out)}). Lower --min-score, or give "
            "--keep all."
        )
    photos = [each.photo for each in kept]
    named = zip(kept, file_names(photos), split_photos(photos, layout.val_share), strict=True)
    items = [
        Item(**vars(each), number=number, file_name=name, split=split)
        for number, (each, name, split) in enumerate(named, 1)
    ]
    as_classes = layout.variants == "classes"
    classes = [kind.name for c in model.concepts for kind in (c.variants if as_classes else [c])]
    # A person may have boxed a concept that could not be learned.
    classes += [d.variant if as_classes else d.concept for item in items for d in item.detections]
    left_out += config.unfetched
    dataset = Dataset(items, left_out, list(dict.fromkeys(classes)), as_classes, config.notice)
    files = chain(LAYOUTS[layout.format](dataset, reporter), tables(dataset))
    write_folder(target, _in_local_spelling(files))
    _summarise(dataset, layout, reporter)


def _thresholds(given: float | Mapping[str, float], concepts: list[str]) -> dict[str, float]:
    own = given if isinstance(given, Mapping) else dict.fromkeys(concepts, given)
    for concept, threshold in own.items():
        require_one_of("concept", concept, concepts)
        if not 0 < threshold <= 1:
            raise SightloreError("Give --min-score between 0 and 1.")
    return dict.fromkeys(concepts, defaults.MIN_SCORE) | dict(own)


def _under_licences(labelled: Sequence[LabelledPhoto], licences: list[str]) -> list[LabelledPhoto]:
    def is_allowed(photo: Photo) -> bool:
        return not licences or bool(photo.credit and licence_code(photo.credit.licence) in licences)

    if not any(is_allowed(each.photo) for each in labelled):
        raise SightloreError(f"No photo is under {', '.join(licences)}. Allow more licences.")
    return [
        each if each.left_out or is_allowed(each.photo) else replace(each, left_out="other licence")
        for each in labelled
    ]


def _in_local_spelling(files: Files) -> Files:
    return ((str(text_as_path(name)), content) for name, content in files)


def _by_reason(left_out: Sequence[DroppedPhoto]) -> str:
    counts = Counter(kind_of_reason(each.reason) for each in left_out)
    return ", ".join(f"{count} {kind}" for kind, count in counts.most_common())


def _summarise(dataset: Dataset, layout: Layout, reporter: Reporter) -> None:
    items = dataset.items
    sources = [detection.source for item in items for detection in item.detections]
    drawn = f", {sources.count('person')} of them a person's" * ("person" in sources)
    reporter.note(f"Exported {len(items)} photos with {len(sources)} boxes{drawn}.")
    if empty := sum(not item.detections for item in items):
        reporter.note(f"Photos with no box, which are backgrounds: {empty}.")
    if doubted := sum(bool(item.doubtful) for item in items):
        reporter.note(
            f"Photos with a box a little below the threshold, which may be an unboxed object: "
            f"{doubted}. {REPORT} lists them."
        )
    if dataset.left_out:
        reporter.note(f"Photos left out: {_by_reason(dataset.left_out)}. {REPORT} names each.")
    if layout.val_share and all(item.split == "train" for item in items):
        reporter.note("The photos are too few or too alike to split, so all are in train.")
