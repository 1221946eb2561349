"""The frames of a video that differ from each other, as photos to learn from.

A still's path is its video's path and then its frame's number, as in `clip.mp4/000120.jpg`. Its
JPEG is in the cache, and is made again from the video if it is not.
"""

import io
import json
import re
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from sightlore.common.cache import Cache, file_digest
from sightlore.common.errors import UnreadableImage
from sightlore.common.reporting import Reporter
from sightlore.media.video import is_video, read_frames

LOOKS_A_SECOND = 4
MAX_STILLS = 300
# Frames differ where two cells of a grid do. A mean over the frame would miss a small object.
GRID, LEAST_CELLS, LEAST_LEVELS = 96, 2, 24
_SECTION = "stills-1"
_REMAKING = threading.Lock()  # or each thread that misses a still would decode the whole video


def sample(video: Path, reporter: Reporter) -> list[Path]:
    try:
        digest = file_digest(video)
    except OSError:
        raise UnreadableImage(video, "it is missing, or may not be read") from None
    stored = Cache(_SECTION).get(digest)
    numbers = json.loads(stored) if stored else _store_sample(video, reporter)
    return [video / f"{number:06}.jpg" for number in numbers]


def number_of(still: Path) -> int | None:
    match = is_video(still.parent) and re.fullmatch(r"([0-9]{6,12})\.jpg", still.name)
    return int(match[1]) if match else None


def read(still: Path) -> bytes | None:
    """None if the video has no such frame."""
    if (number := number_of(still)) is None:
        return None
    video, cache, quiet = still.parent, Cache(_SECTION), Reporter(quiet=True)
    if jpeg := cache.get(key := _key(video, number)):
        return jpeg
    with _REMAKING, suppress(UnreadableImage):
        if key not in cache and still in sample(video, quiet) and key not in cache:
            _store_sample(video, quiet)
        if jpeg := cache.get(key):
            return jpeg
        for frame in read_frames(video, 0, quiet):  # a damaged entry, or a frame not in the sample
            if frame.number == number:
                cache.put(key, jpeg := _as_jpeg(frame.image))
                return jpeg
    return None


def _store_sample(video: Path, reporter: Reporter) -> list[int]:
    """Spread evenly over what happens in the video: when there are too many, every second goes."""
    kept: list[tuple[int, np.ndarray, bytes]] = []
    passed: list[np.ndarray] = []  # those that differed, since the last one that was kept
    stride = 1
    for frame in read_frames(video, LOOKS_A_SECOND, reporter):
        reporter.check()
        cells = _cells(frame.image)
        earlier = [*(each[1] for each in kept), *passed]
        if not all(_differ(cells, other) for other in reversed(earlier)):
            continue
        passed.append(cells)
        if len(passed) >= stride:
            kept, passed = [*kept, (frame.number, cells, _as_jpeg(frame.image))], []
        if len(kept) > MAX_STILLS:
            kept, stride = kept[::2], 2 * stride
    cache, numbers = Cache(_SECTION), [each[0] for each in kept]
    for number, _, jpeg in kept:
        cache.put(_key(video, number), jpeg)
    cache.put(file_digest(video), json.dumps(numbers).encode())
    return numbers


def _cells(image: Image.Image) -> np.ndarray:
    """Less their median, so that a flickering light is no change."""
    levels = np.asarray(image.resize((GRID, GRID), Image.Resampling.BOX), np.int16)
    return np.asarray(levels - np.median(levels, axis=(0, 1)).astype(np.int16))


def _differ(a: np.ndarray, b: np.ndarray) -> bool:
    changed = abs(a - b) > LEAST_LEVELS
    return bool(
        np.count_nonzero(changed[..., 0] | changed[..., 1] | changed[..., 2]) >= LEAST_CELLS
    )


def _as_jpeg(image: Image.Image) -> bytes:
    image.save(jpeg := io.BytesIO(), "JPEG", quality=95, subsampling=0)
    return jpeg.getvalue()


def _key(video: Path, number: int) -> str:
    return f"{file_digest(video)}/{number}"
