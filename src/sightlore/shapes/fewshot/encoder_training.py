"""`fewshot train`: an encoder for `fit`, learned from many classes of the user's own kind."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sightlore.common import defaults
from sightlore.common.arguments import require_between, require_one_of
from sightlore.common.files import PathLike
from sightlore.common.reporting import Reporter
from sightlore.nn.devices import seeded
from sightlore.nn.loop import Schedule
from sightlore.shapes.fewshot import meta_learning
from sightlore.shapes.fewshot.calibration import Calibration
from sightlore.shapes.fewshot.classes import Classes, Examples, as_examples
from sightlore.shapes.fewshot.cosine_classifier import TrainingSet, train_classifier
from sightlore.shapes.fewshot.embedding import Embedder
from sightlore.shapes.fewshot.episodes import Episodes
from sightlore.shapes.fewshot.fitting import BATCH, UPRIGHT
from sightlore.shapes.fewshot.glyph_augmentation import augment_glyphs
from sightlore.shapes.fewshot.meta_learning import Accuracy, episode_accuracy, meta_train
from sightlore.shapes.fewshot.methods import METHODS, Method, Probe, Prototypes
from sightlore.shapes.fewshot.views import View
from sightlore.shapes.networks.weights import (
    PretrainedNetwork,
    check_weights_replaceable,
    save_weights,
    start_network,
)
from sightlore.shapes.training.augmentation import POSES

LEFT_OUT_SHARE = 0.05
EPISODES = 200
REJECTED_SHARE = 0.8  # of images of no known class
GLYPH_DECAY = 0.1


@dataclass(frozen=True)
class Training:
    """Accuracy is on episodes of the classes left out; None if there were too few to leave any."""

    path: Path
    left_out: list[str]
    probe: Accuracy | None
    """Of the start, frozen."""
    tuned: Accuracy | None


def train(
    classes: PathLike | Examples,
    *,
    out: PathLike,
    method: str = defaults.FEWSHOT_METHODS[0],
    start: PathLike = defaults.TANGRAM_START,
    network: str | None = None,
    side: int | None = None,
    view: str = defaults.VIEWS[0],
    way: int = defaults.WAY,
    shot: int = defaults.SHOT,
    tasks: int = defaults.TASKS,
    steps: int = defaults.ROUNDS,
    seed: int = 0,
    reporter: Reporter | None = None,
) -> Training:
    """The last classes by name are left out, to measure and calibrate on. A stopped run resumes."""
    reporter, schedule = reporter or Reporter(), Schedule(steps, seed=seed)
    require_one_of("method", method, defaults.FEWSHOT_METHODS)
    require_between("tasks", tasks, 1, 1000)
    check_weights_replaceable(folder := Path(out))
    examples = as_examples(classes, reporter)
    with seeded(seed):
        encoder = start_network(start, network, side)
        learner: Method = METHODS.get(method, Prototypes)(encoder, way)
    everything = Episodes(
        Classes.of(examples, View(view, encoder.side), reporter), way, shot
    ).classes
    count = len(everything.names)
    cut = count - max(way, int(LEFT_OUT_SHARE * count)) if count >= 3 * way else count
    seen = everything.only(range(cut))
    unseen = Episodes(everything.only(range(cut, count)), way, shot) if cut < count else None
    probe = episode_accuracy(Probe(encoder, way), unseen, EPISODES) if unseen else None

    if method in METHODS:
        schedule = Schedule(steps, meta_learning.RATE, seed=seed)
        losses = meta_train(learner, Episodes(seen, way, shot), tasks, schedule, reporter)
    elif method == "glyphs":
        names = set(seen.names)
        drawn = examples.only([k for k, label in enumerate(examples.labels) if label in names])
        with seeded(seed) as rng:
            training_set = augment_glyphs(drawn, encoder.side, rng)
        losses = train_classifier(
            encoder, training_set, Schedule(steps, decay=GLYPH_DECAY, seed=seed), reporter
        )
    else:
        losses = train_classifier(
            encoder, TrainingSet(seen.images, seen.labels, UPRIGHT, BATCH), schedule, reporter
        )

    embedder = Embedder(encoder, POSES if method == "glyphs" else 1)
    metadata = {
        "method": method,
        "steps": steps,
        "seed": seed,
        "view": view,
        "poses": embedder.poses,
    }
    if unseen:
        metadata["calibration"] = calibrate(embedder, unseen.classes).to_json()
    save_weights(PretrainedNetwork(encoder, {}, metadata), {"loss": losses[:, 0]}, folder)
    tuned = episode_accuracy(learner, unseen, EPISODES) if unseen else None
    return Training(folder, everything.names[cut:], probe, tuned)


def calibrate(embedder: Embedder, unseen: Classes) -> Calibration:
    """On one-shot episodes of up to 20 classes."""
    episodes = Episodes(unseen, min(20, len(unseen.names)), 1)
    vectors = embedder.embed(unseen.images)[episodes.draw(100, np.random.default_rng(0))[:, :2]]
    similarity = (vectors[:, 1] @ vectors[:, 0].mT).reshape(-1, episodes.way)
    truth = np.arange(len(similarity)) % episodes.way
    fitted = Calibration().refined(similarity, truth)
    # New classes are seldom as tight as these, so the wrong classes alone set the threshold.
    similarity[np.arange(len(truth)), truth] = -1
    threshold = float(np.quantile(similarity.max(axis=1), REJECTED_SHARE))
    return replace(fitted, reject_threshold=min(fitted.reject_threshold, threshold))
