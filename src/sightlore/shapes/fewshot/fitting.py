"""`fewshot fit` and `fewshot add`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sightlore.common import defaults
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike
from sightlore.common.reporting import Reporter
from sightlore.shapes.fewshot.classes import Classes, Examples, read_examples
from sightlore.shapes.fewshot.classifying import POSES, Drill, train_classifier
from sightlore.shapes.fewshot.embedding import Embedder
from sightlore.shapes.fewshot.matching import Calibration
from sightlore.shapes.fewshot.recogniser import FORMAT, Recogniser, load
from sightlore.shapes.fewshot.views import View
from sightlore.shapes.networks.weights import read_weights, start_network
from sightlore.shapes.training.hardware import seeded
from sightlore.shapes.training.loop import Schedule
from sightlore.shapes.training.warping import Warp

UPRIGHT = Warp(degrees=12, zoom=0.15, stretch=0.1, shear=0.1, shift=0.1, wobble=0.04)
ANY_WAY_UP = replace(UPRIGHT, degrees=45, mirror=True, quarter_turns=True)
BATCH = 64
CHECK_EVERY = 10  # of a class's examples, one in so many is kept from training, to judge it by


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
    facts = {} if start == "scratch" else read_weights(start).facts
    with seeded(seed):
        encoder = start_network(start, network, side)
    seen_as = View(view or facts.get("view", defaults.VIEWS[0]), encoder.side)
    poses, prior, trained_on = (
        facts.get("poses", 1),
        Calibration(**facts.get("calibration", {})),
        [],
    )
    if network or steps is not None or any_way_up or start == "scratch":
        classes = Classes.of(given, seen_as)
        kept_back = [members[2::CHECK_EVERY] for members in classes.members]
        trained_on = np.setdiff1d(np.arange(len(given.labels)), np.concatenate(kept_back)).tolist()
        drill = Drill(
            classes.images[trained_on],
            classes.labels[trained_on],
            ANY_WAY_UP if any_way_up else UPRIGHT,
            BATCH,
        )
        schedule = Schedule(defaults.CLASSIFIER_STEPS if steps is None else steps, seed=seed)
        train_classifier(encoder, drill, schedule, reporter or Reporter())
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
