"""The Python twins of `sightlore fewshot`."""

from typing import TYPE_CHECKING

from sightlore.shapes.fewshot.classes import Examples, read_examples
from sightlore.shapes.fewshot.datasets import double_mnist, icons50
from sightlore.shapes.fewshot.encoder_training import Training, train
from sightlore.shapes.fewshot.finding import PageSymbols, Symbol
from sightlore.shapes.fewshot.fitting import add, fit
from sightlore.shapes.fewshot.recogniser import Prediction, Recogniser, load
from sightlore.shapes.fewshot.report import Report

__all__ = [
    "Examples",
    "FewShotClassifier",
    "PageSymbols",
    "Prediction",
    "Recogniser",
    "Report",
    "Symbol",
    "Training",
    "add",
    "double_mnist",
    "fit",
    "icons50",
    "load",
    "read_examples",
    "train",
]

if TYPE_CHECKING:
    from sightlore.shapes.fewshot.estimator import FewShotClassifier
else:

    def __getattr__(name: str) -> object:
        """scikit-learn takes a second to load, which the commands are spared."""
        if name != "FewShotClassifier":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from sightlore.shapes.fewshot.estimator import FewShotClassifier

        return FewShotClassifier
