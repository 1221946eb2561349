"""Several names that the evidence leads to one detector."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from sightlore.common.boxes import iou
from sightlore.concepts.text.vocabulary import related
from sightlore.concepts.training.results import Localisation

SAME_BOX, MOST_SHARED = 0.7, 0.6  # IoU; and the share of each one's photos
SAME_PHOTOS = 0.9


def coinciding(located: Sequence[Localisation]) -> dict[int, list[str]]:
    """By place: the other concepts that nothing tells it from."""
    found: dict[int, list[str]] = {}
    for (i, a), (j, b) in combinations(enumerate(located), 2):
        if _share_text(a, b) or (_share_boxes(a, b) and not _both_true(a, b)):
            for place, own, other in ((i, a, b), (j, b, a)):
                if not own.evidence.fit:
                    found.setdefault(place, []).append(other.term.name)
    return found


def _share_text(a: Localisation, b: Localisation) -> bool:
    """Unknown words on the same photos: whatever each finds could as well be the other's."""
    unknown = not any(each.grounding.word_trusted or each.evidence.fit for each in (a, b))
    return unknown and (a.named & b.named).sum() > SAME_PHOTOS * max(
        a.named.sum(), b.named.sum(), 1
    )


def _share_boxes(first: Localisation, second: Localisation) -> bool:
    a, b = first.instances, second.instances
    _, in_a, in_b = np.intersect1d(a.photos[a.best], b.photos[b.best], True, return_indices=True)
    if len(in_a) <= (most := MOST_SHARED * max(len(a.best), len(b.best))):
        return False
    overlaps = iou(a.boxes[a.best[in_a], None], b.boxes[b.best[in_b], None])
    return bool((overlaps > SAME_BOX).sum() > most)


def _both_true(a: Localisation, b: Localisation) -> bool:
    """Known words may rightly name one thing, as "dog" and "animal" do. Two kinds may not."""
    known = a.grounding.word_trusted and b.grounding.word_trusted
    akin = related(a.term.noun) & related(b.term.noun)
    return (
        known
        and bool(a.qualified) + bool(b.qualified) < 2
        and bool(akin or a.qualified or b.qualified)
    )
