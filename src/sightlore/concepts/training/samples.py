"""Regions with targets, and what a classifier of them is held to."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Floats, Ints
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.regions import per_feature
from sightlore.concepts.features.scales import Scales
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.training.hard_negatives import reflect
from sightlore.concepts.training.logistic import Prior, fit_logistic

REFLECTED_WEIGHT = 10.0  # of all the reflections, as a multiple of the positives' weight


@dataclass(frozen=True)
class Regulariser:
    prior: Prior
    reflections: Floats | None = None  # see `hard_negatives`

    @classmethod
    def toward(
        cls, classifier: Linear, l2: float, scales: Scales, reflections: Floats | None = None
    ) -> "Regulariser":
        penalties = per_feature(
            len(classifier.weight),
            embedding=l2,
            offset=scales.l2_offset,
            objectness=scales.l2_objectness,
        )
        return cls(Prior(classifier, penalties), reflections)

    @classmethod
    def toward_objectness(cls, width: int, scales: Scales) -> "Regulariser":
        any_object = Linear(per_feature(width, objectness=1), np.zeros(()))
        return cls.toward(any_object, scales.l2_from_scratch, scales)

    def centred_on(self, classifier: Linear) -> "Regulariser":
        return Regulariser(Prior(classifier, self.prior.penalties), self.reflections)


@dataclass(frozen=True)
class Samples:
    rows: Ints  # of a `RegionTable`
    targets: Floats
    weights: Floats

    def fit(self, table: RegionTable, regulariser: Regulariser) -> Linear:
        inputs, targets, weights = table.features[self.rows].matrix, self.targets, self.weights
        planes = regulariser.reflections
        if planes is not None and len(planes) and (targets > 0.5).any():
            negatives = reflect(inputs[targets > 0.5], planes)
            each = REFLECTED_WEIGHT * (weights @ targets) / len(negatives)
            inputs = np.vstack([inputs, negatives])
            targets = np.append(targets, np.zeros(len(negatives), np.float32))
            weights = np.append(weights, np.full(len(negatives), each, np.float32))
        return fit_logistic(inputs, targets, weights, regulariser.prior)

    def take(self, chosen: Ints) -> "Samples":
        return Samples(self.rows[chosen], self.targets[chosen], self.weights[chosen])

    def joined(self, other: "Samples") -> "Samples":
        return Samples(*map(np.append, vars(self).values(), vars(other).values()))
