"""Running a review's model over the photos whose boxes are missing or from an older model."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sightlore.common.reporting import Reporter
from sightlore.concepts.features.index import open_if_whole
from sightlore.concepts.records import PhotoDetections
from sightlore.concepts.sources.recovery import recover
from sightlore.web.review.entry import Entry, Prediction
from sightlore.web.review.state import Review
from sightlore.web.workspace import QUIET

LEAST_SCORE = 0.05  # below every threshold's doubt; a click may still pick such a box
SHOW_EVERY = 0.4  # seconds


def stale_entries(review: Review) -> list[Entry]:
    """First those on a screen, then those to check next, then those with no boxes yet."""
    with review.lock:
        stale = list(filter(review.is_stale, review.entries.values()))
        first = [entry.photo.name for entry in review.wanted] + list(review.basis.suggested[:8])
    ranks = {name: k for k, name in enumerate(dict.fromkeys(first))}
    return sorted(
        stale, key=lambda e: (ranks.get(e.photo.name, len(ranks)), bool(e.prediction.model))
    )


def fetch_missing(review: Review, reporter: Reporter) -> None:
    """Photos from the web are in the cache, which may have been cleared or be another machine's."""
    missing = [entry for entry in review.entries.values() if entry.photo.url and not entry.digest]
    recover([entry.photo for entry in missing], review.basis.config.source, None, reporter)
    with review.lock:
        review.inspect(missing)


def predict(review: Review, entries: Sequence[Entry], reporter: Reporter) -> None:
    """What is done is kept, however it ends."""
    basis, done, shown_at = review.basis, dict[Entry, Prediction](), time.monotonic()
    if not (basis.model and entries):
        return
    index = open_if_whole(Path(basis.config.index)) if basis.config.index else None
    paths = [entry.photo.path for entry in entries]
    results = basis.model.detect_photos(
        paths, LEAST_SCORE, index=index, annotated=False, reporter=QUIET
    )
    try:
        tracked = reporter.track(results, "Finding boxes", len(entries))
        for found, entry in zip(tracked, entries, strict=True):
            made = Prediction(basis.version, entry.digest)
            if isinstance(found, PhotoDetections):
                boxes = [
                    replace(d, file=None, labels=(), parts=())
                    for d in found.detections
                    if d.box[0] < d.box[2] and d.box[1] < d.box[3]
                ]
                done[entry] = replace(
                    made, width=found.width, height=found.height, detections=boxes
                )
            else:
                done[entry] = replace(made, problem=f"unreadable: {found.reason}")
            if time.monotonic() - shown_at > SHOW_EVERY:
                review.predicted(done)
                done, shown_at = {}, time.monotonic()
    finally:
        review.predicted(done)
