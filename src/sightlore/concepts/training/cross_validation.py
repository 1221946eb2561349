"""Choosing where training starts, by trying each start on photos that it was not trained on."""

from dataclasses import dataclass, replace

import numpy as np

from sightlore.common.arrays import Bools, Floats
from sightlore.common.boxes import area, containment
from sightlore.concepts.features.regions import Features
from sightlore.concepts.features.scales import Scales, TextScales
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.training.discovery import discover
from sightlore.concepts.training.hard_negatives import find_reflections
from sightlore.concepts.training.latent import Initialisation, held_out_best
from sightlore.concepts.training.nouns import Nouns
from sightlore.concepts.training.presence import has_background
from sightlore.concepts.training.ranking import area_under_curve, average_precision
from sightlore.concepts.training.text_query import REFLECTED_NOUNS

# In units of average precision. A known word draws better boxes than that measure can see.
KNOWN_WORD_BONUS, UNKNOWN_WORD_BONUS = 0.1, -0.05
LARGEST_OBJECT = 0.6  # of the photo; a box that is usually larger is the scene
LARGE_OBJECT = 0.55  # from which a box may be a train with its tracks


@dataclass(frozen=True)
class Validation:
    start: Initialisation
    best: Floats  # (photos,), the best held-out logit in each
    boxes: Floats  # (named photos, 4), where that logit is
    features: Features  # of those boxes
    precision: float  # average precision at finding the named photos


def best_initialisation(
    table: RegionTable, named: Bools, from_text: Initialisation, known: bool, scales: Scales
) -> Validation:
    by_word, of_objects = cross_validate(table, named, from_text), scales.regions_are_objects
    # The first holds whenever nearly every photo is named, the second where captions often omit it.
    if known and (by_word.precision > 0.85 or area_under_curve(by_word.best, named) > 0.7):
        return by_word
    # Where regions may be scenery, each further round drifts toward it.
    starts = (s if of_objects else replace(s, rounds=1) for s in discover(table, named, scales))
    rivals = [cross_validate(table, named, start) for start in starts]
    if not has_background(named):
        return by_word if known else max(rivals or [by_word], key=lambda v: _coverage(v, named))

    def merit(each: Validation) -> float:
        bonus = (KNOWN_WORD_BONUS if known else UNKNOWN_WORD_BONUS) * (each is by_word)
        size = float(np.median(area(each.boxes)))
        bonus -= scales.scenery_cost * max(0, size - LARGE_OBJECT)
        log_size = np.log(np.clip(size, 1e-4, LARGEST_OBJECT))
        return float(each.precision + bonus + 0.03 * (log_size + _coverage(each, named)))

    winner = max([by_word, *rivals], key=merit)
    if (known and winner is by_word) or not of_objects:
        return winner
    wholes = [each for each in [by_word, *rivals] if _is_whole_of(each, winner, named)]
    return max(wholes, key=merit, default=winner)


def cross_validate(table: RegionTable, named: Bools, start: Initialisation) -> Validation:
    best, logits = held_out_best(table, named, start)
    precision, rows = float(average_precision(logits, named)), best[named]
    return Validation(start, logits, table.boxes[rows], table.features[rows], precision)


def with_hard_negatives(
    plain: Validation, table: RegionTable, named: Bools, nouns: Nouns, scales: TextScales
) -> Validation:
    """If the boxes found all look like one noun, its look-alikes give negatives."""
    if not (noun := nouns.nearest(plain.features, scales.same_noun)):
        return plain
    word, rivals = (
        nouns.queries[nouns.names.index(noun)],
        nouns.look_alikes(noun, plain.features, REFLECTED_NOUNS),
    )
    reflections = find_reflections(word, rivals, plain.features, scales.synonym_margin)
    regulariser = replace(plain.start.regulariser, reflections=reflections)
    reflected = cross_validate(table, named, replace(plain.start, regulariser=regulariser))
    return reflected if reflected.precision > plain.precision - 0.02 else plain


def _coverage(validation: Validation, named: Bools) -> float:
    """Low for a companion, such as the rider of a horse, that some of the photos lack."""
    return float(np.minimum(validation.best[named], 1).mean())


def _is_whole_of(whole: Validation, part: Validation, named: Bools) -> bool:
    """A pot gives a potted plant away as well as the plant does, but people mean the whole."""
    sure = part.best[named] >= np.median(part.best[named])
    inside = containment(part.boxes[sure, None], whole.boxes[sure, None]).ravel() > 0.8
    larger = area(whole.boxes[sure]) > 2 * area(part.boxes[sure])
    chance = named.mean()
    return bool(
        (inside & larger).mean() > 0.5
        and np.median(area(whole.boxes)) < LARGEST_OBJECT
        and whole.precision - chance > 0.7 * (part.precision - chance)
    )
