"""A learned model, ready to detect."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from sightlore.common.arguments import as_list
from sightlore.common.defaults import FRAMES_A_SECOND, MIN_SCORE, NEAREST_PHRASES
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike
from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.datasets.scoring import Evaluation, match_labels, score_detections
from sightlore.concepts.detection.labelling import label_photo
from sightlore.concepts.encoders.registry import open_encoder
from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.features.extraction import MAX_STREAMS, PhotoInput, extract_regions
from sightlore.concepts.features.regions import EncodedPhoto
from sightlore.concepts.records import Concept, Detection, DroppedPhoto, Likeness, PhotoDetections
from sightlore.media.images import require_images
from sightlore.media.video import is_video, read_frames

if TYPE_CHECKING:
    from sightlore.concepts.text.similarity import PhraseEmbeddings

ImageLike = PathLike | bytes | Image.Image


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

    def detect(
        self,
        image: ImageLike,
        *,
        min_score: float = MIN_SCORE,
        fps: float = FRAMES_A_SECOND,
        cache: bool = True,
    ) -> list[Detection]:
        """The objects in a photo, best first, or in each photo of a folder."""
        photos = self.detect_each([image], min_score=min_score, fps=fps, cache=cache)
        return [detection for photo in photos for detection in photo.detections]

    def detect_each(
        self,
        images: Sequence[ImageLike],
        *,
        min_score: float = MIN_SCORE,
        fps: float = FRAMES_A_SECOND,
        cache: bool = True,
    ) -> Iterator[PhotoDetections]:
        """A result for each photo and frame, as it is ready. Unreadable photos are skipped."""
        if not (0 <= min_score <= 1 and fps >= 0):
            raise SightloreError("Give a minimum score from 0 to 1, and a frame rate from 0.")
        inputs, unreadable = _expand(images), 0
        for videos, run in groupby(inputs, is_video):
            photos = list(run)
            if videos:
                for video in photos:
                    yield from self._detect_video(Path(str(video)), min_score, fps)
                continue
            results = extract_regions(photos, self.encoder, self._reporter, keep=cache)
            for photo, encoded in zip(photos, results, strict=True):
                file = str(photo) if isinstance(photo, Path) else None
                if isinstance(encoded, EncodedPhoto):
                    yield self.detect_encoded(encoded, file, min_score)
                elif len(inputs) == 1:
                    raise encoded
                else:
                    unreadable += 1
                    self._reporter.note(
                        f"Skipped {file or 'a photo'}, unreadable: {encoded.reason}."
                    )
        if unreadable == len(inputs):
            raise SightloreError("None of the photos can be read. Name other photos.")

    def evaluate(self, truth: PathLike, *, images: PathLike | None = None) -> Evaluation:
        """Score the concepts that have true boxes in a VOC folder or a COCO file."""
        true_boxes = read_ground_truth(Path(truth), Path(images) if images else None)
        labels = match_labels((concept.name for concept in self.concepts), true_boxes)
        if unscored := [concept.name for concept in self.concepts if concept.name not in labels]:
            self._reporter.note(f"Not scored, for want of true boxes: {', '.join(unscored)}.")
        photos = self.detect_each(list(true_boxes), min_score=0)
        found = {Path(str(photo.file)): photo.detections for photo in photos}
        return score_detections(found, true_boxes, labels)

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

    def _detect_video(self, path: Path, min_score: float, fps: float) -> Iterator[PhotoDetections]:
        frames = read_frames(path, fps)
        while batch := list(islice(frames, 2 * MAX_STREAMS)):
            results = extract_regions([f.image for f in batch], self.encoder, Reporter(quiet=True))
            for frame, encoded in zip(batch, results, strict=True):
                if isinstance(encoded, EncodedPhoto):
                    yield replace(self.detect_encoded(encoded, str(path), min_score), frame=frame)

    def detect_encoded(
        self, photo: EncodedPhoto, file: str | None, min_score: float
    ) -> PhotoDetections:
        return label_photo(photo, file, self.concepts, self.detectors, min_score)


def _expand(images: Sequence[ImageLike]) -> list[PhotoInput]:
    photos: list[PhotoInput] = []
    for image in as_list(images):
        if isinstance(image, bytes | Image.Image):
            photos.append(image)
        elif Path(image).is_dir():
            photos += require_images(Path(image))
        elif Path(image).exists():
            photos.append(Path(image))
        else:
            raise SightloreError(f"{image} does not exist. Name a photo or a folder of photos.")
    return photos
