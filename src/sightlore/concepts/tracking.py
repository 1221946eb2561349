"""Following objects from frame to frame, and counting each once.

Norfair filters and matches. It counts in frames, so the passing of time is told to it here: a live
source's frames come unevenly. As in ByteTrack, a weak box may keep a track alive but not start one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import norfair
import numpy as np
from norfair.distances import Distance

from sightlore.common.defaults import MIN_SCORE
from sightlore.concepts.records import Detection, PhotoDetections

Found = TypeVar("Found", bound=PhotoDetections)
REACH = 1.5  # how far a box may lie from where its object was expected, in the object's own sizes
WEAK_HANDICAP, NEW_HANDICAP = 0.8, 0.1  # in the same units
# An object counts after this many sure boxes, or two that lie this many seconds apart.
SIGHTINGS, SIGHTED_SECONDS = 3, 0.19
# A track is given up after it is missed for this long, and in at least two frames.
MEMORY_SECONDS, NEW_MEMORY_SECONDS = 1.5, 0.3
# Variances of a new object's speed, and of its change in a second. A box's jitter has 1.
SPEED_VARIANCE, TURN_VARIANCE = 10_000.0, 400.0
_FOR_EVER = 10**9  # frames, so that Norfair itself gives up on no track


@dataclass
class _History:
    first: float  # seconds
    last: float
    sightings: int = 0
    id: int | None = None


class Tracker:
    """For the frames of one video, in order."""

    def __init__(self, concepts: Sequence[str], min_score: float) -> None:
        self._min_score, self._seconds = min_score, 0.0
        self._counts = dict.fromkeys(concepts, 0)
        self._histories: dict[norfair.TrackedObject, _History] = {}
        self._tracker = norfair.Tracker(
            "iou",
            REACH,
            hit_counter_max=_FOR_EVER,
            initialization_delay=0,
            past_detections_length=0,
            filter_factory=norfair.FilterPyKalmanFilterFactory(R=1, P=SPEED_VARIANCE),
        )
        self._tracker.distance_function = _Gap(min_score, self._histories)

    def update(self, found: Found, seconds: float) -> Found:
        """`found` has the weak boxes too. The result has only the sure ones, with their ids."""
        self._advance(seconds, found.width, found.height)
        boxes = [
            norfair.Detection(_centre_and_size(each), data=(k, each.score), label=each.concept)
            for k, each in enumerate(found.detections)
        ]
        ids: dict[int, int | None] = {}
        seen = [t for t in self._tracker.update(boxes, period=_FOR_EVER) if not _missed(t)]
        for track in sorted(seen, key=lambda track: track.last_detection.data):
            k, score = track.last_detection.data
            if track in self._histories or score >= self._min_score:
                ids[k] = self._note(track, seconds, sure=score >= self._min_score)
        least_part = min(self._min_score, MIN_SCORE)
        detections = [
            replace(d, track=ids.get(k), parts=tuple(p for p in d.parts if p.score >= least_part))
            for k, d in enumerate(found.detections)
            if d.score >= self._min_score
        ]
        return replace(found, detections=detections, counts=dict(self._counts))

    def _advance(self, seconds: float, width: int, height: int) -> None:
        step, self._seconds = seconds - self._seconds, seconds
        for track, history in list(self._histories.items()):
            x, y = track.estimate[0]
            left = _missed(track) and not (0 <= x <= width and 0 <= y <= height)
            memory = MEMORY_SECONDS if history.id else NEW_MEMORY_SECONDS
            if left or (_missed(track) >= 2 and seconds - history.last > memory):
                del self._histories[track]
                continue
            kalman: Any = track.filter  # its state is x, y, width, height, and their speeds
            kalman.F[:4, 4:] = np.diag([step, step, 0, 0])
            kalman.Q[4:, 4:] = TURN_VARIANCE * step * np.eye(4)
        self._tracker.tracked_objects = list(self._histories)

    def _note(self, track: norfair.TrackedObject, seconds: float, *, sure: bool) -> int | None:
        history = self._histories.setdefault(track, _History(seconds, seconds))
        history.last = seconds
        history.sightings += sure
        lasting = history.sightings >= SIGHTINGS or seconds - history.first >= SIGHTED_SECONDS
        if sure and lasting and not history.id:
            self._counts[str(track.label)] += 1
            history.id = sum(self._counts.values())
        return history.id


class _Gap(Distance):
    """By centres and sizes. Boxes of a small, quick object do not overlap from frame to frame."""

    def __init__(self, min_score: float, histories: dict[norfair.TrackedObject, _History]) -> None:
        self._min_score, self._histories = min_score, histories

    def get_distances(
        self, objects: Sequence[norfair.TrackedObject], candidates: Sequence[Any] | None
    ) -> np.ndarray:
        boxes = candidates or []
        seen = np.reshape([box.points for box in boxes], (-1, 1, 2, 2))
        expected = np.reshape([track.estimate for track in objects], (1, -1, 2, 2))
        a, b = seen[..., 1, :].clip(1), expected[..., 1, :].clip(1)  # (boxes, tracks, 2)
        moved = np.linalg.norm((seen - expected)[..., 0, :] / np.maximum(a, b), axis=-1)
        weak = np.array([box.data[1] < self._min_score for box in boxes])[:, None]
        new = np.array([not self._histories[track].id for track in objects])
        gaps = moved + abs(np.log(a / b)).mean(axis=-1) + WEAK_HANDICAP * weak + NEW_HANDICAP * new
        concepts = np.array([box.label for box in boxes], object)[:, None]
        return np.where(concepts == np.array([t.label for t in objects], object), gaps, np.inf)


def _centre_and_size(detection: Detection) -> np.ndarray:
    corners = np.reshape(detection.box, (2, 2))
    return np.array([corners.mean(axis=0), corners[1] - corners[0]])


def _missed(track: norfair.TrackedObject) -> int:
    """In how many frames, since it was last seen."""
    return track.age - (track.last_detection.age or 0)
