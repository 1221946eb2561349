"""Splitting a word's search hits into unrelated senses, such as the cat and the car for jaguar."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Bools, Floats, unit
from sightlore.common.errors import SightloreError
from sightlore.concepts.features.scales import Scales
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.records import Photo
from sightlore.concepts.text.words import Term, base_form, is_content, split_words
from sightlore.concepts.training.discovery import discover
from sightlore.concepts.training.latent import Initialisation, mine_samples
from sightlore.concepts.training.presence import has_background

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
class _Cluster:
    members: Bools  # the named photos that have it
    direction: Floats


def find_senses(
    term: Term, photos: Sequence[Photo], table: RegionTable, named: Bools, scales: Scales
) -> list[SenseGroup]:
    """Largest first, by the hits for the bare word. Empty if there is only one sense."""
    if not has_background(named):
        return []
    least = max(MIN_PHOTOS, MIN_SHARE * named.sum())
    centre = table.features[table.rows_of(np.flatnonzero(~named), 8)].appearance.mean(axis=0)
    clusters: list[_Cluster] = []
    groups: list[Bools] = []
    left = named.copy()
    # Take the cluster that best explains the hits, then the one that best explains the rest.
    for _ in range(MAX_SENSES):
        if left.sum() < least:
            break
        # Guesses come best first. A later one that reaches further is blurry, and spans senses.
        widened = (_widen(s, table, left, named, centre) for s in discover(table, left, scales))
        cluster = next((w for w in widened if w and (w.members & left).sum() >= least), None)
        if cluster is None:
            break
        new = cluster.members & left
        left &= ~new
        related = next(
            (k for k, earlier in enumerate(clusters) if _related(cluster, earlier, scales)), None
        )
        if related is None:
            clusters.append(cluster)
            groups.append(new)
        else:
            groups[related] |= new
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
    start: Initialisation, table: RegionTable, left: Bools, named: Bools, centre: Floats
) -> _Cluster | None:
    """Train on a guess's surest photos only: on all, one classifier learns every sense."""
    best = table.max_by_photo(start.logits)
    beyond = np.quantile(best[~named & start.scored], BEYOND_BACKGROUND)
    sure = left & (best > max(beyond, (beyond + np.quantile(best[left], 0.9)) / 2))
    if sure.sum() < MIN_PHOTOS // 2:
        return None
    samples = mine_samples(table, start.logits, sure, sure | ~named)
    logits = table.logits(samples.fit(table, start.regulariser))
    best = table.max_by_photo(logits)
    members = named & (
        best > max(np.quantile(best[~named], BEYOND_BACKGROUND), np.median(best[sure]) - REACH)
    )
    own = table.features[table.argmax_by_photo(logits)[sure]].appearance.mean(axis=0)
    return _Cluster(members, unit(own - centre))


def _related(cluster: _Cluster, earlier: _Cluster, scales: Scales) -> bool:
    """A rider looks nothing like a horse, but comes in the same photos."""
    together = (cluster.members & earlier.members).sum() / min(
        cluster.members.sum(), earlier.members.sum()
    )
    return bool(
        cluster.direction @ earlier.direction > scales.same_kind_cosine or together > TOGETHER
    )


def _telling_words(photos: Sequence[Photo], group: Bools, others: Bools) -> list[str]:
    def shares(chosen: Bools) -> dict[str, float]:
        texts = (" ".join(photos[k].texts) for k in np.flatnonzero(chosen).tolist())
        words = ({base_form(w, "NOUN") for w in split_words(t) if is_content(w)} for t in texts)
        counts = Counter(word for photo_words in words for word in photo_words)
        return {word: count / int(chosen.sum()) for word, count in counts.items()}

    own, rest = shares(group), shares(others)
    lead = {word: share - rest.get(word, 0) for word, share in own.items()}
    return sorted((word for word in lead if lead[word] > 0.05), key=lambda w: (-lead[w], w))[:4]
