"""Dropping the photos that would mislead: unreadable, extreme in shape, or copies of another."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from sightlore.common.errors import UnreadableImage
from sightlore.common.parallel import core_count, map_in_order
from sightlore.common.reporting import Reporter
from sightlore.concepts.features.index import Index
from sightlore.concepts.records import DroppedPhoto, Photo
from sightlore.media.images import image_digest
from sightlore.media.thumbnails import THUMBNAIL_SIZE, Thumbnail, cached_thumbnail

MAX_ASPECT = 2.5
MIN_SIDE = 32
# Copies correlate closely and differ nowhere by much. The second test keeps frames from a fixed
# camera, which agree everywhere but at the object.
COPY_CORRELATION = 0.97
COPY_LARGEST_DIFFERENCE = 1.0  # in standard deviations of the thumbnail
RELATIVE_CORRELATION = 0.93


def screen(
    photos: list[Photo], reporter: Reporter, index: Index | None = None
) -> tuple[list[Photo], list[DroppedPhoto]]:
    """The photos to learn from, and why each other one went. A copy's text goes to its original."""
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
    kept: dict[int, Photo] = {}
    for k, original in enumerate(_originals([thumbnail for _, thumbnail in usable])):
        photo = usable[k][0]
        if original == k:
            kept[k] = photo
        else:
            texts = tuple(dict.fromkeys(kept[original].texts + photo.texts))
            kept[original] = replace(kept[original], texts=texts)
            dropped.append(DroppedPhoto(photo.name, f"near-duplicate of {kept[original].name}"))
    return sorted(kept.values(), key=lambda photo: photo.name), dropped


def photo_digests(photos: Sequence[Photo]) -> list[str | None]:
    """None for a photo that cannot be read."""

    def digest(photo: Photo) -> str | None:
        with suppress(UnreadableImage):
            return image_digest(photo.path)
        return None

    return list(map(digest, photos))


def is_copy(first: Path, second: Path) -> bool:
    """Of the same size, so that boxes on one fit the other."""
    with suppress(UnreadableImage):
        a, b = (Thumbnail.from_bytes(cached_thumbnail(path)) for path in (first, second))
        return (a.width, a.height) == (b.width, b.height) and _originals([a, b]) == [0, 0]
    return False


def relative_groups(photos: list[Photo]) -> list[int]:
    """Each photo's group. Copies share one, and so do mirror images and slight crops."""
    from scipy.sparse.csgraph import connected_components

    thumbnails = map(_thumbnail, photos)
    blank = np.zeros(THUMBNAIL_SIZE * THUMBNAIL_SIZE * 3, np.float32)
    values = np.array([g.values if isinstance(g, Thumbnail) else blank for g in thumbnails])
    mirrored = values.reshape(-1, THUMBNAIL_SIZE, THUMBNAIL_SIZE, 3)[:, :, ::-1].reshape(
        values.shape
    )
    related = values @ values.T > RELATIVE_CORRELATION * len(blank)
    related |= values @ mirrored.T > RELATIVE_CORRELATION * len(blank)
    return list(map(int, connected_components(related, directed=False)[1]))


def _thumbnail(photo: Photo, index: Index | None = None) -> Thumbnail | DroppedPhoto:
    try:
        indexed = index and index.get(photo.path)
        thumbnail = Thumbnail.from_bytes(
            indexed.thumbnail if indexed else cached_thumbnail(photo.path)
        )
    except UnreadableImage as error:
        return DroppedPhoto(photo.name, f"unreadable: {error.reason}")
    width, height = thumbnail.width, thumbnail.height
    if max(width, height) > MAX_ASPECT * min(width, height):
        return DroppedPhoto(photo.name, f"aspect ratio beyond {MAX_ASPECT} ({width}x{height})")
    if min(width, height) < MIN_SIDE:
        return DroppedPhoto(photo.name, f"too small ({width}x{height})")
    return thumbnail


def _originals(thumbnails: list[Thumbnail]) -> list[int]:
    """For each photo, the first earlier photo that it is a copy of, or else itself."""
    values = np.array([thumbnail.values for thumbnail in thumbnails])
    originals = list(range(len(thumbnails)))
    block = 512
    for start in range(0, len(thumbnails), block):
        alike = values[start : start + block] @ values[: start + block].T
        for index, row in enumerate(alike / values.shape[1], start):
            earlier = [
                k for k in np.flatnonzero(row[:index] > COPY_CORRELATION) if originals[k] == k
            ]
            largest = np.abs(values[earlier] - values[index]).max(axis=1)
            if len(earlier) and largest.min() < COPY_LARGEST_DIFFERENCE:
                originals[index] = int(earlier[largest.argmin()])
    return originals
