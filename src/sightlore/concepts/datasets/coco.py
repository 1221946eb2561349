"""Reading COCO."""

import json
from pathlib import Path
from typing import Any

from sightlore.common.errors import SightloreError
from sightlore.common.files import read_text
from sightlore.concepts.datasets.ground_truth import ListedPhoto, TrueBox
from sightlore.concepts.datasets.problems import Problems

_MALFORMED = (KeyError, TypeError, ValueError, OverflowError, AttributeError)
# Where COCO, Sightlore and CVAT; Roboflow; and Label Studio put the files within an export.
_PATTERNS = (
    "annotations/instances*.json",
    "_annotations.coco.json",
    "*/_annotations.coco.json",
    "result.json",
)


def coco_files(folder: Path) -> list[Path]:
    return sorted(file for pattern in _PATTERNS for file in folder.glob(pattern))


def read_coco(file: Path, problems: Problems) -> list[ListedPhoto]:
    root = file.parent.parent if file.parent.name == "annotations" else file.parent
    split = file.stem.rpartition("_")[2]
    folders = [root / split, root / "images" / split, root / "images", root]
    try:
        coco = json.loads(read_text(file))
        labels = {str(category["id"]): str(category["name"]) for category in coco["categories"]}
        photos = {
            str(image["id"]): ListedPhoto([str(image["file_name"])], folders, size=_size(image))
            for image in coco["images"]
        }
        if len(photos) < len(coco["images"]):
            raise ValueError("two images have one id")
        annotations = list(coco["annotations"])
    except (*_MALFORMED, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise SightloreError(f"{file} is not COCO JSON ({cause}). Mend it.") from None
    for number, annotation in enumerate(annotations, 1):
        try:
            crowd = str(annotation.get("iscrowd")).lower() in ("1", "true")
            box = TrueBox(labels[str(annotation["category_id"])], _xyxy(annotation), crowd)
            photos[str(annotation["image_id"])].boxes.append(box)
        except _MALFORMED:
            problems.add(
                "annotations left out, as they lack a box, an image or a category",
                f"number {number} of {file.name}",
            )
    return list(photos.values())


def _size(image: Any) -> tuple[float, float] | None:
    try:
        return float(image["width"]), float(image["height"])
    except _MALFORMED:
        return None


def _xyxy(annotation: Any) -> tuple[float, float, float, float]:
    if annotation.get("bbox"):
        x, y, width, height = map(float, annotation["bbox"])
        return x, y, x + width, y + height
    points = [float(value) for polygon in annotation["segmentation"] for value in polygon]
    return min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])
