"""Running one function over many items, on threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from threading import get_ident
from typing import TypeVar

MAX_STREAMS = 8  # each holds a decoded photo and a pass of the network

T = TypeVar("T")
R = TypeVar("R")
_SHARING: set[int] = set()  # threads


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def stream_count(photos: int) -> int:
    """How many photos are worked on at once, with those of other threads that share the cores."""
    return max(1, min(photos + len(_SHARING - {get_ident()}), core_count(), MAX_STREAMS))


@contextmanager
def sharing_cores() -> Iterator[None]:
    """Two networks with a core each get more done than two that each claim all."""
    _SHARING.add(get_ident())
    try:
        yield
    finally:
        _SHARING.discard(get_ident())


def map_in_order(function: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """Like `map`. It works only a little ahead, so memory stays flat and Ctrl-C acts at once."""
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
