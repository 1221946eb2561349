"""Photos from the web, kept in the cache under their address."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from sightlore.common.errors import UnreadableImage
from sightlore.common.files import write_whole
from sightlore.common.net.api import ServiceError
from sightlore.common.net.client import Client, FetchError, LongWait, QuotaSpent
from sightlore.common.parallel import map_in_order
from sightlore.concepts.records import DroppedPhoto, Photo
from sightlore.concepts.sources.services.service import Service
from sightlore.media.images import open_picture
from sightlore.media.thumbnails import cached_thumbnail

WORKERS = 12  # more than any service admits, so that one slow photo does not hold up the rest
FAILURES_IN_A_ROW = 20
OPT_OUTS = frozenset({"noai", "noimageai", "noindex", "noimageindex", "none"})


def opts_out(header: str) -> bool:
    """`X-Robots-Tag` lines are directives, for everyone or after one crawler's name."""
    for line in header.lower().splitlines():
        addressed = re.match(r"\s*(?!unavailable_after|max-)([\w-]+)\s*:(.*)", line)
        crawler, directives = addressed.groups() if addressed else ("sightlore", line)
        if crawler == "sightlore" and OPT_OUTS.intersection(re.split(r"[\s,]+", directives)):
            return True
    return False


def is_downloaded(photo: Photo) -> bool:
    """A damaged copy does not count."""
    with suppress(UnreadableImage):
        return bool(cached_thumbnail(photo.path))
    return False


def download(
    photos: Iterable[Photo], service: Service, client: Client
) -> Iterator[Photo | DroppedPhoto]:
    """Each photo once it is on disk, in order. Raises if the photos' host seems to be down."""

    def fetch(photo: Photo) -> tuple[Photo, FetchError | None]:
        try:
            if not is_downloaded(photo):
                write_whole({photo.path: _fetch(photo.url, service, client)})
        except FetchError as error:
            return photo, error
        return photo, None

    failures = 0
    for photo, error in map_in_order(fetch, photos, WORKERS):
        if not (isinstance(error, LongWait) and service.is_rationed(photo.url)):
            failures = failures + 1 if error and error.passing else 0
            if failures >= FAILURES_IN_A_ROW or isinstance(error, QuotaSpent):
                raise ServiceError(service.api.title, f"its photos do not come ({error})")
        yield DroppedPhoto(photo.name, f"not downloaded: {error}") if error else photo


def _fetch(url: str, service: Service, client: Client) -> bytes:
    host = "" if service.shared_downloads else url.split("/")[2]
    quota = "rationed" if service.is_rationed(url) else ""
    answer = client.get(url, service.downloads, lane=host, quota=quota)
    if answer.status != 200:
        raise FetchError(f"HTTP {answer.status}", passing=answer.status == 403)
    if opts_out(answer.headers.get("x-robots-tag", "")):
        raise FetchError("its owner opts out with X-Robots-Tag")
    try:
        open_picture(answer.body, at_least=64)
    except UnreadableImage as error:
        raise FetchError(error.reason) from None
    return answer.body
