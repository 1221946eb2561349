"""Keeping to a service's rates."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    at_once: int
    deadline: float  # seconds for one whole answer, headers included
    max_bytes: int
    per_minute: int | None = None
    min_gap: float = 0.0  # seconds between the starts of requests
    bytes_a_second: float | None = None


class Gate:
    """Admits requests within the limits. All of its users run on one event loop."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._slots = asyncio.Semaphore(limits.at_once)
        self._starts: deque[float] = deque(maxlen=limits.per_minute or 1)
        self._closed_until = 0.0
        self._bandwidth_free_at = 0.0
        self.refusals = Counter[str]()  # by quota: the answers in a row that asked for a long wait

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[None]:
        async with self._slots:
            while (wait := self._next_start() - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            self._starts.append(time.monotonic())
            yield

    @property
    def seconds_closed(self) -> float:
        """Until the next request may start, if that is more than the usual gap."""
        wait = self._next_start() - time.monotonic()
        return wait if wait > self.limits.min_gap else 0.0

    def close_for(self, seconds: float) -> None:
        self._closed_until = max(self._closed_until, time.monotonic() + seconds)

    async def pace(self, byte_count: int) -> None:
        if rate := self.limits.bytes_a_second:
            now = time.monotonic()
            self._bandwidth_free_at = max(self._bandwidth_free_at, now) + byte_count / rate
            await asyncio.sleep(self._bandwidth_free_at - now)

    def _next_start(self) -> float:
        earliest = [self._closed_until]
        if self._starts:
            earliest.append(self._starts[-1] + self.limits.min_gap)
        if len(self._starts) == self.limits.per_minute:
            earliest.append(self._starts[0] + 60)
        return max(earliest)
