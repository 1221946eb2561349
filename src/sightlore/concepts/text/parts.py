"""Parts that text seldom names, and how many of each an object shows at most."""

from sightlore.concepts.text.vocabulary import is_in_group

_PERSON = {"head": 1, "hand": 2, "foot": 2}
_BEAST = {"head": 1, "tail": 1, "leg": 4, "ear": 2}
_WHEELED = {"wheel": 6, "window": 8, "headlight": 2, "license plate": 1}
_RIDDEN = {"wheel": 2, "seat": 1, "handlebar": 1}

# By the noun, or the group of nouns, that the concept's boxes look most like.
PARTS = {
    "person": _PERSON,
    "mammal": _BEAST,
    **dict.fromkeys(("car", "van", "bus", "truck", "train"), _WHEELED),
    **dict.fromkeys(("bicycle", "motorcycle"), _RIDDEN),
    "bird": {"head": 1, "beak": 1, "wing": 2, "tail": 1},
    "fish": {"head": 1, "fin": 4, "tail": 1},
    "airplane": {"wing": 2, "engine": 4, "tail": 1, "wheel": 6},
    "boat": {"sail": 3, "mast": 3},
    "house": {"door": 1, "window": 8, "roof": 1},
    "bottle": {"cap": 1, "label": 1},
    "sofa": {"cushion": 4},
}
PART_NAMES = frozenset("face nose mouth eye arm hair paw hoof mane horn tongue".split()).union(
    *PARTS.values()
)


def parts_of(noun: str) -> dict[str, int]:
    return PARTS.get(noun) or next((PARTS[g] for g in PARTS if is_in_group(noun, g)), {})


def other_name(noun: str, part: str) -> str:
    """The encoder knows feet best in their shoes, and takes a bare "head" for a person's."""
    if parts_of(noun) is _PERSON:
        return "footwear" if part == "foot" else part
    return f"{noun} head" if part == "head" else part
