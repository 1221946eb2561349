"""Finding the photos that a file of boxes names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from sightlore.common.errors import SightloreError
from sightlore.common.files import name_as_text, text_as_path
from sightlore.concepts.datasets.ground_truth import ListedPhoto
from sightlore.media.images import list_files

# What Label Studio puts before an uploaded file's name, and Roboflow after it.
_DECORATION = re.compile(r"^[0-9a-f]{8}(-|__)|_[A-Za-z]{3,4}\.rf\.\w+$")


class PhotoFinder:
    def __init__(self, given: Sequence[Path], around: Path, *, only_given: bool) -> None:
        """`given` are the user's folders of photos, and `around` is the boxes' own folder."""
        self._given, self._around, self._only_given = list(given), around, only_given
        self._stems: dict[Path, dict[str, list[Path]]] = {}

    def find(self, photo: ListedPhoto) -> Path | None:
        """An export's own copy comes first, since the boxes were drawn on that."""
        own = (
            []
            if self._only_given
            else [folder for folder in photo.folders if folder != self._around]
        )
        names = list(map(PureWindowsPath, photo.names))  # it reads both kinds of slash
        places = [*own, *self._given, *([] if self._only_given else [self._around])]
        for name in names:
            for folder in places:
                with suppress(OSError, ValueError):  # no file can have such a name
                    if (direct := folder / text_as_path(name.as_posix())).is_file():
                        return direct
            for stem in (name.stem, _DECORATION.sub("", name.stem)):
                for folder in places:
                    if found := self._by_stem(folder).get(stem):
                        return _only(found, name)
        return None

    def _by_stem(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._stems:
            self._stems[folder] = defaultdict(list)
            for photo in list_files(folder) if folder.is_dir() else ():
                self._stems[folder][name_as_text(photo.stem)].append(photo)
        return self._stems[folder]


def _only(found: list[Path], name: PureWindowsPath) -> Path:
    """Of photos with one stem, the one whose path ends as `name` does."""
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
