"""What a phrase says about its concept, and what a concept's name says about itself."""

from sightlore.concepts.text.captions import COUNTS, mine_phrases
from sightlore.concepts.text.parts import PART_NAMES
from sightlore.concepts.text.words import (
    AUXILIARIES,
    Term,
    base_form,
    is_content,
    lemmas,
    singular,
    split_words,
)

KINDS = ("action", "type", "attribute", "part", "interaction", "period")
PLAIN = "plain"
ACTORS = frozenset(
    """person man woman child boy girl kid baby adult player worker athlete driver rider robot dog
    cat horse bird cow sheep animal""".split()
)


def kind_of(term: Term, phrase: str) -> str:
    if not (mined := mine_phrases(term, {0: [phrase]})):
        return "type"
    relation, lemma = mined[0].key
    if relation != "is":
        return "part" if lemma in PART_NAMES and relation in ("compound", "with") else "interaction"
    words = [word for word in split_words(phrase) if not any(word in forms for forms in term.forms)]
    if any(word.endswith("ing") and base_form(word, "VERB") == lemma != word for word in words):
        return "action"
    if lemma in COUNTS:
        return "interaction"
    describes = len(words) > 1 or any("ADJ" in lemmas(w) or w.endswith(("ed", "y")) for w in words)
    return "attribute" if describes else "type"


def actor_of(term: Term) -> str | None:
    """ "person" for "person riding a horse". "oil painting" and "dining table" have none."""
    words = split_words(term.name)
    for k, word in enumerate(words[1:], 1):
        subject = [each for each in words[:k] if is_content(each) and each not in AUXILIARIES]
        if subject and word.endswith("ing") and base_form(word, "VERB") != word:
            has_object = len(words) > k + 2
            if has_object or singular(subject[-1]) in ACTORS:
                return " ".join([*subject[:-1], singular(subject[-1])])
    return None
