"""A network with examples of each class: what `fit` makes and `predict` uses."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import torch as safetensors
from torch import Tensor, nn

from sightlore.common.arrays import Floats, Ints
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike
from sightlore.common.model_folder import ModelFormat, read_part
from sightlore.common.reporting import Reporter
from sightlore.media.collection import each_readable
from sightlore.nn.export import export_onnx
from sightlore.nn.tensors import strip_prefix, tensors_of
from sightlore.shapes.fewshot.calibration import Calibration
from sightlore.shapes.fewshot.classes import Classes, Examples, read_examples
from sightlore.shapes.fewshot.embedding import Embedder
from sightlore.shapes.fewshot.prototypes import leave_one_out_similarity, prototypes
from sightlore.shapes.fewshot.report import Report
from sightlore.shapes.fewshot.views import View
from sightlore.shapes.ink import ImageLike, each_image
from sightlore.shapes.networks.registry import NETWORKS

FORMAT = ModelFormat("sightlore-fewshot", 1, "sightlore fewshot fit")


@dataclass(frozen=True)
class Prediction:
    """The class of one image."""

    file: str | None
    label: str | None
    """None for "none of these"."""
    confidence: float


@dataclass(frozen=True)
class Recogniser:
    """It names the class of an image. `fit` and `load` give one."""

    embedder: Embedder
    view: View
    prior: Calibration
    labels: list[str]
    """One an example."""
    vectors: Floats
    """(examples, width)."""
    trained_on: list[int]
    """Examples that the network has seen, which so say nothing of new images."""

    @cached_property
    def classes(self) -> list[str]:
        return sorted(set(self.labels))

    @cached_property
    def report(self) -> Report:
        """Each example is recognised from the others, if its class has others."""
        similarity, truth = self._trials
        guesses = [self.classes[k] for k in similarity.argmax(axis=1)]
        return Report.of([self.classes[k] for k in truth], guesses, self.classes)

    @cached_property
    def calibration(self) -> Calibration:
        return self.prior.refined(*self._trials)

    def predict(self, image: ImageLike, *, reject: bool = False) -> Prediction:
        """With `reject`, an image that is like no class gets the label None."""
        probabilities = self.probabilities(image, reject=reject)
        label = [*self.classes, None][probabilities.argmax()]
        return Prediction(
            str(image) if isinstance(image, str | Path) else None, label, float(probabilities.max())
        )

    def predict_each(
        self, images: ImageLike | Sequence[ImageLike], *, reject: bool = False
    ) -> Iterator[Prediction]:
        """Of several images, unreadable ones are skipped."""
        inputs = each_image(images, reporter := Reporter())
        return each_readable(inputs, lambda image: [self.predict(image, reject=reject)], reporter)

    def probabilities(self, image: ImageLike, *, reject: bool = False) -> Floats:
        """One for each of `classes`, and with `reject` a last one for none."""
        similarity = self._prototypes @ self.embedder.embed(self.view(image)[None])[0]
        similarity = np.append(similarity, self.calibration.reject_threshold if reject else [])
        odds = np.exp(self.calibration.scale * (similarity - similarity.max()))
        return np.asarray(odds / odds.sum())

    def evaluate(self, labelled: PathLike | Examples, *, reject: bool = False) -> Report:
        examples = labelled if isinstance(labelled, Examples) else read_examples(labelled)
        if not reject and (unknown := sorted(set(examples.labels) - set(self.classes))):
            raise SightloreError(
                f"The model has no class {unknown[0]!r}. Add it, or with --reject count its images "
                "as none of these."
            )
        guesses = [self.predict(image, reject=reject).label for image in examples.images]
        return Report.of(examples.labels, guesses, self.classes)

    def with_examples(self, examples: Examples) -> "Recogniser":
        """New classes, or more of the old. An example that is already there is not added again."""
        vectors = self.embedder.embed(Classes.of(examples, self.view).images)
        new = np.ones(len(vectors), bool)
        for name in set(self.labels) & set(examples.labels):
            theirs = np.array(examples.labels, object) == name
            known = self.vectors[np.array(self.labels, object) == name]
            new[theirs] = (vectors[theirs] @ known.T).max(axis=1) < 1 - 1e-5
        labels = [label for label, is_new in zip(examples.labels, new, strict=True) if is_new]
        return replace(
            self, labels=self.labels + labels, vectors=np.vstack([self.vectors, vectors[new]])
        )

    def export(self, out: PathLike) -> Path:
        """As ONNX. docs/fewshot.md describes its input."""
        head = _PrototypeHead(torch.from_numpy(self._prototypes * self.calibration.scale))
        example = torch.zeros(1, 1, self.view.side, self.view.side)
        about = {"classes": self.classes, "view": self.view.kind}
        return export_onnx(nn.Sequential(self.embedder, head), example, "chances", about, out)

    def save(self, out: PathLike) -> None:
        fields = {
            "network": self.embedder.network.name,
            "poses": self.embedder.poses,
            "view": asdict(self.view),
            "prior": self.prior.to_json(),
            "labels": self.labels,
            "trained_on": self.trained_on,
        }
        tensors = tensors_of(self.embedder.network, "network.") | {
            "vectors": torch.from_numpy(self.vectors)
        }
        FORMAT.save(Path(out), fields, {"weights.safetensors": safetensors.save(tensors)})

    @cached_property
    def _label_indices(self) -> Ints:
        places = {name: k for k, name in enumerate(self.classes)}
        return np.array([places[label] for label in self.labels])

    @cached_property
    def _prototypes(self) -> Floats:
        return prototypes(self.vectors, self._label_indices, len(self.classes))

    @cached_property
    def _trials(self) -> tuple[Floats, Ints]:
        rows, similarity = leave_one_out_similarity(
            self.vectors, self._label_indices, len(self.classes)
        )
        fresh = ~np.isin(rows, self.trained_on)
        return similarity[fresh], self._label_indices[rows[fresh]]


class _PrototypeHead(nn.Module):
    def __init__(self, scaled_prototypes: Tensor) -> None:
        super().__init__()
        self.scaled_prototypes = nn.Buffer(scaled_prototypes)

    def forward(self, vectors: Tensor) -> Tensor:
        return (vectors @ self.scaled_prototypes.T).softmax(dim=1)


def load(path: PathLike) -> Recogniser:
    """Open a model's folder."""
    folder = Path(path)

    def parse(manifest: dict[str, Any]) -> Recogniser:
        tensors, view = (
            safetensors.load(read_part(folder, manifest["weights"])),
            View(**manifest["view"]),
        )
        network = NETWORKS[manifest["network"]](view.side)
        network.load_state_dict(strip_prefix("network.", tensors))
        vectors, labels, poses = tensors["vectors"].numpy(), manifest["labels"], manifest["poses"]
        if vectors.shape != (len(labels), poses * network.width):
            raise ValueError("its labels do not match its examples")
        prior = Calibration.from_json(manifest["prior"])
        return Recogniser(
            Embedder(network, poses).eval(), view, prior, labels, vectors, manifest["trained_on"]
        )

    return FORMAT.read(folder, parse)
