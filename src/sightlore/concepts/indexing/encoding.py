"""What is done for each photo of an index, here or on a cluster's worker."""

from collections.abc import Container
from pathlib import Path

from sightlore.common.errors import UnreadableImage
from sightlore.common.files import text_as_path
from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.features.extraction import encode_photo, regions_cache
from sightlore.concepts.features.index import Entry, IndexedPhoto, photo_stamp
from sightlore.media.images import content_digest
from sightlore.media.thumbnails import make_thumbnail


def index_photo(
    name: str, *, source: Path, held: Container[str], encoder: Encoder, streams: int
) -> Entry:
    """`held` has the digests of photos that need no encoding, such as renamed ones."""
    path = source / text_as_path(name)
    stamp = photo_stamp(path) or ""
    try:
        if (digest := content_digest(path)) in held:
            return Entry(name, stamp, digest)
        regions = (
            regions_cache(encoder).get(digest) or encode_photo(path, encoder, streams).to_bytes()
        )
        return Entry(name, stamp, digest, photo=IndexedPhoto(make_thumbnail(path), regions))
    except UnreadableImage as error:
        return Entry(name, stamp, None, error.reason)
