"""Adding a person's examples and boxes to what the word and the text say of a concept."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from sightlore.common.arrays import Bools, sigmoid
from sightlore.common.boxes import iou
from sightlore.common.targets import Targets
from sightlore.concepts.detection.detector import Qualifier
from sightlore.concepts.detection.suppression import Overlaps, suppress_duplicates
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.actions import Qualified
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.distinctions import learn_distinction
from sightlore.concepts.training.examples import ground_in_examples
from sightlore.concepts.training.grounding import Grounding, NotLearnable, ground
from sightlore.concepts.training.latent import mine_samples
from sightlore.concepts.training.samples import Regulariser, Samples
from sightlore.concepts.training.selection import MIN_PHOTOS
from sightlore.concepts.training.supervision import (
    Outcomes,
    judge,
    known_samples,
    targets_of,
)
from sightlore.concepts.training.text_query import TextQuery

# Photos of which the word alone is sure count as found boxes, which one hard box does not undo.
PHOTOS_A_BOX, MOST_CREDIT = 5, 20
OTHER_MEANING = 1.5  # logits by which another noun must fit the boxes better
DRAWN_WEIGHT = 2.0
FOLDS = 3


@dataclass(frozen=True)
class Evidence:
    grounding: Grounding
    held_out: Outcomes | None = None  # on a person's boxes, by a classifier that had not seen them
    credit: float = 0
    start: Linear | None = None  # for tuning; calibrated
    fit: float = 0  # the median IoU of a box with its best region; 0 with no boxes
    qualified: Qualified | None = None
    self_trained: bool = False  # all regions ground it, well enough to label photos for tuning


def weigh_evidence(
    term: Term, named: Bools, found: Qualified | Grounding | None, run: TrainingRun
) -> Evidence:
    """`found` is what an earlier step has made of the word and the text."""
    table, label = run.collection.table, run.terms.index(term)
    targets, shown = targets_of(run.collection, run.terms), _example_photos(term, run)
    known, query = known_samples(table, targets, label), TextQuery.of(term, table, run.encoder)
    boxed = [photo for photo, each in targets.items() if (each.labels == label).any()]
    in_tokens = found if isinstance(found, Grounding) else None
    if boxed or shown:
        found = _without_examples(term, named, [*boxed, *shown], known, found, query, run)
    else:
        found = (
            found or learn_distinction(term, named, run, True) or ground(term, query, named, run)
        )
    qualified = found if isinstance(found, Qualified) else None
    plain = found.grounding if isinstance(found, Qualified) else found
    self_trained = in_tokens is not None and plain is in_tokens
    if plain:
        held_out = _outcomes(plain, qualified.head if qualified else None, targets, label, table)
        lacking = _lacking(run.denied(term), plain, table)
        grounding = (
            plain if qualified or self_trained else _refined(plain, known.joined(lacking), table)
        )
        credit = min(MOST_CREDIT, (query.best_logits > query.scales.text.sure).sum() / PHOTOS_A_BOX)
    else:
        grounding, credit = _from_examples(known, shown, named, query, table), 0
        held_out = _cross_validated(known, shown, named, query, targets, boxed, label, table)
    marks = grounding.shown.copy()
    marks[[photo for photo, each in targets.items() if each.complete]] = False
    marks[[*boxed, *shown]] = True
    # Held-out photos can judge tuning only if its start has not seen their boxes.
    first = plain or (None if held_out.complete else grounding)
    fitted = self_trained or known.targets.any()
    start = first.calibration.apply(first.classifier) if first and fitted else query.query
    fits = [
        iou(table.of_photo(k).boxes, targets[k].boxes[targets[k].labels == label]).max(axis=0)
        for k in boxed
    ]
    fit = float(np.median(np.concatenate(fits)) + 1e-6) if fits else 0
    grounding = replace(grounding, shown=marks)
    return Evidence(grounding, held_out, credit, start, fit, qualified, self_trained)


def _lacking(denied: Bools, grounding: Grounding, table: RegionTable) -> Samples:
    """The best region of each photo whose text denies the concept."""
    rows = table.argmax_by_photo(table.logits(grounding.classifier))[denied]
    return Samples(rows, np.zeros(len(rows), np.float32), np.ones(len(rows), np.float32))


def _example_photos(term: Term, run: TrainingRun) -> list[int]:
    """Those said to show it, with no box."""
    names = {each.photo for each in run.config.examples if each.concept == term.name}
    return [k for k, photo in enumerate(run.collection.photos) if photo.name in names]


def _without_examples(
    term: Term,
    named: Bools,
    examples: list[int],
    known: Samples,
    found: Qualified | Grounding | None,
    query: TextQuery,
    run: TrainingRun,
) -> Qualified | Grounding | None:
    """By the word and the text. None if they say nothing, or a private name means otherwise."""
    table, in_text = run.collection.table, np.delete(named, examples).sum() >= MIN_PHOTOS
    if run.config.private and not (in_text or known.targets.any()):
        return None
    with suppress(NotLearnable):
        # With no other text, the photos that nobody has boxed are no background.
        named = named & in_text
        found = found or learn_distinction(term, named, run, not run.config.private)
        found = found or ground(term, query, named, run)
        grounding = found.grounding if isinstance(found, Qualified) else found
        if not run.config.private or _agrees(grounding, query, known, table):
            return found
    return None


def _agrees(grounding: Grounding, query: TextQuery, known: Samples, table: RegionTable) -> bool:
    """Whether the boxes look about as much like the word as like anything else; or whether, in most
    boxed photos, one is among the regions that the classifier likes best."""
    logits, positives, hits = table.logits(grounding.classifier), known.rows[known.targets > 0], []
    leads = query.leads_on(table.features[positives])
    if grounding.word_trusted and len(leads) and np.median(leads) > -OTHER_MEANING:
        return True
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
    boxed: list[int],
    label: int,
    table: RegionTable,
) -> Outcomes:
    """With a single boxed photo, all that can be asked is whether a region fits."""
    photos, parts = boxed + [photo for photo in targets if photo not in boxed], []
    for fold in range(folds := max(1, min(FOLDS, len(boxed)))):
        held = {photo: targets[photo] for photo in photos[fold::folds]}
        rest = np.flatnonzero(~np.isin(table.photos[known.rows], list(held)) | (folds == 1))
        grounding = _from_examples(known.take(rest), shown, named, query, table)
        parts.append(_outcomes(grounding, None, held, label, table))
    return Outcomes.joined(parts)


def _outcomes(
    grounding: Grounding,
    qualifier: Qualifier | None,
    targets: dict[int, Targets],
    label: int,
    table: RegionTable,
) -> Outcomes:
    classifier, parts = grounding.calibration.apply(grounding.classifier), []
    for photo, known in targets.items():
        regions = table.of_photo(photo)
        logits = regions.logits(classifier)
        logits = qualifier.logits(regions, logits) if qualifier else logits
        boxes, logits = suppress_duplicates(Overlaps.of(regions.boxes), logits)
        parts.append(judge(boxes, sigmoid(logits), known, label))
    return Outcomes.joined(parts)
