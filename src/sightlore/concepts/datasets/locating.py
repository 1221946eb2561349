"""Finding the photos that a file of boxes names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from sightlore.common.errors import SightloreError
from sightlore.common.files import name_as_text, text_as_path
from sightlore.common.problems import Problems
from sightlore.concepts.datasets.ground_truth import ListedPhoto
from sightlore.media.folders import walk
from sightlore.media.images import list_files

# What Label Studio puts before an uploaded file's name, and Roboflow after it.
_DECORATION = re.compile(r"^[0-9a-f]{8}(-|__)|_[A-Za-z]{3,4}\.rf\.\w+$")


def matching(folder: Path, pattern: str) -> list[Path]:
    """As `glob`, in any letter case and in order."""
    return sorted(
        folder.glob("".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in pattern))
    )


def files_below(folder: Path, suffix: str, problems: Problems) -> list[Path]:
    found = walk(folder)
    for error in found.closed:
        problems.add("folders left out, as they may not be listed", str(error.filename))
    return [file for file in found.files if file.suffix.lower() == suffix]


class PhotoFinder:
    def __init__(self, given: Sequence[Path], around: Path, *, only_given: bool) -> None:
        """`given` are the user's folders of photos, and `around` is the boxes' own folder."""
        self._given, self._around, self._only_given = list(given), around, only_given
        self._stems: dict[Path, dict[str, list[Path]]] = {}

    def find_all(
        self, photos: Sequence[ListedPhoto], problems: Problems
    ) -> list[tuple[Path, ListedPhoto]]:
        """One file never gets the boxes of two photos, as train/1.jpg and val/1.jpg might."""
        claims: dict[Path, list[ListedPhoto]] = defaultdict(list)
        for photo in photos:
            if file := self._find(photo):
                claims[file].append(photo)
            else:
                problems.add("photos left out, as they were not found", photo.names[0])
        found = []
        for file, rivals in claims.items():
            kept = (
                rivals if len(rivals) == 1 else [p for p in rivals if _is_home(p, file)] or rivals
            )
            if len({(photo.names[0], photo.split) for photo in kept}) > 1 and any(
                photo.boxes != kept[0].boxes for photo in kept
            ):
                kept = []
            for photo in (photo for photo in rivals if photo not in kept):
                problems.add("photos left out, as only another's file was found", photo.names[0])
            found += [(file, photo) for photo in kept]
        return found

    def _find(self, photo: ListedPhoto) -> Path | None:
        """An export's own copy comes first, since the boxes were drawn on that."""
        own = (
            []
            if self._only_given
            else [folder for folder in photo.folders if folder != self._around]
        )
        names = [PureWindowsPath(name.strip()) for name in photo.names]  # for both slashes
        places = [*own, *self._given, *([] if self._only_given else [self._around])]
        for name in names:
            for folder in places:
                with suppress(OSError, ValueError):  # no file can have such a name
                    if (direct := folder / text_as_path(name.as_posix())).is_file():
                        return direct
            for stem in (name.stem, _DECORATION.sub("", unquote(name.stem))):
                for folder in places:
                    if found := self._by_stem(folder).get(_folded(stem)):
                        return _only(found, name)
        return None

    def _by_stem(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._stems:
            self._stems[folder] = defaultdict(list)
            for photo in list_files(folder) if folder.is_dir() else ():
                self._stems[folder][_folded(name_as_text(photo.stem))].append(photo)
        return self._stems[folder]


def _is_home(photo: ListedPhoto, file: Path) -> bool:
    name = PureWindowsPath(photo.names[0])
    places = (folder / text_as_path(name.parent.as_posix()) for folder in photo.folders)
    return name.stem == name_as_text(file.stem) and file.parent in places


def _folded(stem: str) -> str:
    return unicodedata.normalize("NFKC", stem).casefold()


def _only(found: list[Path], name: PureWindowsPath) -> Path:
    """Of photos with one stem, the one whose path ends as `name` does."""
    found = [photo for photo in found if name_as_text(photo.stem) == name.stem] or found
    for depth in range(1, len(name.parts) + 1):
        if len(found) > 1:
            found = [
                photo for photo in found if photo.parts[-depth:] == name.parts[-depth:]
            ] or found
    if len(found) > 1:
        raise SightloreError(
            f"{name.name} could be {found[0]} or {found[1]}. "
            "Name its folder with --images or --from."
        )
    return found[0]
