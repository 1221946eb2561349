"""Tying a word to regions: choosing between the word and the photos, then training."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Bools, Floats
from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.cross_validation import best_start, with_impostors
from sightlore.concepts.training.latent import train
from sightlore.concepts.training.logistic import Prior
from sightlore.concepts.training.presence import estimate_presence, has_background
from sightlore.concepts.training.ranking import area_under_curve, chance_spread
from sightlore.concepts.training.text_query import Word

MIN_PHOTOS = 8
# A box is right less often than its photo shows the concept. Measured against true boxes.
BOX_SLOPE_RATIO, BOX_MIDDLE_SHIFT = 0.9, 0.45
USUAL_SLOPE, USUAL_MIDDLE = 1.45, -0.5
BY_LOOK_MIDDLE = -1.1
ENOUGH_BACKGROUND = 100


@dataclass(frozen=True)
class Grounding:
    weights: Floats
    prior: Prior
    named: Bools  # (photos,), by their text or by their look
    shown: Bools  # (photos,), those believed to show the concept
    slope: float  # a box is right with the chance sigmoid(slope * (logit - middle))
    middle: float
    word_trusted: bool
    by_look: bool

    def calibrated(self, weights: Floats) -> Floats:
        """The same classifier, giving the logit that a box is right."""
        return np.asarray(
            self.slope * np.append(weights[:-1], weights[-1] - self.middle), np.float32
        )


def ground(
    term: Term, regions: Regions, named: Bools, encoder: Encoder, reporter: Reporter
) -> Grounding:
    """`named` marks the photos whose text mentions the concept."""
    word = Word.look_up(term, regions, encoder)
    if named.sum() >= MIN_PHOTOS:
        if grounding := _from_text(regions, named, word, encoder):
            return grounding
        reporter.note(
            f'The photos that mention "{term.name}" look like the rest; searching by look.'
        )

    seen = word.seen
    if seen.sum() < MIN_PHOTOS:
        raise SightloreError(_why_not_found(term.name, int(named.sum()), int(seen.sum())))
    start = word.start(seen)
    weights = train(regions, seen, start) if has_background(seen) else start.prior.weights
    return Grounding(weights, start.prior, seen, seen, USUAL_SLOPE, BY_LOOK_MIDDLE, True, True)


def _from_text(regions: Regions, named: Bools, word: Word, encoder: Encoder) -> Grounding | None:
    """None if nothing tells the named photos from the others."""
    start, known = word.start(named), word.is_known(named)
    winner = best_start(regions, named, start, known, encoder.knows_objects)
    if winner.start is not start:
        winner = with_impostors(winner, regions, named, word.rivals)
    if has_background(named):
        chance = float(chance_spread(named.sum(), (~named).sum()))
        if area_under_curve(winner.best, named) < max(0.6, 0.5 + 2.5 * chance):
            return None
    presence = estimate_presence(winner.best, named)
    if (presence.chance > 0.5).sum() < MIN_PHOTOS // 2:
        return None
    # The fitted curve and the usual one miss by about as much, so each counts half. A few
    # background photos say little about false alarms, so small folders lean on the usual.
    own = 0.5 * min(1, (~named).sum() / ENOUGH_BACKGROUND)
    return Grounding(
        weights=train(regions, named, winner.start),
        prior=winner.start.prior,
        named=named,
        shown=presence.chance > 0.5,
        slope=own * BOX_SLOPE_RATIO * presence.slope + (1 - own) * USUAL_SLOPE,
        middle=own * (presence.middle + BOX_MIDDLE_SHIFT) + (1 - own) * USUAL_MIDDLE,
        word_trusted=known and winner.start is start,
        by_look=False,
    )


def _why_not_found(name: str, named: int, seen: int) -> str:
    every = "If every photo shows it, add --all."
    if named >= MIN_PHOTOS:
        return (
            f'The {named} photos that mention "{name}" share nothing that the others lack, and it '
            f"was not found by look. Add more photos of it, or check their text. {every}"
        )
    if named or seen >= MIN_PHOTOS // 2:
        return (
            f'Too few photos of "{name}": {named} mention it and {seen} may look like it, and '
            f"learning needs {MIN_PHOTOS}. Add more photos of it."
        )
    return (
        f'"{name}" was found neither in the text nor by look. Check the spelling, or put its '
        f"photos in a subfolder of that name. {every}"
    )
