"""Files, rows or annotations that cannot be used. They are counted and named."""

from collections import defaultdict
from pathlib import Path

from sightlore.common.reporting import Reporter

NAMED = 5


class Problems:
    def __init__(self, source: Path) -> None:
        self._source = source
        self._cases: dict[str, list[str]] = defaultdict(list)

    def add(self, kind: str, case: str) -> None:
        """`kind` is such as "boxes left out, as they lie outside their photo"."""
        self._cases[kind].append(case)

    def sentences(self) -> list[str]:
        sentences = []
        for kind, cases in self._cases.items():
            distinct = list(dict.fromkeys(cases))
            more = f" and {len(distinct) - NAMED} more" if len(distinct) > NAMED else ""
            sentences.append(
                f"{self._source}: {kind}: {len(cases)} ({', '.join(distinct[:NAMED])}{more})."
            )
        return sentences

    def report(self, reporter: Reporter) -> None:
        for sentence in self.sentences():
            reporter.note(sentence)
