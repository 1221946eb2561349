"""What a folder holds, to show before anything is learned from it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sightlore.common.arrays import spread
from sightlore.common.errors import SightloreError
from sightlore.common.files import name_as_text
from sightlore.common.reporting import Reporter
from sightlore.concepts.datasets.ground_truth import GroundTruth
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.json_views import Json
from sightlore.concepts.records import Photo
from sightlore.concepts.sources.folder import FolderSource
from sightlore.media.images import list_files
from sightlore.media.palette import concept_colours
from sightlore.web.messages import for_app
from sightlore.web.pictures import size_of
from sightlore.web.workspace import Workspace

SHOWN = 12
MOST_TRIED = 12  # JSON files, the largest first
_DATASET_SUFFIXES = (".xml", ".yaml", ".yml", ".names", "classes.txt", ".labels")


class _Notes(Reporter):
    def __init__(self) -> None:
        super().__init__(quiet=True)
        self.notes: list[str] = []

    def note(self, message: str) -> None:
        self.notes.append(message)


def preview(folder: Path, workspace: Workspace) -> Json:
    notes = _Notes()
    photos = FolderSource(folder).photos(notes)[0]
    truths = dict(_annotations(folder, workspace, notes))
    first = next(iter(truths.values()), {})
    boxed = [photo for photo in photos if first.get(photo.path)]
    shown = [*_some(boxed), *_some([photo for photo in photos if not first.get(photo.path)])]
    colours = concept_colours(sorted({box.label for boxes in first.values() for box in boxes}))

    def sample(photo: Photo) -> Json:
        boxes = [{"box": b.xyxy, "colour": colours[b.label]} for b in first.get(photo.path, ())]
        width, height = size_of(photo.path) if boxes else (0, 0)
        return {"file": photo.name, "width": width, "height": height, "boxes": boxes}

    return {
        "photos": len(photos),
        "samples": list(map(sample, shown[:SHOWN])),
        "annotations": [
            {"file": name, "photos": len(truth)}
            | {"classes": Counter(box.label for boxes in truth.values() for box in boxes)}
            for name, truth in truths.items()
        ],
        "notes": [for_app(note, workspace) for note in dict.fromkeys(notes.notes)],
    }


def read_boxes(path: Path, folder: Path, workspace: Workspace, reporter: Reporter) -> GroundTruth:
    """A file of boxes can name any photo on the machine."""
    truth = read_ground_truth(path, None, reporter, also_in=[folder])
    workspace.check_readable([Photo(photo, "", ()) for photo in truth])
    return truth


def _annotations(
    folder: Path, workspace: Workspace, notes: Reporter
) -> Iterator[tuple[str, GroundTruth]]:
    """The whole folder as a dataset, or else each part that is one."""
    files = list_files(folder, lambda name: name.lower().endswith((".json", *_DATASET_SUFFIXES)))
    tables = sorted(
        (f for f in files if f.suffix.lower() == ".json"), key=lambda f: -f.stat().st_size
    )
    coco = [file for file in tables[:MOST_TRIED] if b'"annotations"' in file.read_bytes()]
    homes = sorted({file.parent for file in files if file not in tables})[:MOST_TRIED]
    errors, found = [], False
    for path in dict.fromkeys([folder, *coco, *homes] if files else []):
        try:
            truth = read_boxes(path, folder, workspace, notes)
        except SightloreError as error:
            errors.append(str(error))
            continue
        found = True
        yield name_as_text(path.relative_to(folder).as_posix()), truth
        if path == folder:
            return
    if errors and not found and (coco or homes):
        notes.note(f"No annotations can be used. {errors[min(1, len(errors) - 1)]}")


def _some(photos: list[Photo]) -> list[Photo]:
    return [photos[k] for k in spread(np.arange(len(photos)), SHOWN).tolist()]
