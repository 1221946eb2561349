"""Splitting a word's search hits into unrelated senses, such as the cat and the car for jaguar."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Bools, Floats, unit
from sightlore.common.errors import SightloreError
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.sources import Photo
from sightlore.concepts.text.words import Term, base_form, is_content, split_words
from sightlore.concepts.training.discovery import discover
from sightlore.concepts.training.latent import Start, mine_samples
from sightlore.concepts.training.presence import has_background

# The cosine between two groups' mean looks. Halves of one VOC class reach 0.7 or more; nearly all
# pairs of classes stay under 0.45.
RELATED = 0.45
MIN_SHARE, MIN_PHOTOS = 0.12, 10
MAX_SENSES = 4
TOGETHER = 0.3
BEYOND_BACKGROUND = 0.97  # a quantile; some background photos show the thing too
REACH = 4.0  # logits below the surest photos'


@dataclass(frozen=True)
class SenseGroup:
    members: Bools  # (photos,)
    words: list[str]


@dataclass(frozen=True)
class _Look:
    members: Bools  # the named photos that have it
    direction: Floats


def find_senses(
    term: Term, photos: Sequence[Photo], regions: Regions, named: Bools
) -> list[SenseGroup]:
    """Largest first, by the hits for the bare word. Empty if there is only one sense."""
    if not has_background(named):
        return []
    least = max(MIN_PHOTOS, MIN_SHARE * named.sum())
    centre = unit(regions.features[~named, :8, :-1]).mean(axis=(0, 1))
    looks: list[_Look] = []
    groups: list[Bools] = []
    left = named.copy()
    # Take the look that best explains the hits, then the one that best explains the rest.
    for _ in range(MAX_SENSES):
        if left.sum() < least:
            break
        # Guesses come best first. A later one that reaches further is blurry, and spans senses.
        widened = (_widen(start, regions, left, named, centre) for start in discover(regions, left))
        look = next((w for w in widened if w and (w.members & left).sum() >= least), None)
        if look is None:
            break
        new = look.members & left
        left &= ~new
        kin = next((k for k, earlier in enumerate(looks) if _related(look, earlier)), None)
        if kin is None:
            looks.append(look)
            groups.append(new)
        else:
            groups[kin] |= new
    if len(groups) < 2:
        return []
    own_hits = np.array([term.noun in photo.texts for photo in photos])
    groups.sort(key=lambda group: (-(group & own_hits).sum(), -group.sum()))
    return [SenseGroup(g, _telling_words(photos, g, named & ~g)) for g in groups]


def keep_sense(term: Term, named: Bools, senses: Sequence[SenseGroup], chosen: int) -> Bools:
    """The photos of the other senses become background."""
    if chosen > max(1, len(senses)):
        raise SightloreError(
            f'There is no sense {chosen} of "{term.name}": its photos have {max(1, len(senses))}. '
            "Choose a lower --sense."
        )
    others = [sense.members for number, sense in enumerate(senses, 1) if chosen not in (0, number)]
    return np.asarray(named & ~np.any(others, axis=0))


def _widen(
    start: Start, regions: Regions, left: Bools, named: Bools, centre: Floats
) -> _Look | None:
    """Train on a guess's surest photos only: on all, one classifier learns every sense."""
    best = start.logits.max(axis=1)
    beyond = np.quantile(best[~named & start.guessed], BEYOND_BACKGROUND)
    sure = left & (best > max(beyond, (beyond + np.quantile(best[left], 0.9)) / 2))
    if sure.sum() < MIN_PHOTOS // 2:
        return None
    logits = regions.logits(
        mine_samples(regions, start.logits, sure, sure | ~named).fit(regions, start.prior)
    )
    best = logits.max(axis=1)
    members = named & (
        best > max(np.quantile(best[~named], BEYOND_BACKGROUND), np.median(best[sure]) - REACH)
    )
    own = unit(regions.features[sure, logits[sure].argmax(axis=1), :-1]).mean(axis=0)
    return _Look(members, unit(own - centre))


def _related(look: _Look, earlier: _Look) -> bool:
    """A rider looks nothing like a horse, but comes in the same photos."""
    together = (look.members & earlier.members).sum() / min(
        look.members.sum(), earlier.members.sum()
    )
    return bool(look.direction @ earlier.direction > RELATED or together > TOGETHER)


def _telling_words(photos: Sequence[Photo], group: Bools, others: Bools) -> list[str]:
    def shares(chosen: Bools) -> dict[str, float]:
        texts = (" ".join(photos[k].texts) for k in np.flatnonzero(chosen).tolist())
        words = ({base_form(w, "NOUN") for w in split_words(t) if is_content(w)} for t in texts)
        counts = Counter(word for photo_words in words for word in photo_words)
        return {word: count / int(chosen.sum()) for word, count in counts.items()}

    own, rest = shares(group), shares(others)
    lead = {word: share - rest.get(word, 0) for word, share in own.items()}
    return sorted((word for word in lead if lead[word] > 0.05), key=lambda w: (-lead[w], w))[:4]
