"""The atlas: one offline page that shows what was learned, and what was dropped and why."""

import base64
import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from sightlore.common.errors import UnreadableImage
from sightlore.common.parallel import core_count, map_in_order
from sightlore.concepts.records import Concept, DroppedPhoto, DroppedPhrase, Photo
from sightlore.concepts.reports.variance_graph import HEIGHT, WIDTH, variance_graph
from sightlore.concepts.text.kinds import KINDS, PLAIN
from sightlore.concepts.text.similarity import PhraseEmbeddings
from sightlore.media.images import Picture, open_picture

PHOTOS_SHOWN = 8
PREVIEW_SIDE = 280


@dataclass(frozen=True)
class Preview:
    uri: str
    width: int  # of the photo, so that boxes are drawn in its pixels
    height: int


def render_atlas(
    concepts: Sequence[Concept],
    dropped_photos: Sequence[DroppedPhoto],
    photos: Mapping[str, Photo],
    embeddings: PhraseEmbeddings,
    notice: str,
) -> str:
    variants = [variant for concept in concepts for variant in concept.variants + concept.parts]
    graphs = [variance_graph(concept, embeddings, list(photos)) for concept in concepts]
    senses = [sense for concept in concepts for sense in concept.senses]
    files = sorted(
        {example.file for variant in variants for example in variant.examples[:PHOTOS_SHOWN]}
        | {file for sense in senses for file in sense.photos[:PHOTOS_SHOWN]}
        | {example.file for nodes in graphs for node in nodes for example in node.examples}
    )
    made = map_in_order(_preview, (photos[file].path for file in files), core_count())
    previews = dict(zip(files, made, strict=True))

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("atlas.html").render(
        concepts=concepts,
        dropped_photos=dropped_photos,
        notice=notice,
        previews=previews,
        photos=photos,
        most=PHOTOS_SHOWN,
        by_kind=by_kind,
        graphs=graphs,
        kinds=(PLAIN, *KINDS),
        canvas=(WIDTH, HEIGHT),
    )


def by_kind(dropped: Sequence[DroppedPhrase]) -> dict[str, list[tuple[str, str]]]:
    """Reasons read "kind: detail". Gives (phrase, detail) under each kind."""
    groups = defaultdict(list)
    for phrase in dropped:
        kind, _, detail = phrase.reason.partition(": ")
        groups[kind].append((phrase.phrase, detail))
    return groups


def _preview(path: Path) -> Preview | None:
    try:
        picture = open_picture(path, at_least=PREVIEW_SIDE)
    except UnreadableImage:  # removed while learning ran
        return None
    uri = f"data:image/jpeg;base64,{base64.b64encode(small_jpeg(picture)).decode()}"
    return Preview(uri, picture.width, picture.height)


def small_jpeg(picture: Picture) -> bytes:
    picture.pixels.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    jpeg = io.BytesIO()
    picture.pixels.save(jpeg, "JPEG", quality=78, comment=b"")
    return jpeg.getvalue()
