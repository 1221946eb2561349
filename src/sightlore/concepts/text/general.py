"""Built-in modifiers, for collections whose text names no variants."""

from sightlore.concepts.text.phrases import Phrase, PhraseKey, action_key, noun_key, quality_key
from sightlore.concepts.text.vocabulary import is_in_group
from sightlore.concepts.text.words import PREPOSITIONS, Term

COLOURS = "black white brown grey".split()
PAIRS = ("black and white", "brown and white", "black and brown")
PAINTS = "red orange yellow green blue pink purple silver".split()
# By the vocabulary's group. A word that a kind of thing cannot be would be taken as a metaphor.
QUALITIES = {
    "mammal": "spotted striped fluffy",
    "bird": "red yellow green blue",
    "human": "elderly young",
    "": "striped rusty wooden metal plastic vintage modern cartoon",  # anything that is not alive
}
ACTIONS = {
    "mammal": "running jumping sitting lying standing sleeping swimming eating",
    "bird": "flying swimming perching eating",
    "human": "running jumping sitting lying standing walking swimming eating climbing dancing "
    "smiling drinking reading",
    "aircraft": "flying landing",
}
COMPANIONS = {
    "pet": "ball stick toy frisbee leash person",
    "livestock": "rider",
    "human": "hat glasses backpack helmet umbrella bottle phone laptop guitar ball dog cat horse "
    "cow sheep bicycle motorcycle car bus train",
}
# A photo goes to the nearest phrase, so a list that lacks the true one gives wrong names.
RIDES = {"human": "horse bicycle motorcycle skateboard"}
OUTDOORS = (
    "in snow, in water, in field, in forest, in city, in desert, in mountains, on grass, on beach, "
    "on road"
)
ROOMS = "in kitchen, in restaurant, in office, in living room"
PLACES = {  # a noun gets those of the first group that it is in
    "animal": f"{OUTDOORS}, in sky, in kitchen, on floor, on sofa, on bed, on table",
    "human": f"{OUTDOORS}, {ROOMS}, on boat, on stage, on floor, on sofa, on bed, at table",
    "aircraft": f"{OUTDOORS}, in sky, in hangar, in museum, on runway",
    "vessel": "at sea, in harbour, in city, on lake, on river, on beach, on trailer",
    "vehicle": f"{OUTDOORS}, in parking lot, in garage, in museum, on race track, on bridge",
    "furniture": f"{ROOMS}, in bedroom, in garden, on beach, on grass",
}
ELSEWHERE = f"{OUTDOORS}, {ROOMS}, in sky, on floor, on table, on shelf, on wall"
# Things that people act with.
PROPS = """phone camera leash helmet book cup guitar umbrella ball racket laptop bag hat glasses
hand shoe saddle rope stick pen paper knife brush microphone cigarette bowl""".split()


def general_phrases(term: Term, noun: str | None) -> list[Phrase]:
    """`noun` is the vocabulary's name for the concept, if it has one."""
    alive = any(is_in_group(noun or "", group) for group in ("animal", "human"))

    def words(by_group: dict[str, str]) -> list[str]:
        own = (g for g in by_group if (is_in_group(noun or "", g) if g else not alive))
        return [word for group in own for word in by_group[group].split()]

    # Of a person, a colour would be taken for that of the skin.
    coloured = not is_in_group(noun or "", "human")
    qualities = COLOURS * coloured + PAINTS * (not alive) + words(QUALITIES)
    pairs = [(" ".join(sorted(pair.split(" and "))), pair) for pair in PAIRS if coloured]
    places = next((p for g, p in PLACES.items() if is_in_group(noun or "", g)), ELSEWHERE)
    settings = [tuple(place.split(" ", 1)) for place in places.split(", ")]
    settings += [("with", companion) for companion in words(COMPANIONS)]
    return [
        *(Phrase(quality_key(word), f"{word} {term.noun}") for word in qualities),
        *(Phrase(PhraseKey("is", key), f"{pair} {term.noun}") for key, pair in pairs),
        Phrase(PhraseKey("is", "two"), f"two {term.plural}"),
        *(Phrase(action_key(word), f"{term.noun} {word}") for word in words(ACTIONS)),
        *(
            Phrase(PhraseKey("is", f"ride {ride}"), f"{term.noun} riding {ride}")
            for ride in words(RIDES)
        ),
        *(
            Phrase(noun_key(PREPOSITIONS[word], thing), f"{term.noun} {word} {thing}")
            for word, thing in settings
        ),
    ]
