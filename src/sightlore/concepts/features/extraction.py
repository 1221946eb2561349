"""Looking at each photo once: regions from an index or the cache, or else from the encoder."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PIL import Image

from sightlore.common.cache import Cache
from sightlore.common.errors import UnreadableImage
from sightlore.common.parallel import core_count, map_in_order
from sightlore.common.reporting import Reporter
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.features.index import Index
from sightlore.concepts.features.regions import Sighting
from sightlore.media.images import image_digest, open_picture

MAX_STREAMS = 8  # each holds a decoded photo and a pass of the network

Seen = Sighting | UnreadableImage


def extract_regions(
    images: Sequence[Path | Image.Image],
    encoder: Encoder,
    reporter: Reporter,
    *,
    keep: bool = True,
    index: Index | None = None,
) -> Iterator[Seen]:
    """One result an image, in order. With `keep`, a file's regions are cached as they are made."""
    cache = regions_cache(encoder)
    new = [not _is_stored(image, cache, index) for image in images]
    streams = stream_count(sum(new))
    if any(new) and not all(new):
        reporter.note(f"Already seen: {new.count(False)} of {len(new)} photos.")
    see = partial(_see, encoder=encoder, cache=cache, streams=streams, keep=keep)

    # Only new photos count as progress: cached ones would make the time left a fiction.
    unseen = [image for image, is_new in zip(images, new, strict=True) if is_new]
    made = reporter.track(map_in_order(see, unseen, streams), "Looking at photos", len(unseen))
    for image, is_new in zip(images, new, strict=True):
        if is_new:
            yield next(made)
        elif index and isinstance(image, Path) and (look := index.look(image)):
            yield Sighting.from_bytes(look.sighting)
        else:
            yield see(image)
    next(made, None)


def prefetch_regions(arrivals: Iterable[Path], encoder: Encoder) -> None:
    """Cache each photo's regions while the next ones are still on their way."""
    cache, streams = regions_cache(encoder), stream_count(MAX_STREAMS)
    see = partial(_see, encoder=encoder, cache=cache, streams=streams, keep=True)
    for _ in map_in_order(see, (path for path in arrivals if not _is_stored(path, cache)), streams):
        pass


def stream_count(photos: int) -> int:
    return max(1, min(photos, core_count(), MAX_STREAMS))


def sight(image: Path | bytes | Image.Image, encoder: Encoder, streams: int) -> bytes:
    picture = open_picture(image, at_least=encoder.side)
    regions = encoder.encode(picture, streams=streams)
    return Sighting(regions, picture.width, picture.height).to_bytes()


def regions_cache(encoder: Encoder) -> Cache:
    return Cache(f"regions-{encoder.cache_key}")


def _see(
    image: Path | Image.Image, *, encoder: Encoder, cache: Cache, streams: int, keep: bool
) -> Seen:
    try:
        key = image_digest(image) if isinstance(image, Path) else None
        if not (stored := key and cache.get(key)):
            stored = sight(image, encoder, streams)
            if key and keep:
                cache.put(key, stored)
    except UnreadableImage as error:
        return error
    # Always as stored, so that a first run and a rerun work from the same numbers.
    return Sighting.from_bytes(stored)


def _is_stored(image: Path | Image.Image, cache: Cache, index: Index | None = None) -> bool:
    with suppress(UnreadableImage):
        return isinstance(image, Path) and bool(
            (index and index.look(image)) or image_digest(image) in cache
        )
    return False
