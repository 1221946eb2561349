"""Made-up negatives for things that the folder lacks.

Trained against photos of people only, "dog" drifts toward "any animal". Mirroring a dog's features
across the plane between the words "dog" and "cow" gives that same photo as if it held a cow.
"""

import numpy as np

from sightlore.common.arrays import Floats, unit

IMPOSTORS = 600
MIN_DROP = 1.0  # logits that the word must lose in the mirror; less, and the noun is a synonym


def find_mirrors(word: Floats, rivals: Floats, positives: Floats) -> Floats:
    """The planes' normals (mirrors, features), for the rivals that mean something else."""
    normals = unit(word[:-1] - rivals[:-1].T)
    drops = 2 * (positives @ normals.T) * (normals @ word[:-1])
    return normals[np.median(drops, axis=0) > MIN_DROP]


def make_impostors(positives: Floats, mirrors: Floats) -> Floats:
    rng = np.random.default_rng(0)
    originals, normals = rng.choice(positives, IMPOSTORS), rng.choice(mirrors, IMPOSTORS)
    return np.asarray(originals - 2 * (originals * normals).sum(axis=1, keepdims=True) * normals)
