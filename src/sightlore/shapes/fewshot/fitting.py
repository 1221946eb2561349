"""`fewshot fit` and `fewshot add`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sightlore.common import defaults
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike
from sightlore.common.reporting import Reporter
from sightlore.nn.devices import seeded
from sightlore.nn.loop import Schedule
from sightlore.shapes.fewshot.calibration import Calibration
from sightlore.shapes.fewshot.classes import Classes, Examples, read_examples
from sightlore.shapes.fewshot.cosine_classifier import POSES, TrainingSet, train_classifier
from sightlore.shapes.fewshot.embedding import Embedder
from sightlore.shapes.fewshot.recogniser import FORMAT, Recogniser, load
from sightlore.shapes.fewshot.views import View
from sightlore.shapes.networks.weights import read_weights, start_network
from sightlore.shapes.training.augmentation import Warp

UPRIGHT = Warp(degrees=12, zoom=0.15, stretch=0.1, shear=0.1, shift=0.1, wobble=0.04)
ANY_WAY_UP = replace(UPRIGHT, degrees=45, mirror=True, quarter_turns=True)
BATCH = 64
HOLD_OUT_EVERY = 10  # of a class's examples, one in so many is held out, to evaluate on


def fit(
    examples: PathLike | Examples,
    *,
    out: PathLike | None = None,
    start: PathLike | None = None,
    view: str | None = None,
    network: str | None = None,
    side: int | None = None,
    steps: int | None = None,
    any_way_up: bool = False,
    seed: int = 0,
    reporter: Reporter | None = None,
) -> Recogniser:
    """It trains only if given a `network`, `steps`, `any_way_up` or a start from scratch."""
    if out is not None:
        FORMAT.check_replaceable(Path(out))
    given = examples if isinstance(examples, Examples) else read_examples(examples)
    if len(set(given.labels)) < 2:
        where = "There is" if isinstance(examples, Examples) else f"{examples} has"
        raise SightloreError(f"{where} only one class. Give at least two.")
    start = start or (defaults.GLYPH_START if network in (None, "glyph") else "scratch")
    metadata = {} if start == "scratch" else read_weights(start).metadata
    with seeded(seed):
        encoder = start_network(start, network, side)
    seen_as = View(view or metadata.get("view", defaults.VIEWS[0]), encoder.side)
    poses, trained_on = metadata.get("poses", 1), []
    stored = metadata.get("calibration")
    prior = Calibration.from_json(stored) if stored else Calibration()
    if network or steps is not None or any_way_up or start == "scratch":
        classes = Classes.of(given, seen_as)
        held_out = [members[2::HOLD_OUT_EVERY] for members in classes.members]
        trained_on = np.setdiff1d(np.arange(len(given.labels)), np.concatenate(held_out)).tolist()
        training_set = TrainingSet(
            classes.images[trained_on],
            classes.labels[trained_on],
            ANY_WAY_UP if any_way_up else UPRIGHT,
            BATCH,
        )
        schedule = Schedule(defaults.CLASSIFIER_STEPS if steps is None else steps, seed=seed)
        train_classifier(encoder, training_set, schedule, reporter or Reporter())
        poses, prior = POSES if any_way_up else 1, Calibration(scale=8.0)
    nothing = np.empty((0, poses * encoder.width), np.float32)
    model = Recogniser(
        Embedder(encoder, poses), seen_as, prior, [], nothing, trained_on
    ).with_examples(given)
    if out is not None:
        model.save(out)
    return model


def add(
    model: PathLike, examples: PathLike | Examples, *, out: PathLike | None = None
) -> Recogniser:
    """Add classes or examples to a stored model, in place unless `out` is given."""
    given = examples if isinstance(examples, Examples) else read_examples(examples)
    with FORMAT.editing(Path(model), Path(out or model), Reporter()):
        larger = load(model).with_examples(given)
        larger.save(out or model)
    return larger
