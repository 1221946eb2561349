"""What is done for each photo of an index, here or on a cluster's worker."""

from collections.abc import Container
from pathlib import Path

from sightlore.common.errors import UnreadableImage
from sightlore.common.files import text_as_path
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.features.extraction import regions_cache, sight
from sightlore.concepts.features.index import Entry, IndexedPhoto, photo_stamp
from sightlore.media.images import content_digest
from sightlore.media.thumbnails import make_thumbnail


def encode_photo(
    name: str, *, source: Path, held: Container[str], encoder: Encoder, streams: int
) -> Entry:
    """`held` has the digests of photos that need no encoding, such as renamed ones."""
    path = source / text_as_path(name)
    stamp = photo_stamp(path) or ""
    try:
        if (digest := content_digest(path)) in held:
            return Entry(name, stamp, digest)
        sighting = regions_cache(encoder).get(digest) or sight(path, encoder, streams)
        return Entry(name, stamp, digest, look=IndexedPhoto(make_thumbnail(path), sighting))
    except UnreadableImage as error:
        return Entry(name, stamp, None, error.reason)
