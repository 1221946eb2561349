"""Array types, and the numeric helpers that every part uses.

Code that calls `namespace` keeps to the array API standard. It then runs on NumPy's arrays, and
also on ndonnx's, which record it as an ONNX graph.
"""

from functools import singledispatch
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def namespace(array: Any) -> Any:
    return array.__array_namespace__()


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length one; a zero vector stays zero."""
    xp = namespace(vectors)
    lengths: Floats = xp.sqrt(xp.sum(vectors * vectors, axis=-1, keepdims=True))
    return vectors / at_least(lengths, 1e-12)


@singledispatch
def matmul(a: Floats, b: Floats) -> Floats:
    """For code that is traced: ndonnx guards its own `@` with a hundred nodes."""
    return a @ b


def at_least(values: Floats, least: float) -> Floats:
    raised: Floats = namespace(values).maximum(values, least)
    return raised


def sigmoid(logits: Floats) -> Floats:
    xp = namespace(logits)
    chances: Floats = xp.exp(-xp.logaddexp(0, -logits))
    return chances


def spread(indices: Ints, most: int) -> Ints:
    """At most `most` of `indices`, evenly spaced."""
    return indices.take(np.linspace(0, len(indices) - 1, min(most, len(indices))).astype(int))
