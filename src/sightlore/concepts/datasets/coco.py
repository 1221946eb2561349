"""Reading COCO."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sightlore.common.errors import SightloreError
from sightlore.common.files import read_text
from sightlore.common.problems import Problems
from sightlore.concepts.datasets.coco_boxes import MALFORMED, box_of, is_crowd, is_difficult
from sightlore.concepts.datasets.ground_truth import ListedPhoto, TrueBox, refuse_shifted
from sightlore.concepts.datasets.locating import matching
from sightlore.concepts.datasets.splits import split_in

# Where COCO, Sightlore and CVAT; Roboflow; and Label Studio put the files within an export.
_PATTERNS = (
    "annotations/instances*.json",
    "_annotations.coco.json",
    "*/_annotations.coco.json",
    "result.json",
)


def coco_files(folder: Path) -> list[Path]:
    return sorted(file for pattern in _PATTERNS for file in matching(folder, pattern))


def read_coco(file: Path, problems: Problems) -> list[ListedPhoto]:
    try:
        coco = json.loads(read_text(file))
        if not isinstance(coco, dict) or "shapes" in coco:
            raise ValueError("it seems to be another tool's own format, so export COCO from that")
        images, categories, annotations = (
            [each for each in coco[key] if isinstance(each, dict)]
            for key in ("images", "categories", "annotations")
        )
    except MALFORMED as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        if isinstance(error, TypeError):
            cause = "its images, categories and annotations must be lists"
        raise SightloreError(f"{file} is not COCO JSON ({cause}). Mend it.") from None
    labels, photos = _labels(categories, file), _photos(images, file, problems)
    used = {_id(each.get("category_id")) for each in annotations}
    refuse_shifted(_numbered(labels), _numbered(used), file)
    for number, each in enumerate(annotations, 1):
        label, photo = (
            labels.get(_id(each.get("category_id"))),
            photos.get(_id(each.get("image_id"))),
        )
        case = f"number {number} of {file.name}"
        if not (label and photo):
            lacking = "image" if label else "category"
            problems.add(f"annotations left out, as their {lacking} is not listed", case)
            continue
        try:
            crowd = is_crowd(each)
            photo.boxes.append(TrueBox(label, box_of(each), crowd or is_difficult(each), crowd))
        except MALFORMED:
            problems.add("annotations left out, as they have no usable box, polygon or mask", case)
    return list(photos.values())


def _id(value: object) -> str:
    """The same for 7, 7.0 and "007"."""
    return re.sub(r"^0*(\d+)(\.0*)?$", r"\1", str(value).strip())


def _numbered(ids: Iterable[str]) -> set[int]:
    return {int(each) for each in ids if re.fullmatch(r"-?\d{1,9}", each)}


def _labels(categories: list[Any], file: Path) -> dict[str, str]:
    labels: dict[str, str] = {}
    for category in (each for each in categories if each.get("name") is not None):
        key, name = _id(category.get("id")), str(category["name"]).strip()
        if labels.setdefault(key, name) != name:
            raise SightloreError(f"{file} gives {labels[key]} and {name} one id. Mend it.")
    return labels


def _photos(images: list[Any], file: Path, problems: Problems) -> dict[str, ListedPhoto]:
    root = file.parent.parent if file.parent.name == "annotations" else file.parent
    own = file.stem.rpartition("_")[2]
    folders = [root / own, root / "images" / own, root / "images", root]
    split = split_in([file.stem, file.parent.name])
    named = {
        (_id(image.get("id")), str(image.get("file_name") or image.get("coco_url") or "")): image
        for image in images
    }
    photos, uses = {}, Counter(key for key, _ in named)
    for (key, name), image in named.items():
        if uses[key] > 1:  # as when two files were joined
            problems.add("photos left out, as they share an id", name)
        elif not name:
            problems.add("photos left out, as they have no file_name", f"id {key} of {file.name}")
        else:
            photos[key] = ListedPhoto([name], folders, size=_size(image), split=split, origin=file)
    return photos


def _size(image: Any) -> tuple[float, float] | None:
    try:
        return float(image["width"]), float(image["height"])
    except MALFORMED:
        return None
