"""Array types, and the numeric helpers that every part uses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length one; a zero vector stays zero."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def spread(indices: Ints, most: int) -> Ints:
    """At most `most` of `indices`, evenly spaced."""
    return indices.take(np.linspace(0, len(indices) - 1, min(most, len(indices))).astype(int))
