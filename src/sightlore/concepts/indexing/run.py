"""`index`: encode the photos that are new or changed, and forget those that are gone."""

import shutil
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sightlore.common import defaults
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike, require_vacant
from sightlore.common.parallel import map_in_order, stream_count
from sightlore.common.reporting import Reporter
from sightlore.concepts.encoders.registry import open_encoder
from sightlore.concepts.features.index import FILE as INDEX_FILE
from sightlore.concepts.features.index import (
    Entry,
    Index,
    IndexHeader,
    is_index,
    open_if_whole,
    photo_stamp,
    usual_place,
)
from sightlore.concepts.indexing.encoding import index_photo
from sightlore.concepts.sources.folder import FolderSource

SAVE_EVERY = 2.0  # seconds


@dataclass(frozen=True)
class Indexed:
    """What `index` made."""

    path: Path
    photos: int
    """That can be read."""
    encoded: int
    """By this run."""
    unreadable: int
    bytes: int


def index(
    source: PathLike,
    *,
    out: PathLike | None = None,
    encoder: PathLike = defaults.ENCODER,
    fast: bool = False,
    ray: str | None = None,
    reporter: Reporter | None = None,
) -> Indexed:
    """With no `out` the index goes in the cache, where `learn` finds it by its source."""
    reporter, origin = reporter or Reporter(), Path(source).resolve()
    folder = usual_place(origin, str(encoder), fast) if out is None else Path(out)
    if out is None and not open_if_whole(folder):  # in the cache, what is damaged is made again
        shutil.rmtree(folder, ignore_errors=True)
    if not is_index(folder):
        require_vacant(folder)
    collection = FolderSource(origin)
    photos, _ = collection.photos(reporter)
    opened = open_encoder(str(encoder), reporter, fast)
    header = IndexHeader(str(collection.root), opened.name, opened.fingerprint, fast, opened.recipe)
    store, root = Index(folder, header), collection.root

    known = store.list_photos(photos)
    stale, unreadable = {}, 0
    for photo in photos:
        before = known.get(photo.name)
        if not (before and before.digest and before.stamp == photo_stamp(photo.path)):
            stale[photo.name] = before.digest if before else None
    if ray and stale:
        from sightlore.concepts.indexing.cluster import encode_on_ray

        entries = encode_on_ray(ray, stale, header)
    else:
        streams = stream_count(len(stale))
        if stale:
            opened.prepare(streams, reporter)
        encode = partial(
            index_photo, source=root, held=store.digests(), encoder=opened, streams=streams
        )
        entries = map_in_order(encode, stale, streams)

    encoded = 0
    for batch in _timed_batches(reporter.track(entries, "Encoding photos", len(stale))):
        store.add(batch)
        encoded += sum(entry.photo is not None for entry in batch)
        for entry in batch:
            if entry.problem:
                unreadable += 1
                reporter.note(f"Skipped {entry.name}, unreadable: {entry.problem}.")
    if unreadable == len(photos):
        raise SightloreError(f"None of the photos in {source} can be read. Name other photos.")
    store.drop_unused()
    size = (folder / INDEX_FILE).stat().st_size
    return Indexed(folder, len(photos) - unreadable, encoded, unreadable, size)


def _timed_batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch, due = [], time.monotonic() + SAVE_EVERY
    for entry in entries:
        batch.append(entry)
        if time.monotonic() > due:
            yield batch
            batch, due = [], time.monotonic() + SAVE_EVERY
    yield batch
