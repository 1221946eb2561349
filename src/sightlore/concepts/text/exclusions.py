"""Phrases that the user does not want."""

from collections.abc import Sequence

from sightlore.common.errors import SightloreError
from sightlore.concepts.text.captions import mine_phrases
from sightlore.concepts.text.phrases import Phrase, PhraseKey
from sightlore.concepts.text.words import Term


class Exclusions:
    """Excluding "dog running" also excludes "the dogs run"; a lone word, any text that has it."""

    def __init__(self, phrases: Sequence[str], terms: Sequence[Term]) -> None:
        self._keys: dict[Term, dict[PhraseKey, str]] = {term: {} for term in terms}
        self._literal: list[Term] = []
        for text in phrases:
            literal = Term.parse(text)
            if any(literal.occurs_in(term.name) for term in terms):
                raise SightloreError(f'"{text}" names the concept itself. Exclude a variant.')
            parsed = {t: p[0] for t in terms if len(p := mine_phrases(t, {0: [text]})) == 1}
            for term, phrase in parsed.items():
                self._keys[term][phrase.key] = text
            if not parsed:  # or "white dog" would take "black and white dog" with it
                self._literal.append(literal)

    def covers(self, term: Term, phrase: Phrase) -> bool:
        return phrase.key in self._keys[term] or self.first_in([phrase.text]) is not None

    def first_in(self, texts: Sequence[str]) -> str | None:
        for term, keys in self._keys.items():
            for mined in mine_phrases(term, {0: texts}) if keys else ():
                if mined.key in keys:
                    return keys[mined.key]
        return next((p.name for p in self._literal if p.occurs_in_any(texts)), None)
