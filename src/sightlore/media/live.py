"""Frames of a camera or a stream. A slow reader gets the newest frame, and so never lags."""

import re
import threading
import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.media.in_memory import from_array
from sightlore.media.video import Frame, quiet_opencv, rate_of, recorded_frames

if TYPE_CHECKING:
    from cv2 import VideoCapture

SCHEMES = ("rtsp", "rtsps", "rtmp", "http", "https", "udp", "tcp")
PATIENCE_SECONDS = 10.0
FAILURES_AT_END = 200  # in a row, as a damaged frame looks like the end
_CAMERA = re.compile(r"(?:camera:|/dev/video)(\d{1,2})")
_ADDRESS = re.compile(r"(?s)([a-zA-Z][a-zA-Z0-9+]+)://(.*)")


@dataclass(frozen=True, repr=False)
class LiveSource:
    target: int | str  # a camera's number, or an address

    @classmethod
    def named_by(cls, given: object) -> "LiveSource | None":
        """Only text can name one, so that no file's name opens a camera or a connection."""
        if not isinstance(given, str):
            return None
        if camera := _CAMERA.fullmatch(given):
            return cls(int(camera[1]))
        if not (address := _ADDRESS.fullmatch(given)):
            return None
        if (scheme := address[1].lower()) not in SCHEMES:
            raise SightloreError(f"Cannot read {scheme}:// addresses. Use {', '.join(SCHEMES)}.")
        return cls(f"{scheme}://{address[2]}")

    def __str__(self) -> str:
        """Without the login and the query, where passwords and tokens are."""
        if isinstance(self.target, int):
            return f"camera:{self.target}"
        scheme, _, rest = self.target.partition("://")
        login, _, place = rest.rpartition("@")
        if "?" in login:  # the @ may be a password's end or a query's, so either side may be secret
            return f"{scheme}://…"
        return f"{scheme}://{re.split('[?#]', place)[0]}"

    def frames(self, per_second: float, reporter: Reporter) -> Generator[Frame]:
        """At most `per_second`, unless that is 0. A recording at an address loses no frames."""
        cv2 = quiet_opencv()
        if isinstance(self.target, int):
            capture = cv2.VideoCapture(self.target)
            advice = "Check its number, that no other program has it, and that you may use it."
        else:
            wait = int(1000 * PATIENCE_SECONDS)
            limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, wait, cv2.CAP_PROP_READ_TIMEOUT_MSEC, wait]
            capture = cv2.VideoCapture(self.target, cv2.CAP_FFMPEG, limits)
            advice = "Check the address and any password, and that it serves video."
        if not capture.isOpened():
            raise SightloreError(f"Cannot open {self}. {advice}")
        if isinstance(self.target, str) and capture.get(cv2.CAP_PROP_FRAME_COUNT) > 1:
            yield from recorded_frames(capture, self, per_second, reporter, PATIENCE_SECONDS)
        else:
            yield from _newest_frames(capture, self, per_second, reporter)


def _newest_frames(
    capture: "VideoCapture", source: LiveSource, per_second: float, reporter: Reporter
) -> Generator[Frame]:
    rate, taken, due = rate_of(capture, per_second), 0, 0.0
    receiver = _Receiver(capture)
    try:
        while newest := receiver.take():
            number, seconds, pixels = newest
            taken += 1
            yield Frame(number, round(seconds, 3), from_array(pixels, "bgr"), rate)
            if per_second:
                receiver.wait_until(due := max(due + 1 / per_second, seconds))
    finally:
        receiver.stop()
    if receiver.stalled or not taken:
        silence = f"nothing for {PATIENCE_SECONDS:g} s" if receiver.stalled else "no picture"
        raise SightloreError(f"{source} sent {silence}. Check it, and run again.")
    reporter.note(f"{source} has ended. Of its {receiver.count} frames, {taken} were looked at.")


class _Receiver:
    """It reads all the time, as frames would otherwise queue in the driver or the socket."""

    def __init__(self, capture: "VideoCapture") -> None:
        self.count, self.stalled = 0, False
        self._capture, self._start = capture, 0.0
        self._newest: tuple[int, float, np.ndarray] | None = None
        self._changed, self._ended = threading.Condition(), threading.Event()
        self._thread = threading.Thread(target=self._receive, daemon=True)
        self._thread.start()

    def take(self) -> tuple[int, float, np.ndarray] | None:
        """A frame's number, its time of arrival, and its pixels. None at the end."""
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self._ended.is_set())
            newest, self._newest = self._newest, None
        return newest

    def wait_until(self, seconds: float) -> None:
        self._ended.wait(max(0, self._start + seconds - time.monotonic()))

    def stop(self) -> None:
        self._ended.set()
        self._thread.join()

    def _receive(self) -> None:
        failures, last = 0, time.monotonic()
        try:
            while not (self._ended.is_set() or self.stalled) and failures < FAILURES_AT_END:
                decoded, pixels = self._capture.read()
                now = time.monotonic()
                if not decoded:
                    failures += 1
                    self.stalled = now - last > 0.95 * PATIENCE_SECONDS
                    continue
                failures, last, self._start = 0, now, self._start or now
                with self._changed:
                    self._newest = self.count, now - self._start, pixels
                    self.count += 1
                    self._changed.notify()
        finally:
            self._capture.release()
            with self._changed:
                self._ended.set()
                self._changed.notify()
