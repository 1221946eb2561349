"""The workspace's models and drafts as a list: summaries, renaming and deleting."""

import shutil
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from sightlore.common.errors import SightloreError
from sightlore.common.files import safe_name
from sightlore.common.model_folder import MANIFEST
from sightlore.concepts import storage
from sightlore.concepts.json_views import Json
from sightlore.media.palette import concept_colours
from sightlore.web.jobs import Queue
from sightlore.web.messages import for_app
from sightlore.web.review.store import FILE, Store
from sightlore.web.workspace import Missing, Workspace


def summaries(queue: Queue) -> list[Json]:
    """The latest changed first."""
    workspace, found = queue.workspace, []
    for name in workspace.model_names():
        path, state = workspace.state(name)
        summary = {"name": name, "changed": (path / MANIFEST).stat().st_mtime, "concepts": []}
        try:
            found.append(summary | _summary(path, state))
        except SightloreError as error:
            found.append(summary | {"problem": for_app(str(error), workspace)})
    for name in queue.improver.drafts():
        store = Store(workspace.reviews / name)
        order, changed = store.read("facts")["order"], (store.folder / FILE).stat().st_mtime
        found.append(
            {"name": name, "changed": changed, "draft": True, "source": order["source"]}
            | {"concepts": _coloured(order["concepts"])}
        )
    return sorted(found, key=lambda each: -each["changed"])


def rename(queue: Queue, name: str, wanted: str) -> str:
    workspace, new = queue.workspace, safe_name(wanted, "")
    if not new or len(wanted) > 60:
        raise SightloreError("Give a name of 1 to 60 letters and digits.")
    with queue.released(name) as reserved:
        _require(queue, name)
        if new in reserved or (new.casefold() != name.casefold() and workspace.is_taken(new)):
            raise SightloreError(f"The name {new} is taken. Choose another.")
        for place in _places(workspace, name):
            place.rename(place.with_name(new))
        queue.rename(name, new)
    return new


def delete(queue: Queue, name: str) -> None:
    with queue.released(name):
        _require(queue, name)
        for place in _places(queue.workspace, name):
            if place.is_symlink():
                place.unlink()
            else:
                shutil.rmtree(place)


def users_of(queue: Queue, folder: Path) -> list[str]:
    """The models, drafts and waiting jobs that have photos in `folder`."""
    users = [each["name"] for each in summaries(queue) if each.get("source") == str(folder)]
    for name in queue.workspace.model_names():
        with suppress(SightloreError):
            if any(p.path.is_relative_to(folder) for p in queue.workspace.located(name)[0].photos):
                users.append(name)
    for job in queue.active():
        if str(folder) in (job.order.get("source"), *job.order.get("add", ())):
            users.append(job.model)
    return sorted(set(users))


def _require(queue: Queue, name: str) -> None:
    if name not in queue.workspace.model_names() + queue.improver.drafts():
        raise Missing(f"There is no model {name!r}.")


def _places(workspace: Workspace, name: str) -> list[Path]:
    return [p for p in (workspace.models / name, workspace.reviews / name) if p.exists()]


def _coloured(names: list[str]) -> list[Json]:
    return [{"name": name, "colour": colour} for name, colour in concept_colours(names).items()]


@lru_cache(maxsize=256)
def _summary(path: Path, _stamp: str) -> Json:
    """From the manifest, as opening a model reads all of its weights."""

    def parse(manifest: dict[str, Any]) -> Json:
        concepts = manifest["concepts"]
        return {
            "concepts": _coloured([each["name"] for each in concepts]),
            "variants": sum(len(each["variants"]) for each in concepts),
            "small": "distilled" in manifest,
            "drawn": sum(each.get("boxes", 0) for each in concepts),
        }

    summary = storage.FORMAT.read(path, parse)
    with suppress(SightloreError):  # it may lack its lesson
        config = storage.read_config(path)
        checked = sum(each.complete for each in config.annotations.values())
        summary |= {
            "concepts": _coloured(config.concepts),
            "photos": len(config.photos),
            "checked": checked,
        }
    return summary
