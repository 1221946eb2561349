"""Reading text, and writing files so that an interruption leaves the old ones whole."""

import codecs
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sightlore.common.errors import SightloreError
from sightlore.common.staging import move, part_file, part_folder, sweep

PathLike = str | os.PathLike[str]


def read_text(path: Path) -> str:
    return decode_text(path.read_bytes())


def decode_text(content: bytes) -> str:
    """As editors and spreadsheets save it: UTF-8, UTF-16 or Windows-1252, with any line ends."""
    from bs4 import UnicodeDammit

    if content in (b"", codecs.BOM_UTF8):  # the library would log a warning
        return ""
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return re.sub(r"\r\n?", "\n", text or "")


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
    with ExitStack() as held:
        parts = {}
        for path, content in contents.items():
            with writing(path):
                sweep(path.parent, again=durable)
                parts[path] = held.enter_context(part_file(path, content, durable=durable))
        for path, part in parts.items():
            with writing(path):
                move(part, path)


def write_folder(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Fill an absent or empty folder. Nothing appears in it until every file has been written."""
    with ExitStack() as held:
        with writing(folder):
            sweep(folder.absolute().parent)
            part = held.enter_context(part_folder(folder))
        for name, content in files:
            with writing(folder / name):
                (part / name).parent.mkdir(parents=True, exist_ok=True)
                (part / name).write_bytes(content)
        with writing(folder):
            if not folder.exists():
                move(part, folder)
                return
            for entry in part.iterdir():
                move(entry, folder / entry.name)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Make a failure name `path`. A full disk's names no file, and others name the hidden part."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def safe_name(text: str, otherwise: str) -> str:
    """A name for one file or folder, made from any text."""
    return "-".join(re.findall(r"\w+", text))[:60] or otherwise


def read_json(path: Path, most_bytes: int) -> Any:
    with path.open("rb") as file:
        return parse_json(file.read(min(path.stat().st_size, most_bytes) + 1), path, most_bytes)


def parse_json(content: bytes, path: Path, most_bytes: int) -> Any:
    if len(content) > most_bytes:
        raise SightloreError(f"{path} is larger than the limit of {most_bytes / 1e6:g} MB.")
    try:
        return json.loads(decode_text(content))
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
