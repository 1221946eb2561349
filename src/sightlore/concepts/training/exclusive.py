"""Which concepts cannot be the same object."""

from collections.abc import Sequence

from sightlore.concepts.text.vocabulary import is_listed, related
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.results import Localisation
from sightlore.concepts.training.supervision import nested_pairs, targets_of


def exclusive_concepts(located: Sequence[Localisation], run: TrainingRun) -> list[list[int]]:
    """For each, the places of the others: by a person's boxes, or else by the vocabulary."""
    targets = targets_of(run.collection, [each.term for each in located])
    nested = nested_pairs(list(targets.values()), len(located))
    kin = [
        related(each.term.noun)
        if each.grounding.word_trusted and is_listed(each.term.noun)
        else None
        for each in located
    ]

    def exclusive(a: int, b: int) -> bool:
        if (first := kin[a]) and (second := kin[b]):
            return not (nested[a][b] or first & second)
        return not nested[a][b] and all(
            located[k].evidence.fit and not located[k].qualified for k in (a, b)
        )

    return [[b for b in range(len(located)) if exclusive(a, b)] for a in range(len(located))]
