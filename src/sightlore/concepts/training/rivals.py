"""Other nouns that a concept's regions must not look like."""

import numpy as np

from sightlore.common.arrays import spread
from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.text.parts import parts_of
from sightlore.concepts.text.vocabulary import group_mates, related
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.instances import Instances
from sightlore.concepts.training.nouns import nouns_of

COMPANIONS, LOOK_ALIKES = 20, 40
# A noun that fits more than this share of the concept's own boxes is something like a synonym.
MOST_FITTED = 0.05
MOST_MISTAKEN = 0.2  # and so is a look-alike that fits this share
ENOUGH_OTHERS = 0.5  # photos of look-alikes, for each of the concept's
MOST_PHOTOS = 300


def find_vetoes(table: RegionTable, instances: Instances, noun: str, encoder: Encoder) -> Linear:
    """Above zero, a region looks like a part or a companion of the `noun`, not a whole."""
    nouns, margin = nouns_of(encoder), encoder.scales.text.companion_margin
    present = nouns.present(table, np.unique(instances.photos), COMPANIONS)
    present = present[~np.isin(present, list(group_mates(noun)))]  # those may be its own faint ones
    rivals = encoder.queries([*parts_of(noun), *(nouns.names[k] for k in present)], quick=True)
    vetoes = _leads(rivals, noun, encoder).shifted(-margin)
    fitted = (instances.features.logits(vetoes) > -margin).mean(axis=0)
    return vetoes[fitted < MOST_FITTED]


def find_look_alikes(
    table: RegionTable, instances: Instances, noun: str, term: Term, encoder: Encoder
) -> Linear | None:
    """Above zero, a region looks about as much like another thing of its group as like the `noun`.

    A collection of dogs and people cannot teach that a cow is no dog, but the words can. One
    that has other animals teaches it better, and gets none."""
    nouns, scales = nouns_of(encoder), encoder.scales.text
    if len(related(term.noun)) > 1:  # a group, such as "vehicle", has no one noun to compare with
        return None
    if not len(mates := np.array(sorted(group_mates(noun)), int)):
        return None
    own = np.unique(instances.photos)
    others = np.setdiff1d(np.arange(table.photo_count), own)
    if len(others):
        sample = table.select(spread(others, MOST_PHOTOS))
        shown = sample.max_by_photo(sample.logits(nouns.queries[mates]).max(axis=1)) > scales.likely
        if shown.mean() * len(others) >= ENOUGH_OTHERS * len(own):
            return None
    features = instances.features
    nearest = np.argsort(-nouns.logits(features)[:, mates].mean(axis=0))[:LOOK_ALIKES]
    leads = _leads(nouns.queries[mates[nearest]], noun, encoder).shifted(scales.look_alike_margin)
    return leads[(features.logits(leads) > 0).mean(axis=0) < MOST_MISTAKEN]


def _leads(rivals: Linear, noun: str, encoder: Encoder) -> Linear:
    return rivals - encoder.queries([noun], quick=True)
