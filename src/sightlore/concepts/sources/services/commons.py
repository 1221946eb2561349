"""Wikimedia Commons."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from sightlore.common.dates import year_in
from sightlore.common.net.api import Api
from sightlore.common.net.client import Client, contact, endpoint_setting
from sightlore.common.net.limits import Limits
from sightlore.concepts.records import Credit
from sightlore.concepts.sources.services.service import Hit, plain_text, web_link

DEFAULT_URL = "https://commons.wikimedia.org/w/api.php"
THUMBNAIL_WIDTH = 500  # one of the few widths that it keeps ready
BUSY_CODES = ("cirrussearch-too-busy-error", "ratelimited", "maxlag")
_ORIGINAL = re.compile(r"/commons/[0-9a-f]/[0-9a-f]{2}/")  # a thumbnail's has /thumb/ in between


class Commons:
    downloads = Limits(at_once=2, deadline=20, max_bytes=10_000_000, bytes_a_second=25e6 / 8)
    shared_downloads = True
    notice = "Photos are from Wikimedia Commons."

    def __init__(self) -> None:
        self._originals: set[str] = set()
        per_minute = 200 if contact() else 10
        self.searches = 200 if contact() else 60
        self.advice = (
            ""
            if contact()
            else "Set SIGHTLORE_CONTACT to your email, and Commons allows 20 times the searches."
        )
        self.api = Api(
            "Wikimedia Commons",
            endpoint_setting("SIGHTLORE_COMMONS_URL", DEFAULT_URL),
            Limits(1, deadline=60, max_bytes=20_000_000, per_minute=per_minute, min_gap=0.25),
            complaint=lambda data: data.get("error") if isinstance(data, dict) else "not an object",
        )

    def is_rationed(self, url: str) -> bool:
        """A file narrower than a thumbnail comes as the original, and those are throttled."""
        return url in self._originals or bool(_ORIGINAL.search(url))

    def pages(self, client: Client, words: str, licences: Sequence[str]) -> Iterator[list[Hit]]:
        query = {
            "action": "query",
            "format": "json",
            "formatversion": 2,
            "generator": "search",
            "gsrnamespace": 6,
            "gsrsearch": f"filetype:bitmap {words}",
            "gsrlimit": 50,
            "prop": "imageinfo",
            "iiprop": "url|size|mime|extmetadata",
            "iiurlwidth": THUMBNAIL_WIDTH,
        }
        continuation: dict[str, Any] | None = {}
        while continuation is not None:
            answer = self.api.ask(client, query | continuation, _busy)
            hits = parse_hits(answer)
            self._originals |= {hit.url for hit in hits if hit.is_original}
            yield hits
            continuation = answer.get("continue")


def _busy(answer: dict[str, Any]) -> str | None:
    code = error.get("code") if isinstance(error := answer.get("error"), dict) else None
    return f"it is busy ({code})" if code in BUSY_CODES else None


def parse_hits(answer: dict[str, Any]) -> list[Hit]:
    pages = answer.get("query", {}).get("pages", [])
    pages = pages.values() if isinstance(pages, dict) else pages  # formatversion 1
    ranked = sorted(pages, key=lambda page: page.get("index", 0))
    return [_hit(page["title"], page["imageinfo"][0]) for page in ranked if page.get("imageinfo")]


def _hit(page_title: str, info: dict[str, Any]) -> Hit:
    def value(key: str) -> str:
        return str((info.get("extmetadata") or {}).get(key, {}).get("value", ""))

    title = page_title.partition(":")[2].rpartition(".")[0] or page_title
    url, original = web_link(info.get("thumburl") or info.get("url")), web_link(info.get("url"))
    # `Attribution` is the credit that the owner asks for.
    authors = (plain_text(value(key)) for key in ("Attribution", "Artist", "Credit"))
    return Hit(
        url=url,
        title=title,
        texts=(title, plain_text(value("ImageDescription")), *value("Categories").split("|")),
        credit=Credit(
            author=next(filter(None, authors), ""),
            licence=plain_text(value("LicenseShortName")),
            licence_url=web_link(value("LicenseUrl")),
            link=web_link(info.get("descriptionurl")),
        ),
        year=year_in(plain_text(value("DateTimeOriginal"))),
        is_original=url.partition("?")[0] == original.partition("?")[0],
    )
