"""English words: splitting text, parts of speech, and folding inflections together."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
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
DENIALS = frozenset("no not non without missing zero sans".split())
_DENIAL = re.compile(rf"(?<![a-z])(un|{'|'.join(sorted(DENIALS))}|absent)|(less|free)(?![a-z])")
LONGEST_LABEL = 3  # words; a longer text is a caption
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


def may_deny(text: str) -> bool:
    """A quick test, which nearly every caption fails."""
    return bool(_DENIAL.search(_folded(text)))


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
    # "leaves" is far more often the plural of "leaf" than of "leave".
    return noun if noun in bases else max(bases, key=lambda base: base.endswith(("f", "fe")))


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

    @property
    def plural(self) -> str:
        *start, last = self.noun.split()
        forms = ("people",) if last == "person" else lemminflect.getInflection(last, "NNS")
        return " ".join([*start, *(forms or [last])[:1]])

    def spans(self, words: list[str]) -> list[tuple[int, int]]:
        """Where a clause mentions the concept, leaving out "no dog" and "defect free"."""
        return [span for span, denied in self._mentions(words) if not denied]

    def occurs_in_any(self, texts: Sequence[str]) -> bool:
        """A denial outranks the rest: `no_helmet/helmet_001.jpg` shows no helmet."""
        return (
            self._may_occur(texts)
            and any(map(self.occurs_in, texts))
            and not self.is_denied_in(texts)
        )

    def occurs_in(self, text: str) -> bool:
        return any(map(self.spans, self._clauses(text)))

    def is_denied_in(self, texts: Sequence[str]) -> bool:
        """By a label such as "non_crack", or by a caption if no other affirms it."""
        suspects = filter(may_deny, texts) if self._may_occur(texts) else ()
        denials = [text for text in suspects if self._denies(text) and not self.occurs_in(text)]
        labels = [
            text for text in denials if len(split_words(text)) < LONGEST_LABEL + len(self.forms)
        ]
        return bool(labels or (denials and not any(map(self.occurs_in, texts))))

    def _may_occur(self, texts: Sequence[str]) -> bool:
        whole = _folded("\n".join(texts))  # most photos of a large collection fail this quick test
        return any(form in whole for form in self.forms[-1])

    def _denies(self, text: str) -> bool:
        joined = re.compile(
            "(?:no|non|not|un)({0})(?:e?d)?|({0})(?:less|free)".format("|".join(self.forms[-1]))
        )
        return any(
            any(denied for _, denied in self._mentions(words))
            or (len(self.forms) == 1 and any(map(joined.fullmatch, words)))
            for words in self._clauses(text)
        )

    def _clauses(self, text: str) -> list[list[str]]:
        # A name such as "St. Bernard" has punctuation of its own, so clauses are not split for it.
        return [split_words(text)] if len(split_clauses(self.name)) > 1 else split_clauses(text)

    def _mentions(self, words: list[str]) -> Iterator[tuple[tuple[int, int], bool]]:
        """Each span, and whether it is denied."""
        if self.forms[-1].isdisjoint(words):
            return
        skipped = ARTICLES | {"any", "wearing", "visible"}
        places = [
            k for k, word in enumerate(words) if word not in ARTICLES or word in self.forms[-1]
        ]
        for first in range(len(places) - len(self.forms) + 1):
            span = places[first : first + len(self.forms)]
            if all(words[k] in f for k, f in zip(span, self.forms, strict=True)):
                before = [
                    word for word in words[max(0, span[0] - 3) : span[0]] if word not in skipped
                ]
                after = [word for word in words[span[-1] + 1 : span[-1] + 4] if not word.isdigit()]
                denied = DENIALS.intersection(before[-1:]) or after in (
                    ["free"],
                    ["less"],
                    ["absent"],
                )
                yield (span[0], span[-1] + 1), bool(denied)
