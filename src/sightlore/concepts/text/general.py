"""Built-in words, for zero-shot search."""

from sightlore.concepts.text.phrases import Phrase, action_key, noun_key, quality_key
from sightlore.concepts.text.words import PREPOSITIONS, Term

# What else a region might be, when a word scores only fairly well on it.
EVERYDAY_NOUNS = """person child dog cat horse cow sheep bird fish car bus truck train airplane boat
bicycle motorcycle chair table sofa bed shelf cabinet lamp door window screen phone computer book
bag hat shoe shirt cup bottle bowl plate vase box ball toy sign fence house tree bush flower rock
fruit bread""".split()
QUALITIES = """black white brown grey red orange yellow green blue pink purple striped spotted
fluffy rusty wooden vintage cartoon""".split()
ACTIONS = "running jumping sitting lying sleeping swimming flying eating".split()
PLACES = {"in": "snow water grass forest sky", "on": "beach road floor", "near": "table sofa bed"}
# Things that people act with, beside the everyday ones.
PROPS = """phone camera leash helmet book cup guitar umbrella ball racket laptop bag hat glasses
hand shoe saddle rope stick pen paper knife brush microphone cigarette bowl""".split()


def general_phrases(term: Term) -> list[Phrase]:
    return [
        *(Phrase(quality_key(word), f"{word} {term.noun}") for word in QUALITIES),
        *(Phrase(action_key(word), f"{term.noun} {word}") for word in ACTIONS),
        *(
            Phrase(noun_key(PREPOSITIONS[preposition], place), f"{term.noun} {preposition} {place}")
            for preposition, places in PLACES.items()
            for place in places.split()
        ),
    ]
