"""An index on disk: one SQLite file with each photo's text, thumbnail and regions."""

import hashlib
import json
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sightlore.common.cache import cache_root
from sightlore.common.errors import SightloreError
from sightlore.common.files import name_as_text, stamp, text_as_path
from sightlore.common.reporting import Reporter
from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.records import DroppedPhoto, Photo
from sightlore.media import archives
from sightlore.media.images import image_digest

FILE, FORMAT, VERSION = "index.sqlite", "sightlore-index", 2
PATIENCE = 120  # seconds to wait for another run's write
LENIENT = "surrogateescape"  # names are stored as bytes, since they need not be valid text
_TABLES = """
create table if not exists facts (facts text);
create table if not exists photos (name blob primary key, texts text, year integer, stamp text,
    digest text, problem text) without rowid;
create table if not exists looks (digest text primary key, checksum integer, glance blob,
    sighting blob);
"""


@dataclass(frozen=True)
class IndexHeader:
    source: str
    encoder: str
    fingerprint: str
    fast: bool
    recipe: int  # the encoder's, when the regions were made

    @classmethod
    def from_json(cls, text: str, folder: Path) -> "IndexHeader":
        stored = json.loads(text)
        if stored.pop("format") != FORMAT or (version := stored.pop("version")) > VERSION:
            raise SightloreError(f"The index {folder} has a newer format. Upgrade Sightlore.")
        if version == 1:  # each encoder had one recipe while that format was written
            stored["recipe"] = 2 if stored["fingerprint"].startswith("owlvit") else 1
        return cls(**stored)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, "version": VERSION} | vars(self))

    def is_made_by(self, encoder: Encoder) -> bool:
        return (self.fingerprint, self.recipe) == (encoder.fingerprint, encoder.recipe)


@dataclass(frozen=True)
class IndexedPhoto:
    thumbnail: bytes
    regions: bytes

    @property
    def checksum(self) -> int:
        return zlib.crc32(self.regions, zlib.crc32(self.thumbnail))


@dataclass(frozen=True)
class Entry:
    name: str
    stamp: str  # of the file, or of its shard, when it was encoded
    digest: str | None  # None for an unreadable photo
    problem: str | None = None
    photo: IndexedPhoto | None = None  # None if the index has it already


def is_index(folder: Path) -> bool:
    return (folder / FILE).is_file()


def usual_place(source: Path, encoder: str, fast: bool) -> Path:
    key = ascii((str(source.resolve()), encoder, fast)).encode()
    return cache_root() / "indexes" / hashlib.sha256(key).hexdigest()[:16]


def photo_stamp(path: Path) -> str | None:
    try:
        return stamp(archives.shard_of(path) or path)
    except OSError:
        return None


def _key(name: str) -> bytes:
    return name.encode(errors=LENIENT)


