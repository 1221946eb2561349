"""From whatever `detect` is given to a result for each photo and frame, as they are asked for."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count, groupby, islice, takewhile
from pathlib import Path
from typing import Any, TypeVar

from PIL import Image

from sightlore.common.arguments import require_one_of
from sightlore.common.defaults import FRAMES_A_SECOND, TRACKED_FRAMES_A_SECOND
from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.common.files import natural_key, safe_name
from sightlore.common.parallel import MAX_STREAMS, stream_count
from sightlore.common.reporting import Reporter
from sightlore.concepts.records import PhotoDetections
from sightlore.concepts.results import Clip, Result, Results
from sightlore.media.collection import each_readable, media_in
from sightlore.media.images import PhotoInput
from sightlore.media.in_memory import CHANNEL_ORDERS, as_photo
from sightlore.media.live import LiveSource
from sightlore.media.video import is_video, quiet_opencv, read_frames

T = TypeVar("T")
Input = PhotoInput | LiveSource
Outcome = PhotoDetections | UnreadableImage
WEAK_SHARE = 0.5  # of the minimum score: boxes down to there help the tracker
_QUIET = Reporter(quiet=True)


@dataclass(frozen=True)
class DetectOptions:
    min_score: float
    fps: float | None
    cache: bool
    channels: str
    track: bool
    duration: float | None

    def __post_init__(self) -> None:
        if not (0 <= self.min_score <= 1 and 0 <= self.rate < math.inf):
            raise SightloreError("Give a minimum score from 0 to 1, and a frame rate from 0.")
        if not (self.duration is None or self.duration > 0):
            raise SightloreError(f"Give the duration in seconds above 0, not {self.duration}.")
        require_one_of("channel order", self.channels, CHANNEL_ORDERS)

    @property
    def rate(self) -> float:
        usual = TRACKED_FRAMES_A_SECOND if self.track else FRAMES_A_SECOND
        return usual if self.fps is None else self.fps


@dataclass(frozen=True)
class DetectionRun:
    detect_photos: Callable[..., Iterator[Outcome]]  # the model's
    concepts: tuple[str, ...]
    options: DetectOptions
    reporter: Reporter

    def over(self, images: object) -> Results:
        results = self._results(images)
        if self.options.track:
            results = self._tracked(results)
        return Results(results, self.concepts)

    def _results(self, images: Any) -> Generator[Result]:
        several = _is_several(images)
        given = images if several else [images]
        inputs: Iterable[Input] = self._expand(given)
        # Taken whole, photos have a progress bar and no pauses. Arrays would all be copied.
        if isinstance(given, list | tuple) and not any(map(_is_array, given[1:])):
            inputs = list(inputs)
            if inputs[1:] and (live := [each for each in inputs if isinstance(each, LiveSource)]):
                raise SightloreError(f"{live[0]} may never end, so give it a run of its own.")
            outcomes = self._detect([each for each in inputs if _is_still(each)], self.reporter)
        else:
            inputs, outcomes = self._in_batches(inputs)
        places = count()

        def results_of(each: Input) -> Iterator[Result]:
            place = next(places)
            if isinstance(each, LiveSource) or (isinstance(each, Path) and is_video(each)):
                yield from self._video(each)
            elif isinstance(found := next(outcomes), UnreadableImage):
                raise found
            else:
                result = Result(**vars(found), image=each, concepts=self.concepts)
                yield result.at(place, None) if several and not found.file else result

        yield from each_readable(inputs, results_of, self.reporter)
        next(outcomes, None)  # so that its progress bar ends

    def _expand(self, given: Iterable[object]) -> Iterator[Input]:
        for each in given:
            if live := LiveSource.named_by(each):
                yield live
            elif isinstance(photo := as_photo(each, self.options.channels), Path):
                found = media_in(photo, self.reporter, videos=True)
                if self.options.track:
                    found.sort(key=lambda path: (is_video(path), path.parent, natural_key(path)))
                yield from found
            elif isinstance(each, Image.Image) and not isinstance(given, Sequence):
                yield each.copy()  # an animation's frames are all one object
            else:
                yield photo

    def _in_batches(self, inputs: Iterable[Input]) -> tuple[Iterator[Input], Iterator[Outcome]]:
        """The same inputs, and the outcome of each still, which is ready once it has been taken."""
        ready: list[Outcome] = []

        def each_input() -> Iterator[Input]:
            for batch in _batches(inputs, stream_count(MAX_STREAMS)):
                ready.extend(self._detect([each for each in batch if _is_still(each)], _QUIET))
                yield from batch

        return each_input(), iter(lambda: ready.pop(0) if ready else None, None)

    def _detect(self, photos: Sequence[Input], reporter: Reporter) -> Iterator[Outcome]:
        least = self.options.min_score * (WEAK_SHARE if self.options.track else 1)
        return self.detect_photos(photos, least, keep=self.options.cache, reporter=reporter)

    def _video(self, source: Path | LiveSource) -> Iterator[Result]:
        if isinstance(source, LiveSource):
            list(self._detect([Image.new("RGB", (64, 64))], self.reporter))  # loads the networks
            frames, at_once = source.frames(self.options.rate, self.reporter), 1
            stem = safe_name(str(source).split("://")[-1], "stream")
        else:
            frames, at_once = read_frames(source, self.options.rate, self.reporter), 2 * MAX_STREAMS
            stem = source.stem
        clip, end = Clip(str(source), stem), self.options.duration or math.inf
        with closing(frames):
            for batch in _batches(takewhile(lambda frame: frame.seconds < end, frames), at_once):
                outcomes = self._detect([frame.image for frame in batch], _QUIET)
                for frame, found in zip(batch, outcomes, strict=True):
                    if isinstance(found, UnreadableImage):
                        raise found
                    fields: dict[str, Any] = vars(found) | {"file": clip.name, "frame": frame}
                    result = Result(**fields, image=frame.image, concepts=self.concepts, clip=clip)
                    yield result.at(frame.number, frame.seconds)

    def _tracked(self, results: Generator[Result]) -> Generator[Result]:
        """Each video is tracked by itself, and so are a folder's photos, and those in memory."""
        quiet_opencv()  # before Norfair imports it
        from sightlore.concepts.tracking import Tracker

        rate = self.options.rate or TRACKED_FRAMES_A_SECOND
        with closing(results):
            for source, own in groupby(results, lambda each: each.clip or _folder_of(each)):
                tracker = Tracker(self.concepts, self.options.min_score)
                clip = source if isinstance(source, Clip) else Clip(source, "")
                for number, each in enumerate(own):
                    if each.seconds is None:
                        each = each.at(each.number or number, round(number / rate, 6))
                    yield tracker.update(replace(each, clip=clip), each.seconds or 0)


def _is_several(images: object) -> bool:
    if _is_array(images):
        return len(getattr(images, "shape", ())) in (1, 4)  # a column of paths, or a batch
    alone = isinstance(images, str | bytes | bytearray | memoryview) or hasattr(images, "read")
    return isinstance(images, Iterable) and not alone


def _is_array(image: object) -> bool:
    return hasattr(image, "__array__")


def _is_still(each: Input) -> bool:
    return not (isinstance(each, LiveSource) or is_video(each))


def _folder_of(result: Result) -> str | None:
    return result.file and str(Path(result.file).parent)


def _batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
