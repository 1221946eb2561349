"""A search service as a source: try each phrase cheaply, then fetch more for those that survive."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sightlore.common.errors import SightloreError
from sightlore.common.net.client import Client
from sightlore.common.reporting import Reporter
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.features.extraction import prefetch_regions
from sightlore.concepts.records import DroppedPhoto
from sightlore.concepts.sources import Photo
from sightlore.concepts.sources.downloads import download
from sightlore.concepts.sources.search import Search
from sightlore.concepts.sources.services import Service
from sightlore.concepts.text.candidates import distinct
from sightlore.concepts.text.captions import mine_phrases
from sightlore.concepts.text.exclusions import Exclusions
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import encode_selection, select_photos
from sightlore.concepts.training.study import Study

# The same for every concept, so that their photos are fetched and looked at once.
BACKGROUND_SEARCHES = """people street room field water animal bird cat horse car bicycle
food""".split()
# Shares of the budget of photos. The rest goes to the phrases that survive.
BACKGROUND_SHARE, OWN_SHARE, TRIAL_SHARE = 0.2, 0.17, 0.4
PERIOD_SHARE = 0.35
MOST_BACKGROUND = 480
HITS_READ = 400  # for their text; only the first of them are downloaded
TRIAL_PHOTOS, FULL_PHOTOS = 20, 200
MIN_MENTIONS = 2


class WebSource:
    """`lesson` has the settings; its photos are what this finds."""

    def __init__(
        self, service: Service, lesson: TrainingConfig, licences: Sequence[str], encoder: Encoder
    ) -> None:
        self._service, self._lesson = service, lesson
        self._licences, self._encoder = licences, encoder

    def photos(self, reporter: Reporter) -> tuple[list[Photo], list[DroppedPhoto]]:
        with Client(self._service.api.url, reporter.check) as client:
            search = Search(self._service, client, self._licences)
            haul = _Haul(self._service, client, self._encoder, reporter)
            _Plan(self._lesson, search, haul, self._encoder, reporter).run()
        return list(haul.photos.values()), list(haul.unfetched.values())


class _Haul:
    """The photos fetched so far. Each also has, as text, the phrases that found it."""

    def __init__(
        self, service: Service, client: Client, encoder: Encoder, reporter: Reporter
    ) -> None:
        self._service, self._client, self._encoder, self._reporter = (
            service,
            client,
            encoder,
            reporter,
        )
        self.title = service.api.title
        self.photos: dict[str, Photo] = {}
        self.unfetched: dict[str, DroppedPhoto] = {}

    def __len__(self) -> int:
        return len(self.photos) + len(self.unfetched)

    def add(self, hits: Iterable[tuple[str, Photo]], label: str, most_new: int) -> None:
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
            for result in self._reporter.track(results, label, len(new)):
                if isinstance(result, DroppedPhoto):
                    self.unfetched[result.file] = result
                else:
                    self.photos[result.name] = result
                    yield result.path

        prefetch_regions(arrivals(), self._encoder)


class _Plan:
    def __init__(
        self,
        lesson: TrainingConfig,
        search: Search,
        haul: _Haul,
        encoder: Encoder,
        reporter: Reporter,
    ) -> None:
        self._lesson, self._search, self._haul = lesson, search, haul
        self._encoder, self._reporter = encoder, reporter
        self._terms = [Term.parse(name) for name in lesson.concepts]
        self._exclusions = Exclusions(lesson.excluded_phrases, self._terms)

    def run(self) -> None:
        budget, count = self._lesson.max_photos, len(self._terms)
        requests = max(1, self._search.requests_left // (6 * count))
        own = {term: self._own_hits(term, requests) for term in self._terms}
        for term, hits in own.items():
            best = hits[: min(FULL_PHOTOS, max(TRIAL_PHOTOS, int(OWN_SHARE * budget / count)))]
            self._haul.add(((term.noun, hit) for hit in best), f"Fetching {term.name}", len(best))
        each = int(min(MOST_BACKGROUND, BACKGROUND_SHARE * budget)) // len(BACKGROUND_SEARCHES)
        self._fetch(BACKGROUND_SEARCHES, max(1, each), "Fetching background", budget, label=False)
        if dated := [
            f"{decade}s {term.noun}" for term in self._terms for decade in self._lesson.periods
        ]:
            depth = max(TRIAL_PHOTOS, min(FULL_PHOTOS, int(PERIOD_SHARE * budget / len(dated))))
            self._fetch(dated, depth, "Fetching periods", budget)

        for remaining, term in zip(range(count, 0, -1), self._terms, strict=True):
            tries = min(
                int(TRIAL_SHARE * budget / count / TRIAL_PHOTOS),
                int(0.7 * self._search.requests_left / remaining),
            )
            allowed = len(self._haul) + (budget - len(self._haul)) // remaining
            phrases = self._phrases(term, own[term])[:tries]
            self._reporter.announce(term.name, "phrases", phrases)
            self._fetch(phrases, TRIAL_PHOTOS, f"Trying phrases of {term.name}", allowed)
            survivors = self._survivors(term, phrases)
            self._reporter.announce(term.name, "pruned", survivors)
            share = (allowed - len(self._haul)) // max(1, len(survivors))
            # Phrases share many photos, so each may look further down than its share.
            depth = min(FULL_PHOTOS, TRIAL_PHOTOS + 3 * share)
            pages = max(1, self._search.requests_left // remaining // max(1, len(survivors)))
            self._fetch(survivors, depth, f"Fetching variants of {term.name}", allowed, pages)

    def _own_hits(self, term: Term, requests: int) -> list[Photo]:
        self._reporter.note(f'Searching {self._haul.title} for "{term.name}".')
        if hits := self._wanted(self._search.top(term.noun, HITS_READ, requests=requests)):
            return hits
        raise SightloreError(
            f'{self._haul.title} has no photos for "{term.name}" that may be used. Check the '
            "spelling and any --license, or give a folder with --from."
        )

    def _wanted(self, hits: Sequence[Photo]) -> list[Photo]:
        return [hit for hit in hits if not self._exclusions.first_in(hit.texts)]

    def _fetch(
        self,
        searches: Sequence[str],
        depth: int,
        title: str,
        allowed: int,
        pages: int = 1,
        *,
        label: bool = True,
    ) -> None:
        """Rank by rank across the searches, until the haul has `allowed` photos."""
        ranked = [
            (rank, words if label else "", hit)
            for words in self._reporter.track(searches, "Searching", len(searches))
            for rank, hit in enumerate(self._wanted(self._search.top(words, depth, requests=pages)))
        ]
        ranked.sort(key=lambda entry: entry[0])
        self._haul.add((entry[1:] for entry in ranked), title, allowed - len(self._haul))

    def _phrases(self, term: Term, hits: Sequence[Photo]) -> list[str]:
        mined = mine_phrases(term, dict(enumerate(hit.texts for hit in hits)))
        mined.sort(key=lambda phrase: -len(phrase.photos))
        lists = [p for p in mined if len(p.photos) >= MIN_MENTIONS], self._lesson.ngrams[term.name]
        # The hits' own phrases and the books' take turns.
        turns = sorted(((k, p) for ps in lists for k, p in enumerate(ps)), key=lambda t: t[0])
        phrases = distinct([phrase for _, phrase in turns])
        return [phrase.text for phrase in phrases if not self._exclusions.covers(term, phrase)]

    def _survivors(self, term: Term, phrases: Sequence[str]) -> list[str]:
        quiet = Reporter(quiet=True)
        lesson = replace(
            self._lesson,
            photos=[*self._lesson.photos, *self._haul.photos.values()],
            unfetched=list(self._haul.unfetched.values()),
        )
        collection = encode_selection(
            select_photos(lesson, self._terms, quiet), self._encoder, quiet
        )
        visual = Study(term, collection, lesson, self._encoder, quiet).run().visual
        keys = {p.key for p in mine_phrases(term, {0: [phrase.text for phrase in visual]})}
        return [
            text for text in phrases if any(p.key in keys for p in mine_phrases(term, {0: [text]}))
        ]
