"""Where photos and their text come from."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from sightlore.common.cache import cache_root
from sightlore.common.reporting import Reporter
from sightlore.concepts.records import DroppedPhoto


@dataclass(frozen=True)
class Credit:
    author: str
    licence: str
    licence_url: str
    link: str  # the photo's own page


@dataclass(frozen=True)
class Photo:
    path: Path
    name: str  # within its source, with forward slashes
    texts: tuple[str, ...]
    url: str = ""  # for a photo from the web, whose `path` is then in the cache
    credit: Credit | None = None
    year: int | None = None


class Source(Protocol):
    def photos(self, reporter: Reporter) -> tuple[list[Photo], list[DroppedPhoto]]:
        """Those that it has, and those that it could not get."""


def download_path(url: str) -> Path:
    name = hashlib.sha256(ascii(url).encode()).hexdigest()
    return cache_root() / "downloads" / name[:2] / name[2:32]
