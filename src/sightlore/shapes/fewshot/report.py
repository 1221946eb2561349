"""How well labelled images were recognised."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Confusion:
    true: str
    predicted: str | None
    count: int


@dataclass(frozen=True)
class Report:
    """How well labelled images were recognised."""

    images: int
    accuracy: float | None
    """None if no image could be judged."""
    classes: dict[str, float]
    confusions: list[Confusion]
    """The most frequent first."""

    @classmethod
    def of(
        cls, truth: Sequence[str], predicted: Sequence[str | None], known: Sequence[str]
    ) -> "Report":
        """For a class that is not `known`, the right answer is None."""
        pairs, names = list(zip(truth, predicted, strict=True)), set(known)
        wrong = Counter(
            (true, guess) for true, guess in pairs if guess != (true if true in names else None)
        )
        totals, missed = Counter(truth), Counter(true for true, _ in wrong.elements())
        return cls(
            len(pairs),
            1 - wrong.total() / len(pairs) if pairs else None,
            {name: 1 - missed[name] / count for name, count in sorted(totals.items())},
            [Confusion(*pair, count) for pair, count in wrong.most_common()],
        )
