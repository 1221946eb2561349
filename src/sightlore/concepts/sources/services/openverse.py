"""Openverse."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from sightlore.common.net.api import Api
from sightlore.common.net.client import Client, endpoint_setting
from sightlore.common.net.limits import Limits
from sightlore.concepts.records import Credit
from sightlore.concepts.sources.services.service import LONGEST_TEXT, Hit, web_link

DEFAULT_URL = "https://api.openverse.org/v1/images/"
MOST_RESULTS = 240
RENEW = "a token lasts 12 hours, so put a new one in SIGHTLORE_OPENVERSE_TOKEN, or unset that"


class Openverse:
    downloads = Limits(at_once=2, deadline=30, max_bytes=20_000_000)
    shared_downloads = False
    advice = ""
    notice = "Photos were found with Openverse, which does not endorse or certify Sightlore."

    def __init__(self) -> None:
        token = os.environ.get("SIGHTLORE_OPENVERSE_TOKEN", "").strip()
        self._page_size = 50 if token else 20
        self.searches = 200 if token else 90  # without a token, a day has 200
        self.api = Api(
            "Openverse",
            endpoint_setting("SIGHTLORE_OPENVERSE_URL", DEFAULT_URL),
            Limits(1, deadline=60, max_bytes=20_000_000, per_minute=100 if token else 20),
            headers={"Authorization": f"Bearer {token}"} if token else {},
            statuses={401: ("it refuses the token", RENEW)} if token else {},
        )

    def is_rationed(self, url: str) -> bool:
        return True

    def pages(self, client: Client, words: str, licences: Sequence[str]) -> Iterator[list[Hit]]:
        query: dict[str, Any] = {"q": words, "page_size": self._page_size}
        if licences:
            query["license"] = ",".join("pdm" if code == "pd" else code for code in licences)
        for page in range(1, MOST_RESULTS // self._page_size + 1):
            answer = self.api.ask(client, query | {"page": page})
            yield parse_hits(answer)
            if page >= answer["page_count"]:
                return


def parse_hits(answer: dict[str, Any]) -> list[Hit]:
    return [_hit(result) for result in answer["results"]]


def _hit(result: dict[str, Any]) -> Hit:
    code, title = str(result.get("license") or ""), str(result.get("title") or "")[:LONGEST_TEXT]
    licence = {"pdm": "Public Domain Mark", "cc0": "CC0"}.get(code, f"CC {code.upper()}")
    return Hit(
        url=web_link(result.get("url")),
        title=title,
        texts=(title, *(str(tag["name"]) for tag in result.get("tags") or [])),
        credit=Credit(
            author=str(result.get("creator") or ""),
            licence=f"{licence} {result.get('license_version') or ''}".strip(),
            licence_url=web_link(result.get("license_url")),
            link=web_link(result.get("foreign_landing_url")),
        ),
    )
