"""What a concept's name says about itself: which word is the object, and what narrows it."""

import re
from dataclasses import dataclass

from sightlore.concepts.text.vocabulary import head_of, is_in_group, is_listed
from sightlore.concepts.text.words import (
    ARTICLES,
    PREPOSITIONS,
    Term,
    base_form,
    is_content,
    singular,
    split_words,
)

# After a word in -ing and with no article, these name what a thing is for: a scratching post.
PURPOSE_NOUNS = frozenset(
    """post pad mat pole tree tower table station area room kit tool machine pen cage collar vest
    suit rack stand pool trough bowl bottle dish box bag basket brush glove wheel seat chair bed
    toy equipment gear device aid frame sign""".split()
)
_TRADE = re.compile(r"\w{3,}(ist|ian|man|woman|person|keeper|worker|maker)|robot")
_ATTACHED = re.compile(
    r"(?P<noun>.+?) (?:(?P<without>without|with no|not wearing|wearing no|missing)|with|wearing) "
    r"(?P<thing>.+)"
)


@dataclass(frozen=True)
class Attachment:
    """ "person without helmet" has the noun "person" and the thing "helmet"."""

    noun: str
    thing: str
    wanted: bool


def actor_of(term: Term) -> str | None:
    """ "person" for "person riding a horse". "oil painting" and "dining table" have none."""
    words = split_words(term.name)
    for k, word in enumerate(words[1:], 1):
        subject, rest = [each for each in words[:k] if is_content(each)], words[k + 1 :]
        if subject and word.endswith("ing") and base_form(word, "VERB") != word:
            actor = " ".join([*subject[:-1], singular(subject[-1])])
            if len(rest) == 1 and (
                singular(rest[0]) in PURPOSE_NOUNS or is_listed(f"{word} {rest[0]}")
            ):
                return None
            alive = is_in_group(actor, "human") or is_in_group(actor, "animal")
            if alive or _TRADE.fullmatch(actor.split()[-1]) or len(rest) > 1:
                return actor
    return None


def attachment_of(term: Term) -> Attachment | None:
    words = [word for word in split_words(term.name) if word not in ARTICLES]
    if not (parsed := _ATTACHED.fullmatch(" ".join(words))):
        return None
    noun, thing = (Term.parse(parsed[part]).noun for part in ("noun", "thing"))
    return Attachment(noun, thing, not parsed["without"])


def object_of(term: Term) -> str | None:
    """The noun that the name narrows: "dog" of "robot dog", "dog running" or "dog in space"."""
    if is_listed(term.noun):
        return None
    words = split_words(term.noun)
    end = next((k for k, word in enumerate(words) if k and word in PREPOSITIONS), len(words))
    return actor_of(term) or head_of(" ".join(words[:end]))
