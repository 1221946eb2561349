"""Proposing a concept's phrases, each with the photos whose text uses it."""

from collections.abc import Sequence
from dataclasses import replace

from sightlore.concepts.text.captions import Texts, mine_phrases, photos_by_word
from sightlore.concepts.text.phrases import Phrase
from sightlore.concepts.text.words import Term


def propose_phrases(term: Term, texts: Texts, from_ngrams: Sequence[Phrase]) -> list[Phrase]:
    """Commonest first. Ngrams add phrases whose word is near the concept but not parsed with it."""
    phrases = mine_phrases(term, texts)
    if from_ngrams:
        mined, by_word = {phrase.key for phrase in phrases}, photos_by_word(term, texts)
        # Text that says "dog in snow" is no evidence of a "snow dog" as well.
        placed = {key.lemma for key in mined if key.relation != "compound"}
        phrases += [
            replace(phrase, photos=frozenset(by_word.get(phrase.key.lemma, ())))
            for phrase in from_ngrams
            if phrase.key not in mined and phrase.key.lemma not in placed
        ]
    return distinct(sorted(phrases, key=lambda phrase: -len(phrase.photos)))


def distinct(phrases: Sequence[Phrase]) -> list[Phrase]:
    """The first phrase of each key, and of each spelling."""
    seen: set[object] = set()
    kept = []
    for phrase in phrases:
        if seen.isdisjoint((phrase.key, phrase.text)):
            seen.update((phrase.key, phrase.text))
            kept.append(phrase)
    return kept
