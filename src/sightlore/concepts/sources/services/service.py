"""What every service gives, and making its answers safe to use."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from selectolax.lexbor import LexborHTMLParser

from sightlore.common.net.api import Api
from sightlore.common.net.client import Client
from sightlore.common.net.limits import Limits
from sightlore.concepts.records import Credit

LONGEST_TEXT = 500  # characters; further down, a description is about other things
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


@dataclass(frozen=True)
class Hit:
    url: str
    title: str
    texts: tuple[str, ...]
    credit: Credit
    year: int | None = None
    is_original: bool = True  # and not a smaller copy that the service made


class Service(Protocol):
    api: Api
    downloads: Limits
    shared_downloads: bool  # whether those limits cover all of its photos' hosts together
    searches: int  # requests that one run may make: about five minutes' worth
    notice: str  # for the atlas and exports
    advice: str  # for the user, if any

    def is_rationed(self, url: str) -> bool:
        """Whether its host may refuse photos like this one for long, while it serves the rest."""

    def pages(self, client: Client, words: str, licences: Sequence[str]) -> Iterator[list[Hit]]:
        """One request a page, made only when that page is wanted."""


def plain_words(text: str) -> str:
    """Without the quotes, colons, signs and capitals that search engines read as operators."""
    return " ".join(re.findall(r"\w+", text.lower()))


def plain_text(markup: object) -> str:
    page = LexborHTMLParser(str(markup or ""))
    for element in page.css("script, style, [style]"):
        if element.tag in ("script", "style") or _HIDDEN.search(element.attrs.get("style") or ""):
            element.decompose(recursive=False)
    for block in page.css("br, hr, p, div, li, dt, dd, td, th, h1, h2, h3, h4, h5, h6"):
        block.insert_before(" ")
        block.insert_after(" ")
    return " ".join(page.text().split())[:LONGEST_TEXT]


def web_link(link: object) -> str:
    """Links end up in pages, where any other scheme could run code."""
    text = str(link or "")
    text = f"https:{text}" if text.startswith("//") else text
    return text if text.lower().startswith(("http://", "https://")) else ""
