"""Episodes on a set that was embedded once, by the recogniser's own code."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from sightlore import Reporter, fewshot
from sightlore.shapes.fewshot.classes import Classes
from sightlore.shapes.fewshot.meta_learning import Accuracy
from sightlore.shapes.fewshot.prototypes import prototypes

CALIBRATED = 200  # episodes on which confidence and rejection are measured too


@dataclass(frozen=True)
class Embedded:
    model: fewshot.Recogniser
    classes: Classes
    HEADING = "| | Accuracy, % | Calibration error | Known kept | Unknown refused |"

    @classmethod
    def of(cls, examples, **settings):
        model = fewshot.fit(examples, reporter=Reporter(quiet=True), **settings)
        names, labels = np.unique(model.labels, return_inverse=True)
        return cls(model, Classes(labels, labels, names.tolist()))

    def similarities(self, drawn, shot):
        """(episodes, queries, way), for images drawn as (episodes, shot + queries, way)."""
        vectors, way = self.model.vectors, drawn.shape[2]
        labels = np.tile(np.arange(way), shot)
        return np.stack(
            [
                vectors[e[shot:].ravel()] @ prototypes(vectors[e[:shot].ravel()], labels, way).T
                for e in drawn
            ]
        )

    def right(self, drawn, shot):
        similarity = self.similarities(drawn, shot)
        return similarity.argmax(axis=2) == np.arange(similarity.shape[1]) % drawn.shape[2]

    def row(self, name, drawn, shot):
        """With its own class taken away, a query stands for an unknown symbol."""
        right, way = self.right(drawn, shot), drawn.shape[2]
        labels = [f"{k:04}" for k in range(way)] * shot
        models = [
            replace(self.model, labels=labels, vectors=self.model.vectors[e[:shot].ravel()])
            for e in drawn[:CALIBRATED]
        ]
        scales, bars = np.array([(m.calibration.scale, m.threshold()) for m in models]).T[..., None]
        similarity = self.similarities(drawn[:CALIBRATED], shot)
        confidence = softmax(scales[..., None] * similarity, axis=2).max(axis=2)
        gaps = np.bincount(
            (confidence * 9.999).astype(int).ravel(), (confidence - right[:CALIBRATED]).ravel()
        )
        own = np.arange(way) == np.arange(similarity.shape[1])[:, None] % way
        kept = (similarity.max(axis=2) >= bars).mean()
        refused = (np.where(own, -1, similarity).max(axis=2) < bars).mean()
        figures = f"{abs(gaps).sum() / confidence.size:.3f} | {kept:.0%} | {refused:.0%}"
        return f"| {name} | {Accuracy.of(right.mean(axis=1))} | {figures} |"
