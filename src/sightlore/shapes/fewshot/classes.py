"""Images grouped by class: from folders, Omniglot's zips, or IDX files."""

import gzip
import io
import math
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from sightlore.common.arrays import Floats, Ints
from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.common.files import PathLike, name_as_text
from sightlore.common.reporting import Reporter
from sightlore.media.collection import scan
from sightlore.media.folders import is_hidden
from sightlore.media.images import list_files
from sightlore.shapes.fewshot.flowers import read_flowers
from sightlore.shapes.ink import ImageLike, as_bytes

T = TypeVar("T")
MAX_IDX_BYTES = 2**30
SPLITS = {
    name: names[0]
    for names in (
        ("train", "training"),
        ("val", "valid", "validation", "dev", "eval"),
        ("test", "testing"),
    )
    for name in names
}


@dataclass(frozen=True)
class Examples:
    """Images, each with its class."""

    images: Sequence[ImageLike]
    labels: Sequence[str]

    def only(self, places: Sequence[int]) -> "Examples":
        return Examples([self.images[k] for k in places], [self.labels[k] for k in places])


@dataclass(frozen=True)
class Classes:
    """Examples as a network takes them."""

    images: np.ndarray  # bytes (n, side, side)
    labels: Ints  # (n,), places in `names`
    names: list[str]

    @classmethod
    def of(
        cls,
        examples: Examples,
        prepare: Callable[[ImageLike], Floats],
        reporter: Reporter | None = None,
    ) -> "Classes":
        read = each_prepared(
            examples, lambda image: as_bytes(prepare(image)), reporter or Reporter()
        )
        places, images = zip(*read, strict=True)
        names, labels = np.unique(
            np.array(examples.only(places).labels, object), return_inverse=True
        )
        return cls(np.stack(images), labels, names.tolist())

    @cached_property
    def members(self) -> list[Ints]:
        order = np.argsort(self.labels, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.labels, minlength=len(self.names)))[:-1])

    def only(self, classes: Sequence[int]) -> "Classes":
        members = [self.members[k] for k in classes]
        labels = np.repeat(np.arange(len(members)), [len(each) for each in members])
        return Classes(
            self.images[np.concatenate(members)], labels, [self.names[k] for k in classes]
        )


def read_examples(
    source: PathLike, *, held_out: bool = False, reporter: Reporter | None = None
) -> Examples:
    """A folder or a zip with a folder a class, or IDX images with their labels beside them.

    Of a data set in splits it takes `train`, or with `held_out` the test or else validation split.
    """
    path, reporter = Path(source), reporter or Reporter()
    if path.is_dir():
        return _one_split(_read_folders(path, reporter), path, held_out, reporter)
    if not path.exists():
        raise SightloreError(f"{path} does not exist. Name a folder with a folder for each class.")
    if path.suffix.lower() == ".zip":
        return _one_split(_read_zip(path, reporter), path, held_out, reporter)
    return _read_idx_pair(path)


def as_examples(
    given: PathLike | Examples, reporter: Reporter, *, held_out: bool = False
) -> Examples:
    if isinstance(given, Examples):
        return given
    return read_examples(given, held_out=held_out, reporter=reporter)


def each_prepared(
    examples: Examples, prepare: Callable[[ImageLike], T], reporter: Reporter
) -> Iterator[tuple[int, T]]:
    """With its place. An unreadable image is skipped and named, unless its class has no other."""
    left = Counter(examples.labels)
    for place, (image, label) in enumerate(zip(examples.images, examples.labels, strict=True)):
        try:
            prepared = prepare(image)
        except UnreadableImage as error:
            left[label] -= 1
            if not left[label]:
                raise SightloreError(f"{error} Give the class {label} another image.") from None
            name = image if isinstance(image, str | Path) else f"image {place}, of {label}"
            reporter.note(f"Skipped {name}, unreadable: {error.reason}.")
        else:
            yield place, prepared


