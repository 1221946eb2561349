"""Tying a word to regions: choosing between the word and the photos, then training."""

from dataclasses import dataclass

from sightlore.common.arrays import Bools
from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.features.linear import Calibration, Linear
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.cross_validation import best_initialisation, with_hard_negatives
from sightlore.concepts.training.latent import train
from sightlore.concepts.training.presence import estimate_presence, has_background
from sightlore.concepts.training.ranking import area_under_curve, chance_spread
from sightlore.concepts.training.samples import Regulariser
from sightlore.concepts.training.text_query import TextQuery, is_known

MIN_PHOTOS = 8
# A box is right less often than its photo shows the concept. Measured against true boxes.
BOX_SLOPE_RATIO, BOX_MIDDLE_SHIFT = 0.9, 0.45
ENOUGH_BACKGROUND = 100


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


def ground(
    term: Term, table: RegionTable, named: Bools, encoder: Encoder, reporter: Reporter
) -> Grounding:
    """`named` marks the photos whose text mentions the concept."""
    query = TextQuery.of(term, table, encoder)
    if named.sum() >= MIN_PHOTOS:
        if grounding := _from_text(table, named, query):
            return grounding
        reporter.note(
            f'The photos that mention "{term.name}" look like the rest; using the word alone.'
        )

    found = query.zero_shot_photos()
    if found.sum() < MIN_PHOTOS:
        raise NotLearnable(_why_not_found(term.name, int(named.sum()), int(found.sum())))
    start, scales = query.initialisation(found), encoder.scales
    return Grounding(
        classifier=train(table, found, start) if has_background(found) else query.classifier,
        regulariser=start.regulariser,
        named=found,
        shown=found,
        calibration=Calibration(scales.calibration.slope, scales.zero_shot_middle),
        word_trusted=True,
        zero_shot=True,
    )


def _from_text(table: RegionTable, named: Bools, query: TextQuery) -> Grounding | None:
    """None if nothing tells the named photos from the others."""
    start, scales = query.initialisation(named), query.scales
    known = is_known(query.best_logits[named], scales.text)
    winner = best_initialisation(table, named, start, known, scales)
    if winner.start is not start:
        winner = with_hard_negatives(winner, table, named, query.rivals, scales.text)
    if has_background(named):
        chance = float(chance_spread(named.sum(), (~named).sum()))
        if area_under_curve(winner.best, named) < max(0.6, 0.5 + 2.5 * chance):
            return None
    presence = estimate_presence(winner.best, named)
    if (presence.chance > 0.5).sum() < MIN_PHOTOS // 2:
        return None
    # The fitted curve and the usual one miss by about as much, so each counts half. A few
    # background photos say little about false alarms, so small folders lean on the usual.
    own, usual = 0.5 * min(1, (~named).sum() / ENOUGH_BACKGROUND), scales.calibration
    return Grounding(
        classifier=train(table, named, winner.start),
        regulariser=winner.start.regulariser,
        named=named,
        shown=presence.chance > 0.5,
        calibration=Calibration(
            slope=own * BOX_SLOPE_RATIO * presence.slope + (1 - own) * usual.slope,
            middle=own * (presence.middle + BOX_MIDDLE_SHIFT) + (1 - own) * usual.middle,
        ),
        word_trusted=known and winner.start is start,
    )


def _why_not_found(name: str, named: int, found: int) -> str:
    every = "If every photo shows it, add --all."
    if named >= MIN_PHOTOS:
        return (
            f'The {named} photos that mention "{name}" share nothing that the others lack, and it '
            f"was not found by the word alone. Add more photos of it, or check their text. {every}"
        )
    if named or found >= MIN_PHOTOS // 2:
        return (
            f'Too few photos of "{name}": {named} mention it and {found} may look like it, and '
            f"learning needs {MIN_PHOTOS}. Add more photos of it, or box a few with --example."
        )
    return (
        f'"{name}" was found neither in the text nor by the word alone. Check the spelling, '
        f"or put its "
        f"photos in a subfolder of that name. {every}"
    )
