"""Frames of a video file, at a steady rate.

OpenCV's wheels carry an LGPL build of FFmpeg, where PyAV's also carry the GPL's x264 and x265.
"""

import math
import os
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from sightlore.common.errors import UnreadableImage
from sightlore.common.reporting import Reporter
from sightlore.media.in_memory import from_array

if TYPE_CHECKING:
    from cv2 import VideoCapture

SUFFIXES = frozenset(
    """.mp4 .m4v .mov .qt .avi .mkv .webm .mpg .mpeg .wmv .asf .3gp .3g2 .mts .m2ts .m2t .ts .flv
    .ogv .vob .mod .tod .mxf .dv .dav .mjpg .mjpeg .h264 .264 .h265 .265 .hevc""".split()
)
# OpenCV reports a damaged frame just as it reports the end, where asking again costs microseconds.
FAILURES_AT_END = 10_000
USUAL_RATE = 25.0  # frames a second, for a stream that states none
_GREY_16 = int.from_bytes(b"Y1\x00\x10", "little")  # FFmpeg's tag for gray16le


@dataclass(frozen=True)
class Frame:
    number: int  # from 0
    seconds: float
    image: Image.Image  # upright
    rate: float = USUAL_RATE  # at which frames are being taken, in a second


def is_video(path: object) -> bool:
    return isinstance(path, Path) and path.suffix.lower() in SUFFIXES


def quiet_opencv() -> Any:
    # FFmpeg would print lines for each damaged frame, and OpenCV an address with its password.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    import cv2

    return cv2


def read_frames(path: Path, per_second: float, reporter: Reporter) -> Generator[Frame]:
    """Every frame, if `per_second` is 0. It reads on past damage, and says what was lost."""
    cv2 = quiet_opencv()
    # Absolute, so that a name such as "http:x.mp4" stays a file's.
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    yield from recorded_frames(capture, path, per_second, reporter)


def recorded_frames(
    capture: "VideoCapture",
    name: object,
    per_second: float,
    reporter: Reporter,
    patience: float = math.inf,
) -> Generator[Frame]:
    """It ends when no frame has come for `patience` seconds, and releases `capture`."""
    import cv2

    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # some versions leave it off
    if capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT) == _GREY_16:
        capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
    due, rate = 0.0, rate_of(capture, per_second)
    try:
        for number, seconds in _grab_all(capture, name, reporter, patience):
            if seconds + 1e-4 >= due:
                decoded, pixels = capture.retrieve()
                if decoded:
                    yield Frame(number, round(seconds, 3), from_array(pixels, "bgr"), rate)
                    due = (int(seconds * per_second + 1e-3) + 1) / per_second if per_second else 0
    finally:
        capture.release()


def rate_of(capture: "VideoCapture", most: float = 0) -> float:
    import cv2

    stated = capture.get(cv2.CAP_PROP_FPS)
    return min(stated if 0 < stated <= 1000 else USUAL_RATE, most or math.inf)


def _grab_all(
    capture: "VideoCapture", name: object, reporter: Reporter, patience: float
) -> Iterator[tuple[int, float]]:
    """Each frame's number and time, while `capture` is at that frame."""
    import cv2

    rate = capture.get(cv2.CAP_PROP_FPS)
    stated = capture.get(cv2.CAP_PROP_FRAME_COUNT) / rate if rate > 0 else 0
    step = 1 / rate_of(capture)
    number, seconds, offset, failures = -1, -step, 0.0, 0
    damaged: list[float] = []
    gaps: list[tuple[float, float]] = []
    asked = time.monotonic()
    while capture.isOpened() and failures < FAILURES_AT_END and time.monotonic() - asked < patience:
        if not capture.grab():
            failures += 1
            continue
        now = max(0.0, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000) + offset
        if now < seconds + 1e-6:  # raw streams have no clock, and joined recordings restart theirs
            offset, now = offset + seconds + step - now, seconds + step
        if failures:
            damaged.append(seconds + step)
        elif number >= 0 and now - seconds > max(0.25, 3 * step):
            gaps.append((seconds, now))
        number += max(1, round((now - seconds) / step)) if failures else 1
        seconds, failures = now, 0
        yield number, seconds
        asked = time.monotonic()
    if number < 0:
        raise UnreadableImage(name, "it is not a video, or is damaged")
    if damaged:
        places = f"{len(damaged)} places, the first at" if damaged[1:] else "one place, at"
        reporter.note(f"{name} is damaged in {places} {damaged[0]:.2f} s. The rest was read.")
    # A transport stream drops damaged frames without a sign. Many gaps are only an uneven rate.
    if 0 < len(gaps) <= number / 20:
        start, end = max(gaps, key=lambda gap: gap[1] - gap[0])
        more = f", and in {len(gaps) - 1} shorter gaps" * (len(gaps) > 1)
        reporter.note(f"{name} has no frames between {start:.2f} and {end:.2f} s{more}.")
    if stated - (end := seconds + step) > max(1, 0.02 * stated):
        reporter.note(f"{name} has readable frames for only {end:.1f} s of its {stated:.1f} s.")
