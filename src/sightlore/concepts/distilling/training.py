"""Training a student, and judging it on the photos that were left out."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from torch import nn

from sightlore.common import defaults
from sightlore.common.reporting import Reporter
from sightlore.concepts.datasets.matching import average_precision
from sightlore.concepts.distilling.lessons import BARS, Lessons
from sightlore.concepts.distilling.quantising import quantised_graph
from sightlore.concepts.ensemble.detector import Ensemble, run_module
from sightlore.concepts.ensemble.fusion import Labelled
from sightlore.concepts.ensemble.inference import dense_candidates
from sightlore.concepts.ensemble.settings import (
    DENSE,
    EnsembleSettings,
    StoredEnsemble,
    StoredStudent,
)
from sightlore.concepts.ensemble.student import Student, distinct_boxes
from sightlore.concepts.records import Agreement
from sightlore.concepts.training.supervision import Outcomes, nested_pairs
from sightlore.concepts.tuning.augmentation import Crops
from sightlore.concepts.tuning.scenes import Scene, scenes_digest
from sightlore.concepts.tuning.validation import (
    MIDDLE,
    SLOPE,
    calibrate,
    choose_stretch,
    outcomes_of,
)
from sightlore.nn.dense import DenseNetwork
from sightlore.nn.dense_training import train_dense
from sightlore.nn.devices import seeded
from sightlore.nn.resnet import pretrained_resnet18
from sightlore.nn.sizes import input_size

STAGES = 200  # of the schedule; each has as many steps as fit in its share of the time
RANGE_SAMPLES, SIZE_SAMPLES = 48, 24


def train_student(
    teacher: StoredEnsemble | None,
    lessons: Lessons,
    names: Sequence[str],
    minutes: float,
    deadline: float,
    reporter: Reporter,
) -> tuple[StoredEnsemble, StoredStudent]:
    count, side = len(names), lessons.tiling.side
    network = starting_network(teacher, count, reporter)
    crops = Crops(
        lessons.checked + lessons.sure, lessons.guessed, side, favoured=len(lessons.checked)
    )
    resume = scenes_digest((side, minutes), lessons.checked, lessons.sure, lessons.guessed)
    seconds = max(0.0, deadline - time.monotonic())
    train_dense(network, crops.draw, STAGES, reporter, resume=resume, seconds=seconds)
    _calibrate(network, lessons, count)

    nested = nested_pairs([scene.targets for scene in lessons.taught], count)
    settings = EnsembleSettings(
        list(range(count)), lessons.tiling, {DENSE: [1.0] * count}, 1.0, [0.0] * count, nested
    )
    rng = np.random.default_rng(0)
    graph = quantised_graph(network, [crops.draw(rng)[0] for _ in range(RANGE_SAMPLES)])
    agreement = _agreement(Student(settings, graph), lessons, names)
    shapes = [scene.grid.size[::-1] / scene.grid.size.max() for scene in lessons.taught]
    height, width = input_size(np.quantile(shapes, 0.95, axis=0) * side * lessons.tiling.across)
    return (
        Ensemble(settings, nn.ModuleDict({DENSE: network})).stored(halved=True),
        StoredStudent(graph, int(width), int(height), agreement),
    )


def starting_network(
    teacher: StoredEnsemble | None, count: int, reporter: Reporter
) -> DenseNetwork:
    """The teacher's own if it has one for all of the concepts, and otherwise ImageNet's."""
    if teacher and teacher.settings.concepts == list(range(count)):
        own = dict(Ensemble.load(teacher).members).get(DENSE)
        if isinstance(own, DenseNetwork):
            return own
    with seeded(0):
        return DenseNetwork(count, pretrained_resnet18(defaults.PHOTO_ENCODER, reporter))


def _calibrate(network: DenseNetwork, lessons: Lessons, count: int) -> None:
    def detect(scenes: Sequence[Scene]) -> list[Labelled]:
        run, side = partial(run_module, network), lessons.tiling.side
        return [distinct_boxes(dense_candidates(run, s.image, s.shape, side), 0) for s in scenes]

    # Here a doubtful box counts as wrong, or the student would find more than its teacher does.
    none = np.empty((0, 4))
    held = [replace(s, targets=replace(s.targets, ignored=none)) for s in lessons.left_out]
    middles = calibrate(outcomes_of(detect(held), held, count)) if held else [MIDDLE] * count
    sized = lessons.checked[:: len(BARS)] or lessons.sure
    sized = sized[:: 1 + len(sized) // SIZE_SAMPLES]
    network.calibrate(SLOPE, middles, choose_stretch(detect(sized), sized))


def _agreement(student: Student, lessons: Lessons, names: Sequence[str]) -> Agreement:
    detect, scenes = student.detector(streams=1), lessons.left_out
    outcomes = outcomes_of([detect(s.image, s.shape) for s in scenes], scenes, len(names))
    taught, left_out = (len({s.photo for s in each}) for each in (lessons.taught, scenes))
    precisions = {
        name: round(100 * average_precision(each.scores, each.right, each.wanted, 101), 1)
        for name, each in zip(names, outcomes, strict=True)
        if each.wanted
    }
    estimate = Outcomes.joined(outcomes).estimate()
    return Agreement(taught, left_out, precisions, estimate)
