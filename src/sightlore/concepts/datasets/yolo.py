"""Reading YOLO: a text file of fractions for each photo, and a list of the classes' names."""

from pathlib import Path

import yaml

from sightlore.common.errors import SightloreError
from sightlore.common.files import name_as_text, read_text
from sightlore.concepts.datasets.ground_truth import ListedPhoto, TrueBox
from sightlore.concepts.datasets.problems import Problems
from sightlore.media.images import list_files

# Ultralytics', and those of CVAT, Label Studio and labelImg, and Roboflow's for Darknet.
_NAME_PATTERNS = (
    "*.yaml",
    "*.yml",
    "obj.names",
    "classes.txt",
    "*/classes.txt",
    "*/_darknet.labels",
)
_NOT_LABELS = ("classes", "readme", "train", "val", "valid", "validation", "test")


def names_file(folder: Path) -> Path | None:
    return next((file for pattern in _NAME_PATTERNS for file in sorted(folder.glob(pattern))), None)


def read_yolo(names: Path, root: Path, problems: Problems) -> list[ListedPhoto]:
    classes, photos = _class_names(names), []
    files = list_files(root, _is_label_name)
    # Where there is a `labels` folder, text files elsewhere are captions.
    files = [file for file in files if "labels" in file.relative_to(root).parts] or files
    for file in files:
        parts = (
            "images" if part == "labels" else part for part in file.parent.relative_to(root).parts
        )
        folders = [root.joinpath(*parts), file.parent]
        photos.append(
            photo := ListedPhoto([f"{name_as_text(file.stem)}.jpg"], folders, size=(1, 1))
        )
        for number, line in enumerate(read_text(file).splitlines(), 1):
            try:
                photo.boxes.extend([_box(line.split(), classes)] if line.strip() else [])
            except (ValueError, KeyError):
                problems.add(
                    "lines left out, as they are no box of a listed class",
                    f"{file.name} line {number}",
                )
    # A photo among the labelled ones that has no file of its own is background.
    listed = {(photo.folders[0], Path(photo.names[0]).stem) for photo in photos}
    for folder in sorted(
        {
            folder
            for folder, _ in listed
            if folder.is_dir() and "images" in folder.relative_to(root).parts
        }
    ):
        photos += [
            ListedPhoto([name_as_text(file.name)], [folder])
            for file in list_files(folder)
            if file.parent == folder and (folder, name_as_text(file.stem)) not in listed
        ]
    return photos


def _is_label_name(name: str) -> bool:
    name = name.lower()
    return name.endswith(".txt") and name.partition(".")[0] not in ("", *_NOT_LABELS)


def _class_names(file: Path) -> dict[int, str]:
    if file.suffix not in (".yaml", ".yml"):
        return dict(enumerate(line.strip() for line in read_text(file).splitlines()))
    try:
        # As text: otherwise a class called "no" would be read as false.
        names = yaml.load(read_text(file), yaml.BaseLoader)["names"]
        if isinstance(names, str):
            raise TypeError
        return {
            int(k): str(name)
            for k, name in (names.items() if isinstance(names, dict) else enumerate(names))
        }
    except (yaml.YAMLError, KeyError, TypeError, ValueError):
        raise SightloreError(
            f"{file} does not list YOLO's classes under `names`. Mend it."
        ) from None


def _box(fields: list[str], classes: dict[int, str]) -> TrueBox:
    """A centre and a size, perhaps with a score after; or a polygon's corners."""
    number, *values = map(float, fields)
    if len(values) in (4, 5):
        x, y, width, height = values[:4]
        values = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    elif len(values) < 6 or len(values) % 2:
        raise ValueError
    if not number.is_integer():
        raise ValueError
    xs, ys = values[::2], values[1::2]
    return TrueBox(classes[int(number)], (min(xs), min(ys), max(xs), max(ys)))