class Index:
    """Also a source of photos. Each write is a transaction, which is kept whole or not at all."""

    def __init__(self, folder: Path, header: IndexHeader | None = None) -> None:
        """With `header`, an index that does not exist yet is made, and an outdated one emptied."""
        self.folder, self._lock = folder, threading.Lock()
        if header:
            self._create(header)
        with self._opened() as database:
            (stored,) = database.execute("select facts from facts").fetchone()
            self.header = IndexHeader.from_json(stored, folder)
        self._source = Path(self.header.source)

    def photos(self, reporter: Reporter) -> tuple[list[Photo], list[DroppedPhoto]]:
        query = "select name, texts, year, digest is not null or problem is not null from photos"
        with self._opened() as database:
            photos = []
            for name, texts, year, done in database.execute(query):
                if not done:
                    raise SightloreError(
                        f"The index {self.folder} is unfinished. Run `sightlore index` again."
                    )
                name = name.decode(errors=LENIENT)
                photos.append(
                    Photo(
                        self._source / text_as_path(name), name, tuple(json.loads(texts)), year=year
                    )
                )
        return photos, []

    def get(self, path: Path) -> IndexedPhoto | None:
        """None for a photo that it lacks, that has been edited since, or whose entry is damaged."""
        if not path.is_relative_to(self._source):
            return None
        name = _key(name_as_text(path.relative_to(self._source).as_posix()))
        query = """select stamp, digest, checksum, glance, sighting from photos join looks
            using (digest) where name = ?"""
        with suppress(SightloreError), self._opened() as database:
            for stamped, digest, checksum, *parts in database.execute(query, [name]):
                unchanged = photo_stamp(path) in (stamped, None) or image_digest(path) == digest
                if unchanged and (photo := IndexedPhoto(*parts)).checksum == checksum:
                    return photo
        return None

    def list_photos(self, photos: Sequence[Photo]) -> dict[str, Entry]:
        """Make these its photos. Returns what it knows of them from before."""
        with self._opened() as database, database:
            query = "select name, stamp, digest, problem from photos"
            known = {name.decode(errors=LENIENT): rest for name, *rest in database.execute(query)}
            database.executemany(
                "delete from photos where name = ?",
                ([_key(name)] for name in known.keys() - {p.name for p in photos}),
            )
            database.executemany(
                "insert into photos (name, texts, year) values (?, ?, ?) on conflict do update "
                "set texts = excluded.texts, year = excluded.year",
                ((_key(p.name), json.dumps(p.texts), p.year) for p in photos),
            )
        return {name: Entry(name, *rest) for name, rest in known.items()}

    def add(self, entries: Iterable[Entry]) -> None:
        with self._opened() as database, database:
            for entry in entries:
                if photo := entry.photo:
                    row = entry.digest, photo.checksum, photo.thumbnail, photo.regions
                    database.execute("replace into looks values (?, ?, ?, ?)", row)
                database.execute(
                    "update photos set stamp = ?, digest = ?, problem = ? where name = ?",
                    (entry.stamp, entry.digest, entry.problem, _key(entry.name)),
                )

    def digests(self) -> set[str]:
        with self._opened() as database:
            return {digest for (digest,) in database.execute("select digest from looks")}

    def drop_unused(self) -> None:
        with self._opened() as database, database:
            database.execute(
                "delete from looks where digest not in "
                "(select digest from photos where digest is not null)"
            )

    def _create(self, header: IndexHeader) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._opened(create=True) as database, database:
            database.executescript(f"begin immediate; {_TABLES}")
            stored = database.execute("select facts from facts").fetchone()
            if not stored:
                database.execute("insert into facts values (?)", [header.to_json()])
                return
            held = IndexHeader.from_json(stored[0], self.folder)
            if replace(held, encoder=header.encoder, recipe=header.recipe) != header:
                raise SightloreError(
                    f"{self.folder} is an index of {held.source} by {held.encoder}"
                    f"{' with --fast' * held.fast}, so it is left alone. Choose another --out."
                )
            if held.recipe != header.recipe:
                database.execute("delete from looks")
                database.execute("update photos set stamp = null, digest = null, problem = null")
                database.execute("update facts set facts = ?", [header.to_json()])

    @contextmanager
    def _opened(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        file = (self.folder / FILE).absolute()  # not a URI: SQLite refuses one of a network share
        try:
            if not (create or file.is_file()):
                raise ValueError(f"it lacks {FILE}")
            with self._lock, closing(sqlite3.connect(file, PATIENCE)) as database:
                yield database
        except (sqlite3.Error, TypeError, ValueError, KeyError) as error:
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise SightloreError(
                    f"Cannot write {self.folder} ({error}). Free some space, and run again."
                ) from None
            raise SightloreError(
                f"The index {self.folder} is damaged or unfinished ({error}). Run `sightlore "
                "index` again; if that fails, delete the index first."
            ) from None


def open_if_whole(folder: Path) -> Index | None:
    with suppress(SightloreError):
        return Index(folder)
    return None
