"""What a student learns from: the teacher's photos, with a person's boxes or the teacher's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from sightlore.common.arrays import spread
from sightlore.common.defaults import MIN_SCORE
from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.common.targets import Targets
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.datasets.items import LabelledPhoto
from sightlore.concepts.ensemble.settings import Tiling
from sightlore.concepts.export.labelling import Policy, annotations_of, label_all
from sightlore.concepts.export.splitting import split_photos
from sightlore.concepts.model import Model
from sightlore.concepts.records import Detection, Photo
from sightlore.concepts.tuning.scenes import SIDES, Scene, choose_tiling, cut_photos, within

# A photo is taught at each of these bars in turn, so that the teacher's surer boxes stay the surer.
BARS = (0.35, MIN_SCORE, 0.65, 0.8)
DOUBT = 0.15  # a box this far under a bar is neither an object nor background
MOST_TILES = 600  # they are held in memory
LEAST_SIDE = 0.8  # of the side that a teacher would have
LEFT_OUT_SHARE, MOST_LEFT_OUT = 0.1, 40


@dataclass(frozen=True)
class Lessons:
    tiling: Tiling
    checked: list[Scene]  # by a person; there is one for each bar
    sure: list[Scene]  # with the teacher's boxes, at the highest bar
    guessed: list[Scene]  # at the other bars
    left_out: list[Scene]

    @property
    def taught(self) -> list[Scene]:
        return self.checked + self.sure + self.guessed


def make_lessons(teacher: Model, config: TrainingConfig, most: int, reporter: Reporter) -> Lessons:
    """From at most `most` photos, unless a person has annotated more."""
    names = [concept.name for concept in teacher.concepts]
    policy = Policy.of(
        teacher, dict.fromkeys(names, MIN_SCORE), "all", doubt=(BARS[0] - DOUBT) / MIN_SCORE
    )
    chosen = _choose_photos(teacher, config.photos, policy, min(most, MOST_TILES), reporter)
    labelled = [each for each in label_all(chosen, teacher, config, policy) if not each.left_out]
    if len(labelled) < len(chosen):
        reporter.note(f"Photos that are gone or unreadable: {len(chosen) - len(labelled)}.")
    targets = [_targets(each, names, MIN_SCORE) for each in labelled]
    labels = np.concatenate([np.empty(0, int), *(each.labels for each in targets)])
    if lacking := [name for k, name in enumerate(names) if k not in labels]:
        problem = f"{teacher.path} is sure of no {', '.join(lacking)} in its photos"
        if not len(labels):
            raise SightloreError(f"{problem}. Box a few with `sightlore revise` first.")
        reporter.note(f"{problem}, so the small model will find none.")
    sizes = [(each.width, each.height) for each in labelled]
    tiling = less_enlarged(choose_tiling(targets, sizes))
    left_out = _leave_out(labelled, targets)
    photos = [(each.photo.path, sizes[k], k, targets[k]) for k, each in enumerate(labelled)]
    scenes = cut_photos(photos, tiling, MOST_TILES)

    def at_bar(scene: Scene, bar: float) -> Scene:
        whole = _targets(labelled[scene.photo], names, bar)
        return replace(scene, targets=within(whole, scene.tile / np.tile(scene.grid.size, 2)))

    lessons = Lessons(tiling, [], [], [], [scene for scene in scenes if scene.photo in left_out])
    for scene, bar in product((s for s in scenes if s.photo not in left_out), BARS):
        unchecked = lessons.sure if bar == BARS[-1] else lessons.guessed
        (lessons.checked if labelled[scene.photo].checked else unchecked).append(at_bar(scene, bar))
    return lessons


def less_enlarged(tiling: Tiling) -> Tiling:
    """Enlarging a photo adds no detail, and a student's time goes as the square of it."""
    least = max(SIDES[0], LEAST_SIDE * tiling.side)
    return replace(tiling, side=int(np.clip(tiling.photo_side / tiling.across, least, tiling.side)))


def _choose_photos(
    teacher: Model, photos: Sequence[Photo], policy: Policy, most: int, reporter: Reporter
) -> list[Photo]:
    """The annotated ones, then as many for a rare concept as for a common one, then any."""
    known = annotations_of(photos, teacher)
    usable = np.flatnonzero([not policy.refusal(*pair) for pair in zip(photos, known, strict=True)])
    chosen = spread(np.array([k for k in usable if known[k]], int), MOST_TILES - MOST_LEFT_OUT)
    room = max(most - len(chosen), MOST_LEFT_OUT)
    wanted = len(chosen) + room
    for concept in teacher.concepts:
        own = [
            k for k in usable.tolist() if concept.name in policy.expected.get(photos[k].name, ())
        ]
        share = max(1, room * 3 // 4 // len(teacher.concepts))
        chosen = np.union1d(chosen, spread(np.array(own, int), share))
    chosen = np.union1d(chosen, spread(np.setdiff1d(usable, chosen), max(wanted - len(chosen), 0)))
    if len(chosen) < len(usable):
        more = " More --minutes allow more." * (most < MOST_TILES)
        reporter.note(f"Learning from {len(chosen)} of the {len(usable)} photos.{more}")
    return [photos[k] for k in chosen.tolist()]


def _targets(labelled: LabelledPhoto, names: list[str], bar: float) -> Targets:
    def fractions(found: Sequence[Detection]) -> np.ndarray:
        size = (labelled.width, labelled.height) * 2
        return np.asarray((np.reshape([d.box for d in found], (-1, 4)) / size).clip(0, 1))

    found = (*labelled.detections, *labelled.doubtful)
    own = [d for d in found if d.concept in names and d.box[0] < d.box[2] and d.box[1] < d.box[3]]
    sure = [d for d in own if d.score >= bar and not d.difficult]
    ignored = [d for d in own if d.difficult or bar - DOUBT <= d.score < bar]
    labels, none = np.array([names.index(d.concept) for d in sure], int), Targets.none()
    return Targets(fractions(sure), labels, fractions(ignored), none.boxes, none.labels, True)


def _leave_out(labelled: Sequence[LabelledPhoto], targets: Sequence[Targets]) -> set[int]:
    """Photos that only the teacher has boxed, if there are enough, and none with a concept's last
    boxes."""
    guessed = [
        k
        for k, each in enumerate(labelled)
        if not (each.checked or any(d.source == "person" for d in each.detections))
    ]
    count = min(LEFT_OUT_SHARE * len(labelled), MOST_LEFT_OUT)
    pool = guessed if len(guessed) >= 2 * count else list(range(len(labelled)))
    splits = split_photos([labelled[k].photo for k in pool], count / len(pool))
    left_out = {k for k, split in zip(pool, splits, strict=True) if split == "val"}
    taught = {label for k, t in enumerate(targets) if k not in left_out for label in t.labels}
    return {k for k in left_out if taught.issuperset(targets[k].labels)}
