"""A learned model, ready to detect."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from sightlore.common.arguments import as_list, require_between
from sightlore.common.defaults import MIN_SCORE, NEAREST_PHRASES
from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.common.files import PathLike
from sightlore.common.reporting import Reporter, printable
from sightlore.concepts import storage
from sightlore.concepts.annotations import Annotations
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.datasets.scoring import Evaluation, match_labels, remarks, score_detections
from sightlore.concepts.datasets.splits import HELD_OUT
from sightlore.concepts.detecting import DetectionRun, DetectOptions
from sightlore.concepts.detection.labelling import NetworkOutputs, label_photo
from sightlore.concepts.detection.second_look import look_again
from sightlore.concepts.encoders.registry import open_encoder, open_second_opinion
from sightlore.concepts.ensemble.inference import detect_all
from sightlore.concepts.ensemble.student import Student
from sightlore.concepts.features.encoder import Encoder, SecondOpinion
from sightlore.concepts.features.extraction import extract_regions
from sightlore.concepts.features.index import Index
from sightlore.concepts.features.regions import EncodedPhoto
from sightlore.concepts.records import (
    Agreement,
    Concept,
    DroppedPhoto,
    Likeness,
    PhotoDetections,
    Unlearned,
)
from sightlore.concepts.reports.notebook import model_html
from sightlore.concepts.results import Detections, Results
from sightlore.media.images import PhotoInput, image_digest
from sightlore.media.in_memory import ImageLike

if TYPE_CHECKING:
    from sightlore.concepts.ensemble.detector import Ensemble
    from sightlore.concepts.text.similarity import PhraseEmbeddings


def load(
    path: PathLike, *, encoder: PathLike | None = None, reporter: Reporter | None = None
) -> "Model":
    """Open a model's folder. `encoder` says where its encoder is, if that has moved."""
    return Model(Path(path), encoder, reporter or Reporter())


