"""The vocabulary's nouns as classifiers: what a region looks like, and what a name is akin to."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sightlore.common.arrays import Bools, Floats, Ints, spread
from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.regions import Features
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.text.vocabulary import related, usual_names

MOST_REGIONS = 400  # that a statistic is taken over
MOST_PHOTOS, REGIONS_A_PHOTO = 60, 24


@dataclass(frozen=True)
class Nouns:
    names: list[str]
    queries: Linear

    def logits(self, regions: Features) -> Floats:
        """(some of the regions, nouns)"""
        return regions[spread(np.arange(len(regions.matrix)), MOST_REGIONS)].logits(self.queries)

    def unrelated(self, name: str) -> Bools:
        return ~np.isin(np.arange(len(self.names)), list(related(name)))

    def nearest(self, regions: Features, least: float) -> str | None:
        """The one that the regions look like, if its median logit is above `least`."""
        medians = np.median(self.logits(regions), axis=0)
        return self.names[medians.argmax()] if medians.max() > least else None

    def look_alikes(self, name: str, regions: Features, count: int) -> Linear:
        """Those that score best on regions of `name`, and are not what it is."""
        means = np.where(self.unrelated(name), self.logits(regions).mean(axis=0), -np.inf)
        return self.queries[np.argsort(-means)[:count]]

    def present(self, table: RegionTable, photos: Ints, count: int) -> Ints:
        """The places of those that these photos show most."""
        rows = table.rows_of(spread(photos, MOST_PHOTOS), REGIONS_A_PHOTO)
        return np.argsort(-np.exp(table.features[rows].logits(self.queries)).sum(axis=0))[:count]

    def akin(self, name: str, encoder: Encoder) -> frozenset[int]:
        """The places of those related to `name`, or else of the one that it reads most like."""
        if own := related(name):
            return own
        return frozenset([int((encoder.queries([name])[0].weight @ self.queries.weight).argmax())])


@lru_cache(2)
def nouns_of(encoder: Encoder) -> Nouns:
    return Nouns(names := usual_names(), encoder.queries(names, quick=True))
