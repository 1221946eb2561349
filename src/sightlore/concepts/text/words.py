"""English words: splitting text, parts of speech, and folding inflections together."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import lemminflect

from sightlore.common.errors import SightloreError

ARTICLES = frozenset({"a", "an", "the"})
DETERMINERS = ARTICLES | frozenset(
    "this these those some any each every another other my your his her its our their one "
    "several many few all both same such no more most own s".split()
)
AUXILIARIES = frozenset(
    "is are was were be been being am do does did can could may might must shall should will "
    "would that which who also just very not".split()
)
# Each preposition maps to the relation it states, so "in snow" and "through snow" fold together.
PREPOSITIONS = {
    word: relation
    for relation, words in {
        "in": "in into inside on onto upon through across along at down up around from out",
        "with": "with has have had having",
        "near": "near beside by next behind past toward towards against outside between",
        "over": "over above",
        "under": "under underneath below beneath",
        "": "of to for off after before about like during without",
    }.items()
    for word in words.split()
}
CLAUSE_BREAKS = frozenset("while as but when where because then so if whilst".split())
FUNCTION_WORDS = (
    DETERMINERS
    | AUXILIARIES
    | CLAUSE_BREAKS
    | PREPOSITIONS.keys()
    | frozenset(
        "and or nor than i you he she it we they me him us them there here what "
        "something someone itself together away img dsc dscn pxl jpg jpeg png copy image "
        "photo picture".split()
    )
)


def split_words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", _folded(text))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("&", " and ")


def split_clauses(text: str) -> list[list[str]]:
    """Punctuation ends a clause, so neighbours in a list of tags do not modify each other."""
    return [words for part in re.split(r"[,;:!?()|#\n]|\.\s", text) if (words := split_words(part))]


@cache
def lemmas(word: str) -> dict[str, tuple[str, ...]]:
    """Base forms by part of speech (NOUN, VERB, ADJ, ADV); empty for an unknown word."""
    return dict(lemminflect.getAllLemmas(word))


def base_form(word: str, *parts_of_speech: str) -> str:
    known = lemmas(word)
    if not known:
        return re.sub(r"(?<=\w\w[^s])s$", "", word)
    return next((known[part][0] for part in parts_of_speech if part in known), word)


def is_content(word: str) -> bool:
    return word not in FUNCTION_WORDS and word.isalpha() and len(word) > 1


def singular(noun: str) -> str:
    if noun == "people":
        return "person"
    bases = lemmas(noun).get("NOUN", (noun,))
    return noun if noun in bases else bases[0]


def _forms(word: str) -> frozenset[str]:
    base = singular(word) if lemmas(word) else base_form(word)
    plurals = lemminflect.getInflection(base, "NNS") + lemminflect.getInflection(word, "NNS")
    forms = {word, base, f"{base}s", *plurals, *(["people"] if base == "person" else [])}
    if word.endswith("ing") and "VERB" in lemmas(word):
        forms.update(lemminflect.getInflection(base_form(word, "VERB"), "VBZ"))
    return frozenset(forms - FUNCTION_WORDS | {word})


@dataclass(frozen=True)
class Term:
    """A concept's name, as text may spell it."""

    name: str  # as the user gave it
    noun: str  # lower case and singular
    forms: tuple[frozenset[str], ...]  # for each word but the articles

    @classmethod
    def parse(cls, name: str) -> "Term":
        words = split_words(name)
        if not words or any(unicodedata.category(c) == "Cs" for c in name):
            raise SightloreError(f"{name!r} is not a concept. Name a thing in words, such as dog.")
        forms = tuple(map(_forms, [word for word in words if word not in ARTICLES] or words))
        *start, last = name.casefold().split()
        return cls(" ".join(name.split()), " ".join([*start, singular(last)]), forms)

    def spans(self, words: list[str]) -> list[tuple[int, int]]:
        """Where a clause mentions the concept, leaving out "no dog" and "without a dog"."""
        if self.forms[-1].isdisjoint(words):
            return []
        places = [
            k for k, word in enumerate(words) if word not in ARTICLES or word in self.forms[-1]
        ]
        found = []
        for first in range(len(places) - len(self.forms) + 1):
            span = places[first : first + len(self.forms)]
            denied = first > 0 and words[places[first - 1]] in ("no", "not", "without")
            if not denied and all(words[k] in f for k, f in zip(span, self.forms, strict=True)):
                found.append((span[0], span[-1] + 1))
        return found

    def occurs_in_any(self, texts: Sequence[str]) -> bool:
        whole = _folded("\n".join(texts))  # most photos of a large collection fail this quick test
        return any(form in whole for form in self.forms[-1]) and any(map(self.occurs_in, texts))

    def occurs_in(self, text: str) -> bool:
        # A name such as "St. Bernard" has punctuation of its own, so clauses are not split for it.
        punctuated = len(split_clauses(self.name)) > 1
        return any(map(self.spans, [split_words(text)] if punctuated else split_clauses(text)))
