"""Phrases from the Ngram Viewer's wildcards. Its API is unofficial, and gives ten a pattern."""

import re
from collections import Counter
from collections.abc import Sequence

from sightlore.common.net.api import Api, ServiceError
from sightlore.common.net.client import Client, endpoint_setting
from sightlore.common.net.limits import Limits
from sightlore.common.reporting import Reporter
from sightlore.concepts.text.words import Term

DEFAULT_URL = "https://books.google.com/ngrams/json"
PATTERNS = ("*_ADJ {}", "*_NOUN {}", "*_VERB {}", "{} *_VERB", "{} *_NOUN", "{}=>*_ADJ")
WORDS_A_YEAR = 1e10  # roughly; it turns the Viewer's frequencies into counts


def viewer_counts(terms: Sequence[Term], reporter: Reporter) -> Counter[str]:
    limits = Limits(1, deadline=30, max_bytes=5_000_000, per_minute=20, min_gap=1)
    api = Api("The Ngram Viewer", endpoint_setting("SIGHTLORE_VIEWER_URL", DEFAULT_URL), limits)
    span = {"year_start": 1950, "year_end": 2019, "corpus": 26, "smoothing": 0}
    heads = sorted({re.findall(r"\w+", term.noun)[-1] for term in terms})
    counts: Counter[str] = Counter()
    with Client(api.url, reporter.check) as client:
        for content in (pattern.format(head) for head in heads for pattern in PATTERNS):
            try:
                for row in api.ask(client, span | {"content": content}):
                    if row["type"] == "EXPANSION":
                        counts[row["ngram"].lower()] = round(sum(row["timeseries"]) * WORDS_A_YEAR)
            except (KeyError, TypeError):
                raise ServiceError(api.title, "its answer has an unknown form") from None
    return counts
