"""Which photos the ensemble is tuned on."""

from collections.abc import Mapping, Sequence

import numpy as np

from sightlore.common.arrays import spread
from sightlore.common.targets import Targets
from sightlore.concepts.ensemble.settings import Tiling
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.tuning.scenes import Scene, cut_photos
from sightlore.media.archives import is_present

MOST_DRAWN, MOST_UNBOXED = 500, 120  # tiles


def drawn_photos(known: Mapping[int, Targets], concepts: int, run: TrainingRun) -> list[int]:
    """Of too many, those with the rarest concepts."""
    labels = np.concatenate([np.empty(0, int), *(each.labels for each in known.values())])
    rarity = 1 / np.bincount(labels, minlength=concepts).clip(1)
    drawn = sorted(known, key=lambda k: -rarity[known[k].labels].max(initial=0))[:MOST_DRAWN]
    if len(drawn) < len(known):
        run.reporter.note(
            f"Tuning on {len(drawn)} of the {len(known)} annotated photos, by rarity."
        )
    return sorted(drawn)


def unboxed_photos(terms: Sequence[Term], drawn: Sequence[int], run: TrainingRun) -> list[int]:
    """Mostly those whose text names a concept, and as many for a rare one as for a common one."""
    photos = run.collection.photos
    others = np.setdiff1d(np.arange(len(photos)), drawn)
    others = others[np.array([is_present(photos[k].path) for k in others.tolist()], bool)]
    each = MOST_UNBOXED * 3 // 4 // len(terms)
    chosen = np.unique(
        [k for t in terms for k in spread(others[run.collection.named[t][others]], each)]
    )
    rest = spread(np.setdiff1d(others, chosen), MOST_UNBOXED - len(chosen))
    return sorted(map(int, [*chosen, *rest]))


def scenes_of(
    photos: Sequence[int], known: Mapping[int, Targets], tiling: Tiling, most: int, run: TrainingRun
) -> list[Scene]:
    own, sizes = run.collection.photos, run.collection.sizes
    return cut_photos(
        [(own[k].path, sizes[k], k, known.get(k, Targets.none())) for k in photos], tiling, most
    )
