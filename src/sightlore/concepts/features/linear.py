"""Linear classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sightlore.common.arrays import Floats, matmul


@dataclass(frozen=True)
class Linear:
    """One classifier, or with a last axis on both fields, several."""

    weight: Floats  # (inputs,) or (inputs, classifiers)
    bias: Floats  # () or (classifiers,)

    __array_ufunc__ = None  # so that a NumPy number times this is a classifier, not an array

    def __post_init__(self) -> None:
        # Doubles would make NumPy copy every region's features to multiply them.
        for name, value in vars(self).items():
            object.__setattr__(self, name, np.asarray(value, np.float32))

    @classmethod
    def stack(cls, classifiers: Sequence["Linear"]) -> "Linear":
        weights = np.stack([each.weight for each in classifiers], axis=1)
        return cls(weights, np.array([each.bias for each in classifiers]))

    @classmethod
    def from_array(cls, rows: Floats) -> "Linear":
        return cls(rows[:-1], rows[-1])

    def to_array(self) -> Floats:
        """As models store it: the weights, and then the bias."""
        return np.concatenate([self.weight, self.bias[None]])

    def __call__(self, inputs: Floats) -> Floats:
        return matmul(inputs, self.weight) + self.bias

    def __len__(self) -> int:
        return self.bias.size

    def __getitem__(self, classifiers: Any) -> "Linear":
        return Linear(self.weight[:, classifiers], self.bias[classifiers])

    def __add__(self, other: "Linear") -> "Linear":
        return Linear(self.weight + other.weight, self.bias + other.bias)

    def __sub__(self, other: "Linear") -> "Linear":
        return Linear(self.weight - other.weight, self.bias - other.bias)

    def __rmul__(self, factor: float) -> "Linear":
        return Linear(factor * self.weight, factor * self.bias)

    def shifted(self, logits: float) -> "Linear":
        return Linear(self.weight, self.bias + logits)


@dataclass(frozen=True)
class Calibration:
    """Platt scaling: the chance of being right is sigmoid(slope * (logit - middle))."""

    slope: float
    middle: float

    def apply(self, classifier: Linear) -> Linear:
        return self.slope * classifier.shifted(-self.middle)
