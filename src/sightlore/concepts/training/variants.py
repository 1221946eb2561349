"""From visual phrases to variants, each with its own boxes and a classifier that names them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from sightlore.common.arrays import Bools, Floats, sigmoid
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.records import DroppedPhrase
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.instances import Instances
from sightlore.concepts.training.merging import cover, lookalike_edges, overlap_edges
from sightlore.concepts.training.pruning import VisualPhrase


@dataclass(frozen=True)
class PhraseGroup:
    phrases: list[str]  # the commonest first; it names the variant
    members: Bools  # (the concept's photos,)
    period: str | None = None


@dataclass(frozen=True)
class TrainedVariant:
    group: PhraseGroup
    instances: Instances  # its box in each of its photos, the most typical first
    classifier: Linear | None  # the logit that a caption would use its phrases; none if plain


def merge_lookalikes(
    visual: Sequence[VisualPhrase], budget: int, earlier: Sequence[str] = ()
) -> tuple[list[PhraseGroup], list[DroppedPhrase]]:
    """The `earlier` variants keep their places and their names."""
    if not visual:
        return [], []
    members = np.stack([phrase.members for phrase in visual], axis=1)
    if all(phrase.zero_shot for phrase in visual):  # the second encoder has told the rest apart
        edges = overlap_edges(members)
    else:
        edges = lookalike_edges(np.stack([phrase.scores for phrase in visual], axis=1), members)
    counts = members.sum(axis=0)
    quality = np.array([phrase.quality for phrase in visual]) ** 2 * np.sqrt(counts)
    places = {phrase.text: k for k, phrase in enumerate(visual)}
    first = [places[name] for name in earlier if name in places]
    covered = cover(quality, edges, budget, first)
    groups = [
        PhraseGroup(
            [visual[k].text for k in sorted(group, key=lambda k: (k not in first, -counts[k]))],
            members[:, group].max(axis=1),
        )
        for group in covered
    ]
    left_out = sorted(set(range(len(visual))).difference(*covered))
    reason = f"beyond the budget: visual, but {budget} other variants cover more"
    return groups, [DroppedPhrase(visual[k].text, reason) for k in left_out]


def plain_variant(term: Term, instances: Instances) -> TrainedVariant:
    """Every photo of the concept, under its own name."""
    best = instances.best[np.argsort(-instances.scores[instances.best])]
    return TrainedVariant(
        PhraseGroup([term.name], np.ones(len(best), bool)), instances.take(best), None
    )


def train_variants(groups: Sequence[PhraseGroup], instances: Instances) -> list[TrainedVariant]:
    if not groups:
        return []
    ridge, in_context, variants = instances.ridge, instances.in_context, []
    labels = np.stack([group.members for group in groups], axis=1).astype(np.float32)
    classifiers, held_out = ridge.classifiers(labels), ridge.held_out(labels)
    for k, group in enumerate(groups):
        slope, offset = _calibrate(held_out[:, k], group.members)
        classifier = (slope * classifiers[k]).shifted(offset)
        # The ridge knows each photo's best box. Of two dogs there, a variant takes its own.
        merit = np.log(sigmoid(classifier(in_context) / 2) * instances.scores + 1e-12)
        own = instances.best_of_each_photo(merit)[group.members]
        own = own[np.argsort(-merit[own], kind="stable")]
        variants.append(TrainedVariant(group, instances.take(own), classifier))
    return variants


def _calibrate(scores: Floats, members: Bools) -> tuple[float, float]:
    """Platt scaling. Its soft targets keep the slope finite when the scores separate perfectly."""
    spread = max(float(scores.std()), 1e-6)
    inputs = np.stack([scores / spread, np.ones(len(scores))], axis=1)
    targets = np.where(members, 1 - 1 / (members.sum() + 2), 1 / ((~members).sum() + 2))

    def loss(line: Floats) -> tuple[float, Floats]:
        logits = inputs @ line
        value = (np.logaddexp(0, logits) - targets * logits).sum()
        return float(value), (sigmoid(logits) - targets) @ inputs

    slope, offset = minimize(loss, np.zeros(2), jac=True, method="L-BFGS-B").x
    return float(slope) / spread, float(offset)
