"""Adding a person's examples and boxes to what the word and the text say of a concept."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from sightlore.common.arrays import Bools, sigmoid
from sightlore.common.boxes import iou
from sightlore.concepts.datasets.matching import average_precision
from sightlore.concepts.detection.actions import ActionHead
from sightlore.concepts.detection.suppression import Overlaps, suppress_duplicates
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.actions import Action
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.examples import ground_in_examples
from sightlore.concepts.training.grounding import MIN_PHOTOS, Grounding, NotLearnable, ground
from sightlore.concepts.training.latent import mine_samples
from sightlore.concepts.training.samples import Regulariser, Samples
from sightlore.concepts.training.supervision import (
    Outcomes,
    Targets,
    judge,
    known_samples,
    targets_of,
)
from sightlore.concepts.training.text_query import TextQuery

GOOD_F1 = 0.8  # with less, the classifier of regions is not enough
# Photos of which the word alone is sure count as found boxes, which one hard box does not undo.
PHOTOS_A_BOX, MOST_CREDIT = 5, 20
TIGHT_IOU = 0.88  # regions that fit the boxes so well are of things that the encoder knows
GOOD_AP, POOR_AP = 0.8, 0.5
DRAWN_WEIGHT = 2.0
FOLDS = 3


@dataclass(frozen=True)
class Evidence:
    grounding: Grounding
    held_out: Outcomes | None = (
        None  # on the person's boxes, by a classifier that had not seen them
    )
    credit: float = 0
    start: Linear | None = None  # for tuning; calibrated
    fit: float = 0  # the median IoU of a box with its best region


def choose_tuned(evidence: Sequence[Evidence]) -> list[int]:
    """Which concepts to tune: none if the classifiers of regions will do."""
    boxed = {k: e.held_out for k, e in enumerate(evidence) if e.held_out and e.held_out.wanted}
    for k in _everyday(evidence, boxed):
        del boxed[k]
    failing = [k for k, held in boxed.items() if held.f1(evidence[k].credit) < GOOD_F1]
    if not any(held.complete for held in boxed.values()):
        # Nothing can then judge tuning, which does harm where a classifier is merely timid.
        failing = [k for k in failing if evidence[k].fit < TIGHT_IOU or boxed[k].is_confused()]
        if 2 * len(failing) < len(boxed):
            return [k for k in failing if evidence[k].fit < TIGHT_IOU]
    # The others join in, so that they compete, unless there is ample proof of them.
    ample = [k for k in boxed if evidence[k].credit >= MOST_CREDIT / 2 and boxed[k].f1() >= GOOD_F1]
    return [k for k in boxed if k not in ample] if failing else []


def _everyday(evidence: Sequence[Evidence], boxed: dict[int, Outcomes]) -> list[int]:
    """Known words that, taken together, rank the complete photos' boxes well. A few boxes would
    teach them less than they lose. One that is clearly poor is not among them."""
    known = {k: o for k, o in boxed.items() if o.complete and evidence[k].grounding.word_trusted}
    found = {
        k: o.wanted * average_precision(o.scores, o.right, o.wanted, 101) for k, o in known.items()
    }
    if sum(found.values()) < GOOD_AP * sum(o.wanted for o in known.values()):
        return []
    credit = {k: evidence[k].credit for k in known}
    return [k for k in known if found[k] + credit[k] >= POOR_AP * (known[k].wanted + credit[k])]


def weigh_evidence(term: Term, named: Bools, action: Action | None, run: TrainingRun) -> Evidence:
    table, label = run.collection.table, run.terms.index(term)
    targets, shown = targets_of(run.collection, run.terms), _example_photos(term, run)
    known = known_samples(table, targets, label)
    boxed = [photo for photo, each in targets.items() if (each.labels == label).any()]
    if not (boxed or shown):
        grounding = (
            action.grounding if action else ground(term, table, named, run.encoder, run.reporter)
        )
        return Evidence(grounding if action else _refined(grounding, known, table))

    query = TextQuery.of(term, table, run.encoder)
    plain = (
        action.grounding
        if action
        else _without_examples(term, named, [*boxed, *shown], known, query, run)
    )
    if plain:
        head = action.head if action else None
        held_out = _outcomes(plain, head, targets, label, table)
        grounding = plain if action else _refined(plain, known, table)
        credit = min(MOST_CREDIT, (query.best_logits > query.scales.text.sure).sum() / PHOTOS_A_BOX)
    else:
        grounding, credit = _from_examples(known, shown, named, query, table), 0
        held_out = _cross_validated(known, shown, named, query, targets, label, table)
    marks = grounding.shown.copy()
    marks[[photo for photo, each in targets.items() if each.complete]] = False
    marks[[*boxed, *shown]] = True
    # Held-out photos can judge tuning only if its start has not seen their boxes.
    first = plain or (None if held_out.complete else grounding)
    start = (
        first.calibration.apply(first.classifier) if first and known.targets.any() else query.query
    )
    fits = [
        iou(table.of_photo(k).boxes, targets[k].boxes[targets[k].labels == label]).max(axis=0)
        for k in boxed
    ]
    fit = float(np.median(np.concatenate(fits))) if fits else 0
    return Evidence(replace(grounding, shown=marks), held_out, credit, start, fit)


def _example_photos(term: Term, run: TrainingRun) -> list[int]:
    """Those said to show it, with no box."""
    names = {each.photo for each in run.config.examples if each.concept == term.name}
    return [k for k, photo in enumerate(run.collection.photos) if photo.name in names]


def _without_examples(
    term: Term,
    named: Bools,
    examples: list[int],
    known: Samples,
    query: TextQuery,
    run: TrainingRun,
) -> Grounding | None:
    """By the word and the text. None if they say nothing, or a private name means otherwise."""
    table, in_text = run.collection.table, np.delete(named, examples).sum() >= MIN_PHOTOS
    if run.config.private and not (in_text or known.targets.any()):
        return None
    with suppress(NotLearnable):
        # With no other text, the photos that nobody has boxed are no background.
        grounding = ground(term, table, named & in_text, run.encoder, run.reporter)
        if not run.config.private or _agrees(grounding.classifier, known, table):
            return grounding
    return None


def _agrees(classifier: Linear, known: Samples, table: RegionTable) -> bool:
    """Whether, in most boxed photos, a box is among the regions that the classifier likes best."""
    logits, positives, hits = table.logits(classifier), known.rows[known.targets > 0], []
    for photo in np.unique(table.photos[positives]).tolist():
        best = logits[positives[table.photos[positives] == photo]].max()
        hits.append(best > np.sort(logits[table.span(photo)])[-1] - 2)
    return 2 * sum(hits) >= len(hits)


def _refined(grounding: Grounding, known: Samples, table: RegionTable) -> Grounding:
    """One more round of training, in which what a person said takes the place of any guess."""
    if not len(known.rows):
        return grounding
    logits = table.logits(grounding.classifier)
    guessed = mine_samples(table, logits, grounding.named)
    boxed = np.isin(table.photos[guessed.rows], table.photos[known.rows[known.targets > 0]])
    guessed = guessed.take(np.flatnonzero(~(np.isin(guessed.rows, known.rows) | boxed)))
    samples = guessed.joined(replace(known, weights=DRAWN_WEIGHT * known.weights))
    return replace(grounding, classifier=samples.fit(table, grounding.regulariser))


def _from_examples(
    known: Samples, shown: list[int], named: Bools, query: TextQuery, table: RegionTable
) -> Grounding:
    scales, positives = query.scales, known.rows[known.targets > 0]
    means_it = not (len(positives) or shown) or (
        len(positives) and np.median(query.logits[positives]) > scales.text.known
    )
    if means_it:
        regulariser = Regulariser.toward(query.classifier, scales.l2_from_scratch, scales)
    else:
        regulariser = Regulariser.toward_objectness(table.features.width, scales)
    return ground_in_examples(table, known, shown, named, regulariser, scales)


def _cross_validated(
    known: Samples,
    shown: list[int],
    named: Bools,
    query: TextQuery,
    targets: dict[int, Targets],
    label: int,
    table: RegionTable,
) -> Outcomes:
    """With a single boxed photo, all that can be asked is whether a region fits."""
    boxed = [photo for photo, each in targets.items() if (each.labels == label).any()]
    photos, parts = boxed + [photo for photo in targets if photo not in boxed], []
    for fold in range(folds := max(1, min(FOLDS, len(boxed)))):
        held = {photo: targets[photo] for photo in photos[fold::folds]}
        rest = np.flatnonzero(~np.isin(table.photos[known.rows], list(held)) | (folds == 1))
        grounding = _from_examples(known.take(rest), shown, named, query, table)
        parts.append(_outcomes(grounding, None, held, label, table))
    return Outcomes.joined(parts)


def _outcomes(
    grounding: Grounding,
    action: ActionHead | None,
    targets: dict[int, Targets],
    label: int,
    table: RegionTable,
) -> Outcomes:
    classifier, parts = grounding.calibration.apply(grounding.classifier), []
    for photo, known in targets.items():
        regions = table.of_photo(photo)
        logits = regions.logits(classifier)
        logits = action.logits(regions, logits) if action else logits
        boxes, logits = suppress_duplicates(Overlaps.of(regions.boxes), logits)
        parts.append(judge(boxes, sigmoid(logits), known, label))
    return Outcomes.joined(parts)
