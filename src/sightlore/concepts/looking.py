"""Looking at each photo once: regions from the cache, or else from the encoder."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PIL import Image

from sightlore.cache import Cache
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.regions import Sighting
from sightlore.errors import UnreadableImage
from sightlore.images import image_digest, open_picture
from sightlore.parallel import core_count, map_in_order
from sightlore.reporting import Reporter

MAX_STREAMS = 8  # each holds a decoded photo and a pass of the network

Seen = Sighting | UnreadableImage


def look_at(
    images: Sequence[Path | Image.Image], encoder: Encoder, reporter: Reporter, *, keep: bool = True
) -> Iterator[Seen]:
    """One result an image, in order. With `keep`, a file's regions are cached as they are made."""
    cache = _cache(encoder)
    new = [not _is_cached(image, cache) for image in images]
    streams = max(1, min(sum(new), core_count(), MAX_STREAMS))
    if any(new) and not all(new):
        reporter.note(f"Already seen: {new.count(False)} of {len(new)} photos.")
    see = partial(_see, encoder=encoder, cache=cache, streams=streams, keep=keep)

    # Only new photos count as progress: cached ones would make the time left a fiction.
    unseen = [image for image, is_new in zip(images, new, strict=True) if is_new]
    made = reporter.track(map_in_order(see, unseen, streams), "Looking at photos", len(unseen))
    for image, is_new in zip(images, new, strict=True):
        yield next(made) if is_new else see(image)
    next(made, None)


def look_ahead(arrivals: Iterable[Path], encoder: Encoder) -> None:
    """Cache each photo's regions while the next ones are still on their way."""
    cache, streams = _cache(encoder), min(core_count(), MAX_STREAMS)
    see = partial(_see, encoder=encoder, cache=cache, streams=streams, keep=True)
    for _ in map_in_order(see, (path for path in arrivals if not _is_cached(path, cache)), streams):
        pass


def _cache(encoder: Encoder) -> Cache:
    return Cache(f"regions-{encoder.cache_key}")


def _see(
    image: Path | Image.Image, *, encoder: Encoder, cache: Cache, streams: int, keep: bool
) -> Seen:
    try:
        key = image_digest(image) if isinstance(image, Path) else None
        if not (stored := key and cache.get(key)):
            picture = open_picture(image, at_least=encoder.side)
            regions = encoder.encode(picture, streams=streams)
            stored = Sighting(regions, picture.width, picture.height).to_bytes()
            if key and keep:
                cache.put(key, stored)
    except UnreadableImage as error:
        return error
    # Always as stored, so that a first run and a rerun work from the same numbers.
    return Sighting.from_bytes(stored)


def _is_cached(image: Path | Image.Image, cache: Cache) -> bool:
    with suppress(UnreadableImage):
        return isinstance(image, Path) and image_digest(image) in cache
    return False
