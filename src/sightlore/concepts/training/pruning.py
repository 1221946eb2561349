"""Keeping the phrases that are visual."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from sightlore.common.arrays import Bools, Floats, Ints
from sightlore.concepts.records import DroppedPhrase
from sightlore.concepts.text.phrases import Phrase
from sightlore.concepts.training.ranking import area_under_curve, chance_spread
from sightlore.concepts.training.ridge import Ridge

MIN_PHRASE_PHOTOS = 8
MIN_AUC = 0.7  # a look can be real and still too faint for a person to see
FALSE_PHRASE_RATE = 0.05  # that any phrase without a look survives, however many are tried
RANDOM_PHRASES = 300
SLACK = 0.05


@dataclass(frozen=True)
class VisualPhrase:
    text: str
    members: Bools  # (the concept's photos,)
    scores: Floats  # (the concept's photos,), held out
    quality: float  # from 0 to 1
    zero_shot: bool = False


def memberships(phrases: Sequence[Phrase], photos: Ints, among: int) -> Bools:
    """(photos, phrases), for `photos` of a collection of `among`."""
    members = np.zeros((among, len(phrases)), bool)
    for column, phrase in enumerate(phrases):
        members[list(phrase.photos), column] = True
    return members[photos]


def keep_visual(
    texts: Sequence[str], members: Bools, ridge: Ridge, earlier: Sequence[str] = ()
) -> tuple[list[VisualPhrase], list[DroppedPhrase]]:
    """An `earlier` variant must fail clearly to go."""
    # Rivals are the concept's other photos: against random ones, any phrase with "dog" would pass.
    counts, total = members.sum(axis=0), len(members)
    testable = np.minimum(counts, total - counts) >= MIN_PHRASE_PHOTOS
    dropped = [
        DroppedPhrase(texts[k], _why_untestable(counts[k]))
        for k in np.flatnonzero(~testable).tolist()
    ]
    if not testable.any():
        return [], dropped

    members, counts = members[:, testable], counts[testable]
    scores = ridge.held_out(members.astype(np.float32))
    aucs = area_under_curve(scores, members)
    luck = _luck(ridge, counts, total) * chance_spread(counts, total - counts)
    needed = np.maximum(MIN_AUC, 0.5 - ndtri(FALSE_PHRASE_RATE / len(counts)) * luck)
    visual = []
    for k, text in enumerate(texts[k] for k in np.flatnonzero(testable).tolist()):
        if aucs[k] >= needed[k] - SLACK * (text in earlier):
            quality = float(2 * (aucs[k] - 2 * luck[k]) - 1)  # what the photos bear out for sure
            visual.append(VisualPhrase(text, members[:, k], scores[:, k], quality))
        else:
            detail = f"held-out AUC {aucs[k]:.2f} on {counts[k]} photos, needs {needed[k]:.2f}"
            dropped.append(DroppedPhrase(text, f"no look of its own: {detail}"))
    return visual, dropped


def _why_untestable(count: int) -> str:
    if count < MIN_PHRASE_PHOTOS:
        return f"too few photos: {count}, needs {MIN_PHRASE_PHOTOS}"
    return f"too few other photos to compare with: it is in {count}"


def _luck(ridge: Ridge, counts: Ints, total: int) -> float:
    """Held-out scores share their training data, so they stray further than independent ones.

    Phrases given to random photos show by what factor.
    """
    rng = np.random.default_rng(0)
    sizes = rng.choice(counts, RANDOM_PHRASES)
    members = rng.permuted(np.arange(total)[:, None] < sizes, axis=0)
    aucs = area_under_curve(ridge.held_out(members.astype(np.float32)), members)
    return max(1.0, float(np.std((aucs - 0.5) / chance_spread(sizes, total - sizes))))
