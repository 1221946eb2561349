"""Telling a photo's copies from other frames of the same scene."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from sightlore.common.arrays import Floats
from sightlore.common.cache import Cache
from sightlore.common.errors import UnreadableImage
from sightlore.concepts.sources.neighbours import Trees, blocks
from sightlore.media.images import image_digest, open_picture
from sightlore.media.thumbnails import THUMBNAIL_SIZE, Thumbnail, thumbnail_of

# Copies' thumbnails correlate closely, and differ nowhere by much.
COPY_CORRELATION = 0.97
COPY_LARGEST_DIFFERENCE = 1.0  # in standard deviations of the thumbnail
RELATIVE_CORRELATION = 0.93
COMPARED = 3  # a photo's pixels are compared with those of its nearest originals
COMPARED_SIDE, BLUR = 480, 1.5  # pixels; the blur hides what JPEG and resizing do
# Saving again changes every edge a little. An object changes one place by far more: by this many
# grey levels, plus this multiple of what the most changed twentieth of the photo reaches.
OBJECT_LEVELS, OBJECT_MULTIPLE = 12, 5


def find_originals(thumbnails: Sequence[Thumbnail], same: Callable[[int, int], bool]) -> list[int]:
    """For each photo, the earlier one that it is a copy of, or else itself. `same` has the last
    word on two whose thumbnails agree."""
    values = np.array([thumbnail.values for thumbnail in thumbnails])
    originals, trees = np.arange(len(values)), Trees(values, COPY_CORRELATION)
    for block in blocks(len(values)):
        rows, others = trees.near(values[block], block)
        for row in np.unique(rows[others < block[rows]]).tolist():
            index, earlier = int(block[row]), others[rows == row]
            earlier = earlier[(earlier < index) & (originals[earlier] == earlier)]
            nearest = earlier[np.argsort(-values[earlier] @ values[index], kind="stable")]
            for k in nearest[:COMPARED].tolist():
                close = abs(values[k] - values[index]).max() < COPY_LARGEST_DIFFERENCE
                if close and same(k, index):
                    originals[index] = k
                    break
        if block[-1] + 1 < len(values):
            trees.add(block[originals[block] == block])
    return list(map(int, originals))


def differ_at_an_object(first: Path, second: Path) -> bool:
    """False too for photos that are gone, of which an index has only the thumbnails."""

    def compare() -> bytes:
        images = [open_picture(path, at_least=COMPARED_SIDE).pixels for path in (first, second)]
        smaller = min(images, key=lambda image: image.width).size
        size = np.maximum(np.multiply(smaller, min(1, COMPARED_SIDE / max(smaller))), 1)
        a, b = (_smoothed(image, int(size[0]), int(size[1])) for image in images)
        changes = abs(a - b * (a.std() / max(float(b.std()), 1e-3))).max(axis=2)
        usual = np.quantile(changes[::2, ::2], 0.95)
        return bytes([bool(changes.max() > OBJECT_LEVELS + OBJECT_MULTIPLE * usual)])

    with suppress(UnreadableImage):
        a, b = image_digest(first), image_digest(second)
        return a != b and any(Cache("differences").get_or_make(a + b, compare))
    return False


def _smoothed(image: Image.Image, width: int, height: int) -> Floats:
    small = image.resize((width, height), Image.Resampling.BILINEAR)
    levels = np.asarray(small.filter(ImageFilter.GaussianBlur(BLUR)), np.float32)
    return np.asarray(levels - levels.mean())


def is_copy(first: Path, second: Path) -> bool:
    """Of the same size, so that boxes on one fit the other."""
    with suppress(UnreadableImage):
        a, b = (thumbnail_of(path) for path in (first, second))
        originals = find_originals([a, b], lambda *_: not differ_at_an_object(first, second))
        return (a.width, a.height) == (b.width, b.height) and originals == [0, 0]
    return False


def related_groups(thumbnails: Sequence[Thumbnail | None]) -> list[int]:
    """Each photo's group. Copies share one, and so do mirror images and slight crops."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    blank = np.zeros(THUMBNAIL_SIZE * THUMBNAIL_SIZE * 3, np.float32)
    values = np.array([each.values if each else blank for each in thumbnails])
    grids = values.reshape(-1, THUMBNAIL_SIZE, THUMBNAIL_SIZE, 3)
    mirrored, trees = grids[:, :, ::-1].reshape(values.shape), Trees(values, RELATIVE_CORRELATION)
    pairs = []
    for block in blocks(len(values)):
        for view in (values, mirrored):
            rows, others = trees.near(view[block], block)
            pairs.append(np.stack([block[rows], others]))
        trees.add(block)
    edges = np.hstack(pairs)
    related = coo_array((np.ones(edges.shape[1]), edges), shape=(len(values),) * 2)
    return list(map(int, connected_components(related, directed=False)[1]))
