"""A reporter for work on the app's threads: it can be stopped, and keeps one overall progress."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from sightlore.common.reporting import Reporter
from sightlore.concepts.json_views import Json

T = TypeVar("T")

# Which steps will run is not known ahead, so each takes a share of what is left of the bar.
_SHARES = {
    "Checking photos": 0.08,
    "Encoding photos": 0.75,
    "Fetching": 0.3,
    "Trying phrases": 0.3,
    "Downloading": 0.3,
    "Learning": 0.25,
    "Tuning": 0.2,
    "Training the dense": 0.5,
    "Detecting": 0.15,
    "Finding boxes": 0.7,
    "Writing photos": 0.9,
}
_OTHER_SHARE = 0.04
_BEFORE_TUNING = 0.25  # of their usual shares, for the steps that tuning dwarfs


class Stopped(BaseException):
    """Like KeyboardInterrupt, it passes through code that handles ordinary failures."""


class ProgressReporter(Reporter):
    def __init__(
        self, should_stop: Callable[[], bool], show: Callable[[Json], None], *, tuning: bool = False
    ) -> None:
        super().__init__(quiet=True)
        self._should_stop, self._show, self._tuning = should_stop, show, tuning
        self._left, self._shown = 1.0, Json()

    def check(self) -> None:
        if self._should_stop():
            raise Stopped

    def waiting(self, seconds: float) -> None:
        self._shown = self._shown | {"waiting_until": time.time() + seconds}
        self._show(self._shown)

    def track(self, items: Iterable[T], label: str, total: int) -> Iterator[T]:
        share = next((s for start, s in _SHARES.items() if label.startswith(start)), _OTHER_SHARE)
        if self._tuning and not label.startswith(("Tuning", "Training the dense")):
            share *= _BEFORE_TUNING
        start, portion = time.monotonic(), self._left * share / max(total, 1)
        for done, item in enumerate(items):
            self.check()
            self._left -= min(portion, self._left * share) * (done < total)
            self._shown = self._shown | {
                "label": label,
                "done": done,
                "total": total,
                "seconds_left": round((time.monotonic() - start) / done * (total - done))
                if done
                else None,
                "overall": round(1 - self._left, 4),
            }
            self._show(self._shown)
            self.passing(item, label, done / max(total, 1))
            yield item

    def passing(self, item: object, label: str, share: float) -> None:
        """Each item of a step, with the share of them that is done."""
