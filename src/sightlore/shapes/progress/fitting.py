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
from sightlore.nn.devices import infer, seeded, to_device
from sightlore.shapes.folding.policy import demonstrated_folds, fit_policy
from sightlore.shapes.folding.simulator import successors
from sightlore.shapes.networks.network import Network
from sightlore.shapes.networks.weights import start_network
from sightlore.shapes.progress.demonstrations import Demonstration, read_demonstrations
from sightlore.shapes.progress.familiarity import traits, usual_traits
from sightlore.shapes.progress.frames import (
    PLAIN_SHARE,
    photo_features,
    silhouette,
    silhouette_batch,
    two_tone_share,
)
from sightlore.shapes.progress.model import FORMAT, ProgressMetadata, ProgressModel, load, save
from sightlore.shapes.progress.photo_encoder import PhotoEncoder
from sightlore.shapes.progress.scorer_training import Trajectory, train_scorer
from sightlore.shapes.progress.scorers import Ensemble, Scorer
from sightlore.shapes.training.ordering import kendall_tau

ENSEMBLE_SIZE = 3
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
    demonstrations = read_demonstrations(Path(demos), reporter)
    photo_encoder, network, fold_policy, usual = None, None, None, None
    if frames == "photos" or (frames == "auto" and not _are_silhouettes(demonstrations)):
        photo_encoder = str(Path(encoder).resolve() if Path(encoder).is_dir() else encoder)
        trajectories = _photo_trajectories(
            demonstrations, PhotoEncoder(photo_encoder, reporter), reporter
        )
    else:
        with seeded(seed):
            network = start_network(start, "conv4")
        inks = [np.stack(list(map(silhouette, d.frames, d.frame_names))) for d in demonstrations]
        usual = usual_traits(
            each
            for d, ink in zip(demonstrations, inks, strict=True)
            for each in map(traits, d.frames, ink)
        )
        cloths = [ink > 0.5 for ink in inks]
        if all(c.any(axis=(1, 2)).all() for c in cloths) and (folds := demonstrated_folds(cloths)):
            fold_policy = fit_policy(cloths, folds)
        trajectories = [
            Trajectory(
                silhouette_batch(ink)[None], None if fold_policy is None else _other_folds(cloth)
            )
            for ink, cloth in zip(inks, cloths, strict=True)
        ]
    ensemble, taus = _train_ensemble(trajectories, network, method, seed, reporter)
    ends = np.mean([infer(ensemble, each.inputs[0][-2:]).numpy() for each in trajectories], axis=0)
    facts = ProgressMetadata(
        method=method,
        photo_encoder=photo_encoder,
        oriented=bool(ensemble.scorers[0].oriented),
        finished=float(ends.mean()),
        fold_policy=None if fold_policy is None else fold_policy.tolist(),
        left_out={demonstrations[k].name: tau for k, tau in sorted(taus.items())},
        usual=usual,
    )
    save(ensemble, facts, Path(out))
    return load(out, reporter=reporter)


def _are_silhouettes(demonstrations: Sequence[Demonstration]) -> bool:
    ends = [frame for each in demonstrations for frame in (each.frames[0], each.frames[-1])]
    return bool(np.mean(list(map(two_tone_share, ends))) >= PLAIN_SHARE)


def _photo_trajectories(
    demonstrations: Sequence[Demonstration], encoder: PhotoEncoder, reporter: Reporter
) -> list[Trajectory]:
    to_device(encoder)
    poses = range(int(np.clip(PHOTO_PASSES // sum(len(d.frames) for d in demonstrations), 1, 8)))
    return [
        Trajectory(torch.stack([photo_features(encoder, each.frames, pose) for pose in poses]))
        for each in reporter.track(demonstrations, "Encoding frames", len(demonstrations))
    ]


def _other_folds(states: Bools) -> list[torch.Tensor]:
    return [
        silhouette_batch(np.stack([*successors(state).values()] or [state])) for state in states
    ]


def _train_ensemble(
    trajectories: Sequence[Trajectory],
    network: Network | None,
    method: str,
    seed: int,
    reporter: Reporter,
) -> tuple[Ensemble, dict[int, float]]:
    """Each scorer leaves out its share of the demonstrations, and is evaluated on them."""
    count = min(ENSEMBLE_SIZE, len(trajectories))

    def member(number: int, oriented: bool) -> tuple[Scorer, dict[int, float]]:
        left_out = range(number, len(trajectories), count)
        seen = [each for k, each in enumerate(trajectories) if k not in left_out] or trajectories
        with seeded(seed, number):
            scorer = Scorer(deepcopy(network), oriented=oriented)
        train_scorer(scorer, seen, method, ENSEMBLE_SIZE * seed + number, reporter)
        return scorer, {
            k: kendall_tau(infer(scorer, trajectories[k].inputs[0]).numpy()) for k in left_out
        }

    def mean_tau(trained: tuple[Scorer, dict[int, float]]) -> float:
        return float(np.mean(list(trained[1].values())))

    # Turned and mirrored copies teach much more, unless progress is itself a move or a turn.
    first = member(0, oriented=False)
    if mean_tau(first) < WELL_ORDERED or count == 1:
        upright = member(0, oriented=True)
        first = upright if mean_tau(upright) > mean_tau(first) + 0.05 else first
    members = [first, *(member(number, first[0].oriented) for number in range(1, count))]
    taus = {k: tau for _, own in members for k, tau in own.items()}
    return Ensemble([scorer for scorer, _ in members]), taus if count > 1 else {}
