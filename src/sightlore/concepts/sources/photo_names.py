"""Which photo a table's row means. Only the photos found can match, so none leads outside."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from sightlore.common.files import name_as_text
from sightlore.media.images import is_image_name

Key = tuple[str, ...]


class PhotoNames:
    def __init__(self, photos: Sequence[Path], root: Path) -> None:
        self._photos, self._root = photos, root

    def match(self, names: Iterable[str], folder: Path) -> dict[str, list[Path]]:
        """The photos of each name that has any. `folder` is the table's own."""
        exact, likely = {}, {}
        for name in set(names):
            if found := self._from(folder, name):
                exact[name] = found
            elif photo := self._by_ending(folder, name):
                likely[name] = photo
        # train/1.jpg and test/1.jpg cannot both be the one 1.jpg that is here.
        claims = defaultdict(set)
        for name, photo in likely.items():
            claims[photo].add(_key(_tidy(name)))
        taken = {photo for found in exact.values() for photo in found}
        return exact | {n: [p] for n, p in likely.items() if p not in taken and len(claims[p]) == 1}

    def holds_photos(self, folder: Path) -> bool:
        return _parts(_spelling(folder)) in self._folders

    def leads_outside(self, name: str, folder: Path) -> bool:
        return not Path(_spelling(folder, _tidy(name))).is_relative_to(_spelling(self._root))

    def _from(self, folder: Path, name: str) -> list[Path]:
        spelling = _spelling(folder, _tidy(name))
        if photo := self._exact.get(spelling):
            return [photo]
        alike = self._by_key.get(_key(spelling), [])
        if not is_image_name(Path(spelling).name):
            return alike
        return [photo for photo in alike if spelling.lower().endswith(photo.suffix.lower())]

    def _by_ending(self, folder: Path, name: str) -> Path | None:
        """For a bare name, another extension, or a path from another folder or machine."""
        key = _key(_tidy(name))
        if ".." in key:
            return None
        # A table among photos is about those; one in a folder of its own may be about any.
        base = _parts(_spelling(folder if self.holds_photos(folder) else self._root))
        ending = self._by_tail.get(key) or self._by_tail.get((f"#{name.lstrip('0')}",), [])
        found = [photo for own, photo in ending if own[: len(base)] == base]
        for start in range(1, len(key)):
            found = found or self._by_key.get(base + key[start:], [])
        return found[0] if len(found) == 1 else None

    @cached_property
    def _exact(self) -> dict[str, Path]:
        return {_spelling(photo): photo for photo in self._photos}

    @cached_property
    def _by_key(self) -> dict[Key, list[Path]]:
        found = defaultdict(list)
        for spelling, photo in self._exact.items():
            found[_key(spelling)].append(photo)
        return found

    @cached_property
    def _by_tail(self) -> dict[Key, list[tuple[Key, Path]]]:
        found: dict[Key, list[tuple[Key, Path]]] = defaultdict(list)
        depth = max(0, len(_parts(_spelling(self._root))) - 1)  # the root's own name counts too
        for key, photos in self._by_key.items():
            for start in range(depth, len(key)):
                found[key[start:]] += [(key, photo) for photo in photos]
            if key[-1].isdecimal():  # spreadsheets turn 007 into 7
                found[f"#{key[-1].lstrip('0')}",] += [(key, photo) for photo in photos]
        return found

    @cached_property
    def _folders(self) -> set[Key]:
        return {key[:end] for key in self._by_key for end in range(len(key))}


def _tidy(name: str) -> str:
    """Flickr8k numbers a photo's captions, as in `a.jpg#0`."""
    return re.sub(r"(\.\w{3,4})#\d+$", r"\1", name.strip().replace("\\", "/"))


def _spelling(path: Path, below: str = "") -> str:
    # macOS and Windows spell accented file names with different code points.
    whole = os.path.normpath(Path(name_as_text(path.absolute()), below))
    return unicodedata.normalize("NFC", whole)


def _parts(path: str) -> Key:
    parts = re.split(r"[\\/]", unicodedata.normalize("NFKC", path).casefold())
    return tuple(part for part in parts if part not in ("", "."))


def _key(path: str) -> Key:
    """The same whatever the letter case and the extension."""
    *folders, name = _parts(path) or ("",)
    return *folders, name.rpartition(".")[0] if is_image_name(name) else name
