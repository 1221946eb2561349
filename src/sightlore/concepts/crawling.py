"""Photos from the web: try each phrase cheaply, then fetch more for those that survive."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from threadpoolctl import threadpool_limits

from sightlore.common.net.client import Client
from sightlore.common.reporting import Reporter
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.encoders.registry import open_encoder
from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.features.extraction import prefetch_regions
from sightlore.concepts.pipeline import phrases_in_text
from sightlore.concepts.records import DroppedPhoto, Photo
from sightlore.concepts.sources.crawler import Crawler
from sightlore.concepts.sources.services.service import Service
from sightlore.concepts.text.candidates import distinct
from sightlore.concepts.text.captions import mine_phrases
from sightlore.concepts.text.exclusions import Exclusions
from sightlore.concepts.text.names import object_of
from sightlore.concepts.text.vocabulary import related
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import start_run
from sightlore.concepts.training.locating import locate
from sightlore.concepts.training.nouns import nouns_of

# The same for every concept, so that their photos are fetched and encoded once.
BACKGROUND_SEARCHES = """people street room field water animal bird cat horse car bicycle
food""".split()
# Shares of the budget of photos. The rest goes to the phrases that survive.
BACKGROUND_SHARE, OWN_SHARE, TRIAL_SHARE = 0.2, 0.17, 0.4
PERIOD_SHARE = 0.35
MOST_BACKGROUND = 480
TRIAL_PHOTOS, FULL_PHOTOS = 20, 200
MIN_MENTIONS = 2


def crawl(
    service: Service,
    config: TrainingConfig,
    licences: Sequence[str],
    encoder: str,
    reporter: Reporter,
) -> tuple[list[Photo], list[DroppedPhoto]]:
    """The photos that came, and those that did not."""
    terms, budget = list(map(Term.parse, config.concepts)), config.max_photos
    exclusions = Exclusions(config.excluded_phrases, terms)
    opened = open_encoder(encoder, reporter, config.fast)
    encode = partial(prefetch_regions, encoder=opened, reporter=reporter)
    with Client(service.api.url, reporter.check, reporter.waiting) as client, threadpool_limits(1):
        crawler = Crawler(service, client, licences, exclusions, encode, reporter)
        hits = _fetch_concepts(crawler, terms, config, opened)
        for remaining, term in zip(range(len(terms), 0, -1), terms, strict=True):
            allowed = crawler.tried + (budget - crawler.tried) // remaining
            tries = min(
                int(TRIAL_SHARE * budget / len(terms) / TRIAL_PHOTOS),
                int(0.7 * crawler.requests_left / remaining),
            )
            phrases = _candidates(term, hits[term], config, exclusions)[:tries]
            reporter.announce(term.name, "phrases", phrases)
            crawler.fetch(phrases, TRIAL_PHOTOS, f"Trying phrases of {term.name}", allowed)

            survivors = _survivors(term, phrases, crawler, config, encoder)
            reporter.announce(term.name, "pruned", survivors)
            share = (allowed - crawler.tried) // max(1, len(survivors))
            # Phrases share many photos, so each may go further down than its share.
            depth = min(FULL_PHOTOS, TRIAL_PHOTOS + 3 * share)
            pages = max(1, crawler.requests_left // remaining // max(1, len(survivors)))
            crawler.fetch(survivors, depth, f"Fetching variants of {term.name}", allowed, pages)
    return list(crawler.photos.values()), list(crawler.unfetched.values())


def background_searches(terms: Sequence[Term], encoder: Encoder) -> list[str]:
    """Not those that would bring the concepts themselves, as "horse" and "animal" do for "pony"."""
    nouns = nouns_of(encoder)
    akin = frozenset().union(*(nouns.akin(object_of(term) or term.noun, encoder) for term in terms))
    return [
        search
        for search in BACKGROUND_SEARCHES
        if not (akin & related(search) or any(term.occurs_in(search) for term in terms))
    ]


def _fetch_concepts(
    crawler: Crawler, terms: Sequence[Term], config: TrainingConfig, encoder: Encoder
) -> dict[Term, list[Photo]]:
    """The words' own photos, the background and the periods. Returns all of each word's hits."""
    budget, count = config.max_photos, len(terms)
    requests = max(1, crawler.requests_left // (6 * count))
    own = {term: crawler.hits_for(term, requests) for term in terms}
    for term, hits in own.items():
        best = hits[: min(FULL_PHOTOS, max(TRIAL_PHOTOS, int(OWN_SHARE * budget / count)))]
        crawler.download(((term.noun, hit) for hit in best), f"Fetching {term.name}", len(best))
    each = int(min(MOST_BACKGROUND, BACKGROUND_SHARE * budget)) // len(BACKGROUND_SEARCHES)
    crawler.fetch(
        background_searches(terms, encoder),
        max(1, each),
        "Fetching background",
        budget,
        as_text=False,
    )
    if dated := [f"{decade}s {term.noun}" for term in terms for decade in config.periods]:
        depth = max(TRIAL_PHOTOS, min(FULL_PHOTOS, int(PERIOD_SHARE * budget / len(dated))))
        crawler.fetch(dated, depth, "Fetching periods", budget)
    return own


def _candidates(
    term: Term, hits: Sequence[Photo], config: TrainingConfig, exclusions: Exclusions
) -> list[str]:
    mined = mine_phrases(term, dict(enumerate(hit.texts for hit in hits)))
    mined.sort(key=lambda phrase: -len(phrase.photos))
    lists = [p for p in mined if len(p.photos) >= MIN_MENTIONS], config.ngrams[term.name]
    # The hits' own phrases and the books' take turns.
    turns = sorted(((k, p) for ps in lists for k, p in enumerate(ps)), key=lambda t: t[0])
    phrases = distinct([phrase for _, phrase in turns])
    return [phrase.text for phrase in phrases if not exclusions.covers(term, phrase)]


def _survivors(
    term: Term, phrases: Sequence[str], crawler: Crawler, config: TrainingConfig, encoder: str
) -> list[str]:
    """Those that prove visual in the photos fetched so far."""
    photos, unfetched = [*config.photos, *crawler.photos.values()], list(crawler.unfetched.values())
    run = start_run(
        replace(config, photos=photos, unfetched=unfetched), encoder, Reporter(quiet=True)
    )
    visual = phrases_in_text(locate(term, run), run).visual
    keys = {p.key for p in mine_phrases(term, {0: [phrase.text for phrase in visual]})}
    return [text for text in phrases if any(p.key in keys for p in mine_phrases(term, {0: [text]}))]
