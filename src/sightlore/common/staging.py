"""Hidden part files, in which a write is prepared, and clearing away those of killed runs."""

import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

UNFINISHED = ".sightlore-part"
PART_NAME = rf"\.[0-9a-f]{{16}}\{UNFINISHED}"
ABANDONED_SECONDS = 24 * 3600  # where no lock tells whether a part's run is alive
BUSY_SECONDS = 10.0
_WINDOWS_IN_USE = (5, 32)  # access denied, and sharing violation
_swept: set[Path] = set()


@contextmanager
def part_file(path: Path, content: bytes, *, durable: bool) -> Iterator[Path]:
    """Beside `path`, and gone after the block. Until then a lock marks it as in use."""
    with _part(path) as (part, held):
        file = part.open("wb")
        held.callback(_close, file)
        with suppress(OSError):
            _lock(file.fileno())  # on an SMB share, no other descriptor could write to it now
        file.write(content)
        file.flush()
        if durable:
            os.fsync(file.fileno())
        if sys.platform == "win32":  # it cannot move an open file
            file.close()
        yield part


@contextmanager
def part_folder(path: Path) -> Iterator[Path]:
    """The same, for a folder that starts empty."""
    with _part(path) as (part, held):
        part.mkdir()
        with suppress(OSError):
            held.enter_context(_locked(part))
        yield part


def sweep(folder: Path, *, again: bool = True) -> None:
    """Remove the parts that killed runs left in `folder`. Without `again`, only once a process."""
    if again or folder not in _swept:
        _swept.add(folder)
        for part in folder.glob(f".*{UNFINISHED}"):
            with suppress(OSError):
                if re.fullmatch(PART_NAME, part.name) and _is_abandoned(part):
                    _remove(part)


def move(part: Path, path: Path) -> None:
    """Windows cannot replace a file while another run or a virus scanner has it open, so wait."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            part.replace(path)
            return
        except PermissionError as error:
            if getattr(error, "winerror", 0) not in _WINDOWS_IN_USE or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _is_abandoned(part: Path) -> bool:
    stat = part.stat()
    # An empty one may be so new that its run has yet to lock it.
    if any(part.iterdir()) if part.is_dir() else stat.st_size:
        try:
            with _locked(part):
                return True
        except BlockingIOError:
            return False
        except OSError:
            pass
    return time.time() - stat.st_mtime > ABANDONED_SECONDS


@contextmanager
def _part(path: Path) -> Iterator[tuple[Path, ExitStack]]:
    part = path.absolute().with_name(f".{secrets.token_hex(8)}{UNFINISHED}")
    part.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        held.callback(_remove, part)
        yield part, held


@contextmanager
def _locked(part: Path) -> Iterator[None]:
    descriptor = os.open(part, os.O_RDONLY)
    try:
        _lock(descriptor)
        yield
    finally:
        os.close(descriptor)


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        raise OSError("there is no flock")
    import fcntl

    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # a failed write would fail again, and hide its first error
        file.close()


def _remove(part: Path) -> None:
    if part.is_dir():
        shutil.rmtree(part, ignore_errors=True)
    else:
        part.unlink(missing_ok=True)
