"""Encoding each photo once: regions from an index or the cache, or else from the encoder."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from sightlore.common.cache import Cache
from sightlore.common.errors import UnreadableImage
from sightlore.common.parallel import MAX_STREAMS, map_in_order, stream_count
from sightlore.common.reporting import Reporter
from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.features.index import Index
from sightlore.concepts.features.regions import EncodedPhoto, Regions
from sightlore.concepts.features.strips import regions_in_pieces
from sightlore.media.images import PhotoInput, Picture, image_digest, open_picture


def extract_regions(
    images: Sequence[PhotoInput],
    encoder: Encoder,
    reporter: Reporter,
    *,
    keep: bool = True,
    index: Index | None = None,
) -> Iterator[EncodedPhoto | UnreadableImage]:
    """One result an image, in order. With `keep`, a file's regions are cached as they are made."""
    if index and not index.header.is_made_by(encoder):
        reporter.note(
            f"The regions in the index {index.folder} were made in another way than today's, so "
            "they are not used. Run `sightlore index` again to renew them."
        )
        index = None
    cache = regions_cache(encoder)
    new = [not _is_stored(image, cache, index) for image in images]
    streams = stream_count(sum(new))
    if any(new):
        encoder.prepare(streams, reporter)
        if not all(new):
            reporter.note(f"Already encoded: {new.count(False)} of {len(new)} photos.")
    extract = partial(_extract, encoder=encoder, cache=cache, streams=streams, keep=keep)

    # Only new photos count as progress: cached ones would make the time left a fiction.
    pending = [image for image, is_new in zip(images, new, strict=True) if is_new]
    made = reporter.track(map_in_order(extract, pending, streams), "Encoding photos", len(pending))
    for image, is_new in zip(images, new, strict=True):
        if is_new:
            yield next(made)
        elif index and isinstance(image, Path) and (indexed := index.get(image)):
            yield EncodedPhoto.from_bytes(indexed.regions)
        else:
            yield extract(image)
    next(made, None)


def prefetch_regions(arrivals: Iterable[Path], encoder: Encoder, reporter: Reporter) -> None:
    """Cache each photo's regions while the next ones are still on their way."""
    cache, streams = regions_cache(encoder), stream_count(MAX_STREAMS)
    encoder.prepare(streams, reporter)
    extract = partial(_extract, encoder=encoder, cache=cache, streams=streams, keep=True)
    pending = (path for path in arrivals if not _is_stored(path, cache))
    for _ in map_in_order(extract, pending, streams):
        pass


def encode_photo(image: PhotoInput, encoder: Encoder, streams: int) -> EncodedPhoto:
    def find(piece: Picture) -> Regions:
        feature_map = encoder.encode(piece, streams=streams)
        return feature_map.describe(feature_map.propose())

    picture = open_picture(image, at_least=encoder.side)
    return EncodedPhoto(regions_in_pieces(picture, find), picture.width, picture.height)


def regions_cache(encoder: Encoder) -> Cache:
    return Cache(f"regions-{encoder.cache_key}")


def _extract(
    image: PhotoInput, *, encoder: Encoder, cache: Cache, streams: int, keep: bool
) -> EncodedPhoto | UnreadableImage:
    try:
        key = image_digest(image) if isinstance(image, Path) else None
        if not (stored := key and cache.get(key)):
            stored = encode_photo(image, encoder, streams).to_bytes()
            if key and keep:
                cache.put(key, stored)
    except UnreadableImage as error:
        return error
    # Always as stored, so that a first run and a rerun work from the same numbers.
    return EncodedPhoto.from_bytes(stored)


def _is_stored(image: PhotoInput, cache: Cache, index: Index | None = None) -> bool:
    with suppress(UnreadableImage):
        return isinstance(image, Path) and bool(
            (index and index.get(image)) or image_digest(image) in cache
        )
    return False
