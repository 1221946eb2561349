"""`progress fit`."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch

from sightlore.common import defaults
from sightlore.common.arguments import require_one_of
from sightlore.common.arrays import Bools
from sightlore.common.files import PathLike
from sightlore.common.reporting import Reporter
from sightlore.shapes.networks.layers import Network
from sightlore.shapes.networks.weights import start_network
from sightlore.shapes.ordering import kendall_tau
from sightlore.shapes.progress.demonstrations import Demonstration, read_demonstrations
from sightlore.shapes.progress.fold_habit import demonstrated_folds, fit_habit
from sightlore.shapes.progress.folding import successors
from sightlore.shapes.progress.frames import (
    PLAIN_SHARE,
    photo_features,
    silhouette,
    silhouette_batch,
    two_tone_share,
)
from sightlore.shapes.progress.learning import Lesson, train_scorer
from sightlore.shapes.progress.model import FORMAT, Facts, ProgressModel, load, save
from sightlore.shapes.progress.photo_encoder import PhotoEncoder
from sightlore.shapes.progress.scorers import Panel, Scorer
from sightlore.shapes.training.hardware import apply, placed, seeded

PANEL = 3
WELL_ORDERED = 0.8  # Kendall's tau
PHOTO_PASSES = 320  # through the encoder; few frames are seen in more poses


def fit(
    demos: PathLike,
    *,
    out: PathLike,
    method: str = defaults.PROGRESS_METHOD,
    start: PathLike = defaults.TANGRAM_START,
    frames: str = defaults.FRAME_KINDS[0],
    encoder: PathLike = defaults.PHOTO_ENCODER,
    seed: int = 0,
    reporter: Reporter | None = None,
) -> ProgressModel:
    """Learn from a folder of demonstrations, each a folder of ordered frames or a video."""
    reporter = reporter or Reporter()
    require_one_of("method", method, defaults.PROGRESS_METHODS)
    require_one_of("kind of frames", frames, defaults.FRAME_KINDS)
    FORMAT.check_replaceable(Path(out))
    demonstrations = read_demonstrations(Path(demos))
    photo_encoder, network, habit = None, None, None
    if frames == "photos" or (frames == "auto" and not _are_silhouettes(demonstrations)):
        photo_encoder = str(Path(encoder).resolve() if Path(encoder).is_dir() else encoder)
        lessons = _photo_lessons(demonstrations, PhotoEncoder(photo_encoder, reporter), reporter)
    else:
        with seeded(seed):
            network = start_network(start, "conv4")
        inks = [np.stack(list(map(silhouette, d.frames, d.frame_names))) for d in demonstrations]
        cloths = [ink > 0.5 for ink in inks]
        if all(c.any(axis=(1, 2)).all() for c in cloths) and (folds := demonstrated_folds(cloths)):
            habit = fit_habit(cloths, folds)
        lessons = [
            Lesson(silhouette_batch(ink)[None], None if habit is None else _other_folds(cloth))
            for ink, cloth in zip(inks, cloths, strict=True)
        ]
    panel, taus = _train_panel(lessons, network, method, seed, reporter)
    ends = np.mean([apply(panel, lesson.views[0][-2:]).numpy() for lesson in lessons], axis=0)
    facts = Facts(
        method=method,
        photo_encoder=photo_encoder,
        oriented=bool(panel.scorers[0].oriented),
        finished=float(ends.mean()),
        habit=None if habit is None else habit.tolist(),
        left_out={demonstrations[k].name: tau for k, tau in sorted(taus.items())},
    )
    save(panel, facts, Path(out))
    return load(out, reporter=reporter)


def _are_silhouettes(demonstrations: Sequence[Demonstration]) -> bool:
    ends = [frame for each in demonstrations for frame in (each.frames[0], each.frames[-1])]
    return bool(np.mean(list(map(two_tone_share, ends))) >= PLAIN_SHARE)


def _photo_lessons(
    demonstrations: Sequence[Demonstration], encoder: PhotoEncoder, reporter: Reporter
) -> list[Lesson]:
    placed(encoder)
    poses = range(int(np.clip(PHOTO_PASSES // sum(len(d.frames) for d in demonstrations), 1, 8)))
    return [
        Lesson(torch.stack([photo_features(encoder, each.frames, pose) for pose in poses]))
        for each in reporter.track(demonstrations, "Looking at frames", len(demonstrations))
    ]


def _other_folds(states: Bools) -> list[torch.Tensor]:
    return [
        silhouette_batch(np.stack([*successors(state).values()] or [state])) for state in states
    ]


def _train_panel(
    lessons: Sequence[Lesson], network: Network | None, method: str, seed: int, reporter: Reporter
) -> tuple[Panel, dict[int, float]]:
    """Each scorer leaves out its share of the demonstrations, and is judged on them."""
    count = min(PANEL, len(lessons))

    def member(number: int, oriented: bool) -> tuple[Scorer, dict[int, float]]:
        left_out = range(number, len(lessons), count)
        seen = [lesson for k, lesson in enumerate(lessons) if k not in left_out] or lessons
        with seeded(seed, number):
            scorer = Scorer(deepcopy(network), oriented=oriented)
        train_scorer(scorer, seen, method, PANEL * seed + number, reporter)
        return scorer, {
            k: kendall_tau(apply(scorer, lessons[k].views[0]).numpy()) for k in left_out
        }

    def mean_tau(trained: tuple[Scorer, dict[int, float]]) -> float:
        return float(np.mean(list(trained[1].values())))

    # Turned and mirrored copies teach much more, unless progress is itself a move or a turn.
    first = member(0, oriented=False)
    if mean_tau(first) < WELL_ORDERED or count == 1:
        upright = member(0, oriented=True)
        first = upright if mean_tau(upright) > mean_tau(first) + 0.05 else first
    members = [first, *(member(number, first[0].oriented) for number in range(1, count))]
    taus = {k: tau for _, judged in members for k, tau in judged.items()}
    return Panel([scorer for scorer, _ in members]), taus if count > 1 else {}
