"""Phrases from Google Books Ngram counts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from sightlore.common.cache import cache_root
from sightlore.common.files import safe_name
from sightlore.common.reporting import Reporter
from sightlore.concepts.text.ngram_files import read_counts
from sightlore.concepts.text.phrases import (
    Phrase,
    PhraseKey,
    action_key,
    action_text,
    is_inflected_verb,
    noun_key,
    quality_key,
)
from sightlore.concepts.text.words import Term, is_content, lemmas

MIN_COUNT = 200
MAX_PHRASES = 5000
WANTED_TAGS = frozenset({"noun", "verb", "adj", "adv"})


def read_phrases(
    files: Sequence[Path], terms: Sequence[Term], reporter: Reporter, *, viewer: bool = False
) -> dict[Term, list[Phrase]]:
    """Each concept's phrases, commonest first: from `files`, or else from fetched tables."""
    files = files or sorted({path for path in map(table_path, terms) if path.is_file()})
    totals: Counter[str] = Counter()  # over years and letter case
    for file in reporter.track(files, "Reading ngrams", len(files)):
        for ngram, _, count in read_counts(file, terms, by_year=False):
            totals[ngram] += count
    if viewer:
        from sightlore.concepts.text.viewer import viewer_counts

        totals |= viewer_counts(terms, reporter)
    return {term: _phrases(term, totals) for term in terms}


def table_path(term: Term) -> Path:
    """Where `ngrams fetch` keeps a concept's counts."""
    return cache_root() / "ngrams" / f"{safe_name(term.noun.split()[-1], 'word')}.tsv.gz"


def notation_of(ngram: str) -> tuple[bool, ...]:
    """The files list each use several times: plain, part-tagged, tagged and as a dependency.

    So counts add up within one such notation, and the largest sum stands.
    """
    return ("=>" in ngram, *("_" in token for token in ngram.split()))


def _phrases(term: Term, totals: Counter[str]) -> list[Phrase]:
    counts: dict[PhraseKey, Counter[tuple[bool, ...]]] = defaultdict(Counter)
    spellings: dict[PhraseKey, Counter[str]] = defaultdict(Counter)
    for ngram, count in totals.items():
        if found := interpret(term, ngram):
            key, text = found
            counts[key][notation_of(ngram)] += count
            spellings[key][text] += count
    ranked = Counter({key: max(by_notation.values()) for key, by_notation in counts.items()})
    return [
        Phrase(key, spellings[key].most_common(1)[0][0])
        for key, count in ranked.most_common(MAX_PHRASES)
        if count >= MIN_COUNT
    ]


def interpret(term: Term, ngram: str) -> tuple[PhraseKey, str] | None:
    """A concept of several words is found by its last: "red truck" proposes "red fire truck"."""
    dependency = "=>" in ngram
    tokens = [token.partition("_")[::2] for token in ngram.split("=>" if dependency else None)]
    if len(tokens) != 2:
        return None
    concept_first = tokens[0][0] in term.forms[-1]
    (concept, concept_tag), (word, tag) = tokens if concept_first else tokens[::-1]
    if concept not in term.forms[-1] or any(word in forms for forms in term.forms):
        return None
    if concept_tag not in ("", "noun") and "NOUN" in lemmas(concept):
        return None
    tags = {tag} if tag else {part.lower() for part in lemmas(word)}
    if not is_content(word) or not tags & WANTED_TAGS:
        return None
    follows = concept_first != dependency  # a dependency is written head=>modifier
    participle = word.endswith(("ing", "ed")) and not follows
    if tags == {"verb"} and not participle:
        # "feed dogs" is about the feeder; as a head, the verb may well be what the dog does.
        return (action_key(word), action_text(term.noun, word)) if follows else None
    if not follows:
        return quality_key(word), f"{word} {term.noun}"
    if is_inflected_verb(word) and (not tag or word.endswith("ing")):
        return action_key(word), action_text(term.noun, word)
    return noun_key("compound", word), f"{term.noun} {word}"
