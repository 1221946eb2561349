"""One reader for COCO, VOC and YOLO. It gives boxes in pixels of the upright photos."""

from collections.abc import Sequence
from pathlib import Path

from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.common.problems import Problems
from sightlore.common.reporting import Reporter
from sightlore.concepts.datasets.coco import coco_files, read_coco
from sightlore.concepts.datasets.ground_truth import GroundTruth, ListedPhoto
from sightlore.concepts.datasets.locating import PhotoFinder
from sightlore.concepts.datasets.placing import FoundPhoto, place_boxes
from sightlore.concepts.datasets.splits import ALL, choose_split
from sightlore.concepts.datasets.voc import read_voc, voc_files
from sightlore.concepts.datasets.yolo import names_file, read_yolo
from sightlore.media.thumbnails import thumbnail_of

_FORMATS = "Name a COCO JSON file, or the folder of a COCO, VOC or YOLO dataset"


def read_ground_truth(
    path: Path,
    images: Path | None = None,
    reporter: Reporter | None = None,
    *,
    also_in: Sequence[Path] = (),
    split: str = ALL,
) -> GroundTruth:
    """Photos are sought in `images`; or else where the format puts them, and in `also_in`."""
    problems, reporter = Problems(path), reporter or Reporter()
    listed, root = _list_photos(path, problems)
    finder = PhotoFinder([images] if images else also_in, root, only_given=bool(images))
    found = []
    for file, photo in finder.find_all(choose_split(listed, split, path, reporter), problems):
        try:
            upright = thumbnail_of(file)
            found.append(FoundPhoto(file, (upright.width, upright.height), photo))
        except UnreadableImage:
            problems.add("photos left out, as they cannot be read", file.name)
    truth = place_boxes(found, path, problems)
    if not truth:
        why = " ".join(problems.sentences()) or f"{path} lists no photo."
        raise SightloreError(
            f"{why} No photo is left. Name the photos' folder with --images or --from."
        )
    problems.report(reporter)
    return truth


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
            return read_voc([path], root, problems), root
        return read_coco(path, problems), root.parent if root.name == "annotations" else root
    if files := coco_files(path):
        return [photo for file in files for photo in read_coco(file, problems)], path
    if files := voc_files(path, problems):
        root = path.parent if path.name == "Annotations" else path
        return read_voc(files, root, problems), root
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
