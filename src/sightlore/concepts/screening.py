"""Dropping the photos that would mislead: unreadable, extreme in shape, or copies of another."""

import struct
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from sightlore.arrays import Floats
from sightlore.cache import Cache
from sightlore.concepts.records import DroppedPhoto
from sightlore.concepts.sources import Photo
from sightlore.errors import UnreadableImage
from sightlore.images import image_digest, open_picture
from sightlore.parallel import core_count, map_in_order
from sightlore.reporting import Reporter

MAX_ASPECT = 2.5
MIN_SIDE = 32
THUMBNAIL = 16
# Copies correlate closely and differ nowhere by much. The second test keeps frames from a fixed
# camera, which agree everywhere but at the object.
COPY_CORRELATION = 0.97
COPY_LARGEST_DIFFERENCE = 1.0  # in standard deviations of the thumbnail
RELATIVE_CORRELATION = 0.93
_SIZE = struct.Struct("<II")


@dataclass(frozen=True)
class Glance:
    photo: Photo
    pixel_count: int
    thumbnail: Floats  # (values,), with mean 0 and variance 1


def screen(photos: list[Photo], reporter: Reporter) -> tuple[list[Photo], list[DroppedPhoto]]:
    """The photos to learn from, and why each other one went. A copy's text goes to its original."""
    usable: list[Glance] = []
    dropped: list[DroppedPhoto] = []
    glances = map_in_order(_glance, photos, core_count())
    for glance in reporter.track(glances, "Checking photos", len(photos)):
        if isinstance(glance, Glance):
            usable.append(glance)
            continue
        dropped.append(glance)
        if glance.reason.startswith("unreadable"):
            reporter.note(f"Skipped {glance.file}, {glance.reason}.")

    usable.sort(key=lambda glance: -glance.pixel_count)
    kept: dict[int, Photo] = {}
    for index, original in enumerate(_originals(usable)):
        photo = usable[index].photo
        if original == index:
            kept[index] = photo
        else:
            texts = tuple(dict.fromkeys(kept[original].texts + photo.texts))
            kept[original] = replace(kept[original], texts=texts)
            dropped.append(DroppedPhoto(photo.name, f"near-duplicate of {kept[original].name}"))
    return sorted(kept.values(), key=lambda photo: photo.name), dropped


def relative_groups(photos: list[Photo]) -> list[int]:
    """Each photo's group. Copies share one, and so do mirror images and slight crops."""
    from scipy.sparse.csgraph import connected_components

    glances = map(_glance, photos)
    blank = np.zeros(THUMBNAIL * THUMBNAIL * 3, np.float32)
    thumbnails = np.array([g.thumbnail if isinstance(g, Glance) else blank for g in glances])
    mirrored = thumbnails.reshape(-1, THUMBNAIL, THUMBNAIL, 3)[:, :, ::-1].reshape(thumbnails.shape)
    related = thumbnails @ thumbnails.T > RELATIVE_CORRELATION * len(blank)
    related |= thumbnails @ mirrored.T > RELATIVE_CORRELATION * len(blank)
    return list(map(int, connected_components(related, directed=False)[1]))


def _glance(photo: Photo) -> Glance | DroppedPhoto:
    def measure() -> bytes:
        picture = open_picture(photo.path, at_least=8 * THUMBNAIL)
        small = picture.pixels.resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BILINEAR)
        return _SIZE.pack(picture.width, picture.height) + small.tobytes()

    try:
        measured = Cache("thumbnails-1").get_or_make(image_digest(photo.path), measure)
    except UnreadableImage as error:
        return DroppedPhoto(photo.name, f"unreadable: {error.reason}")
    width, height = _SIZE.unpack_from(measured)
    if max(width, height) > MAX_ASPECT * min(width, height):
        return DroppedPhoto(photo.name, f"aspect ratio beyond {MAX_ASPECT} ({width}x{height})")
    if min(width, height) < MIN_SIDE:
        return DroppedPhoto(photo.name, f"too small ({width}x{height})")
    values = np.frombuffer(measured, np.uint8, offset=_SIZE.size).astype(np.float32)
    return Glance(photo, width * height, (values - values.mean()) / max(float(values.std()), 1e-3))


def _originals(glances: list[Glance]) -> list[int]:
    """For each photo, the first earlier photo that it is a copy of, or else itself."""
    thumbnails = np.array([glance.thumbnail for glance in glances])
    originals = list(range(len(glances)))
    block = 512
    for start in range(0, len(glances), block):
        alike = thumbnails[start : start + block] @ thumbnails[: start + block].T
        for index, row in enumerate(alike / thumbnails.shape[1], start):
            earlier = [
                k for k in np.flatnonzero(row[:index] > COPY_CORRELATION) if originals[k] == k
            ]
            largest = np.abs(thumbnails[earlier] - thumbnails[index]).max(axis=1)
            if len(earlier) and largest.min() < COPY_LARGEST_DIFFERENCE:
                originals[index] = int(earlier[largest.argmin()])
    return originals
