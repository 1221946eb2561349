"""The user's own SearXNG server."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from sightlore.common.errors import SightloreError
from sightlore.common.net.api import Api, ServiceError
from sightlore.common.net.client import Client, endpoint_setting
from sightlore.common.net.limits import Limits
from sightlore.concepts.records import Credit
from sightlore.concepts.sources.services.service import LONGEST_TEXT, Hit, web_link


class SearXNG:
    downloads = Limits(at_once=2, deadline=30, max_bytes=20_000_000)
    shared_downloads = False
    searches = 120
    advice = ""
    notice = "Photos were found with SearXNG. Their authors and licences are unknown."

    def __init__(self) -> None:
        root = endpoint_setting("SIGHTLORE_SEARXNG_URL").rstrip("/").removesuffix("/search")
        # It passes each search on to other engines, which block a server that asks too fast.
        limits = Limits(1, deadline=60, max_bytes=20_000_000, per_minute=30)
        self.api = Api("SearXNG", f"{root}/search", limits)

    def pages(self, client: Client, words: str, licences: Sequence[str]) -> Iterator[list[Hit]]:
        if licences:
            raise SightloreError("SearXNG gives no licences. Leave out --license, or use commons.")
        query = {"q": words, "categories": "images", "format": "json", "safesearch": 2}
        for page in count(1):
            try:
                results = self.api.ask(client, query | {"pageno": page})["results"]
            except ServiceError as error:
                if error.status != 403:
                    raise
                raise SightloreError(
                    "SearXNG refuses JSON (HTTP 403). Add json to search.formats in its settings."
                ) from None
            if not results:
                return
            yield list(map(_hit, results))


def _hit(result: dict[str, Any]) -> Hit:
    title = str(result.get("title") or "")[:LONGEST_TEXT]
    url = web_link(result.get("img_src")) or web_link(result.get("thumbnail_src"))
    return Hit(url, title, (title,), Credit("", "", "", web_link(result.get("url"))))