def _one_split(examples: Examples, source: Path, held_out: bool, reporter: Reporter) -> Examples:
    """The splits' folders may hold the classes' folders, or lie in them."""
    paths = [label.split("/") for label in examples.labels]
    for end in (0, -1):
        if not all(len(path) > 1 and path[end].lower() in SPLITS for path in paths):
            continue
        folders = [path.pop(end) for path in paths]
        present = {SPLITS[folder.lower()] for folder in folders}
        preferred = ("test", "val", "train") if held_out else ("train", "val", "test")
        split = next(each for each in preferred if each in present)
        places = [k for k, folder in enumerate(folders) if SPLITS[folder.lower()] == split]
        used = {folders[k] for k in places}
        if rest := sorted(set(folders) - used):
            why = "" if held_out else " `sightlore fewshot evaluate` scores on what is held out."
            which = f"Using {', '.join(sorted(used))}, and not {', '.join(rest)}"
            reporter.note(f"{source} has splits. {which}.{why}")
        return Examples(examples.images, ["/".join(path) for path in paths]).only(places)
    return examples


def _read_folders(root: Path, reporter: Reporter) -> Examples:
    """Nested folders, such as Omniglot's, give labels such as "Greek/character01"."""
    if not list_files(root):
        raise SightloreError(f"{root} has no classes. Make a folder of images for each class.")
    found = scan(root, reporter)
    files = found.photos
    if flowers := read_flowers(files):
        return Examples(*flowers)
    if loose := [file for file in files if file.parent == root]:
        raise SightloreError(f"{loose[0]} is in no class's folder. Put each class in its own.")
    filled = {file.relative_to(root).parts[0] for file in files}
    filled |= {link.name for links in found.aliases.values() for link in links}
    for folder in sorted(root.iterdir()):
        if folder.is_dir() and not is_hidden(folder.name) and folder.name not in filled:
            raise SightloreError(f"The class folder {folder} has no images. Add one, or remove it.")
    return Examples(files, [_label(file.parent.relative_to(root)) for file in files])


def _label(folder: Path) -> str:
    """The same on macOS, which may store an accent apart from its letter."""
    return unicodedata.normalize("NFC", name_as_text(folder.as_posix()))


def _read_zip(path: Path, reporter: Reporter) -> Examples:
    files = sorted(scan(path, reporter).photos)
    paths = [file.relative_to(path) for file in files]
    wrapped = len({p.parts[0] for p in paths}) == 1
    folders = [p.parts[wrapped:-1] for p in paths]
    if not (folders and all(folders)):
        raise SightloreError(f"{path} does not hold a folder of images for each class.")
    return Examples(files, [_label(Path(*folder)) for folder in folders])


def _read_idx_pair(path: Path) -> Examples:
    images = read_idx(path)
    beside = path.with_name(path.name.replace("images", "labels").replace("idx3", "idx1"))
    if images.ndim != 3 or not beside.is_file() or beside == path:
        raise SightloreError(f"{path} is not an IDX file of images with {beside.name} beside it.")
    labels = read_idx(beside)
    if labels.shape != images.shape[:1]:
        raise SightloreError(f"{beside} has {labels.size} labels for {len(images)} images.")
    if "emnist" in path.name.lower():  # published with rows and columns swapped
        images = images.swapaxes(1, 2)
    return Examples(list(images), [str(label) for label in labels])


def read_idx(path: Path) -> np.ndarray:
    """An array of bytes in MNIST's format, gzipped if its name says so."""
    refusal = f"{path} is not a folder of classes, a zip of them, or a whole IDX file of bytes."
    try:
        file: io.BufferedIOBase = gzip.open(path) if path.suffix == ".gz" else path.open("rb")  # noqa: SIM115
        with file:
            magic = file.read(4)
            if len(magic) < 4 or magic[:3] != b"\0\0\x08":
                raise SightloreError(refusal)
            shape = np.frombuffer(file.read(4 * magic[3]), ">u4", magic[3]).tolist()
            if math.prod(shape) > MAX_IDX_BYTES:
                raise SightloreError(f"{path} holds more than the limit of 1 GB.")
            return np.frombuffer(file.read(math.prod(shape)), np.uint8).reshape(shape)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error):
        raise SightloreError(refusal) from None
