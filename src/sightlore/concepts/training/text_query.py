"""What the text encoder alone makes of a concept's name."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Bools, Floats
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.text.general import EVERYDAY_NOUNS
from sightlore.concepts.text.words import Term, lemmas, split_words
from sightlore.concepts.training.hard_negatives import find_mirrors
from sightlore.concepts.training.latent import Start
from sightlore.concepts.training.logistic import FIRM_PULL, Prior

# A word's logit rises for any clear object. Taking some of that away, with a bias that keeps the
# level, sorts boxes better.
LESS_OBJECTNESS = (-0.25, -0.6)
KNOWN_LOGIT = -2.0  # in named photos, words that the encoder does not know stay below this
SEEN_LOGIT = -1.4
SURE_LOGIT = -0.3
SURE_PHOTOS = 3
RIVAL_MARGIN = 0.7
# Past this many photos the pull grows with them: more would teach only the folder's own bias.
ENOUGH_PHOTOS = 80


def word_weights(query: Floats) -> Floats:
    weights = query.copy()
    weights[-2:] += LESS_OBJECTNESS
    return weights


@dataclass(frozen=True)
class Word:
    query: Floats  # (features + 1,), as the encoder gives it
    rivals: Floats  # (features + 1, everyday nouns)
    weights: Floats
    logits: Floats  # (photos, regions)
    best: Floats  # (photos, features), of the region that it likes best
    in_dictionary: bool

    @classmethod
    def look_up(cls, term: Term, regions: Regions, encoder: Encoder) -> "Word":
        query = encoder.queries([term.noun])[:, 0]
        others = [noun for noun in EVERYDAY_NOUNS if noun not in term.noun.split()]
        weights = word_weights(query)
        logits = regions.logits(weights)
        best = regions.features[np.arange(len(regions)), logits.argmax(axis=1)]
        rivals = encoder.queries(others, quick=True)
        in_dictionary = any(map(lemmas, split_words(term.noun)))
        return cls(query, rivals, weights, logits, best, in_dictionary)

    @property
    def seen(self) -> Bools:
        """The photos that probably show it, by their look."""
        # Airplanes score fairly well as "helicopter", but far better as an everyday noun.
        own = self.logits.max(axis=1)
        rival = (self.best @ self.rivals[:-1] + self.rivals[-1]).max(axis=1)
        # A made-up word scores fairly well on whatever it is spelled like.
        if not self.in_dictionary and (own > SURE_LOGIT).sum() < SURE_PHOTOS:
            return np.zeros(len(own), bool)
        return np.asarray((own > SURE_LOGIT) | ((own > SEEN_LOGIT) & (own > rival - RIVAL_MARGIN)))

    def is_known(self, named: Bools) -> bool:
        return bool(np.quantile(self.logits[named].max(axis=1), 0.6) > KNOWN_LOGIT)

    def start(self, named: Bools) -> Start:
        mirrors = find_mirrors(self.query, self.rivals, self.best[named])
        pull = FIRM_PULL * max(1, float(named.sum()) / ENOUGH_PHOTOS)
        return Start(Prior(self.weights, pull, mirrors), self.logits, np.ones(len(named), bool))
