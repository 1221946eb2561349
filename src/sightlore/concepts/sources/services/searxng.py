"""The user's own SearXNG server."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from sightlore.common.errors import SightloreError
from sightlore.common.net.api import Api
from sightlore.common.net.client import Client, endpoint_setting
from sightlore.common.net.limits import Limits
from sightlore.concepts.records import Credit
from sightlore.concepts.sources.services.service import LONGEST_TEXT, Hit, web_link

# Its limiter takes a request without these for a robot's.
HEADERS = {"Accept": "application/json, text/html;q=0.9", "Accept-Language": "en"}
STATUSES = {
    403: ("it refuses JSON", "add json to search.formats in its settings"),
    429: (
        "its limiter refuses this machine",
        "that allows 4 JSON searches an hour, so add this machine to pass_ip in its limiter.toml, "
        "or set server.limiter to false",
    ),
}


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
        self.api = Api(
            "SearXNG", f"{root}/search", limits, HEADERS, STATUSES, is_lasting=_is_lasting
        )
        self._dispensable: set[str] = set()  # engines that were down while others gave results

    def is_rationed(self, url: str) -> bool:
        return True

    def pages(self, client: Client, words: str, licences: Sequence[str]) -> Iterator[list[Hit]]:
        if licences:
            raise SightloreError("SearXNG gives no licences. Leave out --license, or use commons.")
        query = {"q": words, "categories": "images", "format": "json", "safesearch": 2}
        for page in count(1):
            busy = self._busy if page == 1 else lambda _: None
            answer = self.api.ask(client, query | {"pageno": page}, busy)
            if not answer["results"]:
                return
            self._dispensable |= _engines_down(answer)
            yield list(map(_hit, answer["results"]))

    def _busy(self, answer: dict[str, Any]) -> str | None:
        down = _engines_down(answer)
        if answer.get("results") or down <= self._dispensable:
            return None
        return f"it found nothing, and gets no answer from {', '.join(sorted(down))[:200]}"


def _engines_down(answer: Any) -> set[str]:
    """Each is listed as a name and a reason."""
    listed = answer.get("unresponsive_engines") if isinstance(answer, dict) else None
    engines = listed if isinstance(listed, list) else []
    return {str(each[0] if isinstance(each, list) and each else each) for each in engines}


def _is_lasting(answer: Any) -> bool:
    return not _engines_down(answer) or bool(answer.get("results"))


def _hit(result: dict[str, Any]) -> Hit:
    title = str(result.get("title") or "")[:LONGEST_TEXT]
    url = web_link(result.get("img_src")) or web_link(result.get("thumbnail_src"))
    return Hit(url, title, (title,), Credit("", "", "", web_link(result.get("url"))))
