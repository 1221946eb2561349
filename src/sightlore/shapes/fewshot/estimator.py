"""The recogniser in scikit-learn's manner."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from sightlore.common import defaults
from sightlore.common.arrays import Floats
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike
from sightlore.shapes.fewshot.classes import Examples
from sightlore.shapes.fewshot.fitting import fit
from sightlore.shapes.ink import ImageLike


class FewShotClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """X is a sequence of paths, Pillow images or arrays. The settings are those of `fit`."""

    def __init__(
        self,
        *,
        reject: bool = False,
        keep: float | None = None,
        encoder: str = defaults.SYMBOL_ENCODERS[0],
        start: PathLike | None = None,
        view: str | None = None,
        network: str | None = None,
        side: int | None = None,
        steps: int | None = None,
        any_way_up: bool = False,
        seed: int = 0,
    ) -> None:
        self.reject, self.start, self.view, self.network = reject, start, view, network
        self.keep, self.encoder = keep, encoder
        self.side, self.steps, self.any_way_up, self.seed = side, steps, any_way_up, seed

    def fit(self, X: Iterable[ImageLike], y: Iterable[Any]) -> Self:
        settings = {k: v for k, v in self.get_params().items() if k not in ("reject", "keep")}
        self.model_ = fit(_examples(X, labels := list(y)), **settings)
        self.classes_ = np.unique(labels)
        return self

    def partial_fit(self, X: Iterable[ImageLike], y: Iterable[Any], classes: object = None) -> Self:
        """Add examples, of new classes too, so `classes` need not be given."""
        if not hasattr(self, "model_"):
            return self.fit(X, y)
        self.model_ = self.model_.with_examples(_examples(X, labels := list(y)))
        self.classes_ = np.unique([*self.classes_, *labels])
        return self

    def predict_proba(self, X: Iterable[ImageLike]) -> Floats:
        """A column for each of `classes_`. With `reject`, what a row lacks of 1 is for none."""
        check_is_fitted(self)
        columns = [self.model_.classes.index(str(label)) for label in self.classes_]
        rows = [
            self.model_.probabilities(image, reject=self.reject, keep=self.keep)[columns]
            for image in X
        ]
        return np.reshape(rows, (-1, len(columns)))

    def predict(self, X: Iterable[ImageLike]) -> np.ndarray:
        probabilities = self.predict_proba(X)
        labels: np.ndarray = self.classes_[probabilities.argmax(axis=1)]
        if not self.reject and self.keep is None:
            return labels
        return np.where(
            1 - probabilities.sum(axis=1) > probabilities.max(axis=1), np.array(None), labels
        )

    def score(self, X: Iterable[ImageLike], y: Iterable[Any], sample_weight: Any = None) -> float:
        return float(
            np.average(self.predict(X) == np.array(list(y), object), weights=sample_weight)
        )


def _examples(images: Iterable[ImageLike], labels: list[Any]) -> Examples:
    if len(listed := list(images)) != len(labels) or not labels:
        raise SightloreError(
            f"There are {len(listed)} images and {len(labels)} labels. Give one for each."
        )
    return Examples(listed, [str(label) for label in np.array(labels)])
