"""What a folder or an archive holds: photos, videos, and the other files among them."""

from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.common.problems import Problems
from sightlore.common.reporting import Reporter
from sightlore.media import archives
from sightlore.media.folders import is_hidden, walk
from sightlore.media.images import is_image_name
from sightlore.media.video import is_video

T = TypeVar("T")
R = TypeVar("R")
_PASSED_OVER = {
    suffix: kind
    for kind, suffixes in {
        "raw photos passed over; export them as JPEG or TIFF": ".arw .cr2 .cr3 .dng .nef .orf "
        ".pef .raf .rw2 .srw",
        "images passed over; convert them to PNG or TIFF": ".czi .dcm .exr .fits .jp2 .jxl .lif "
        ".nd2 .psd .svg .svs .tga",
        "archives passed over; unpack them": ".7z .rar .tgz .tar.gz .tar.bz2 .tar.xz",
    }.items()
    for suffix in suffixes.split()
}


@dataclass(frozen=True)
class Collection:
    photos: list[Path] = field(default_factory=list)
    videos: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    damaged: list[Path] = field(default_factory=list)  # archives
    aliases: dict[Path, list[Path]] = field(default_factory=dict)  # links to its folders


def is_collection(path: Path) -> bool:
    return path.is_dir() or (archives.is_shard_name(path.name) and path.is_file())


def scan(source: Path, reporter: Reporter, *, videos: bool = False) -> Collection:
    """It names what it passes over. Without `videos`, that includes those."""
    if videos and is_video(source) and source.is_file():
        return Collection(videos=[source])
    if not is_collection(source):
        problem = "is not a folder" if source.exists() else "does not exist"
        raise SightloreError(f"{source} {problem}. Name a folder, zip, tar or Parquet of photos.")
    problems, files, found = Problems(source), [source], Collection()
    if source.is_dir():
        tree = walk(source)
        files, found = tree.files, Collection(aliases=tree.aliases)
        for error in tree.closed:
            problems.add("folders passed over, as they may not be listed", str(error.filename))
    loose = any(is_image_name(file.name) for file in files)
    for file in files:
        if not archives.is_shard_name(file.name):
            _sort_into(found, [file], problems, videos=videos)
        elif loose and not archives.is_dataset_shard(file):  # it is probably their backup
            problems.add("archives passed over, as they lie beside loose photos", file.name)
        else:
            try:
                _sort_into(found, _members(file, problems), problems, videos=False)
                found.others.extend([file] * (file.suffix.lower() == ".parquet"))
            except SightloreError as error:
                reporter.note(str(error))
                found.damaged.append(file)
    if not (found.photos or found.videos):
        empty = f"{source} has no photos. Name a folder with JPEG, PNG or the like."
        raise SightloreError(" ".join([*problems.sentences(), empty]))
    problems.report(reporter)
    return found


def media_in(path: Path, reporter: Reporter, *, videos: bool = False) -> list[Path]:
    """A file itself, or all that a folder or an archive holds."""
    if not path.exists() and not archives.is_present(path):
        raise SightloreError(f"{path} does not exist. Name a photo or a folder of photos.")
    if not is_collection(path):
        return [path]
    found = scan(path, reporter, videos=videos)
    return found.photos + found.videos


def each_readable(
    inputs: Iterable[T], results_of: Callable[[T], Iterable[R]], reporter: Reporter
) -> Iterator[R]:
    """An input that raises `UnreadableImage` is skipped and named, unless there is no other."""
    count = unreadable = 0
    for given in inputs:
        count += 1
        try:
            yield from results_of(given)
        except UnreadableImage as error:
            if isinstance(inputs, Sized) and len(inputs) == 1:
                raise
            unreadable += 1
            name = given if isinstance(given, Path) else "a photo"
            reporter.note(f"Skipped {name}, unreadable: {error.reason}.")
    if not count:
        raise SightloreError("No photo was given. Name at least one.")
    if unreadable == count:
        raise SightloreError("None of the photos can be read. Name other photos.")


def _members(shard: Path, problems: Problems) -> list[Path]:
    held = archives.contents(shard)
    for name in held.refused:
        problems.add("members refused, as their paths lead outside their archive", name)
    return [shard / name for name in held.places if not any(map(is_hidden, name.split("/")))]


def _sort_into(
    found: Collection, files: Iterable[Path], problems: Problems, *, videos: bool
) -> None:
    for file in files:
        suffixes = [suffix.lower() for suffix in file.suffixes]
        if is_image_name(file.name):
            found.photos.append(file)
        elif is_video(file) and videos:
            found.videos.append(file)
        elif is_video(file):
            packed = not file.is_file()
            why = "as they lie in an archive" if packed else "as this command takes only photos"
            problems.add(f"videos passed over, {why}", file.name)
        elif archives.is_shard_name(file.name) and suffixes[-1] != ".parquet":
            problems.add("archives passed over, as they lie in another", file.name)
        elif kind := _PASSED_OVER.get("".join(suffixes[-2:])) or _PASSED_OVER.get(
            file.suffix.lower()
        ):
            problems.add(kind, file.name)
        else:
            found.others.append(file)
