"""Other nouns that a concept's regions must not look like."""

import numpy as np

from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.text.parts import parts_of
from sightlore.concepts.text.vocabulary import related
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.instances import Instances
from sightlore.concepts.training.nouns import nouns_of

COMPANIONS, LOOK_ALIKES = 40, 40
# A noun that fits more than this share of the concept's own boxes is something like a synonym.
MOST_FITTED_BY_COMPANION, MOST_FITTED_BY_LOOK_ALIKE = 0.05, 0.2


def find_vetoes(table: RegionTable, instances: Instances, noun: str, encoder: Encoder) -> Linear:
    """Above zero, a region looks like a part or a companion of the `noun`, not a whole."""
    nouns, margin = nouns_of(encoder), encoder.scales.text.companion_margin
    present = nouns.present(table, np.unique(instances.photos), COMPANIONS)
    rivals = encoder.queries([*parts_of(noun), *(nouns.names[k] for k in present)], quick=True)
    vetoes = _leads(rivals, noun, encoder).shifted(-margin)
    fitted = (instances.features.logits(vetoes) > -margin).mean(axis=0)
    return vetoes[fitted < MOST_FITTED_BY_COMPANION]


def find_look_alikes(
    instances: Instances, noun: str, term: Term, encoder: Encoder
) -> Linear | None:
    """Above zero, a region looks about as much like another thing as like the `noun`.

    A collection of dogs and people cannot teach that a cow is no dog, but the words can."""
    if len(related(term.noun)) > 1:  # a group, such as "vehicle", has no one noun to compare with
        return None
    rivals = nouns_of(encoder).look_alikes(noun, instances.features, LOOK_ALIKES)
    leads = _leads(rivals, noun, encoder).shifted(encoder.scales.text.look_alike_margin)
    return leads[(instances.features.logits(leads) > 0).mean(axis=0) < MOST_FITTED_BY_LOOK_ALIKE]


def _leads(rivals: Linear, noun: str, encoder: Encoder) -> Linear:
    return rivals - encoder.queries([noun], quick=True)
