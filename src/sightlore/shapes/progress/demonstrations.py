"""Reading demonstrations: folders of ordered frames, and videos."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from sightlore.common.arrays import spread
from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.common.files import natural_key
from sightlore.common.reporting import Reporter
from sightlore.media.folders import is_hidden
from sightlore.media.images import is_image_name
from sightlore.media.video import is_video, read_frames
from sightlore.shapes.ink import FAINTEST, ImageLike, open_colours, require_visible

MAX_FRAMES = 24  # of one demonstration, evenly spaced
KEPT_SIDE = 448


@dataclass(frozen=True)
class Demonstration:
    name: str
    frames: list[np.ndarray]  # bytes (height, width, 3), from the start to the finish
    frame_names: list[str]


def read_demonstrations(root: Path, reporter: Reporter | None = None) -> list[Demonstration]:
    if not root.exists():
        raise SightloreError(f"{root} does not exist. Name a folder of folders of ordered frames.")
    reporter = reporter or Reporter()
    sources = list(_sources(root, set(), reporter)) if root.is_dir() else [(root, [])]
    return [_read(place, files, reporter) for place, files in sources]


def frame_colours(image: ImageLike, name: str) -> np.ndarray:
    colours = open_colours(image)
    if np.ptp(colours.reshape(-1, 3), axis=0).max() <= FAINTEST:
        require_visible(colours, name)
    return np.asarray(Image.fromarray(colours).reduce(max(1, max(colours.shape) // KEPT_SIDE)))


def _sources(
    folder: Path, visited: set[Path], reporter: Reporter
) -> Iterator[tuple[Path, list[Path]]]:
    """Each video, and each folder of frames. Images beside demonstrations are not frames."""
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    entries = sorted((e for e in folder.iterdir() if not is_hidden(e.name)), key=natural_key)
    frames = [entry for entry in entries if is_image_name(entry.name) and not entry.is_dir()]
    inner = [entry for entry in entries if entry.is_dir() or is_video(entry)]
    is_root = len(visited) == 1
    if frames and not (inner and (is_root or len(frames) == 1)):
        for entry in inner:
            reporter.note(f"Passed over {entry}, as it lies among a demonstration's frames.")
        yield folder, frames
    elif not inner:
        raise SightloreError(
            f"{folder} has no frames. A demonstration is a folder of images, or a video."
        )
    else:
        for entry in inner:
            yield from _sources(entry, visited, reporter) if entry.is_dir() else [(entry, [])]


def _read(place: Path, files: list[Path], reporter: Reporter) -> Demonstration:
    if files:
        chosen = [files[k] for k in spread(np.arange(len(files)), MAX_FRAMES)]
        named = [(str(file), frame_colours(file, str(file))) for file in chosen]
    else:
        named = _video(place, 4, reporter)
        if len(named) < MAX_FRAMES // 2:
            named = _video(place, 0, Reporter(quiet=True))
    # A pause says nothing about order.
    named = [
        each for k, each in enumerate(named) if not (k and np.array_equal(each[1], named[k - 1][1]))
    ]
    if len(named) < 2:
        raise SightloreError(
            f"{place} has only one distinct frame. A demonstration needs at least two."
        )
    return Demonstration(str(place), [frame for _, frame in named], [name for name, _ in named])


def _video(path: Path, per_second: float, reporter: Reporter) -> list[tuple[str, np.ndarray]]:
    """Thinned as it is read, so that a long video takes no more memory than a short one."""
    kept: list[tuple[str, np.ndarray]] = []
    stride, last = 1, []
    for count, frame in enumerate(read_frames(path, per_second, reporter)):
        name = f"{path} at {frame.seconds:.2f} s"
        try:
            last = [(name, frame_colours(frame.image, name))]
        except UnreadableImage:  # videos often open or close on black
            continue
        if count % stride == 0:
            kept += last
        if len(kept) > 4 * MAX_FRAMES:
            kept, stride = kept[::2], 2 * stride
    if not kept:
        raise UnreadableImage(path, "it is blank")
    kept += last * (kept[-1] is not last[0])
    return [kept[k] for k in spread(np.arange(len(kept)), MAX_FRAMES)]
