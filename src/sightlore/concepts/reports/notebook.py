"""Models and detections as HTML, for a notebook's cell."""

import base64
import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from html import escape
from pathlib import Path

from sightlore.common.errors import UnreadableImage
from sightlore.common.reporting import printable
from sightlore.concepts.records import Concept, Detection, Unlearned
from sightlore.media.drawing import draw
from sightlore.media.in_memory import ImageLike

SHOWN_PHOTOS, SHOWN_ROWS = 4, 20
SIDE = 900  # pixels


def model_html(path: Path, concepts: Sequence[Concept], unlearned: Sequence[Unlearned]) -> str:
    rows = [
        [c.name, c.photos, c.boxes, ", ".join(v.name for v in c.variants[1:]), c.basis]
        for c in concepts
    ]
    rows += [[each.name, None, None, None, f"Not learned. {each.reason}"] for each in unlearned]
    header = ["concept", "photos", "boxes drawn", "variants", "basis"]
    return _element("p", f"Model at {path}") + _table(header, rows)


def detections_html(
    photos: Sequence[tuple[ImageLike, Sequence[Detection]]],
    table: Sequence[Sequence[object]],
    counts: Mapping[str, int] | None,
) -> str:
    """`table` starts with its header."""
    html, (header, *rows) = "", table
    for photo, detections in photos:
        with suppress(UnreadableImage):  # its file has gone since
            picture = draw(photo, detections)
            picture.thumbnail((SIDE, SIDE))
            picture.save(jpeg := io.BytesIO(), "JPEG", quality=85)
            source = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
            style = f"display:inline;margin:2px;max-width:{48 if photos[1:] else 100}%"
            html += f'<img src="{source}" alt="A photo with its boxes" style="{style}">'
    if counts is not None:
        html += _element("p", f"Distinct objects: {counts_text(counts)}")
    if not rows:
        return html + _element("p", "Nothing found.")
    html += _table(header, rows[:SHOWN_ROWS])
    return html + _element("p", f"{len(rows)} boxes in all.") * (len(rows) > SHOWN_ROWS)


def counts_text(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.items() if count) or "none"


def _table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    """Without its empty columns."""
    used = [k for k in range(len(header)) if any(row[k] is not None for row in rows)]

    def line(tag: str, row: Sequence[object]) -> str:
        return f"<tr>{''.join(_element(tag, row[k]) for k in used)}</tr>"

    body = (line("td", row) for row in rows)
    return f"<table><thead>{line('th', header)}</thead><tbody>{''.join(body)}</tbody></table>"


def _element(tag: str, value: object) -> str:
    shown = round(value, 2) if isinstance(value, float) else "" if value is None else value
    return f"<{tag}>{escape(printable(str(shown)))}</{tag}>"
