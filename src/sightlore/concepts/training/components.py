"""A variant's components: clusters of its boxes, each trained into a detector of its own."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from sightlore.common.arrays import Bools, Floats, Ints, unit
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.training.grounding import Grounding
from sightlore.concepts.training.latent import Samples, mine_samples
from sightlore.concepts.training.logistic import Prior
from sightlore.concepts.training.merging import cover, lookalike_edges
from sightlore.concepts.training.ranking import average_precision

MAX_COMPONENTS = 6
MIN_TRAINING, MIN_VALIDATION = 8, 4  # boxes, as in the paper
MAX_CLUSTERED = 600
MIN_PRECISION = 0.5  # a cluster of wrong boxes cannot be told from the hardest background
NEGATIVES = 600
VALIDATION_NEGATIVES = 200


@dataclass(frozen=True)
class Background:
    """What all of a concept's components are trained against."""

    training: Samples
    validation: Floats  # (regions, features)
    prior: Prior

    @classmethod
    def of(cls, regions: Regions, grounding: Grounding) -> "Background":
        logits = regions.logits(grounding.weights)
        examples = mine_samples(regions, logits, grounding.named)
        hardness = np.where(
            examples.targets < 0.1, logits[examples.photos, examples.regions], -np.inf
        )
        count = min(NEGATIVES + VALIDATION_NEGATIVES, int(np.isfinite(hardness).sum()))
        hardest = np.argsort(-hardness)[:count]
        held = examples.take(hardest[::4])
        return cls(
            examples.take(np.delete(hardest, slice(None, None, 4))),
            regions.features[held.photos, held.regions],
            replace(grounding.prior, weights=grounding.weights),
        )


def learn_components(
    regions: Regions, photos: Ints, boxes: Ints, background: Background
) -> list[Floats]:
    """`boxes` are the variant's regions in its `photos`. Returns each component's weights."""
    photos, boxes = photos[:MAX_CLUSTERED], boxes[:MAX_CLUSTERED]
    features = regions.features[photos, boxes]
    held = np.zeros(len(photos), bool)
    clusters = _cluster(features)
    for cluster in clusters:
        held[np.flatnonzero(cluster)[::3]] = True

    def fit(chosen: Bools) -> Floats:
        return _train(regions, photos[chosen], boxes[chosen], background)

    kept, quality, scores = [], [], []
    for cluster in clusters:
        weights = fit(cluster & ~held)[:-1]
        ranked = np.vstack([features[cluster & held], background.validation]) @ weights
        precision = float(
            average_precision(ranked, np.arange(len(ranked)) < (cluster & held).sum())
        )
        if precision >= MIN_PRECISION:
            kept.append(cluster)
            quality.append(precision)
            scores.append(features[held] @ (weights - background.prior.weights[:-1]))
    if not kept:
        return []
    members = np.stack(kept, axis=1)
    edges = lookalike_edges(np.stack(scores, axis=1), members[held])
    groups = cover(np.array(quality), edges, MAX_COMPONENTS)
    return [fit(members[:, group].max(axis=1)) for group in groups]


def _cluster(features: Floats) -> list[Bools]:
    smallest = MIN_TRAINING + MIN_VALIDATION
    if len(features) < smallest:
        return []
    count = int(np.clip(len(features) // (2 * smallest), 1, MAX_COMPONENTS))
    labels = fcluster(linkage(unit(features[:, :-1]), "ward"), count, "maxclust")
    return [labels == label for label in np.unique(labels) if (labels == label).sum() >= smallest]


def _train(regions: Regions, photos: Ints, boxes: Ints, background: Background) -> Floats:
    """Fit, let each photo choose its box again, and refit if any has moved."""

    def fit(chosen: Ints) -> Floats:
        ones = np.ones(len(photos), np.float32)
        return (
            Samples(photos, chosen, ones, ones)
            .joined(background.training)
            .fit(regions, background.prior)
        )

    weights = fit(boxes)
    moved = regions[photos].logits(weights).argmax(axis=1)
    return weights if (moved == boxes).all() else fit(moved)
