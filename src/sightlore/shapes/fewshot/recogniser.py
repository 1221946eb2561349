"""A network with examples of each class: what `fit` makes and `predict` uses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn

from sightlore.common import defaults
from sightlore.common.arguments import require_between
from sightlore.common.arrays import Floats, Ints
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike
from sightlore.common.reporting import Reporter
from sightlore.media.collection import each_readable
from sightlore.nn.export import export_onnx
from sightlore.shapes.fewshot.appearance import PICTURES, Specimen
from sightlore.shapes.fewshot.calibration import Calibration, keeping_threshold
from sightlore.shapes.fewshot.classes import Examples, as_examples, each_prepared
from sightlore.shapes.fewshot.cutouts import Cutout, the_first_of_each
from sightlore.shapes.fewshot.finding import Finder, PageSymbols, Symbol
from sightlore.shapes.fewshot.prototypes import leave_one_out_similarity, prototypes
from sightlore.shapes.fewshot.report import Report
from sightlore.shapes.fewshot.storage import FORMAT, StoredModel, read_model, write_model
from sightlore.shapes.fewshot.views import View
from sightlore.shapes.ink import ImageLike, each_image, name_of, picture_of
from sightlore.shapes.pages.detector import LONGEST_SIDE, train_detector

SAME = 1e-4  # an example whose similarity to another lacks no more than this is that one
PAGE_DOUBT = 0.01  # a page is of no class, so each gets about the same probability
CHUNK = 256  # examples that are embedded at a time


@dataclass(frozen=True)
class Prediction:
    """The class of one image."""

    file: str | None
    label: str | None
    """None for "none of these"."""
    confidence: float
    page: bool = False
    """Whether the image holds far more than one symbol. Its label is then only a guess."""


@dataclass(frozen=True)
class Recogniser(StoredModel):
    """It names the class of an image. `fit` and `load` give one."""

    @property
    def view(self) -> View:
        return self.encoders.view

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

    def threshold(self, keep: float | None = None) -> float:
        """The similarity below which an image is rejected, so that the share `keep` is not."""
        if keep is None and (not self.survey or self.survey.balanced):
            return self.calibration.reject_threshold
        require_between("keep", keep := defaults.KEEP_KNOWN if keep is None else keep, 0.01, 0.999)
        loosest = self.survey.loosest if self.survey else None
        return keeping_threshold(keep, self._trials[0].max(axis=1), self._rivals, loosest)

    def predict(
        self, image: ImageLike, *, reject: bool = False, keep: float | None = None
    ) -> Prediction:
        """With `reject`, an image that is like no class gets the label None.

        `keep` turns that on too. It is the share of the known classes' images to keep a label.
        """
        probabilities, page = self._judge(image, reject, keep)
        label = [*self.classes, None][probabilities.argmax()]
        file = str(image) if isinstance(image, str | Path) else None
        return Prediction(file, label, float(probabilities.max()), page)

    def predict_each(
        self,
        images: ImageLike | Sequence[ImageLike],
        *,
        reject: bool = False,
        keep: float | None = None,
    ) -> Iterator[Prediction]:
        """Of several images, unreadable ones are skipped."""

        def results(image: ImageLike) -> Iterator[Prediction]:
            yield (found := self.predict(image, reject=reject, keep=keep))
            if found.page:
                self.reporter.note(
                    f"{name_of(image)} looks like a page of many symbols, not like one. To box "
                    "and name each, use `sightlore fewshot find`."
                )

        return each_readable(each_image(images, self.reporter), results, self.reporter)

    def probabilities(
        self, image: ImageLike, *, reject: bool = False, keep: float | None = None
    ) -> Floats:
        """One for each of `classes`, and with `reject` or `keep` a last one for none."""
        return self._judge(image, reject, keep)[0]

    def evaluate(
        self, labelled: PathLike | Examples, *, reject: bool = False, keep: float | None = None
    ) -> Report:
        examples = as_examples(labelled, self.reporter, held_out=True)
        unknown = sorted(set(examples.labels) - set(self.classes))
        if unknown and not reject and keep is None:
            raise SightloreError(
                f"The model has no class {unknown[0]!r}. Add it, or with --reject count its images "
                "as none of these."
            )
        predict = partial(self.predict, reject=reject, keep=keep)
        places, found = zip(*each_prepared(examples, predict, self.reporter), strict=True)
        return Report.of(examples.only(places).labels, [each.label for each in found], self.classes)

    def find(self, page: ImageLike, *, min_score: float = defaults.MIN_SCORE) -> list[Symbol]:
        """The known symbols on a page, the surest first. The first call trains a detector."""
        return next(self.find_each([page], min_score=min_score)).detections

    def find_each(
        self, pages: ImageLike | Sequence[ImageLike], *, min_score: float = defaults.MIN_SCORE
    ) -> Iterator[PageSymbols]:
        """Of several pages, unreadable ones are skipped."""
        require_between("min_score", min_score, 0, 1)

        def results(page: ImageLike) -> list[PageSymbols]:
            picture = picture_of(page, LONGEST_SIDE)  # first, so that a bad file costs no training
            file = str(page) if isinstance(page, Path) else None
            return [self._finder.find(picture, file, min_score)]

        return each_readable(each_image(pages, self.reporter), results, self.reporter)

    def with_detector(self, steps: int | None = None) -> "Recogniser":
        """Train it for pages now: for `steps`, or else for as many as fit in 150 seconds."""
        if not self.survey:
            raise SightloreError("This model keeps no examples to learn pages from. Fit it again.")
        if self.survey.kind == PICTURES:
            raise SightloreError(
                "find is for symbols in ink, and these examples are photos or coloured pictures. "
                "To find things in photos, use `sightlore learn --boxes`."
            )
        self.reporter.note("Learning to find these symbols on pages, once.")
        labels = np.array([self.classes.index(each.label) for each in self.cutouts])
        inks = [each.ink for each in self.cutouts]
        return replace(self, detector=train_detector(inks, labels, steps, self.reporter))

    def with_examples(self, examples: Examples) -> "Recogniser":
        """New classes, or more of the old. An example that is already there is not added again."""
        read = each_prepared(examples, Specimen.of, self.reporter)
        small = (
            (Cutout.of(examples.labels[k], s), self.encoders.prepare(s), s.clutter) for k, s in read
        )
        added: list[Cutout] = []
        vectors, survey, old_labels = [self.vectors], self.survey, np.array(self.labels, object)
        while chunk := list(islice(small, CHUNK)):
            cutouts, inputs, clutters = zip(*chunk, strict=True)
            survey = survey and survey.including(clutters)
            for cutout, vector in zip(cutouts, self.encoders.embed(inputs), strict=True):
                if (self.vectors[old_labels == cutout.label] @ vector).max(initial=0) < 1 - SAME:
                    added.append(cutout)
                    vectors.append(vector[None])
        inked = survey and survey.kind != PICTURES
        kept = the_first_of_each([*self.cutouts, *added]) if inked else ()
        return replace(
            self,
            labels=self.labels + [each.label for each in added],
            vectors=np.vstack(vectors),
            survey=survey,
            cutouts=kept,
            detector=self.detector if kept == self.cutouts else None,
            path=None,
        )

    def export(self, out: PathLike) -> Path:
        """As ONNX. docs/fewshot.md describes its input."""
        if self.encoders.pictures or not self.encoders.strokes:
            raise SightloreError(
                "This recogniser uses SigLIP, which is not exported. Fit it with --encoder strokes."
            )
        head = _PrototypeHead(torch.from_numpy(self._prototypes * self.calibration.scale))
        example = torch.zeros(1, 1, self.view.side, self.view.side)
        about = {"classes": self.classes, "view": self.view.kind}
        return export_onnx(
            nn.Sequential(self.encoders.strokes, head), example, "chances", about, out
        )

    def save(self, out: PathLike) -> "Recogniser":
        write_model(self, Path(out))
        return replace(self, path=Path(out))

    def _judge(self, image: ImageLike, reject: bool, keep: float | None) -> tuple[Floats, bool]:
        """The probabilities, and whether the image is a page."""
        specimen, rejecting = Specimen.of(image), reject or keep is not None
        similarity = self._prototypes @ self.encoders.embed([self.encoders.prepare(specimen)])[0]
        if page := bool(self.survey and self.survey.is_page(specimen)):
            similarity = np.append(PAGE_DOUBT * similarity, [1.0] * rejecting)
        elif rejecting:
            similarity = np.append(similarity, self.threshold(keep))
        return softmax(self.calibration.scale * similarity.astype(float)), page

    @cached_property
    def _finder(self) -> Finder:
        model = self if self.detector else self.with_detector()
        if self.path and not self.detector:
            try:
                with FORMAT.editing(self.path, self.path, self.reporter):
                    if load(self.path).cutouts == self.cutouts:  # else it has changed meanwhile
                        replace(load(self.path), detector=model.detector).save(self.path)
            except (SightloreError, OSError):
                self.reporter.note(f"Cannot write in {self.path}, so the detector is only cached.")
        assert model.detector
        own = self.vectors[:, : self.encoders.stroke_width]
        own = own / np.maximum(np.linalg.norm(own, axis=1, keepdims=True), 1e-9)
        alone = prototypes(own, self._label_indices, len(self.classes))
        return Finder(model.detector, self.classes, self.encoders.strokes, self.view, alone)

    @cached_property
    def _label_indices(self) -> Ints:
        places = {name: k for k, name in enumerate(self.classes)}
        return np.array([places[label] for label in self.labels])

    @cached_property
    def _prototypes(self) -> Floats:
        return prototypes(self.vectors, self._label_indices, len(self.classes))

    @cached_property
    def _rivals(self) -> Floats:
        similarity = self.vectors @ self._prototypes.T
        similarity[np.arange(len(similarity)), self._label_indices] = -1
        return np.asarray(similarity.max(axis=1))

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


def load(path: PathLike, *, reporter: Reporter | None = None) -> Recogniser:
    """Open a model's folder."""
    return Recogniser(**vars(read_model(Path(path), reporter or Reporter())))