class Model:
    """Learned concepts, ready to detect. `learn` and `load` give one."""

    def __init__(self, path: Path, encoder: PathLike | None, reporter: Reporter) -> None:
        self._stored = storage.read(path)
        self._encoder_name = str(encoder or self._stored.encoder)
        self._reporter = reporter
        self.path: Path = path
        self.fast: bool = self._stored.fast
        self.atlas: Path = path / storage.ATLAS
        self.concepts: list[Concept] = self._stored.concepts
        self.detectors = self._stored.detectors
        self.dropped_photos: list[DroppedPhoto] = self._stored.dropped_photos
        self.unlearned: list[Unlearned] = self._stored.unlearned
        self.annotations = self._stored.annotations
        student = self._stored.student
        self.agreement: Agreement | None = student.agreement if student else None
        """For a small model, how well it matches its teacher."""

    def detect(
        self,
        image: ImageLike | Iterable[ImageLike],
        *,
        min_score: float = MIN_SCORE,
        fps: float | None = None,
        cache: bool = True,
        channels: str = "rgb",
        track: bool = False,
        duration: float | None = None,
    ) -> Detections:
        """The objects in a photo, best first, or in each photo and frame of anything that
        `detect_each` takes, with the same options."""
        options = DetectOptions(min_score, fps, cache, channels, track, duration)
        return Detections.of(self._results(image, options))

    def detect_each(
        self,
        images: ImageLike | Iterable[ImageLike],
        *,
        min_score: float = MIN_SCORE,
        fps: float | None = None,
        cache: bool = True,
        channels: str = "rgb",
        track: bool = False,
        duration: float | None = None,
    ) -> Results:
        """A result for each photo and frame, as it is ready. Unreadable files are skipped.

        An image is a path, a file's bytes, a PIL image or an array. An array's `channels` are in
        the order "rgb", or "bgr" as OpenCV has them. Text may also name a camera, as "camera:0",
        or a stream's address. An iterator is read only as its results are asked for.

        `fps` frames are looked at in each second of video, for its first `duration` seconds: by
        default 2, or 10 with `track`, and all if it is 0. `track` gives objects ids and counts
        them. It takes photos as the frames of a video, `fps` to a second.
        """
        options = DetectOptions(min_score, fps, cache, channels, track, duration)
        return self._results(images, options)

    def __repr__(self) -> str:
        lines = []
        for concept in self.concepts:
            variants = ", ".join(variant.name for variant in concept.variants[1:]) or "no variants"
            lines.append(f"  {concept.name}: {concept.photos} photos; {variants}")
        lines += [f"  {each.name}: not learned" for each in self.unlearned]
        return "\n".join(map(printable, [f"Model at {self.path}", *lines]))

    def _repr_html_(self) -> str:
        return model_html(self.path, self.concepts, self.unlearned)

    def _results(self, images: object, options: DetectOptions) -> Results:
        names = tuple(concept.name for concept in self.concepts)
        return DetectionRun(self.detect_photos, names, options, self._reporter).over(images)

    def evaluate(
        self,
        truth: PathLike,
        *,
        images: PathLike | None = None,
        min_score: float = MIN_SCORE,
        split: str | None = None,
    ) -> Evaluation:
        """Score the concepts that have true boxes in a COCO, VOC or YOLO dataset.

        Only the model's own boxes count. `min_score` is the threshold for precision and the like.
        `split` is "train", "val", "test" or "all". By default it is the one that is held out.
        """
        require_between("the minimum score", min_score, 0, 1)
        true_boxes = read_ground_truth(
            Path(truth), Path(images) if images else None, self._reporter, split=split or HELD_OUT
        )
        labels = match_labels((concept.name for concept in self.concepts), true_boxes)
        for remark in remarks((concept.name for concept in self.concepts), true_boxes, labels):
            self._reporter.note(remark)
        if learned := sum(self._annotations_of(photo) is not None for photo in true_boxes):
            self._reporter.note(
                f"The model learned from the boxes of {learned} of these photos, which flatters it."
            )
        results = zip(
            true_boxes, self.detect_photos(list(true_boxes), 0, annotated=False), strict=True
        )
        found = {
            path: each.detections for path, each in results if isinstance(each, PhotoDetections)
        }
        result = score_detections(found, true_boxes, labels, min_score)
        if result.mean_average_precision < 1 and any(s.found for s in result.concepts.values()):
            self._reporter.note(
                "Next to no detection lies on a true box. If `detect --draw` looks right, check "
                "that the truth was drawn on these photos, at this size."
            )
        return result

    def similar(self, first: str, second: str) -> float:
        """From 0 to 1: how alike the two phrases' photos look."""
        return self._phrases.score(first, second)

    def nearest(self, phrase: str, count: int = NEAREST_PHRASES) -> list[Likeness]:
        """The phrases whose photos look most like this one's."""
        return self._phrases.nearest(phrase, max(0, count))

    def group(self, mentions: Sequence[str]) -> list[list[str]]:
        """Mentions that name the same thing go together."""
        return self._phrases.groups(as_list(mentions))

    @cached_property
    def _phrases(self) -> "PhraseEmbeddings":
        return storage.read_phrase_embeddings(self.path)

    @cached_property
    def encoder(self) -> Encoder:
        encoder = open_encoder(self._encoder_name, self._reporter, self.fast)
        if encoder.fingerprint != self._stored.fingerprint:
            raise SightloreError(
                f"{self.path} was learned with other encoder weights than {encoder.name} has. "
                "Name the right ones with --encoder, or learn it again."
            )
        return encoder

    @cached_property
    def _second_opinion(self) -> SecondOpinion:
        opinion = open_second_opinion(self._reporter)
        if not opinion or opinion.fingerprint != self._stored.second_opinion:
            raise SightloreError(
                f"{self.path} needs the second encoder that it was learned with. Set "
                "SIGHTLORE_SECOND_OPINION as it was then, or run `sightlore revise`."
            )
        return opinion

    def detect_photos(
        self,
        photos: Sequence[PhotoInput],
        min_score: float,
        *,
        keep: bool = True,
        index: Index | None = None,
        annotated: bool = True,
        reporter: Reporter | None = None,
    ) -> Iterator[PhotoDetections | UnreadableImage]:
        """One result a photo, in order. If `annotated`, a person's word on a photo stands."""
        results = self._run_networks(photos, min_score, keep, index, reporter or self._reporter)
        for photo, outputs in zip(photos, results, strict=True):
            if isinstance(outputs, UnreadableImage):
                yield outputs
                continue
            file = str(photo) if isinstance(photo, Path) else None
            found = label_photo(outputs, file, self.concepts, self.detectors, min_score)
            if kinds := {
                c.name: d.opinion
                for c, d in zip(self.concepts, self.detectors, strict=True)
                if d.opinion
            }:
                try:
                    found = look_again(found, photo, kinds, self._second_opinion, min_score)
                except UnreadableImage as error:  # it is gone, and an index has its regions
                    yield error
                    continue
            if annotated and (known := self._annotations_of(photo)):
                judged = known.applied_to(found.detections, file)
                found = replace(found, detections=[d for d in judged if d.score >= min_score])
            yield found

    def _run_networks(
        self,
        photos: Sequence[PhotoInput],
        min_score: float,
        keep: bool,
        index: Index | None,
        reporter: Reporter,
    ) -> Iterator[NetworkOutputs | UnreadableImage]:
        if student := self._student:
            detector = partial(student.detector, min_score=min_score)
            yield from detect_all(detector, student.settings, photos, reporter)
            return
        encoded = extract_regions(photos, self.encoder, reporter, keep=keep, index=index)
        if not self.ensemble:
            for each in encoded:
                yield (
                    NetworkOutputs(each.width, each.height, each.regions, {})
                    if isinstance(each, EncodedPhoto)
                    else each
                )
            return
        in_tile = partial(self.ensemble.detector, encoder=self.encoder, reporter=reporter)
        for outputs in detect_all(in_tile, self.ensemble.settings, photos, reporter):
            own = next(encoded) if self.needs_regions else None
            if isinstance(own, EncodedPhoto) and isinstance(outputs, NetworkOutputs):
                yield replace(outputs, regions=own.regions)
            else:
                yield own if isinstance(own, UnreadableImage) else outputs

    def _annotations_of(self, photo: PhotoInput) -> Annotations | None:
        if not self.annotations or isinstance(photo, Image.Image):
            return None
        with suppress(UnreadableImage):  # it is gone, and an index has its regions
            return self.annotations.get(
                image_digest(photo) if isinstance(photo, Path) else sha256(photo).hexdigest()
            )
        return None

    @cached_property
    def needs_regions(self) -> bool:
        tuned = self._stored.ensemble.settings.concepts if self._stored.ensemble else []
        return any(k not in tuned or each.variants for k, each in enumerate(self.detectors))

    @cached_property
    def _student(self) -> Student | None:
        tuned, student = self._stored.ensemble, self._stored.student
        return Student(tuned.settings, student.graph) if tuned and student else None

    @property
    def is_tuned(self) -> bool:
        return self._stored.ensemble is not None

    @cached_property
    def ensemble(self) -> "Ensemble | None":
        if not self._stored.ensemble:
            return None
        from sightlore.concepts.ensemble.detector import Ensemble

        return Ensemble.load(self._stored.ensemble)
