"""Notes and progress bars, on standard error."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def printable(text: str) -> str:
    """Show control characters as escapes, so that a file name cannot steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class Reporter:
    """Pass `Reporter(quiet=True)` for silence, or a subclass to show progress elsewhere."""

    def __init__(self, *, quiet: bool = False) -> None:
        self.quiet = quiet

    def note(self, message: str) -> None:
        if not self.quiet:
            from tqdm import tqdm

            tqdm.write(printable(message), file=sys.stderr)

    def check(self) -> None:
        """Called often during long work. A subclass may raise here, to cancel it."""

    def waiting(self, seconds: float) -> None:
        """Called often while a service's rate limit holds a request back for this much longer."""

    def announce(self, concept: str, step: str, phrases: Sequence[str]) -> None:
        """A step's result, as soon as it is known: "phrases", "pruned" or "variants"."""

    def track(self, items: Iterable[T], label: str, total: int) -> Iterator[T]:
        from tqdm import tqdm

        yield from tqdm(
            items,
            desc=printable(label),
            total=total,
            disable=self.quiet or total < 2,
            delay=0.5,
            mininterval=0.2 if sys.stderr.isatty() else 5,
            position=None if sys.stderr.isatty() else 0,  # a log gets no cursor movements
            smoothing=0.05,
            bar_format="{desc}: {n}/{total} |{bar:20}| {remaining} left",
        )
