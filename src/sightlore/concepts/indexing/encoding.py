"""What is done for each photo of an index, here or on a cluster's worker."""

from collections.abc import Container
from pathlib import Path

from sightlore.concepts.encoders import Encoder
from sightlore.concepts.glance import take_glance
from sightlore.concepts.indexing.store import Entry, Look, photo_stamp
from sightlore.concepts.looking import regions_cache, sight
from sightlore.errors import UnreadableImage
from sightlore.files import text_as_path
from sightlore.images import content_digest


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
        return Entry(name, stamp, digest, look=Look(take_glance(path), sighting))
    except UnreadableImage as error:
        return Entry(name, stamp, None, error.reason)
