"""True boxes, from a PASCAL VOC folder or a COCO file."""

import json
import math
import xml.etree.ElementTree as ElementTree
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from sightlore.common.errors import SightloreError
from sightlore.common.files import name_as_text, read_text, text_as_path
from sightlore.media.images import require_images

VOC_SPELLINGS = {
    "aeroplane": "airplane",
    "diningtable": "dining table",
    "motorbike": "motorcycle",
    "pottedplant": "potted plant",
    "tvmonitor": "tv monitor",
}


@dataclass(frozen=True)
class Annotation:
    label: str
    xyxy: tuple[float, float, float, float]
    difficult: bool

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, self.xyxy)):
            raise ValueError(f"the box {self.xyxy} is not finite")


GroundTruth = dict[Path, list[Annotation]]
_Listed = list[tuple[list[str], list[Annotation]]]  # the names a photo may have, and its boxes


def read_ground_truth(path: Path, images: Path | None = None) -> GroundTruth:
    """The true boxes of each photo. Photos are sought in `images`, or else around `path`."""
    if not path.exists():
        raise SightloreError(f"{path} does not exist. Name a VOC folder or a COCO JSON file.")
    if path.is_file():
        listed = _read_coco(path)
        root = path.parent.parent if path.parent.name == "annotations" else path.parent
    else:
        listed = _read_voc(path)
        root = path / "JPEGImages" if (path / "JPEGImages").is_dir() else path
    locate = _PhotoFinder(images or root)
    truth: GroundTruth = defaultdict(list)
    for names, boxes in listed:
        truth[locate(names)] += boxes
    return dict(sorted(truth.items()))


class _PhotoFinder:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._by_stem: dict[str, list[Path]] = defaultdict(list)

    def __call__(self, names: list[str]) -> Path:
        for name in map(PureWindowsPath, names):  # it reads both kinds of slash
            with suppress(OSError, ValueError):  # no file can have such a name
                if (direct := self._root / text_as_path(name.as_posix())).is_file():
                    return direct
            if not self._by_stem:
                for photo in require_images(self._root):
                    self._by_stem[name_as_text(photo.stem)].append(photo)
            if len(found := self._by_stem.get(name.stem, [])) == 1:
                return found[0]
            if found:
                raise SightloreError(
                    f"{name.name} could be {found[0]} or {found[1]}. Name its folder with --images."
                )
        raise SightloreError(
            f"The photo {names[0]} is not in {self._root}. Name its folder with --images."
        )


def _read_voc(folder: Path) -> _Listed:
    files = sorted((folder / "Annotations").glob("[!.]*.[xX][mM][lL]")) or sorted(
        folder.glob("[!.]*.[xX][mM][lL]")
    )
    if not files:
        raise SightloreError(
            f"{folder} has no Annotations/*.xml. Name a VOC folder or a COCO file."
        )
    listed: _Listed = []
    for file in files:
        try:
            root = ElementTree.parse(file).getroot()
            boxes = [_voc_box(element) for element in root.findall("object")]
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise SightloreError(f"{file} is not a VOC annotation ({error}). Mend it.") from None
        listed.append(
            ([f"{name_as_text(file.stem)}.jpg", root.findtext("filename") or file.stem], boxes)
        )
    return listed


def _voc_box(element: ElementTree.Element) -> Annotation:
    sides = ("xmin", "ymin", "xmax", "ymax")
    x0, y0, x1, y1 = (float(element.findtext(f"bndbox/{side}", f"no {side}")) for side in sides)
    difficult = element.findtext("difficult", "").strip().lower() in ("1", "true")
    # VOC counts pixels from 1 and includes both ends.
    return Annotation(element.findtext("name", "").strip(), (x0 - 1, y0 - 1, x1, y1), difficult)


def _read_coco(file: Path) -> _Listed:
    try:
        coco = json.loads(read_text(file))
        labels = {category["id"]: str(category["name"]) for category in coco["categories"]}
        boxes: dict[object, list[Annotation]] = {image["id"]: [] for image in coco["images"]}
        for annotation in coco["annotations"]:
            x, y, width, height = map(float, annotation["bbox"])
            label, crowd = labels[annotation["category_id"]], bool(annotation.get("iscrowd"))
            boxes[annotation["image_id"]].append(
                Annotation(label, (x, y, x + width, y + height), crowd)
            )
        return [([str(image["file_name"])], boxes[image["id"]]) for image in coco["images"]]
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise SightloreError(f"{file} is not COCO JSON ({cause}). Mend it.") from None
