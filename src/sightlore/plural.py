"""Arguments that take one thing or several."""

from collections.abc import Sequence
from typing import Any


def as_list(given: object) -> list[Any]:
    return list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]
