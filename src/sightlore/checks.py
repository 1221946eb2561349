"""Refusing an argument that is out of bounds."""

from collections.abc import Collection

from sightlore.errors import SightloreError


def require_one_of(what: str, given: str, choices: Collection[str]) -> None:
    if given not in choices:
        raise SightloreError(f"There is no {what} {given!r}. Use one of {', '.join(choices)}.")


def require_between(what: str, given: float, least: float, most: float) -> None:
    if not least <= given <= most:
        raise SightloreError(f"Give {what} as a number from {least:,} to {most:,}, not {given}.")
