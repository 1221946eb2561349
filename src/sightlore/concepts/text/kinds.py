"""What a phrase says about its concept."""

from sightlore.concepts.text.captions import COUNTS, mine_phrases
from sightlore.concepts.text.parts import PART_NAMES
from sightlore.concepts.text.words import (
    Term,
    base_form,
    lemmas,
    split_words,
)

KINDS = ("action", "type", "attribute", "part", "interaction", "period")
PLAIN = "plain"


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
