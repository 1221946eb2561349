"""Getting hold of a model's photos again, after a folder has moved or the cache was cleared."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sightlore.common.defaults import SERVICES
from sightlore.common.files import PathLike, text_as_path
from sightlore.common.reporting import Reporter
from sightlore.concepts.records import Photo
from sightlore.media.archives import is_present


def recover(
    photos: Sequence[Photo], source: str, moved_to: PathLike | None, reporter: Reporter
) -> list[Photo]:
    """The same photos, at their present paths. Those that cannot be had stay in the list."""
    if moved_to is not None:
        folder = Path(moved_to).absolute()
        moved = (replace(photo, path=folder / text_as_path(photo.name)) for photo in photos)
        photos = [
            new if not old.url and is_present(new.path) else old
            for old, new in zip(photos, moved, strict=True)
        ]
    if source not in SERVICES:
        return list(photos)
    from sightlore.common.net.client import Client
    from sightlore.concepts.sources.downloads import download, is_downloaded
    from sightlore.concepts.sources.services.registry import open_service

    if missing := [photo for photo in photos if photo.url and not is_downloaded(photo)]:
        service = open_service(source)
        with Client(service.api.url, reporter.check, reporter.waiting) as client:
            list(reporter.track(download(missing, service, client), "Downloading", len(missing)))
    return list(photos)
