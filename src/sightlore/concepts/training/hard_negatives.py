"""Made-up negatives for things that the folder lacks.

Trained against photos of people only, "dog" drifts toward "any animal". Reflecting a dog's features
in the plane between the words "dog" and "cow" gives that same photo as if it held a cow.
"""

import numpy as np

from sightlore.common.arrays import Floats, unit
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.regions import Features

HARD_NEGATIVES = 600


def find_reflections(word: Linear, rivals: Linear, positives: Features, margin: float) -> Floats:
    """The planes' normals (planes, features), for the rivals that cost the word `margin` logits."""
    normals = unit(word.weight - rivals.weight.T)
    drops = 2 * (positives.matrix @ normals.T) * (normals @ word.weight)
    return normals[np.median(drops, axis=0) > margin]


def reflect(positives: Floats, reflections: Floats) -> Floats:
    rng = np.random.default_rng(0)
    originals, normals = (rng.choice(each, HARD_NEGATIVES) for each in (positives, reflections))
    return np.asarray(originals - 2 * (originals * normals).sum(axis=1, keepdims=True) * normals)
