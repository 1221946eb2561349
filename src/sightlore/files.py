"""Reading text, and writing files so that an interruption leaves the old ones whole."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from sightlore.errors import SightloreError

PathLike = str | os.PathLike[str]
UNFINISHED = ".sightlore-part"


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SightloreError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def write_whole(contents: Mapping[Path, bytes], *, durable: bool = True) -> None:
    """Write every file beside its place, then move them into place in order."""
    staged = {path: path.with_name(f".{secrets.token_hex(8)}{UNFINISHED}") for path in contents}
    try:
        for path, temporary in staged.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with temporary.open("wb") as file:
                file.write(contents[path])
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
        for path, temporary in staged.items():
            temporary.replace(path)
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)


def write_folder(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Fill an absent or empty folder. Nothing appears in it until every file has been written."""
    staged = folder.absolute().with_name(f".{secrets.token_hex(8)}{UNFINISHED}")
    try:
        for name, content in files:
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_bytes(content)
        if not folder.exists():
            staged.rename(folder)
            return
        for entry in staged.iterdir():
            entry.rename(folder / entry.name)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def safe_name(text: str, otherwise: str) -> str:
    """A name for one file or folder, made from any text."""
    return "-".join(re.findall(r"\w+", text))[:60] or otherwise
