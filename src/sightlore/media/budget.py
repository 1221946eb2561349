"""A bound on the pixels that all threads decode at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext


class PixelBudget:
    def __init__(self, pixels: int) -> None:
        self._pixels = pixels
        self._held: dict[int, int] = {}  # by thread
        self._changed = threading.Condition()
        self._queue = threading.Lock()  # so that small photos cannot keep a large one waiting

    @contextmanager
    def reserve(self, pixels: int) -> Iterator[None]:
        """A thread that holds pixels already never waits, as it might be waiting for itself."""
        thread = threading.get_ident()
        before = self._held.get(thread, 0)
        with nullcontext() if before else self._queue, self._changed:
            self._changed.wait_for(lambda: before or self._has_room(pixels))
            self._held[thread] = before + pixels
        try:
            yield
        finally:
            with self._changed:
                self._held[thread] = before
                if not before:
                    del self._held[thread]
                self._changed.notify_all()

    def _has_room(self, pixels: int) -> bool:
        return not self._held or sum(self._held.values()) + pixels <= self._pixels
