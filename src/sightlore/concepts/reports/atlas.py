"""The atlas: one offline page that shows what was learned, and what was dropped and why."""

import base64
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
from selectolax.lexbor import LexborHTMLParser

from sightlore.common.errors import UnreadableImage
from sightlore.common.parallel import core_count, map_in_order
from sightlore.concepts.records import Concept, DroppedPhoto, DroppedPhrase, Photo
from sightlore.concepts.reports.reasons import EXPLANATIONS, kind_of_reason
from sightlore.concepts.reports.variance_graph import HEIGHT, WIDTH, variance_graph
from sightlore.concepts.text.kinds import KINDS, PLAIN
from sightlore.concepts.text.similarity import PhraseEmbeddings
from sightlore.media.images import open_picture
from sightlore.media.palette import concept_colours
from sightlore.media.thumbnails import as_jpeg

PHOTOS_SHOWN = 8
PREVIEW_SIDE = 280
_JPEG_URI = "data:image/jpeg;base64,"
KIND_MEANINGS = {
    "action": "what it does",
    "type": "what sort it is",
    "attribute": "how it looks",
    "part": "a piece of it",
    "interaction": "where it is, or with what",
    "period": "when it was",
}


@dataclass(frozen=True)
class Preview:
    uri: str
    width: int  # of the photo, so that boxes are drawn in its pixels
    height: int

    @property
    def jpeg(self) -> bytes:
        return base64.b64decode(self.uri.removeprefix(_JPEG_URI))


def render_atlas(
    concepts: Sequence[Concept],
    dropped_photos: Sequence[DroppedPhoto],
    photos: Mapping[str, Photo],
    embeddings: PhraseEmbeddings | None,
    notice: str,
) -> str:
    variants = [variant for concept in concepts for variant in concept.variants + concept.parts]
    graphs = [variance_graph(c, embeddings, list(photos)) if embeddings else [] for c in concepts]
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
        explanations=EXPLANATIONS,
        meanings=KIND_MEANINGS,
        colours=concept_colours([concept.name for concept in concepts]),
        graphs=graphs,
        kinds=(PLAIN, *KINDS),
        canvas=(WIDTH, HEIGHT),
    )


def by_kind(dropped: Sequence[DroppedPhrase | DroppedPhoto]) -> dict[str, list[tuple[str, str]]]:
    """Gives (phrase or photo, detail) under each kind of reason."""
    groups = defaultdict(list)
    for each in dropped:
        kind = kind_of_reason(each.reason)
        name = each.phrase if isinstance(each, DroppedPhrase) else each.file
        groups[kind].append((name, each.reason.removeprefix(f"{kind}: ")))
    return groups


def read_previews(atlas: Path) -> dict[str, Preview]:
    """By photo. They are all that a model has of photos that are elsewhere."""
    previews = {}
    for figure in LexborHTMLParser(atlas.read_bytes() if atlas.is_file() else "").css("figure"):
        title, image = figure.css_first("title"), figure.css_first("image")
        if title and image:
            uri, width, height = (
                image.attributes.get(k) or "" for k in ("href", "width", "height")
            )
            if uri.startswith(_JPEG_URI) and width.isdecimal() and height.isdecimal():
                name = re.sub(r", score [\d.]+$", "", title.text())
                previews[name] = Preview(uri, int(width), int(height))
    return previews


def _preview(path: Path) -> Preview | None:
    try:
        picture = open_picture(path, at_least=PREVIEW_SIDE)
    except UnreadableImage:  # removed while learning ran
        return None
    uri = _JPEG_URI + base64.b64encode(as_jpeg(picture, PREVIEW_SIDE)).decode()
    return Preview(uri, picture.width, picture.height)
