"""Tying a word to regions: choosing between the word and the photos, then training."""

from dataclasses import dataclass, replace

from sightlore.common.arrays import Bools, Floats
from sightlore.common.errors import SightloreError
from sightlore.concepts.features.linear import Calibration, Linear
from sightlore.concepts.features.scales import Scales
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.cross_validation import best_initialisation, with_hard_negatives
from sightlore.concepts.training.latent import train
from sightlore.concepts.training.presence import estimate_presence, has_background
from sightlore.concepts.training.ranking import area_under_curve, chance_spread
from sightlore.concepts.training.samples import Regulariser
from sightlore.concepts.training.selection import MIN_PHOTOS
from sightlore.concepts.training.text_query import TextQuery, is_known, usual_middle

# A box is right less often than its photo shows the concept. Measured against true boxes.
BOX_SLOPE_RATIO, BOX_MIDDLE_SHIFT = 0.9, 0.45
ENOUGH_BACKGROUND = 100
UNSEEN_SHIFT = 0.5  # in logits: training lifts the boxes that it saw above those of other photos


class NotLearnable(SightloreError):
    """It concerns one concept, and leaves the others of a model unharmed."""


@dataclass(frozen=True)
class Grounding:
    classifier: Linear
    regulariser: Regulariser
    named: Bools  # (photos,), by their text or zero-shot
    shown: Bools  # (photos,), those believed to show the concept
    calibration: Calibration  # to the logit that a box is right
    word_trusted: bool = False
    zero_shot: bool = False  # the word alone chose the photos
    precision: float = 1  # average precision at finding the named photos, held out


def ground(term: Term, query: TextQuery, named: Bools, run: TrainingRun) -> Grounding:
    """`named` marks the photos whose text mentions the concept."""
    table, denied = run.collection.table, run.denied(term)
    if named.sum() >= MIN_PHOTOS and (grounding := _from_text(table, named, query)):
        return replace(grounding, shown=grounding.shown & ~denied)

    found = query.zero_shot_photos(MIN_PHOTOS) & ~denied
    if found.sum() < MIN_PHOTOS:
        raise NotLearnable(
            _why_not_found(term.name, int(named.sum()), int(found.sum()), query, run)
        )
    if named.sum() >= MIN_PHOTOS:
        run.reporter.note(
            f'The photos that mention "{term.name}" look like the rest; using the word alone.'
        )
    start = query.initialisation(found)
    classifier = train(table, found, start) if has_background(found) else query.classifier
    middle = _middle(table.max_by_photo(table.logits(classifier))[found], query.scales)
    calibration = Calibration(query.scales.calibration.slope, middle)
    return Grounding(
        classifier, start.regulariser, found, found, calibration, word_trusted=True, zero_shot=True
    )


def _middle(best: Floats, scales: Scales) -> float:
    """Where most photos are very easy, the harder ones must not be lost for it. Only a word's
    logits have a scale of their own to say so."""
    return min(usual_middle(best) - UNSEEN_SHIFT, scales.calibration.middle)


def tells_apart(held_out: Floats, marks: Bools) -> bool:
    """Whether scores rank the marked items first by more than luck would."""
    chance = float(chance_spread(marks.sum(), (~marks).sum()))
    return bool(area_under_curve(held_out, marks) >= max(0.6, 0.5 + 2.5 * chance))


def _from_text(table: RegionTable, named: Bools, query: TextQuery) -> Grounding | None:
    """None if nothing tells the named photos from the others."""
    start, scales = query.initialisation(named), query.scales
    known = is_known(query.best_logits[named], scales.text)
    winner = best_initialisation(table, named, start, known, scales)
    if winner.start is not start:
        winner = with_hard_negatives(winner, table, named, query.nouns, scales.text)
    if has_background(named) and not tells_apart(winner.best, named):
        return None
    presence = estimate_presence(winner.best, named)
    if (presence.chance > 0.5).sum() < MIN_PHOTOS // 2:
        return None
    # A few background photos say little about false alarms, so small folders lean on how the
    # named photos score.
    own, by_word = min(1, (~named).sum() / ENOUGH_BACKGROUND) / 2, known and winner.start is start
    best = winner.best[named]
    middle = _middle(best, scales) if by_word else usual_middle(best) - UNSEEN_SHIFT
    return Grounding(
        classifier=train(table, named, winner.start),
        regulariser=winner.start.regulariser,
        named=named,
        shown=presence.chance > 0.5,
        calibration=Calibration(
            slope=own * BOX_SLOPE_RATIO * presence.slope + (1 - own) * scales.calibration.slope,
            middle=own * (presence.middle + BOX_MIDDLE_SHIFT) + (1 - own) * middle,
        ),
        word_trusted=by_word,
        precision=winner.precision,
    )


def _why_not_found(name: str, named: int, found: int, query: TextQuery, run: TrainingRun) -> str:
    other = query.looks_like() if query.candidates.sum() >= MIN_PHOTOS // 2 else None
    if other and named < MIN_PHOTOS and found < MIN_PHOTOS // 2:
        return (
            f'"{name}" was not found: what scores best for it looks more like "{other}". '
            "Add photos of it, or box a few with --example."
        )
    # With --all, several names would all mean the photos' most prominent thing.
    alone = len(run.terms) == 1 and not (named or other)
    every = " If every photo shows it, add --all." * alone
    if named >= MIN_PHOTOS:
        return (
            f'The {named} photos that mention "{name}" share nothing that the others lack, and it '
            f"was not found by the word alone. Check their text, or box a "
            "few with --example."
        )
    if named or found >= MIN_PHOTOS // 2:
        return (
            f'Too few photos of "{name}": {named} mention it and {found} may look like it, and '
            f"learning needs {MIN_PHOTOS}. Add more photos of it, or box a few with --example."
        )
    return (
        f'"{name}" was found neither in the text nor by the word alone. Check the spelling, '
        f"put its photos in a subfolder of that name, or box a few with --example.{every}"
    )
