"""Frames of a video file, at a steady rate."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from sightlore.common.errors import UnreadableImage

SUFFIXES = frozenset(".mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .wmv .3gp .mts".split())


@dataclass(frozen=True)
class Frame:
    number: int  # from 0
    seconds: float
    image: Image.Image  # upright


def is_video(path: object) -> bool:
    return isinstance(path, Path) and path.suffix.lower() in SUFFIXES


def read_frames(path: Path, per_second: float) -> Iterator[Frame]:
    """Every frame, if `per_second` is 0."""
    import cv2

    # Absolute, so that a name such as "http:x.mp4" stays a file's.
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    number, due = 0, 0.0
    try:
        while capture.grab():
            seconds = max(0.0, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
            if seconds + 1e-4 >= due:
                decoded, pixels = capture.retrieve()
                if decoded:
                    yield Frame(number, round(seconds, 3), Image.fromarray(pixels[..., ::-1]))
                    due = (int(seconds * per_second + 1e-3) + 1) / per_second if per_second else 0
            number += 1
    finally:
        capture.release()
    if not number:
        raise UnreadableImage(path, "it is not a video, or is damaged")
