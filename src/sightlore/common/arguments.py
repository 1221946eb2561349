"""Arguments of the Python API: one thing or several, and within bounds."""

from collections.abc import Collection, Sequence
from typing import Any

from sightlore.common.errors import SightloreError


def as_list(given: object) -> list[Any]:
    return (
        list(given)
        if isinstance(given, Sequence) and not isinstance(given, str | bytes)
        else [given]
    )


def require_one_of(what: str, given: str, choices: Collection[str]) -> None:
    if given not in choices:
        raise SightloreError(f"There is no {what} {given!r}. Use one of {', '.join(choices)}.")


def require_between(what: str, given: float, least: float, most: float) -> None:
    if not least <= given <= most:
        raise SightloreError(f"Give {what} as a number from {least:,} to {most:,}, not {given}.")
