"""Reading text, and writing files so that an interruption leaves the old ones whole."""

import json
import os
import re
import secrets
import shutil
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sightlore.common.errors import SightloreError

PathLike = str | os.PathLike[str]
UNFINISHED = ".sightlore-part"


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SightloreError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def stamp(file: Path) -> str:
    """It changes whenever the file is touched."""
    stat = file.stat()
    return f"{stat.st_ino}-{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}"


def name_as_text(name: PathLike) -> str:
    """File names are UTF-8, whatever the locale says."""
    return os.fsencode(name).decode("utf-8", "surrogateescape")


def text_as_path(text: str) -> Path:
    return Path(os.fsdecode(text.encode("utf-8", "surrogateescape")))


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


def read_json(path: Path, most_bytes: int) -> Any:
    if path.stat().st_size > most_bytes:
        raise SightloreError(f"{path} is larger than the limit of {most_bytes / 1e6:g} MB.")
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise SightloreError(f"{path} is not valid JSON ({error}).") from None


def require_absent(path: Path) -> None:
    if path.exists():
        raise SightloreError(f"{path} exists, so it is left alone. Choose another place for it.")


def require_vacant(folder: Path) -> None:
    if not folder.is_dir() or any(folder.iterdir()):
        require_absent(folder)


def natural_key(path: Path) -> list[tuple[int, int, str]]:
    """Sorts 2.png before 10.png."""
    pieces = re.findall(r"(\d+)|(\D+)", unicodedata.normalize("NFC", str(path.with_suffix(""))))
    return [(0, int(number), "") if number else (1, 0, text.casefold()) for number, text in pieces]


def json_bytes(value: object) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"
