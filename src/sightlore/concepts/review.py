"""`review`: the photos most worth checking."""

from dataclasses import dataclass
from pathlib import Path

from sightlore.common import defaults
from sightlore.common.arguments import require_between
from sightlore.common.files import PathLike
from sightlore.concepts import storage
from sightlore.concepts.annotations import count_boxes


@dataclass(frozen=True)
class Suggestion:
    """A photo to check."""

    file: str
    concept: str
    """The one that checking it should help most."""


def review(model: PathLike, count: int = defaults.REVIEW_COUNT) -> list[Suggestion]:
    """The photos most worth boxing, best first. Those that are already complete are left out."""
    require_between("count", count, 1, 1000)
    stored, config, queue = storage.read_for_review(Path(model))
    drawn = count_boxes(stored.annotations.values())
    paths = {photo.name: photo.path for photo in config.photos}
    return [
        Suggestion(str(paths[name]), stored.concepts[concept].name)
        for name, concept in queue.best(count, [drawn[each.name] for each in stored.concepts])
    ]
