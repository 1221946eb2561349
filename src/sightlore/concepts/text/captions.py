"""Phrases mined from the text that comes with photos."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import dropwhile, pairwise, takewhile

from sightlore.concepts.text.phrases import (
    Phrase,
    PhraseKey,
    action_key,
    action_text,
    is_inflected_verb,
    noun_key,
    quality_key,
)
from sightlore.concepts.text.words import (
    AUXILIARIES,
    CLAUSE_BREAKS,
    DETERMINERS,
    PREPOSITIONS,
    Term,
    base_form,
    is_content,
    lemmas,
    split_clauses,
)

Found = Iterator[tuple[PhraseKey, str]]
Texts = Mapping[int, Sequence[str]]  # by photo
COUNTS = frozenset("two three four five six seven eight nine ten".split())
REACH = 40  # words on each side of the concept, so that time is linear in an endless clause
# They locate the real noun: "in front of a car", "a body of water".
_VAGUE_NOUNS = frozenset("front top side middle edge body area background foreground".split())

_LIGHT_VERBS = frozenset("wear try attempt get make take go seem appear begin".split())
_POSSESSIVES = frozenset("its it his her their".split())


def mine_phrases(term: Term, texts: Texts) -> list[Phrase]:
    """Each phrase under its commonest spelling, with the photos whose text uses it."""
    spellings: dict[PhraseKey, Counter[str]] = defaultdict(Counter)
    photos: dict[PhraseKey, set[int]] = defaultdict(set)
    mentions = ((p, words, span) for p, words, spans in _clauses(term, texts) for span in spans)
    for photo, words, (start, end) in mentions:
        plural = words[end - 1] != term.noun.split()[-1]
        before = _before(
            term.noun, " ".join(words[start:end]), words[max(0, start - REACH) : start]
        )
        for key, text in (*before, *_after(term.noun, words[end : end + REACH], plural)):
            spellings[key][text] += 1
            photos[key].add(photo)
    return [
        Phrase(key, spellings[key].most_common(1)[0][0], frozenset(found))
        for key, found in photos.items()
    ]


def photos_by_word(term: Term, texts: Texts) -> dict[str, set[int]]:
    """For each base form, the photos whose text has it in one clause with the concept."""
    photos: dict[str, set[int]] = defaultdict(set)
    for photo, words, _ in _clauses(term, texts):
        for word in filter(is_content, words):
            photos[base_form(word, "NOUN")].add(photo)
            photos[base_form(word, "VERB")].add(photo)
    return photos


def _clauses(term: Term, texts: Texts) -> Iterator[tuple[int, list[str], list[tuple[int, int]]]]:
    """Those that mention the concept, each with its photo and where it does so."""
    for photo, photo_texts in texts.items():
        for text in photo_texts:
            for words in split_clauses(text):
                if spans := term.spans(words):
                    yield photo, words, spans


def _could_be_adjective(word: str) -> bool:
    return is_content(word) and word not in COUNTS and "ADJ" in (lemmas(word) or ["ADJ"])


def _is_subject(word: str) -> bool:
    return is_content(word) and word not in COUNTS and not _could_be_adjective(word)


def _before(noun: str, as_written: str, words: list[str]) -> Found:
    """Modifiers, read leftwards from the concept: "two small black and white dogs"."""
    words = ["", "", *words]
    adjacent = True
    while is_content(word := words.pop()):
        if word in COUNTS:
            yield PhraseKey("is", word), f"{word} {as_written}"
            return
        if word.endswith(("s", "ing")) and is_inflected_verb(word) and _is_subject(words[-1]):
            return  # "man walks dog"
        if not (adjacent or _could_be_adjective(word) or word.endswith(("ing", "ed"))):
            return
        if words[-1] == "and" and _could_be_adjective(word) and _could_be_adjective(words[-2]):
            # A black and white dog is neither a black dog nor a white one.
            first = words[-2]
            del words[-2:]
            yield PhraseKey("is", " ".join(sorted([first, word]))), f"{first} and {word} {noun}"
        elif word in ("haired", "colored", "coloured") and is_content(words[-1]):
            joined = f"{words.pop()} {word}"
            yield PhraseKey("is", joined), f"{joined} {noun}"
        else:
            yield quality_key(word), f"{word} {noun}"
        adjacent = False


def _after(noun: str, words: list[str], plural: bool) -> Found:
    """What the concept does, and the things and places that the rest of the clause names."""
    words = list(takewhile(lambda word: word not in CLAUSE_BREAKS, words))
    rest = list(dropwhile(AUXILIARIES.__contains__, words))
    relation = ""
    if rest and is_content(first := rest[0]):
        adjacent = len(rest) == len(words)
        if is_inflected_verb(first) or (plural and adjacent and "VERB" in lemmas(first)):
            if base_form(first, "VERB") not in _LIGHT_VERBS:
                yield action_key(first), action_text(noun, first)
            relation = "with"
        elif adjacent:
            yield noun_key("compound", first), f"{noun} {first}"
        elif _could_be_adjective(first):
            yield quality_key(first), f"{first} {noun}"
        rest = rest[1:]

    preposition = "with"
    while rest:
        if not is_content(word := rest[0]):
            if word == "to" and preposition != "next to":
                relation = ""  # "jumps to catch"
            elif word in _POSSESSIVES and relation != "with":
                relation = ""  # "a ball in its mouth" does not put the dog in a mouth
            elif PREPOSITIONS.get(word):
                relation = PREPOSITIONS[word]
                preposition = {"next": "next to", "out": "out of"}.get(word, word)
                preposition = "with" if relation == "with" else preposition
            elif word not in DETERMINERS and word not in PREPOSITIONS:
                relation = ""
            rest = rest[1:]
            continue
        length = _noun_phrase_length(rest)
        head, rest = rest[length - 1], rest[length:]
        if head.endswith("ing") and length == 1 and rest and is_inflected_verb(head):
            relation = preposition = "with"  # "holding a stick"
        elif relation and head not in _VAGUE_NOUNS and "NOUN" in (lemmas(head) or ["NOUN"]):
            if rest[:1] == ["and"] and _could_be_adjective(head):
                continue
            named = f"another {noun}" if base_form(head, "NOUN") == noun else head
            yield noun_key(relation, head), f"{noun} {preposition} {named}"
            relation = ""


def _noun_phrase_length(words: list[str]) -> int:
    """A run of content words, which a verb ends: "red collar | runs"."""
    length = 1
    for previous, word in pairwise(words):
        if not is_content(word) or (is_inflected_verb(word) and not _could_be_adjective(previous)):
            break
        length += 1
    return length
