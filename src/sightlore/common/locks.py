"""One writer at a time in a folder. The system frees a lock when its process ends, however."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter

# Inside the folder, so that every path to it and every user meets the same lock.
LOCK_FILE = ".sightlore-lock"


@contextmanager
def wait_for_lock(folder: Path, reporter: Reporter) -> Iterator[None]:
    """A thread that holds the lock may take it again."""
    lock = FileLock(folder.resolve() / LOCK_FILE, is_singleton=True)
    if not _acquired(lock, timeout=0):
        reporter.note(f"Waiting for another run that is writing {folder}.")
        while not _acquired(lock, timeout=0.2):
            reporter.check()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def lock_or_refuse(folder: Path, refusal: str) -> Iterator[None]:
    """For a holder that never ends by itself, and so is not worth waiting for."""
    lock = FileLock(folder / LOCK_FILE, thread_local=False)
    if not _acquired(lock, timeout=0):
        raise SightloreError(refusal)
    try:
        yield
    finally:
        lock.release()


def _acquired(lock: FileLock, timeout: float) -> bool:
    with suppress(Timeout):
        lock.acquire(timeout)
        return True
    return False
