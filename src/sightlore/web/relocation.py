"""Recognising a model's photos in another folder than it was learned from."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path

import numpy as np

from sightlore.common.errors import UnreadableImage
from sightlore.common.files import text_as_path
from sightlore.concepts.reports.atlas import Preview
from sightlore.media.thumbnails import Thumbnail, make_thumbnail, thumbnail_of

COMPARED = 6
LEAST_CORRELATION = 0.95


def holds_photos(folder: Path, previews: Mapping[str, Preview]) -> bool:
    """Names alone would mislead, as every camera has an IMG_0001. So the atlas's pictures count."""
    own = ((name, each) for name, each in previews.items() if not name.startswith("examples/"))
    same = [_is_same(folder, name, preview) for name, preview in islice(own, COMPARED)]
    return 2 * sum(same) > len(same)


def _is_same(folder: Path, name: str, preview: Preview) -> bool:
    if not (path := folder / text_as_path(name)).is_relative_to(folder) or ".." in path.parts:
        return False
    try:
        found = thumbnail_of(path)
        shown = Thumbnail.from_bytes(make_thumbnail(preview.jpeg))
    except UnreadableImage:
        return False
    alike = np.mean(found.values * shown.values) > LEAST_CORRELATION
    return bool(alike) and (found.width, found.height) == (preview.width, preview.height)
