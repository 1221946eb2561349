"""Searching a service for photos, within a budget of requests."""

from collections.abc import Iterator, Sequence

from sightlore.common.files import safe_name
from sightlore.common.net.api import ServiceError
from sightlore.common.net.client import Client
from sightlore.concepts.records import Photo
from sightlore.concepts.sources.licences import licence_code
from sightlore.concepts.sources.places import download_path
from sightlore.concepts.sources.services.service import Hit, Service, plain_words

FRUITLESS_PAGES = 3  # in a row; some servers repeat their last page for ever


class Search:
    def __init__(self, service: Service, client: Client, licences: Sequence[str]) -> None:
        self._service, self._client, self._licences = service, client, licences
        self._pages: dict[str, Iterator[list[Hit]]] = {}
        self._found: dict[str, dict[str, Photo]] = {}
        self.requests_left = service.searches

    def top(self, text: str, count: int, *, requests: int) -> list[Photo]:
        """The best photos for `text`. Asking again for more goes on from the last page."""
        words = plain_words(text)
        if words not in self._pages:
            self._pages[words] = self._service.pages(self._client, words, self._licences)
        found, fruitless = self._found.setdefault(words, {}), 0
        for _ in range(min(requests, self.requests_left)):
            if len(found) >= count or fruitless == FRUITLESS_PAGES:
                break
            if (page := self._next_page(words)) is None:
                break
            before = len(found)
            for hit in filter(self._is_wanted, page):
                found.setdefault(hit.url, _photo(hit))
            fruitless = 0 if len(found) > before else fruitless + 1
        return list(found.values())[:count]

    def _next_page(self, words: str) -> list[Hit] | None:
        try:
            page = next(self._pages[words], None)
        except (AttributeError, KeyError, TypeError):
            raise ServiceError(self._service.api.title, "its answer has an unknown form") from None
        # Cached pages count too, so that a resumed run stops where an unbroken one would.
        self.requests_left -= page is not None
        return page

    def _is_wanted(self, hit: Hit) -> bool:
        allowed = not self._licences or licence_code(hit.credit.licence) in self._licences
        return bool(hit.url) and allowed


def _photo(hit: Hit) -> Photo:
    path = download_path(hit.url)
    name = f"{safe_name(hit.title, 'photo')}-{path.name[:6]}"
    return Photo(path, name, tuple(filter(None, hit.texts)), hit.url, hit.credit, hit.year)
