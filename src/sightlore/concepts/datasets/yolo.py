"""Reading YOLO: a text file of fractions for each photo, and a list of the classes' names."""

from collections import defaultdict
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from sightlore.common.arguments import as_list
from sightlore.common.errors import SightloreError
from sightlore.common.files import name_as_text, read_text
from sightlore.common.problems import Problems
from sightlore.concepts.datasets.ground_truth import ListedPhoto, TrueBox, enclosing, refuse_shifted
from sightlore.concepts.datasets.locating import files_below, matching
from sightlore.concepts.datasets.splits import SplitLists, split_in
from sightlore.concepts.records import Box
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
_LISTS = (
    "train",
    "val",
    "valid",
    "validation",
    "test",
    "autosplit_train",
    "autosplit_val",
    "autosplit_test",
)


def names_file(folder: Path) -> Path | None:
    return next((file for pattern in _NAME_PATTERNS for file in matching(folder, pattern)), None)


def read_yolo(names: Path, root: Path, problems: Problems) -> list[ListedPhoto]:
    settings = _settings(names)
    files = [file for file in files_below(root, ".txt", problems) if _is_label_file(file, root)]
    # Where there is a `labels` folder, text files elsewhere are captions.
    files = [file for file in files if "labels" in file.relative_to(root).parts] or files
    splits, classes_in = _Splits(settings, root), cache(_class_names)
    photos, used = [], defaultdict(set)
    for file in files:
        within = file.parent.relative_to(root).parts
        twin = root.joinpath(*("images" if part == "labels" else part for part in within))
        photo = ListedPhoto(
            [f"{name_as_text(file.stem)}.jpg"],
            [twin, file.parent],
            size=(1, 1),
            split=splits.split_of(twin / file.name),
        )
        # labelImg writes a list into each folder, in the order in which it met the classes there.
        own = file.with_name("classes.txt")
        listing = own if not settings and own.is_file() else names
        for number, line in enumerate(read_text(file).splitlines(), 1):
            try:
                if fields := line.split():
                    label, box = _box(fields, posed="kpt_shape" in settings)
                    used[listing].add(label)
                    photo.boxes.append(TrueBox(classes_in(listing)[label], box))
            except (ValueError, KeyError):
                problems.add(
                    "lines left out, as they are no box of a listed class",
                    f"{file.name} line {number}",
                )
        photos.append(photo)
    for listing in dict.fromkeys([names, *used]):
        refuse_shifted(classes_in(listing), used[listing], listing)
    return photos + _backgrounds(photos, root, splits)


class _Splits:
    """`data.yaml` gives each split as folders, or as files that list its photos."""

    def __init__(self, settings: dict[str, Any], root: Path) -> None:
        given = [
            (split, PurePosixPath(str(place).replace("\\", "/")))
            for split in ("train", "test", "val")
            for place in as_list(settings.get(split) or [])
        ]
        self._root, self._folders = root, [(s, p.parts) for s, p in given if p.suffix != ".txt"]
        lists = [(split, root / place.name) for split, place in given if place.suffix == ".txt"]
        lists += [
            (split_in([file.stem]), file) for file in matching(root, "*.txt") if _is_list(file)
        ]
        self._lists = SplitLists(each for each in lists if each[1].is_file())

    def split_of(self, file: Path) -> str:
        parts = file.parent.relative_to(self._root).parts
        named = [
            split for split, folder in self._folders if parts and folder[-len(parts) :] == parts
        ]
        return self._lists.split_of(file) or (named[-1] if named else split_in(parts))


def _backgrounds(photos: list[ListedPhoto], root: Path, splits: _Splits) -> list[ListedPhoto]:
    """A photo among the labelled ones that has no file of its own is background."""
    listed = {(photo.folders[0], Path(photo.names[0]).stem) for photo in photos}
    return [
        ListedPhoto([name_as_text(file.name)], [folder], split=splits.split_of(file))
        for folder in sorted({folder for folder, _ in listed})
        if folder.is_dir() and "images" in folder.relative_to(root).parts
        for file in list_files(folder)
        if file.parent == folder and (folder, name_as_text(file.stem)) not in listed
    ]


def _is_list(file: Path) -> bool:
    return file.stem.lower() in _LISTS


def _is_label_file(file: Path, root: Path) -> bool:
    name = file.name.lower()
    among_labels = "labels" in file.parent.relative_to(root).parts
    return name != "classes.txt" and (
        among_labels or not (_is_list(file) or name.startswith("readme."))
    )


def _settings(file: Path) -> dict[str, Any]:
    """Empty for a plain list of names."""
    if file.suffix.lower() not in (".yaml", ".yml"):
        return {}
    try:
        # As text: otherwise a class called "no" would be read as false.
        settings = yaml.load(read_text(file), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())[:200]
        raise SightloreError(f"{file} is not valid YAML ({cause}). Mend it.") from None
    if not (isinstance(settings, dict) and isinstance(settings.get("names"), dict | list)):
        raise SightloreError(f"{file} does not list YOLO's classes under `names`. Mend it.")
    return settings


def _class_names(file: Path) -> dict[int, str]:
    names = _settings(file).get("names", read_text(file).strip().splitlines())
    try:
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(number): str(name).strip() for number, name in pairs if name}
    except ValueError:
        raise SightloreError(
            f"{file} does not number its classes under `names`. Mend it."
        ) from None


def _box(fields: list[str], *, posed: bool) -> tuple[int, Box]:
    """A centre and a size, perhaps with a score or a pose's points after; or a polygon."""
    number, *values = (float(field.strip(",").replace(",", ".")) for field in fields)
    if len(values) in (4, 5) or posed:
        x, y, width, height = values[:4]
        values = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    elif len(values) < 6 or len(values) % 2:
        raise ValueError
    if not number.is_integer():
        raise ValueError
    return int(number), enclosing(values[::2], values[1::2])
