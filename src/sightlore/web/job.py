"""A job, and the reporter that keeps it up to date while it runs."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sightlore.concepts.json_views import Json
from sightlore.concepts.records import Photo
from sightlore.media.images import list_files
from sightlore.web.messages import for_app
from sightlore.web.progress import ProgressReporter
from sightlore.web.review.entry import photo_id
from sightlore.web.workspace import Workspace

PHRASES_SHOWN = 60
NOTES_SHOWN = 20
PHOTOS_SHOWN, PHOTO_EVERY = 12, 0.5  # seconds


@dataclass
class Job:
    id: int
    order: Json
    model: str
    state: str = "queued"  # then running, and done, failed or cancelled
    error: str = ""
    notes: list[str] = field(default_factory=list)
    progress: Json | None = None
    steps: dict[str, Json] = field(default_factory=dict)  # by concept, then by step
    photos: dict[str, Path] = field(default_factory=dict)  # those that went by; never stored

    def stored(self) -> Json:
        return {name: value for name, value in vars(self).items() if name != "photos"}

    def view(self) -> Json:
        progress = self.progress and dict(self.progress)
        if progress:
            progress["waiting"] = max(0, round(progress.pop("waiting_until", 0) - time.time()))
        return self.stored() | {"progress": progress, "photos": list(self.photos)[-PHOTOS_SHOWN:]}


class JobReporter(ProgressReporter):
    def __init__(self, job: Job, workspace: Workspace, should_stop: Callable[[], bool]) -> None:
        super().__init__(
            should_stop, self._keep, tuning="boxes" in job.order or "teacher" in job.order
        )
        self._job, self._workspace, self._photo_at = job, workspace, 0.0

    def note(self, message: str) -> None:
        self._job.notes = [*self._job.notes[1 - NOTES_SHOWN :], for_app(message, self._workspace)]

    def announce(self, concept: str, step: str, phrases: Sequence[str]) -> None:
        self.check()
        earlier = {} if step == "phrases" else self._job.steps.get(concept, {})
        result = {"count": len(phrases), "first": phrases[:PHRASES_SHOWN]}
        self._job.steps = self._job.steps | {concept: earlier | {step: result}}

    def passing(self, item: object, label: str, share: float) -> None:
        """A download names its photo. A folder's photos go by in the order of their names."""
        if time.monotonic() - self._photo_at < PHOTO_EVERY:
            return
        if isinstance(item, Photo):
            path = item.path
        elif label in ("Checking photos", "Encoding photos") and self._files:
            path = self._files[min(int(share * len(self._files)), len(self._files) - 1)]
        else:
            return
        recent = list(self._job.photos.items())[-2 * PHOTOS_SHOWN :]
        self._job.photos = dict(recent) | {photo_id(str(path)): path}
        self._photo_at = time.monotonic()

    @cached_property
    def _files(self) -> list[Path]:
        source = Path(self._job.order.get("source", ""))
        return list_files(source) if source in self._workspace.folders and source.is_dir() else []

    def _keep(self, progress: Json) -> None:
        self._job.progress = progress
