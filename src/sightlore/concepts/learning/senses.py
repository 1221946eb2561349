"""Splitting a word's search hits into unrelated senses, such as the cat and the car for jaguar."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from sightlore.arrays import Bools, Floats, unit
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.learning.grounding import ground
from sightlore.concepts.learning.presence import has_background
from sightlore.concepts.regions import Regions
from sightlore.concepts.sources import Photo
from sightlore.concepts.vocabulary.words import Term, base_form, is_content, split_words
from sightlore.errors import SightloreError
from sightlore.reporting import Reporter

# The cosine between two groups' mean looks. Halves of one VOC class reach 0.7 or more; nearly all
# pairs of classes stay under 0.45.
RELATED = 0.45
MIN_SHARE, MIN_PHOTOS = 0.12, 10
MAX_SENSES = 4


@dataclass(frozen=True)
class SenseGroup:
    members: Bools  # (photos,)
    words: list[str]


def find_senses(
    term: Term, photos: Sequence[Photo], regions: Regions, named: Bools, encoder: Encoder
) -> list[SenseGroup]:
    """Largest first, by the hits for the bare word. Empty if there is only one sense."""
    if not has_background(named):
        return []
    least = max(MIN_PHOTOS, MIN_SHARE * named.sum())
    centre = unit(regions.features[~named, :8, :-1]).mean(axis=(0, 1))
    looks = np.zeros((len(photos), len(centre)), np.float32)
    # A detector finds one sense or several. Those that it leaves are tried again by themselves.
    left = named.copy()
    with suppress(SightloreError):
        for _ in range(MAX_SENSES - 1):
            found = ground(term, regions, left, encoder, Reporter(quiet=True))
            shown = np.flatnonzero(found.shown & left)
            best = regions.logits(found.weights)[shown].argmax(axis=1)
            looks[shown] = unit(regions.features[shown, best, :-1]) - centre
            left[shown] = False
            if left.sum() < least or not len(shown):
                break
    groups = [group for group in _unrelated_groups(looks, named & ~left) if group.sum() >= least]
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


def _unrelated_groups(looks: Floats, chosen: Bools) -> list[Bools]:
    if chosen.sum() < 2 * MIN_PHOTOS:
        return []
    labels = np.zeros(len(looks), int)
    labels[chosen] = fcluster(linkage(looks[chosen], "ward"), MAX_SENSES, "maxclust")
    groups = [labels == label for label in np.unique(labels[chosen])]
    while len(groups) > 1:
        means = unit(np.array([looks[group].mean(axis=0) for group in groups]))
        alike = np.triu(means @ means.T, 1)
        first, second = divmod(int(alike.argmax()), len(groups))
        if alike[first, second] < RELATED:
            break
        groups[first] |= groups.pop(second)
    return groups


def _telling_words(photos: Sequence[Photo], group: Bools, others: Bools) -> list[str]:
    def shares(chosen: Bools) -> dict[str, float]:
        texts = (" ".join(photos[k].texts) for k in np.flatnonzero(chosen).tolist())
        words = ({base_form(w, "NOUN") for w in split_words(t) if is_content(w)} for t in texts)
        counts = Counter(word for photo_words in words for word in photo_words)
        return {word: count / int(chosen.sum()) for word, count in counts.items()}

    own, rest = shares(group), shares(others)
    lead = {word: share - rest.get(word, 0) for word, share in own.items()}
    return sorted((word for word in lead if lead[word] > 0.05), key=lambda w: (-lead[w], w))[:4]
