"""What the text encoder alone makes of a concept's name."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sightlore.common.arrays import Bools, Floats
from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.regions import Features, per_feature
from sightlore.concepts.features.scales import Scales, TextScales
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.text.vocabulary import is_listed
from sightlore.concepts.text.words import Term, lemmas, split_words
from sightlore.concepts.training.hard_negatives import find_reflections
from sightlore.concepts.training.latent import Initialisation
from sightlore.concepts.training.nouns import Nouns, nouns_of
from sightlore.concepts.training.samples import Regulariser

SURE_PHOTOS = 3
# Past this many photos the penalty grows with them: more would teach only the folder's own bias.
ENOUGH_PHOTOS = 80
REFLECTED_NOUNS = 400
# In logits. A synonym scores within the first of its noun; a kind, up to the second under a word.
SYNONYM_GAP, FAINT_KIND = 0.6, 1.0
BELOW_THE_BEST = 1.1  # a box is as often right as wrong this far under a usual photo's best


def usual_middle(best: Floats) -> float:
    """The logit of even odds, from the best logit in each photo that shows a concept."""
    return float(np.median(best)) - BELOW_THE_BEST


def zero_shot_classifier(query: Linear, scales: TextScales) -> Linear:
    less_objectness = per_feature(len(query.weight), objectness=scales.objectness_weight)
    return query + Linear(less_objectness, np.array(scales.bias))


def is_known(best: Floats, scales: TextScales) -> bool:
    """`best` is a word's highest logit in each photo that names it."""
    return bool(np.quantile(best, 0.6) > scales.known)


@dataclass(frozen=True)
class TextQuery:
    name: str
    query: Linear  # as the encoder gives it
    classifier: Linear
    logits: Floats  # (rows,)
    best_logits: Floats  # (photos,)
    best_features: Features  # (photos,), of the regions that have those logits
    nouns: Nouns
    scales: Scales

    @classmethod
    def of(cls, term: Term, table: RegionTable, encoder: Encoder) -> "TextQuery":
        query, scales = encoder.queries([term.noun])[0], encoder.scales
        classifier = zero_shot_classifier(query, scales.text)
        best = table.argmax_by_photo(logits := table.logits(classifier))
        features, nouns = table.features[best], nouns_of(encoder)
        return cls(term.noun, query, classifier, logits, logits[best], features, nouns, scales)

    @cached_property
    def candidates(self) -> Bools:
        """The photos in which the word scores well, whatever else might score better."""
        own, scales = self.best_logits, self.scales.text
        # A made-up word scores fairly well on whatever it is spelled like.
        real = is_listed(self.name) or any(map(lemmas, split_words(self.name)))
        return np.asarray(
            (own > scales.likely) & (real or (own > scales.sure).sum() >= SURE_PHOTOS)
        )

    @cached_property
    def leads(self) -> Floats:
        """(photos,): by how much the word beats every other noun, in each of the `candidates`."""
        leads = np.full(len(self.candidates), -np.inf)
        leads[self.candidates] = self.leads_on(self.best_features[self.candidates])
        return leads

    def leads_on(self, regions: Features) -> Floats:
        others = regions.logits(self.nouns.queries[self._others])
        return np.asarray(regions.logits(self.query) - others.max(axis=1))

    def zero_shot_photos(self, fewest: int) -> Bools:
        """Those that probably show it. None do if a few lucky ones are all that it wins."""
        leads, margin = self.leads[self.candidates], self.scales.text.rival_margin
        wins = 2 * (leads > 0).sum() > len(leads) or (leads > 2 * margin).sum() >= fewest
        return np.asarray((self.leads > -margin) & wins)

    def looks_like(self) -> str | None:
        """The noun that beats it most often in the `candidates`."""
        beaten = self.best_features[self.candidates & (self.leads <= 0)]
        logits = np.where(self._others, self.nouns.logits(beaten), -np.inf)
        return (
            self.nouns.names[np.bincount(logits.argmax(axis=1)).argmax()] if len(logits) else None
        )

    def wider_noun(self, photos: Bools) -> str | None:
        """One that fits the word's regions clearly better, as "dog" does those of "poodle"."""
        noun, gap = self._nearest(photos)
        return noun if gap > SYNONYM_GAP else None

    def usual_middle(self, photos: Bools) -> float:
        return usual_middle(self.best_logits[photos])

    def initialisation(self, named: Bools) -> Initialisation:
        margin, positives = self.scales.text.synonym_margin, self.best_features[named]
        rivals = self.nouns.look_alikes(self.name, positives, REFLECTED_NOUNS)
        reflections = find_reflections(self.query, rivals, positives, margin)
        l2 = self.scales.l2_from_text * max(1, float(named.sum()) / ENOUGH_PHOTOS)
        regulariser = Regulariser.toward(self.classifier, l2, self.scales, reflections)
        return Initialisation(regulariser, self.logits, np.ones(len(named), bool))

    @cached_property
    def _others(self) -> Bools:
        """The nouns that are not the word's own. One that scores just as it does is a synonym."""
        noun, gap = (None, 0) if is_listed(self.name) else self._nearest(self.candidates)
        return self.nouns.unrelated(noun if noun and gap <= SYNONYM_GAP else self.name)

    def _nearest(self, photos: Bools) -> tuple[str | None, float]:
        """The noun that the word's regions look like, and by how much it outscores the word."""
        if not (photos.any() and is_known(self.best_logits[photos] + FAINT_KIND, self.scales.text)):
            return None, 0
        regions = self.best_features[photos]
        if not (noun := self.nouns.nearest(regions, self.scales.text.similar_noun)):
            return None, 0
        gaps = regions.logits(self.nouns.queries[self.nouns.names.index(noun)] - self.query)
        return noun, float(np.median(gaps))
