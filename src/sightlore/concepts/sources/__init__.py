"""Where photos and their text come from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from sightlore.reporting import Reporter


@dataclass(frozen=True)
class Photo:
    path: Path
    name: str  # within its source, with forward slashes
    texts: tuple[str, ...]


class Source(Protocol):
    @property
    def title(self) -> str:
        """Text that applies to all of the source's photos, such as a folder's name."""

    def photos(self, reporter: Reporter) -> list[Photo]: ...
