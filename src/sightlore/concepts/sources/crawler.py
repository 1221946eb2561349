"""Searching a service and downloading its hits, within a budget. `concepts.crawling` plans it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sightlore.common.errors import SightloreError
from sightlore.common.net.client import Client
from sightlore.common.reporting import Reporter
from sightlore.concepts.records import DroppedPhoto, Photo
from sightlore.concepts.sources.downloads import download
from sightlore.concepts.sources.search import Search
from sightlore.concepts.sources.services.service import Service
from sightlore.concepts.text.exclusions import Exclusions
from sightlore.concepts.text.words import Term

HITS_READ = 400  # for their text; only the first of them are downloaded


class Crawler:
    """It keeps the photos fetched so far. Each also has, as text, the phrases that found it."""

    def __init__(
        self,
        service: Service,
        client: Client,
        licences: Sequence[str],
        exclusions: Exclusions,
        consume: Callable[[Iterable[Path]], None],
        reporter: Reporter,
    ) -> None:
        """`consume` runs through the files as they arrive, so that its work overlaps the wait."""
        self._service, self._client, self._exclusions = service, client, exclusions
        self._consume, self._reporter = consume, reporter
        self._search = Search(service, client, licences)
        self.photos: dict[str, Photo] = {}
        self.unfetched: dict[str, DroppedPhoto] = {}

    @property
    def tried(self) -> int:
        return len(self.photos) + len(self.unfetched)

    @property
    def requests_left(self) -> int:
        return self._search.requests_left

    def hits_for(self, term: Term, requests: int) -> list[Photo]:
        """None is downloaded yet."""
        title = self._service.api.title
        self._reporter.note(f'Searching {title} for "{term.name}".')
        if hits := self._top(term.noun, HITS_READ, requests):
            return hits
        raise SightloreError(
            f'{title} has no photos for "{term.name}" that may be used. Check the spelling and any '
            "--license, or give a folder with --from."
        )

    def fetch(
        self,
        searches: Sequence[str],
        depth: int,
        title: str,
        allowed: int,
        pages: int = 1,
        *,
        as_text: bool = True,
    ) -> None:
        """Rank by rank across the searches, until `allowed` photos have been tried in all."""
        ranked = [
            (rank, words if as_text else "", hit)
            for words in self._reporter.track(searches, "Searching", len(searches))
            for rank, hit in enumerate(self._top(words, depth, pages))
        ]
        ranked.sort(key=lambda entry: entry[0])
        self.download((entry[1:] for entry in ranked), title, allowed - self.tried)

    def download(self, hits: Iterable[tuple[str, Photo]], title: str, most_new: int) -> None:
        """`hits` pairs each photo with its phrase, or with "" for background."""
        new: dict[str, Photo] = {}
        for phrase, photo in hits:
            holder = self.photos if photo.name in self.photos else new
            if photo.name in holder or (photo.name not in self.unfetched and len(new) < most_new):
                known = holder.get(photo.name, photo)
                texts = tuple(filter(None, dict.fromkeys([*known.texts, phrase])))
                holder[photo.name] = replace(known, texts=texts)

        def arrivals() -> Iterator[Path]:
            results = download(new.values(), self._service, self._client)
            for result in self._reporter.track(results, title, len(new)):
                if isinstance(result, DroppedPhoto):
                    self.unfetched[result.file] = result
                else:
                    self.photos[result.name] = result
                    yield result.path

        self._consume(arrivals())

    def _top(self, words: str, count: int, requests: int) -> list[Photo]:
        hits = self._search.top(words, count, requests=requests)
        return [hit for hit in hits if not self._exclusions.first_in(hit.texts)]
