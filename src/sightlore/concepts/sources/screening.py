"""Dropping the photos that would mislead: unreadable, extreme in shape, or copies of another."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sightlore.common.errors import UnreadableImage
from sightlore.common.parallel import core_count, map_in_order
from sightlore.common.reporting import Reporter
from sightlore.concepts.features.index import Index
from sightlore.concepts.records import DroppedPhoto, Photo
from sightlore.concepts.sources.duplicates import (
    differ_at_an_object,
    find_originals,
    related_groups,
)
from sightlore.media.images import image_digest
from sightlore.media.thumbnails import Thumbnail, cached_thumbnail

MAX_WEB_ASPECT = 2.5  # on the web, longer pictures are mostly banners and collages
MIN_SIDE = 32


def screen(
    photos: list[Photo],
    reporter: Reporter,
    index: Index | None = None,
    *,
    excluded: Sequence[Photo] = (),
    named: Callable[[Photo], object] = lambda _: None,
) -> tuple[list[Photo], list[DroppedPhoto]]:
    """The photos to learn from, and why each other one went. A copy's text goes to its original,
    and a copy of an `excluded` photo goes. `named` says which concepts a photo's text names."""
    usable: list[tuple[Photo, Thumbnail]] = []
    dropped: list[DroppedPhoto] = []
    thumbnails = map_in_order(partial(_thumbnail, index=index), photos, core_count())
    tracked = reporter.track(thumbnails, "Checking photos", len(photos))
    for thumbnail, photo in zip(tracked, photos, strict=True):
        if isinstance(thumbnail, Thumbnail):
            usable.append((replace(photo, year=photo.year or thumbnail.year), thumbnail))
            continue
        dropped.append(thumbnail)
        if thumbnail.reason.startswith("unreadable"):
            reporter.note(f"Skipped {thumbnail.file}, {thumbnail.reason}.")
    usable.sort(key=lambda each: -each[1].width * each[1].height)
    unwanted = [(p, t) for p in excluded if isinstance(t := _thumbnail(p, index), Thumbnail)]
    usable = unwanted + usable

    def same(earlier: int, later: int) -> bool:
        (a, first), (b, second) = usable[earlier], usable[later]
        # Frames of one camera have one size. Where their text disagrees, it is believed.
        frames = (first.width, first.height) == (second.width, second.height) and not a.url
        if frames and a.texts and b.texts and named(a) != named(b):
            return len(set(photo_digests([a, b]))) == 1
        return not differ_at_an_object(a.path, b.path)

    kept: dict[int, Photo] = {}
    originals = find_originals([thumbnail for _, thumbnail in usable], same)
    for k, original in list(enumerate(originals))[len(unwanted) :]:
        photo, name = usable[k][0], usable[original][0].name
        if original == k:
            kept[k] = photo
        elif original < len(unwanted):
            dropped.append(DroppedPhoto(photo.name, f"copy of {name}, which is excluded"))
        else:
            texts = tuple(dict.fromkeys(kept[original].texts + photo.texts))
            kept[original] = replace(kept[original], texts=texts)
            dropped.append(DroppedPhoto(photo.name, f"near-duplicate of {name}"))
    return sorted(kept.values(), key=lambda photo: photo.name), dropped


def photo_digests(photos: Sequence[Photo]) -> list[str | None]:
    """None for a photo that cannot be read."""

    def digest(photo: Photo) -> str | None:
        with suppress(UnreadableImage):
            return image_digest(photo.path)
        return None

    return list(map(digest, photos))


def relative_groups(photos: list[Photo]) -> list[int]:
    thumbnails = map(_thumbnail, photos)
    return related_groups([each if isinstance(each, Thumbnail) else None for each in thumbnails])


def _thumbnail(photo: Photo, index: Index | None = None) -> Thumbnail | DroppedPhoto:
    try:
        indexed = index and index.get(photo.path)
        thumbnail = Thumbnail.from_bytes(
            indexed.thumbnail if indexed else cached_thumbnail(photo.path)
        )
    except UnreadableImage as error:
        return DroppedPhoto(photo.name, f"unreadable: {error.reason}")
    width, height = thumbnail.width, thumbnail.height
    if photo.url and max(width, height) > MAX_WEB_ASPECT * min(width, height):
        return DroppedPhoto(photo.name, f"aspect ratio beyond {MAX_WEB_ASPECT} ({width}x{height})")
    if min(width, height) < MIN_SIDE:
        return DroppedPhoto(photo.name, f"too small ({width}x{height})")
    return thumbnail
