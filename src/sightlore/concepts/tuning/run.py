"""Tuning an ensemble: train, judge on held-out photos, label the unboxed ones, and train again."""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from sightlore.concepts.ensemble.detector import Ensemble
from sightlore.concepts.ensemble.settings import (
    TOKEN_HEAD,
    StoredEnsemble,
)
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.results import Localisation
from sightlore.concepts.tuning.tuner import Tuned, Tuner
from sightlore.concepts.tuning.validation import (
    hold_out,
)
from sightlore.nn.devices import device, training_dtype

DENSE_STEPS = (300, 400, 900)  # in each round, between which the unboxed photos are labelled anew
TOKEN_STEPS, QUICK_STEPS, RETUNE_STEPS = 200, 60, 40
FLOAT_SHARE = 0.6  # of those dense steps, where each takes twice as long for want of bfloat16


def tune(
    located: Sequence[Localisation], places: list[int], run: TrainingRun, quick: bool
) -> Tuned:
    """`places` are the concepts' among the model's. `quick` leaves out the dense network."""
    tuner = Tuner.start(located, places, run)
    self_trained = np.array([each.evidence.self_trained for each in located])
    held = hold_out(tuner.drawn, len(located))
    first = [scene for scene in tuner.drawn if not any(scene is other for other in held)]
    if held or not self_trained.all():  # a word or tags would lose more than a few boxes teach
        tuner.train_token_head(first, [], TOKEN_STEPS)
    # With few complete photos, only guesses can say what is background.
    guessed, unsure = [], np.flatnonzero(self_trained)
    if not held or not all(each.evidence.fit for each in located):
        guessed = tuner.guess(second_opinion_on=unsure) if self_trained.any() or not quick else []
    if quick and tuner.members:
        fused = tuner.validate(held) if held else []
        tuner.train_token_head(tuner.drawn, guessed, TOKEN_STEPS if guessed else QUICK_STEPS)
        return tuner.finish(fused, held)

    slow = device().type == "cpu" and training_dtype() == torch.float32
    steps, *later = (round(each * (FLOAT_SHARE if slow else 1)) for each in DENSE_STEPS)
    later = later if held else later[:1]  # or it would learn its own guesses by heart
    if guessed and self_trained.any():
        tuner.train_token_head(first, guessed, TOKEN_STEPS)
    tuner.add_dense()
    tuner.train_dense(first, guessed, steps)
    fused = tuner.validate(held) if held else []
    for steps in later if tuner.unfinished else [sum(later)]:
        guessed = tuner.guess(second_opinion_on=None if guessed else unsure)
        tuner.train_token_head(tuner.drawn, guessed, TOKEN_STEPS * (1 if guessed else 2))
        tuner.train_dense(tuner.drawn, guessed, steps)
    tuner.fit_sizes()
    return tuner.finish(fused, held)


def retune(
    terms: Sequence[Term],
    stored: StoredEnsemble,
    share: float,
    fresh: Container[int],
    run: TrainingRun,
) -> Tuned:
    """After a correction: a few more steps of the token head alone, on tokens that are cached.

    The head moves only this `share` of the way, or it would forget the unboxed photos. The `fresh`
    photos were completed only now, so they first test the ensemble as it was."""
    tuner = Tuner(terms, Ensemble.load(stored), [False] * len(terms), run)
    held_out = tuner.judge([scene for scene in tuner.drawn if scene.photo in fresh])
    weights = list(dict(tuner.members).get(TOKEN_HEAD, nn.Module()).parameters())
    earlier = [each.detach().clone() for each in weights]
    tuner.train_token_head(tuner.drawn, [], RETUNE_STEPS, views=1)
    for weight, old in zip(weights, earlier, strict=True):
        weight.data.lerp_(old, 1 - share)
    return replace(tuner.finish([], []), held_out=held_out)
