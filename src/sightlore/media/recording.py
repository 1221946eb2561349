"""Writing frames as an MP4 file, in MPEG-4 Part 2: OpenCV's wheels have no H.264 encoder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from sightlore.common.errors import SightloreError
from sightlore.common.files import writing
from sightlore.common.staging import move, part_folder, sweep
from sightlore.media.video import quiet_opencv

LONGEST_SIDE = 8190  # that the codec allows
MOST_REPEATS = 300  # of one frame, so that a jump in a video's clock does not fill the disk


@contextmanager
def recording(
    path: Path, size: tuple[int, int], rate: float, mark: bytes
) -> Iterator[Callable[[Image.Image, float], None]]:
    """Gives a function that takes a frame and its time. However the block ends, the frames so far
    are saved, and the file ends with `mark`."""
    cv2, rate = quiet_opencv(), max(0.01, round(rate, 2 if rate < 600 else 0))
    scale = min(1, LONGEST_SIDE / max(size))
    width, height = (2 * max(1, round(side * scale / 2 + 0.01)) for side in size)  # even
    written, slots, last = 0, 0, None

    def add(image: Image.Image, seconds: float) -> None:
        nonlocal written, slots, last
        if image.size != (width, height):
            image = ImageOps.pad(image, (width, height))
        pixels, slot = cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR), int(seconds * rate + 0.5)
        repeats = 0 if last is None else min(slot - slots, MOST_REPEATS)  # for dropped frames
        for each in [last] * repeats + [pixels]:
            writer.write(each)
            written += 1
        slots, last = max(slot, slots) + 1, pixels

    with writing(path):
        sweep(path.absolute().parent)
    with part_folder(path) as part:
        file, codec = part / "video.mp4", cv2.VideoWriter.fourcc(*"mp4v")
        writer = cv2.VideoWriter(str(file), cv2.CAP_FFMPEG, codec, rate, (width, height))
        try:
            yield add
        finally:
            writer.release()
            if written:
                _finish(file, path, written, mark)


def _finish(file: Path, path: Path, frames: int, mark: bytes) -> None:
    cv2 = quiet_opencv()
    capture = cv2.VideoCapture(str(file), cv2.CAP_FFMPEG)  # the writer reports no failure
    whole = capture.get(cv2.CAP_PROP_FRAME_COUNT) >= frames
    capture.release()
    if not whole:
        raise SightloreError(f"Cannot write {path}. Check that its disk has room.")
    with writing(path):
        with file.open("ab") as video:  # players pass over a box of the type "free"
            video.write((8 + len(mark)).to_bytes(4) + b"free" + mark)
        move(file, path)
