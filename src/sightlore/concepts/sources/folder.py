"""A folder or an archive of photos or videos, each with whatever text there is for it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.common.files import name_as_text
from sightlore.common.problems import Problems
from sightlore.common.reporting import Reporter
from sightlore.concepts.records import DroppedPhoto, Photo
from sightlore.concepts.sources.sidecars import Sidecars
from sightlore.concepts.sources.table_text import TableText, is_worded
from sightlore.media import archives, stills
from sightlore.media.collection import scan
from sightlore.media.embedded import embedded_texts
from sightlore.media.video import is_video


@dataclass(frozen=True)
class FolderSource:
    folder: Path

    @property
    def root(self) -> Path:
        """Where the photos' names start. `folder` may also be a single archive or video."""
        return self.folder.parent if self.folder.is_file() else self.folder

    def photos(self, reporter: Reporter) -> tuple[list[Photo], list[DroppedPhoto]]:
        found, problems = scan(self.folder, reporter, videos=True), Problems(self.folder)
        media = found.photos + found.videos
        sidecars, beside = Sidecars(found.others, problems), {}
        for path in reporter.track(media, "Reading text", len(media)):
            managed, year = sidecars.managed(path)
            inner = [] if is_video(path) or _is_in_shard(path) else embedded_texts(path)
            beside[path] = sidecars.captions(path), managed + inner, year
        tables = TableText(media, self.root, problems, reporter)
        for file in found.others:
            if file not in sidecars.used:
                tables.add(file)
        problems.report(reporter)

        photos = []
        frames, dropped = self._frames(found.videos, reporter)
        for path, (captions, managed, year) in beside.items():
            # A photo manager's words add to the names: sorting into folders may be the newer work.
            texts = _worded(tables.texts.get(path, []) + captions) or self._named(
                path, found.aliases
            )
            texts = tuple(dict.fromkeys(texts + _worded(managed)))
            year = tables.years.get(path, year)
            photos += [
                Photo(each.absolute(), self._name(each), texts, year=year)
                for each in frames.get(path, [path])
            ]
        if not photos:
            raise SightloreError(f"No video in {self.folder} can be read. Name other videos.")
        damage = "unreadable: a damaged archive"
        return photos, dropped + [DroppedPhoto(self._name(each), damage) for each in found.damaged]

    def _frames(
        self, videos: list[Path], reporter: Reporter
    ) -> tuple[dict[Path, list[Path]], list[DroppedPhoto]]:
        frames: dict[Path, list[Path]] = {video: [] for video in videos}
        dropped = []
        for video in reporter.track(videos, "Sampling videos", len(videos)):
            try:
                frames[video] = stills.sample(video, reporter)
            except UnreadableImage as error:
                dropped.append(DroppedPhoto(self._name(video), f"unreadable: {error.reason}"))
                reporter.note(f"Skipped {dropped[-1].file}, {dropped[-1].reason}.")
        if taken := sum(map(len, frames.values())):
            reporter.note(f"Frames that differ, taken from video: {taken}.")
        return frames, dropped

    def _name(self, path: Path) -> str:
        return name_as_text(path.relative_to(self.root).as_posix())

    def _named(self, path: Path, aliases: dict[Path, list[Path]]) -> tuple[str, ...]:
        """From its own path, and from those by which links lead to it."""
        linked = [
            link / path.relative_to(folder)
            for folder in (path.parents if aliases else ())
            for link in aliases.get(folder, [])
            if not link.is_relative_to(folder)
        ]
        return tuple(t for each in (path, *linked) for t in _texts_from_name(self._name(each)))


def _is_in_shard(path: Path) -> bool:
    """Its maker gives the text apart, and reading every photo's header would take long."""
    shard = archives.shard_of(path)
    return bool(shard and archives.is_dataset_shard(shard))


def _worded(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(is_worded, texts))


def _texts_from_name(name: str) -> list[str]:
    *folders, file = name.split("/")
    # A shard's name, such as train-00000-of-00002, is no label.
    folders = [part for part in folders if not archives.is_dataset_shard(Path(part))]
    parts = [Path(part).stem if archives.is_shard_name(part) else part for part in folders]
    parts.append(Path(file).stem)
    spaced = [re.sub(r"(?<=[a-z])(?=[A-Z])", " ", part) for part in parts]
    # Nested folders read as a phrase from the inside out: dog/black holds black dogs.
    nested = " ".join(reversed(spaced[:-1]))
    return list(filter(None, [*parts, *spaced, nested]))
