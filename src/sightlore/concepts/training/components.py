"""A variant's components: clusters of its boxes, each trained into a classifier of its own."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from sightlore.common.arrays import Bools, Ints
from sightlore.common.boxes import nms
from sightlore.concepts.detection.detector import blend
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.regions import Features
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.training.grounding import Grounding
from sightlore.concepts.training.latent import FOLDS, contenders, mine_samples
from sightlore.concepts.training.merging import cover, lookalike_edges
from sightlore.concepts.training.presence import has_background
from sightlore.concepts.training.ranking import average_precision
from sightlore.concepts.training.samples import Regulariser, Samples

MAX_COMPONENTS = 6
MIN_TRAINING, MIN_VALIDATION = 8, 4  # boxes, as in the paper
MAX_CLUSTERED = 600
MIN_PRECISION = 0.5  # a cluster of wrong boxes cannot be told from the hardest background
LEAST_GAIN = 0.02  # as a share of the objects found
FALSE_ALARM_RATES = (0.01, 0.02, 0.04, 0.08)
DISTINCT_IOU = 0.2
NEGATIVES = 600
VALIDATION_NEGATIVES = 200


@dataclass(frozen=True)
class Background:
    """What all of a concept's components are trained against."""

    training: Samples
    validation: Ints  # rows
    regulariser: Regulariser

    @classmethod
    def of(cls, table: RegionTable, grounding: Grounding) -> "Background":
        samples = mine_samples(table, table.logits(grounding.classifier), grounding.named)
        return cls.among(table, samples, grounding.classifier, grounding.regulariser)

    @classmethod
    def among(
        cls, table: RegionTable, samples: Samples, whole: Linear, regulariser: Regulariser
    ) -> "Background":
        hardness = np.where(
            samples.targets < 0.1, table.features[samples.rows].logits(whole), -np.inf
        )
        count = min(NEGATIVES + VALIDATION_NEGATIVES, int(np.isfinite(hardness).sum()))
        hardest = np.argsort(-hardness)[:count]
        return cls(
            samples.take(np.delete(hardest, slice(None, None, 4))),
            samples.rows[hardest[::4]],
            regulariser.centred_on(whole),
        )


def components_help(table: RegionTable, grounding: Grounding, rows: Ints) -> bool:
    """Whether they find more objects than one classifier does, at as many false alarms, in photos
    that neither was trained on. `rows` are the concept's regions, one a photo."""
    named = grounding.named
    if len(rows) < 3 * (MIN_TRAINING + MIN_VALIDATION) or not has_background(named):
        return False
    folds = np.where(named, named.cumsum(), (~named).cumsum()) % FOLDS
    logits = table.logits(grounding.classifier)
    samples, gains = mine_samples(table, logits, named), []
    contending = table.take(contenders(table, logits))
    for held in (folds == fold for fold in range(FOLDS)):
        seen = samples.take(np.flatnonzero(~held[table.photos[samples.rows]]))
        whole = seen.fit(table, grounding.regulariser)
        background = Background.among(table, seen, whole, grounding.regulariser)
        own = learn_components(table, rows[~held[table.photos[rows]]], background)
        others = contending.select(np.flatnonzero(held))
        plain, blended = (
            _objects_found(others, blend(Linear.stack([whole, *each])), named[held])
            for each in ([], own)
        )
        gains.append(blended / max(plain, 1) - 1)
        if gains[-1] < -LEAST_GAIN:
            return False
    return bool(np.mean(gains) >= LEAST_GAIN)


def _objects_found(table: RegionTable, classifiers: Linear, named: Bools) -> float:
    """In the named photos, on average over bars that a few of the other photos pass."""
    logits = table.logits(classifiers).max(axis=1)
    bars = np.quantile(table.max_by_photo(logits)[~named], 1 - np.array(FALSE_ALARM_RATES))
    rows = np.flatnonzero(named[table.photos] & (logits > bars.min()))
    apart = table.boxes[rows] + 2 * table.photos[rows, None]
    distinct = logits[rows][nms(apart, logits[rows], DISTINCT_IOU)]
    return float((distinct[:, None] > bars).sum(axis=0).mean())


def learn_components(table: RegionTable, rows: Ints, background: Background) -> list[Linear]:
    """`rows` are the variant's regions, one a photo."""
    rows = rows[:MAX_CLUSTERED]
    features, held = table.features[rows], np.zeros(len(rows), bool)
    clusters = _cluster(features)
    for cluster in clusters:
        held[np.flatnonzero(cluster)[::3]] = True

    kept, quality, scores = [], [], []
    for cluster in clusters:
        classifier = _train(table, rows[cluster & ~held], background)
        own = rows[cluster & held]
        ranked = table.features[np.append(own, background.validation)].logits(classifier)
        precision = float(average_precision(ranked, np.arange(len(ranked)) < len(own)))
        if precision >= MIN_PRECISION:
            kept.append(cluster)
            quality.append(precision)
            scores.append(
                features[held].logits(classifier - background.regulariser.prior.classifier)
            )
    if not kept:
        return []
    members = np.stack(kept, axis=1)
    edges = lookalike_edges(np.stack(scores, axis=1), members[held])
    groups = cover(np.array(quality), edges, MAX_COMPONENTS)
    return [_train(table, rows[members[:, group].max(axis=1)], background) for group in groups]


def _cluster(features: Features) -> list[Bools]:
    smallest, appearance = MIN_TRAINING + MIN_VALIDATION, features.appearance
    if len(appearance) < smallest:
        return []
    count = int(np.clip(len(appearance) // (2 * smallest), 1, MAX_COMPONENTS))
    labels = fcluster(linkage(appearance, "ward"), count, "maxclust")
    return [labels == label for label in np.unique(labels) if (labels == label).sum() >= smallest]


def _train(table: RegionTable, rows: Ints, background: Background) -> Linear:
    """Fit, let each photo choose its box again, and refit if any has moved."""

    def fit(chosen: Ints) -> Linear:
        ones = np.ones(len(chosen), np.float32)
        samples = Samples(chosen, ones, ones).joined(background.training)
        return samples.fit(table, background.regulariser)

    classifier, photos = fit(rows), table.photos[rows]
    own = table.select(photos)
    moved = table.rows_of(photos)[own.argmax_by_photo(own.logits(classifier))]
    return classifier if (moved == rows).all() else fit(moved)
