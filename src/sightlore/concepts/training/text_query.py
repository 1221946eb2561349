"""What the text encoder alone makes of a concept's name."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Bools, Floats
from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.regions import Features, per_feature
from sightlore.concepts.features.scales import Scales, TextScales
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.text.general import EVERYDAY_NOUNS
from sightlore.concepts.text.words import Term, lemmas, split_words
from sightlore.concepts.training.hard_negatives import find_reflections
from sightlore.concepts.training.latent import Initialisation
from sightlore.concepts.training.samples import Regulariser

SURE_PHOTOS = 3
# Past this many photos the penalty grows with them: more would teach only the folder's own bias.
ENOUGH_PHOTOS = 80


def zero_shot_classifier(query: Linear, scales: TextScales) -> Linear:
    less_objectness = per_feature(len(query.weight), objectness=scales.objectness_weight)
    return query + Linear(less_objectness, np.array(scales.bias))


def is_known(best: Floats, scales: TextScales) -> bool:
    """`best` is a word's highest logit in each photo that names it."""
    return bool(np.quantile(best, 0.6) > scales.known)


@dataclass(frozen=True)
class TextQuery:
    query: Linear  # as the encoder gives it
    rivals: Linear  # the everyday nouns
    classifier: Linear
    logits: Floats  # (rows,)
    best_logits: Floats  # (photos,)
    best_features: Features  # (photos,), of the regions that have those logits
    in_dictionary: bool
    scales: Scales

    @classmethod
    def of(cls, term: Term, table: RegionTable, encoder: Encoder) -> "TextQuery":
        query, scales = encoder.queries([term.noun])[0], encoder.scales
        others = [noun for noun in EVERYDAY_NOUNS if noun not in term.noun.split()]
        classifier = zero_shot_classifier(query, scales.text)
        best = table.argmax_by_photo(logits := table.logits(classifier))
        rivals = encoder.queries(others, quick=True)
        in_dictionary = any(map(lemmas, split_words(term.noun)))
        return cls(
            query,
            rivals,
            classifier,
            logits,
            logits[best],
            table.features[best],
            in_dictionary,
            scales,
        )

    def zero_shot_photos(self) -> Bools:
        """Those that probably show it, by the word alone."""
        own, scales = self.best_logits, self.scales.text
        # A made-up word scores fairly well on whatever it is spelled like.
        if not self.in_dictionary and (own > scales.sure).sum() < SURE_PHOTOS:
            return np.zeros(len(own), bool)
        # Airplanes score fairly well as "helicopter", but far better as an everyday noun.
        rival = self.best_features.logits(self.rivals).max(axis=1)
        likely = (own > scales.likely) & (own > rival - scales.rival_margin)
        return np.asarray((own > scales.sure) | likely)

    def initialisation(self, named: Bools) -> Initialisation:
        margin = self.scales.text.synonym_margin
        reflections = find_reflections(self.query, self.rivals, self.best_features[named], margin)
        l2 = self.scales.l2_from_text * max(1, float(named.sum()) / ENOUGH_PHOTOS)
        regulariser = Regulariser.toward(self.classifier, l2, self.scales, reflections)
        return Initialisation(regulariser, self.logits, np.ones(len(named), bool))
