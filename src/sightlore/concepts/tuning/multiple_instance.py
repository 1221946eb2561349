"""Grounding words in all of OWL-ViT's regions, for cells, crowds and other things that everyday
nouns pass over. Tags teach by multiple-instance learning: a tagged photo has one somewhere."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sightlore.common.arrays import Bools, Floats
from sightlore.concepts.encoders.owlvit.encoder import OwlVit
from sightlore.concepts.ensemble.settings import TOKEN_SIDE, Tiling
from sightlore.concepts.features.linear import Calibration, Linear
from sightlore.concepts.features.regions import Features, per_feature
from sightlore.concepts.text.vocabulary import is_listed
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.grounding import Grounding, tells_apart
from sightlore.concepts.training.presence import has_background
from sightlore.concepts.training.ranking import average_precision
from sightlore.concepts.training.results import Localisation
from sightlore.concepts.training.text_query import SURE_PHOTOS, TextQuery, is_known
from sightlore.concepts.training.tuning_need import look_alike_names
from sightlore.concepts.tuning.sampling import scenes_of, unboxed_photos
from sightlore.concepts.tuning.token_training import TokenStore

KEPT_TOKENS = 160
STRONG_L2, WEAK_L2 = 150.0, 10.0  # toward a word that the encoder knows, and toward any object
WORD_BONUS = 0.05  # in average precision
FOLDS, ITERATIONS = 3, 30
SURE_BELOW_THE_BEST = 0.5  # logits, under a usual photo's best box
WHOLE = Tiling(TOKEN_SIDE, 1, 0.1, 10**6)


def ground_in_tokens(
    located: Mapping[Term, Localisation], run: TrainingRun
) -> dict[Term, Grounding]:
    """For the terms whose word or tags point at something. `located` is what fewer regions gave."""
    assert isinstance(run.encoder, OwlVit)
    table, photos = run.collection.table, unboxed_photos(run.terms, [], run)
    queries = {term: TextQuery.of(term, table, run.encoder) for term in run.terms}
    words, look_alikes = Linear.stack([q.query for q in queries.values()]), look_alike_names(run)
    tokens = TokenStore(run.encoder, run.reporter).get(scenes_of(photos, {}, WHOLE, 0, run))
    bags = _bags([Features(each.features.astype(np.float32)) for each in tokens], words)
    found = {}
    for term, query in run.reporter.track(
        queries.items(), "Learning from every region", len(queries)
    ):
        named = run.collection.named[term]
        if run.is_tagged(term, SURE_PHOTOS) and has_background(named[photos]):
            classifier, trusted = _from_tags(bags, named[photos], query, term in look_alikes)
        elif (by_word := _by_word(term, query, located.get(term), run)) is not None:
            classifier, trusted, named = query.classifier, True, by_word
        else:
            continue
        if classifier and named[photos].any():
            middle = float(np.median(classifier(bags[named[photos]]).max(axis=1)))
            found[term] = Grounding(
                classifier,
                query.initialisation(named).regulariser,
                named,
                named,
                Calibration(1, middle - SURE_BELOW_THE_BEST),
                word_trusted=trusted,
                zero_shot=not run.is_tagged(term, SURE_PHOTOS),
            )
    return found


def _by_word(
    term: Term, query: TextQuery, located: Localisation | None, run: TrainingRun
) -> Bools | None:
    """The photos that the word alone finds, if it can be trusted."""
    if located and located.grounding.word_trusted and not located.evidence.fit:
        return located.grounding.shown
    # A rare thing is worth tuning beside the others, though it could not be learned alone.
    found = query.zero_shot_photos(SURE_PHOTOS) & ~run.denied(term)
    boxed = located and located.evidence.fit
    if boxed and term in look_alike_names(run):
        return query.candidates
    return found if found.sum() >= SURE_PHOTOS and (boxed or is_listed(term.noun)) else None


def _bags(photos: list[Features], words: Linear) -> Floats:
    """(photos, tokens, width): those likeliest to be an object, or to be any of the words."""
    usual = np.mean([each.logits(words).mean(axis=0) for each in photos], axis=0)
    orders = (np.argsort(-(p.logits(words) - usual).max(axis=1) - p.objectness) for p in photos)
    return np.stack(
        [
            p.matrix[np.resize(order[:KEPT_TOKENS], KEPT_TOKENS)]
            for p, order in zip(photos, orders, strict=True)
        ]
    )


def _from_tags(
    bags: Floats, named: Bools, query: TextQuery, has_look_alike: bool
) -> tuple[Linear | None, bool]:
    """None if nothing tells the named photos from the others; and whether the word is kept."""
    known = is_known(query.classifier(bags[named]).max(axis=1), query.scales.text)
    if known and has_look_alike:  # the dense network will tell them apart, if anything can
        return _fit(bags, named, query.classifier, STRONG_L2), True
    any_object = Linear(per_feature(bags.shape[-1], objectness=0.5), np.zeros(()))
    starts = [(query.classifier, STRONG_L2), *[(any_object, WEAK_L2)] * (not known)]
    folds, scores = np.where(named, named.cumsum(), (~named).cumsum()) % FOLDS, []
    for start, l2 in starts:
        scores.append(held_out := np.empty(len(named)))
        for held in (folds == fold for fold in range(FOLDS)):
            held_out[held] = _fit(bags[~held], named[~held], start, l2)(bags[held]).max(axis=1)
    merits = [average_precision(s, named) + WORD_BONUS * (k == 0) for k, s in enumerate(scores)]
    if not tells_apart(scores[best := int(np.argmax(merits))], named):
        return None, False
    return _fit(bags, named, *starts[best]), best == 0


def _fit(bags: Floats, named: Bools, start: Linear, l2: float) -> Linear:
    """A photo's logit is a soft maximum of its tokens'."""
    centre, steps = (
        bags.mean(axis=(0, 1)),
        per_feature(bags.shape[-1], embedding=1, offset=0.3, objectness=0.3),
    )
    steps, marks = steps / l2**0.5, torch.tensor(named).float()
    inputs, first = torch.tensor(bags - centre), torch.tensor(start(bags))

    def pooled(logits: Tensor) -> Tensor:
        return (logits * logits.softmax(dim=1)).sum(dim=1)

    lift = 1 - float(pooled(first)[torch.tensor(named)].median())
    change = torch.zeros(len(steps) + 1, requires_grad=True)
    optimiser = torch.optim.LBFGS([change], max_iter=ITERATIONS, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        logits = first + lift + inputs @ (change[:-1] * torch.tensor(steps)) + 2 * change[-1]
        surprise = functional.binary_cross_entropy_with_logits(
            pooled(logits), marks, reduction="sum"
        )
        (total := surprise + change.square().sum() / 2).backward()
        return total

    optimiser.step(loss)
    weight, bias = change.detach().numpy()[:-1] * steps, 2 * float(change.detach()[-1])
    return start + Linear(weight, lift + bias - centre @ weight)
