"""Which photos of a dataset are for training, and which are held out."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

from sightlore.common.errors import SightloreError
from sightlore.common.files import read_text
from sightlore.common.reporting import Reporter
from sightlore.concepts.datasets.ground_truth import ListedPhoto
from sightlore.media.images import is_image_name

ALL, HELD_OUT = "all", "held-out"
_SPLIT = re.compile(r"(?:.*[_-])?(train(?:ing|val)?|val(?:id|idation)?|test(?:ing)?)(?:_?\d{4})?")
_BY_RANK = ("train", "test", "val")  # a photo that two lists name counts under the later


def split_in(names: Iterable[str]) -> str:
    """From a path's parts, such as `valid` or `instances_val2017`. "" if none names one."""
    for name in names:
        if found := _SPLIT.fullmatch(name.lower()):
            return next(split for split in _BY_RANK if found[1].startswith(split))
    return ""


class SplitLists:
    """Files with a photo on each line, such as VOC's `ImageSets/Main/val.txt`."""

    def __init__(self, lists: Iterable[tuple[str, Path]]) -> None:
        self._splits: dict[tuple[str, ...], str] = {}
        for split, file in sorted((e for e in lists if e[0]), key=lambda e: _BY_RANK.index(e[0])):
            for line in filter(None, map(str.strip, read_text(file).splitlines())):
                # A class's own list marks each photo with 1, 0 or -1.
                name = re.sub(r"\s+(-1|0|1)$", "", line) if "_" in file.stem else line
                *folders, last = PureWindowsPath(name).parts or ("",)
                stem = last.rpartition(".")[0] if is_image_name(last) else last
                self._splits[stem,] = self._splits[*folders[-1:], stem] = split

    def split_of(self, file: Path) -> str:
        """`file` is the photo's own file of boxes."""
        return self._splits.get((file.parent.name, file.stem)) or self._splits.get((file.stem,), "")


def choose_split(
    photos: Sequence[ListedPhoto], wanted: str, source: Path, reporter: Reporter
) -> list[ListedPhoto]:
    """`HELD_OUT` is test, or else val, or else all. A split without boxes does not count."""
    counts = Counter(photo.split for photo in photos)
    boxed = {photo.split for photo in photos if photo.boxes}
    if wanted == HELD_OUT:
        wanted = next((split for split in ("test", "val") if split in boxed), ALL)
        if wanted != ALL and len(counts) > 1:
            reporter.note(
                f"Scoring the {wanted} split: {counts[wanted]} of {len(photos)} photos. "
                "Choose another, or all, with --split."
            )
    if wanted == ALL:
        return list(photos)
    if not counts[split := split_in([wanted]) or wanted] or not split:
        known = ", ".join([*sorted(filter(None, counts)), ALL])
        raise SightloreError(f"{source} has no split {wanted!r}. Use one of: {known}.")
    return [photo for photo in photos if photo.split == split]
