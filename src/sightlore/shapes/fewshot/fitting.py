"""`fewshot fit` and `fewshot add`."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from sightlore.common import defaults
from sightlore.common.arguments import require_one_of
from sightlore.common.arrays import spread
from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.common.files import PathLike
from sightlore.common.reporting import Reporter
from sightlore.nn.devices import seeded
from sightlore.nn.loop import Schedule
from sightlore.pretrained.siglip.encoder import SETTING, open_siglip
from sightlore.shapes.fewshot.appearance import JUDGED, PICTURES, STROKES, Specimen, Survey, kind_of
from sightlore.shapes.fewshot.calibration import Calibration
from sightlore.shapes.fewshot.classes import Classes, Examples, as_examples, each_prepared
from sightlore.shapes.fewshot.cosine_classifier import TrainingSet, train_classifier
from sightlore.shapes.fewshot.embedding import Embedder
from sightlore.shapes.fewshot.encoders import Encoders
from sightlore.shapes.fewshot.picture_embedding import WEIGHTS, PictureEmbedder
from sightlore.shapes.fewshot.recogniser import Recogniser, load
from sightlore.shapes.fewshot.storage import FORMAT
from sightlore.shapes.fewshot.views import View
from sightlore.shapes.networks.network import Network
from sightlore.shapes.networks.weights import VERSION, read_weights, start_network
from sightlore.shapes.training.augmentation import POSES, Warp

UPRIGHT = Warp(degrees=12, zoom=0.15, stretch=0.1, shear=0.1, shift=0.1, wobble=0.04)
ANY_WAY_UP = replace(UPRIGHT, degrees=45, mirror=True, quarter_turns=True)
BATCH = 64
PICTURE_SCALE = 50.0  # from SigLIP's similarities to logits
HOLD_OUT_EVERY = 10  # of a class's examples, one in so many is held out, to evaluate on


def fit(
    examples: PathLike | Examples,
    *,
    out: PathLike | None = None,
    encoder: str = defaults.SYMBOL_ENCODERS[0],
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
    reporter = reporter or Reporter()
    require_one_of("encoder", encoder, defaults.SYMBOL_ENCODERS)
    if start or view or network or side or steps is not None or any_way_up:
        if encoder == "siglip":
            raise SightloreError(
                "The other options set up the stroke network, which --encoder siglip leaves out. "
                "Drop them, or use --encoder both."
            )
        encoder = "strokes" if encoder == "auto" else encoder
    if out is not None:
        FORMAT.check_replaceable(Path(out))
    given = as_examples(examples, reporter)
    if len(set(given.labels)) < 2:
        where = "There is" if isinstance(examples, Examples) else f"{examples} has"
        raise SightloreError(f"{where} only one class. Give at least two.")
    start = start or (defaults.GLYPH_START if network in (None, "glyph") else "scratch")
    weights = None if start == "scratch" else read_weights(start)
    metadata, version = (weights.metadata, weights.version) if weights else ({}, VERSION)
    with seeded(seed):
        strokes = start_network(start, network, side)
    seen_as = View(view or metadata.get("view", defaults.VIEWS[0]), strokes.side, min(version, 2))
    embedder = Embedder(strokes, metadata.get("poses", 1), metadata.get("straightens", False))
    stored, trained_on = metadata.get("calibration"), []
    prior = Calibration.from_json(stored) if stored else Calibration()
    if network or steps is not None or any_way_up or start == "scratch":
        places, views = zip(*each_prepared(given, seen_as, reporter), strict=True)
        given = given.only(places)
        classes = Classes.of(Examples(views, given.labels), np.asarray)
        schedule = Schedule(defaults.CLASSIFIER_STEPS if steps is None else steps, seed=seed)
        trained_on = _train(strokes, classes, any_way_up, schedule, reporter)
        embedder, prior = Embedder(strokes, POSES if any_way_up else 1), Calibration(scale=8.0)
    kind = _kind(given)
    pictures = _picture_embedder(encoder, kind, reporter)
    loosest = metadata.get("loosest") if not (trained_on or pictures) else None
    if pictures:
        prior = Calibration(prior.scale + pictures.weight * (PICTURE_SCALE - prior.scale))
    encoders = Encoders(None if pictures and pictures.weight == 1 else embedder, seen_as, pictures)
    nothing = np.empty((0, encoders.width), np.float32)
    model = Recogniser(
        encoders,
        prior,
        [],
        nothing,
        trained_on,
        Survey(kind, loosest, balanced=version == 1),
        reporter=reporter,
    )
    model = model.with_examples(given)
    if out is not None:
        model = model.save(out)
    return model


def add(
    model: PathLike,
    examples: PathLike | Examples,
    *,
    out: PathLike | None = None,
    reporter: Reporter | None = None,
) -> Recogniser:
    """Add classes or examples to a stored model, in place unless `out` is given."""
    given = as_examples(examples, reporter := reporter or Reporter())
    with FORMAT.editing(Path(model), Path(out or model), reporter):
        return load(model, reporter=reporter).with_examples(given).save(out or model)


def _train(
    network: Network, classes: Classes, any_way_up: bool, schedule: Schedule, reporter: Reporter
) -> list[int]:
    """Returns the examples that it trained on."""
    held_out = [members[2::HOLD_OUT_EVERY] for members in classes.members]
    seen = np.setdiff1d(np.arange(len(classes.labels)), np.concatenate(held_out))
    warp = ANY_WAY_UP if any_way_up else UPRIGHT
    training_set = TrainingSet(classes.images[seen], classes.labels[seen], warp, BATCH)
    train_classifier(network, training_set, schedule, reporter)
    return list(seen.tolist())


def _kind(examples: Examples) -> str:
    kinds = []
    for place in spread(np.arange(len(examples.labels)), JUDGED):
        with suppress(UnreadableImage):  # it is named when it is embedded
            kinds.append(Specimen.of(examples.images[place]).kind)
    return kind_of(kinds) if kinds else STROKES


def _picture_embedder(encoder: str, kind: str, reporter: Reporter) -> PictureEmbedder | None:
    if encoder == "strokes" or (encoder == "auto" and kind == STROKES):
        return None
    loss = "only the stroke network is used, which is less accurate on such examples"
    if not (siglip := open_siglip(reporter, loss if encoder == "auto" else "")):
        if encoder == "auto":
            return None
        raise SightloreError(f"--encoder {encoder} needs SigLIP, and {SETTING} is off. Unset it.")
    weight = {"siglip": 1.0, "both": WEIGHTS[STROKES]}.get(encoder, WEIGHTS[kind])
    return PictureEmbedder(siglip.fingerprint, weight, kind == PICTURES, reporter)
