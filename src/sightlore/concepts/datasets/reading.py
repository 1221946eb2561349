"""One reader for COCO, VOC and YOLO. It gives boxes in pixels of the upright photos."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.common.reporting import Reporter
from sightlore.concepts.datasets.coco import coco_files, read_coco
from sightlore.concepts.datasets.ground_truth import GroundTruth, ListedPhoto, TrueBox
from sightlore.concepts.datasets.locating import PhotoFinder
from sightlore.concepts.datasets.problems import Problems
from sightlore.concepts.datasets.voc import read_voc, voc_files
from sightlore.concepts.datasets.yolo import names_file, read_yolo
from sightlore.media.thumbnails import Thumbnail, cached_thumbnail

LEAST_INSIDE = 0.5  # of a box's area; with less, it belongs to some other photo
_FORMATS = "Name a COCO JSON file, or the folder of a COCO, VOC or YOLO dataset"


def read_ground_truth(
    path: Path,
    images: Path | None = None,
    reporter: Reporter | None = None,
    *,
    also_in: Sequence[Path] = (),
) -> GroundTruth:
    """Photos are sought in `images`; or else where the format puts them, and in `also_in`."""
    problems = Problems(path)
    listed, root = _list_photos(path, problems)
    finder = PhotoFinder([images] if images else also_in, root, only_given=bool(images))
    truth: GroundTruth = defaultdict(list)
    for photo in listed:
        if (file := finder.find(photo)) is None:
            problems.add("photos left out, as they were not found", photo.names[0])
            continue
        try:
            upright = Thumbnail.from_bytes(cached_thumbnail(file))
        except UnreadableImage:
            problems.add("photos left out, as they cannot be read", file.name)
            continue
        if (
            boxes := _in_pixels(photo, upright.width, upright.height, file.name, problems)
        ) is not None:
            truth[file] += [box for box in dict.fromkeys(boxes) if box not in truth[file]]
    if not truth:
        why = " ".join(problems.sentences()) or f"{path} lists no photo."
        raise SightloreError(
            f"{why} No photo is left. Name the photos' folder with --images or --from."
        )
    problems.report(reporter or Reporter())
    return dict(sorted(truth.items()))


def _list_photos(path: Path, problems: Problems) -> tuple[list[ListedPhoto], Path]:
    """Also gives the dataset's own folder."""
    if not path.exists():
        raise SightloreError(f"{path} does not exist. {_FORMATS}.")
    if path.is_file():
        suffix, root = path.suffix.lower(), path.parent
        if suffix == ".zip":
            raise SightloreError(f"{path} is a zip file. Unpack it, and name its folder.")
        if suffix in (".yaml", ".yml", ".names"):
            return read_yolo(path, root, problems), root
        if suffix == ".xml":
            root = root.parent if root.name == "Annotations" else root
            return [read_voc(path, root, problems)], root
        return read_coco(path, problems), root.parent if root.name == "annotations" else root
    if files := coco_files(path):
        return [photo for file in files for photo in read_coco(file, problems)], path
    if files := voc_files(path):
        root = path.parent if path.name == "Annotations" else path
        return [read_voc(file, root, problems) for file in files], root
    for root in (path, path.absolute().parent):  # one split of a dataset may be named
        if names := names_file(root):
            if root != path and "labels" not in (
                path.name,
                *(each.name for each in path.iterdir()),
            ):
                break
            photos = read_yolo(names, root, problems)
            return [
                p
                for p in photos
                if root == path or any(f.is_relative_to(path.absolute()) for f in p.folders)
            ], root
    raise SightloreError(
        f"{path} has no COCO annotations, no VOC XML, and no YOLO data.yaml or classes.txt. "
        f"{_FORMATS}."
    )


def _in_pixels(
    photo: ListedPhoto, width: int, height: int, name: str, problems: Problems
) -> list[TrueBox] | None:
    """None if the boxes cannot be placed at all."""
    stated = (
        photo.size if photo.size and all(0 < side < 1e7 for side in photo.size) else (width, height)
    )
    if stated == (height, width) != (width, height):
        problems.add("photos left out, as their boxes were drawn with the photo on its side", name)
        return None
    if stated not in ((width, height), (1, 1)):
        problems.add("photos whose boxes were scaled, as they were drawn at another size", name)
    across, down, boxes = width / stated[0], height / stated[1], []
    for box in photo.boxes:
        x0, y0, x1, y1 = (
            round(v * k, 3) for v, k in zip(box.xyxy, (across, down) * 2, strict=True)
        )
        inside = max(0, min(x1, width) - max(x0, 0)) * max(0, min(y1, height) - max(y0, 0))
        if inside > 0 and inside >= LEAST_INSIDE * (x1 - x0) * (y1 - y0):
            boxes.append(replace(box, xyxy=(x0, y0, x1, y1)))
        else:
            problems.add("boxes left out, as they are empty or lie outside their photo", name)
    return boxes
