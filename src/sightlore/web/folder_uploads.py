"""Folders of photos that a browser uploads, file by file and piece by piece."""

import os
import re
import secrets
import shutil
import zipfile
import zlib
from itertools import count
from pathlib import Path

from sightlore.common.errors import SightloreError
from sightlore.common.files import safe_name, text_as_path
from sightlore.media.folders import is_hidden
from sightlore.web.workspace import Missing, Workspace, file_in

MAX_FILES = 200_000  # in one zip
MAX_BYTES = 20 * 10**9  # of one file, and of what one zip holds
SPARE_BYTES = 10**9  # of the disk, which an upload may not take
_INCOMING = ".incoming-"


def begin(workspace: Workspace) -> str:
    key = secrets.token_hex(8)
    (workspace.collections / f"{_INCOMING}{key}").mkdir(parents=True)
    return key


def discard_unfinished(workspace: Workspace) -> None:
    for folder in workspace.collections.glob(f"{_INCOMING}*"):
        shutil.rmtree(folder, ignore_errors=True)


def discard(workspace: Workspace, key: str) -> None:
    shutil.rmtree(_incoming(workspace, key))


def receive(workspace: Workspace, key: str, name: str, offset: int, content: bytes) -> None:
    """A piece may be sent again."""
    folder = _incoming(workspace, key)
    path = file_in(folder, name)
    if path.is_dir() or any(map(Path.is_file, path.parents)):
        raise SightloreError(f"The name {name!r} is both a file's and a folder's. Rename one.")
    if not 0 <= offset <= (path.stat().st_size if path.is_file() else 0):
        raise SightloreError(f"A piece of {name} is missing. Send its pieces in order.")
    _check_room(folder, name, offset + len(content), len(content))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("r+b" if offset else "wb") as file:
        file.seek(offset)
        file.write(content)


def finish(workspace: Workspace, key: str, name: str, into: Path | None) -> Path:
    """Unpack its zips, and make it a source. `into` is an earlier upload that it adds to."""
    folder = top = _incoming(workspace, key)
    try:
        for archive in [file for file in folder.iterdir() if file.suffix.lower() == ".zip"]:
            name = name or archive.stem
            _unpack(archive)
        # A folder's name may be all the text that its photos have.
        while len(entries := list(top.iterdir())) == 1 and entries[0].is_dir():
            top, name = entries[0], entries[0].name
        if into:
            return _add_to(into, top)
        base = safe_name(name, "photos")
        places = (
            workspace.collections / text_as_path(f"{base}-{n}" if n > 1 else base) for n in count(1)
        )
        return top.rename(next(place for place in places if not place.exists()))
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _add_to(collection: Path, folder: Path) -> Path:
    files = [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]
    if clash := next((file for file in files if (collection / file).exists()), None):
        raise SightloreError(f"{collection.name} has a {clash} already. Rename the new one.")
    for file in files:
        os.renames(folder / file, collection / file)
    return collection


def _unpack(archive: Path) -> None:
    """Into a folder of its name."""
    source = archive.rename(archive.with_name(".archive"))
    try:
        with zipfile.ZipFile(source) as opened:
            members = {
                name: each
                for each in opened.infolist()
                for name in [_member_name(each)]
                if not (name.endswith("/") or any(map(_is_clutter, name.split("/"))))
            }
            if len(members) > MAX_FILES:
                raise SightloreError(f"{archive.name} has over the limit of {MAX_FILES:,} files.")
            size = sum(each.file_size for each in members.values())
            _check_room(archive.parent, archive.name, size, size)
            for name, member in members.items():
                path = file_in(archive.with_suffix(""), name)
                path.parent.mkdir(parents=True, exist_ok=True)
                with opened.open(member) as packed, path.open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise SightloreError(
            f"{archive.name} is damaged or has a password ({error}). Zip the photos again."
        ) from None
    source.unlink()


def _member_name(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 names without the flag that says so, and Windows tools backslashes."""
    name = member.filename.replace("\\", "/")
    try:
        return name if member.flag_bits & 0x800 else name.encode("cp437").decode()
    except UnicodeError:
        return name


def _is_clutter(part: str) -> bool:
    return part not in (".", "..") and is_hidden(part)


def _check_room(folder: Path, name: str, size: int, added: int) -> None:
    if size > MAX_BYTES:
        raise SightloreError(
            f"{name} holds more than the limit of {MAX_BYTES // 10**9} GB. Name its folder with "
            "serve --folder instead."
        )
    if shutil.disk_usage(folder).free - added < SPARE_BYTES:
        raise SightloreError(f"The workspace's disk has no room for {name}. Free some space.")


def _incoming(workspace: Workspace, key: str) -> Path:
    folder = workspace.collections / f"{_INCOMING}{key}"
    if not (re.fullmatch("[0-9a-f]{16}", key) and folder.is_dir()):
        raise Missing("That upload has ended, or the server was restarted. Add the photos again.")
    return folder
