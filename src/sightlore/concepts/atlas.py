"""The atlas: one offline page that shows what was learned, and what was dropped and why."""

import base64
import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from sightlore.concepts.records import BoxedPhoto, Concept, DroppedPhoto, DroppedPhrase
from sightlore.errors import UnreadableImage
from sightlore.images import open_picture
from sightlore.parallel import core_count, map_in_order

PHOTOS_SHOWN = 8
THUMBNAIL_SIDE = 280


@dataclass(frozen=True)
class Thumbnail:
    uri: str
    width: int  # of the photo, so that boxes are drawn in its pixels
    height: int


def render_atlas(
    concepts: Sequence[Concept],
    dropped_photos: Sequence[DroppedPhoto],
    paths: Mapping[str, Path],
    notice: str | None = None,
) -> str:
    variants = [variant for concept in concepts for variant in concept.variants]
    files = sorted({e.file for variant in variants for e in variant.examples[:PHOTOS_SHOWN]})
    made = map_in_order(_thumbnail, (paths[file] for file in files), core_count())
    thumbnails = dict(zip(files, made, strict=True))

    def shown(examples: Sequence[BoxedPhoto]) -> list[tuple[BoxedPhoto, Thumbnail]]:
        return [(e, t) for e in examples[:PHOTOS_SHOWN] if (t := thumbnails[e.file])]

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("sightlore.concepts"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("atlas.html").render(
        concepts=concepts,
        dropped_photos=dropped_photos,
        notice=notice,
        shown=shown,
        by_kind=by_kind,
    )


def by_kind(dropped: Sequence[DroppedPhrase]) -> dict[str, list[tuple[str, str]]]:
    """Reasons read "kind: detail". Gives (phrase, detail) under each kind."""
    groups = defaultdict(list)
    for phrase in dropped:
        kind, _, detail = phrase.reason.partition(": ")
        groups[kind].append((phrase.phrase, detail))
    return groups


def _thumbnail(path: Path) -> Thumbnail | None:
    try:
        picture = open_picture(path, at_least=THUMBNAIL_SIDE)
    except UnreadableImage:  # removed while learning ran
        return None
    picture.pixels.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    jpeg = io.BytesIO()
    picture.pixels.save(jpeg, "JPEG", quality=78, comment=b"")
    uri = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
    return Thumbnail(uri, picture.width, picture.height)
