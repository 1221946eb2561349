"""A general vocabulary of things: what else a region might be, and which names are related."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from sightlore.concepts.text.words import singular, split_words


@dataclass(frozen=True)
class Noun:
    names: tuple[str, ...]  # the usual one first
    groups: tuple[str, ...]  # wider names, such as "animal"


@cache
def nouns() -> tuple[Noun, ...]:
    lines = files(__package__).joinpath("nouns.txt").read_text("utf-8").splitlines()
    rows = (line.split(": ") for line in lines if not line.startswith("#"))
    return tuple(
        Noun(tuple(member.split("/")), tuple(groups.split(", ")))
        for groups, members in rows
        for member in members.split(", ")
    )


def usual_names() -> list[str]:
    return [noun.names[0] for noun in nouns()]


def is_listed(name: str) -> bool:
    return _folded(name) in _places()


def head_of(name: str) -> str | None:
    """The longest ending that is listed: "dog" of "robot dog", but all of "hot dog"."""
    words = _folded(name).split()
    return next((end for k in range(len(words)) if (end := " ".join(words[k:])) in _places()), None)


def related(name: str) -> frozenset[int]:
    """The places of the nouns that a thing of this name may rightly be called."""
    return _places().get(head_of(name) or "", frozenset())


def group_mates(name: str) -> frozenset[int]:
    """The places of the other things of its widest group."""
    own = related(name)
    return frozenset().union(*(related(nouns()[place].groups[0]) for place in own)) - own


def is_a_kind_of(name: str, wider: str) -> bool:
    """ "dog" is an "animal", and so is "red apple" an "apple". A shark is not counted a "fish": who
    asks for both means the other fish."""
    return f" {_folded(name)}".endswith(f" {_folded(wider)}") or any(
        _folded(wider) == nouns()[place].groups[0] for place in related(name)
    )


def is_in_group(name: str, group: str) -> bool:
    return any(group in nouns()[place].groups for place in related(name))


@cache
def _places() -> dict[str, frozenset[int]]:
    places: dict[str, set[int]] = {}
    for place, noun in enumerate(nouns()):
        for name in noun.names + noun.groups:
            places.setdefault(_folded(name), set()).add(place)
    return {name: frozenset(own) for name, own in places.items()}


def _folded(name: str) -> str:
    *start, last = split_words(name) or [""]
    return " ".join([*start, singular(last)])
