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

UNFINISHED = ".sightlore-part"
PART_NAME = rf"\.[0-9a-f]{{16}}\{UNFINISHED}"
ABANDONED_SECONDS = 24 * 3600  # where no lock tells whether a part's run is alive
BUSY_SECONDS = 10.0
_WINDOWS_IN_USE = (5, 32)  # access denied, and sharing violation
_swept: set[Path] = set()


@contextmanager
def part_beside(path: Path, *, folder: bool = False) -> Iterator[Path]:
    """An empty file or folder, gone after the block. Until then a lock marks it as in use."""
    part = path.absolute().with_name(f".{secrets.token_hex(8)}{UNFINISHED}")
    part.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        held.callback(_remove, part)
        (part.mkdir if folder else part.touch)()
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
def _locked(part: Path) -> Iterator[None]:
    if sys.platform == "win32":
        raise OSError("an open file could not be moved")
    import fcntl

    descriptor = os.open(part, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def _remove(part: Path) -> None:
    if part.is_dir():
        shutil.rmtree(part, ignore_errors=True)
    else:
        part.unlink(missing_ok=True)
