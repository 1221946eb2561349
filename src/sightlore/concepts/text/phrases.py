"""A phrase, and the key under which its spellings fold together."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import lemminflect

from sightlore.concepts.text.words import base_form, lemmas


class PhraseKey(NamedTuple):
    # "is" (black dog, dog swimming), "compound" (dog collar), or a preposition (dog in snow)
    relation: str
    lemma: str


@dataclass(frozen=True)
class Phrase:
    key: PhraseKey
    text: str
    photos: frozenset[int] = frozenset()  # positions in the collection


def quality_key(word: str) -> PhraseKey:
    """For a word before the concept. "running dog" shares its key with "dog runs"."""
    parts = ("VERB", "ADJ") if word.endswith("ing") else ("ADJ", "NOUN")
    return PhraseKey("is", base_form(word, *parts))


def action_key(verb: str) -> PhraseKey:
    return PhraseKey("is", base_form(verb, "VERB"))


def noun_key(relation: str, noun: str) -> PhraseKey:
    return PhraseKey(relation, base_form(noun, "NOUN"))


def is_inflected_verb(word: str) -> bool:
    known = lemmas(word)
    if not known:
        return word.endswith("ing")
    return "VERB" in known and word not in known["VERB"]


@cache
def action_text(noun: str, verb: str) -> str:
    if "VERB" in lemmas(verb):
        verb = lemminflect.getInflection(base_form(verb, "VERB"), "VBG")[0]
    return f"{noun} {verb}"
