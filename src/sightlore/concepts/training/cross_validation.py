"""Choosing where training starts, by trying each start on photos that it was not trained on."""

from dataclasses import dataclass, replace

import numpy as np

from sightlore.common.arrays import Bools, Floats
from sightlore.common.boxes import area, containment
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.training.discovery import discover
from sightlore.concepts.training.hard_negatives import find_mirrors
from sightlore.concepts.training.latent import Start, held_out_logits
from sightlore.concepts.training.presence import has_background
from sightlore.concepts.training.ranking import average_precision

# In units of average precision. A known word draws better boxes than that measure can see.
KNOWN_WORD_BONUS, UNKNOWN_WORD_BONUS = 0.1, -0.05
LARGEST_OBJECT = 0.6  # of the photo; a box that is usually larger is the scene
LARGE_OBJECT, SCENERY_COST = 0.55, 0.4  # where regions may be a train with its tracks


@dataclass(frozen=True)
class Trial:
    start: Start
    best: Floats  # (photos,), the best held-out logit in each
    boxes: Floats  # (named photos, 4), where that logit is
    features: Floats  # (named photos, features), of those boxes
    precision: float  # average precision at finding the named photos


def best_start(regions: Regions, named: Bools, word: Start, known: bool, of_objects: bool) -> Trial:
    by_word = try_start(regions, named, word)
    if known and by_word.precision > 0.85:  # as it is whenever nearly every photo is named
        return by_word
    # Where regions may be scenery, each further round drifts toward it.
    starts = (s if of_objects else replace(s, rounds=1) for s in discover(regions, named))
    rivals = [try_start(regions, named, start) for start in starts]
    if not has_background(named):
        return by_word if known else max(rivals or [by_word], key=lambda t: _coverage(t, named))

    def merit(trial: Trial) -> float:
        bonus = (KNOWN_WORD_BONUS if known else UNKNOWN_WORD_BONUS) * (trial is by_word)
        size = np.clip(np.median(area(trial.boxes)), 1e-4, LARGEST_OBJECT)
        if not of_objects:
            bonus -= SCENERY_COST * max(0, float(np.median(area(trial.boxes))) - LARGE_OBJECT)
        return float(trial.precision + bonus + 0.03 * (np.log(size) + _coverage(trial, named)))

    winner = max([by_word, *rivals], key=merit)
    if (known and winner is by_word) or not of_objects:
        return winner
    wholes = [trial for trial in [by_word, *rivals] if _is_whole_of(trial, winner, named)]
    return max(wholes, key=merit, default=winner)


def try_start(regions: Regions, named: Bools, start: Start) -> Trial:
    logits = held_out_logits(regions, named, start)
    best, chosen = logits.max(axis=1), (named, logits[named].argmax(axis=1))
    precision = float(average_precision(best, named))
    return Trial(start, best, regions.boxes[chosen], regions.features[chosen], precision)


def with_impostors(trial: Trial, regions: Regions, named: Bools, nouns: Floats) -> Trial:
    """If the boxes found all look like one everyday noun, the other nouns give negatives."""
    logits = trial.features @ nouns[:-1] + nouns[-1]
    likest = int(np.median(logits, axis=0).argmax())
    if (logits.argmax(axis=1) == likest).mean() < 0.6 or np.median(logits[:, likest]) < -1.5:
        return trial
    prior = replace(
        trial.start.prior, mirrors=find_mirrors(nouns[:, likest], nouns, trial.features)
    )
    mirrored = try_start(regions, named, replace(trial.start, prior=prior))
    return mirrored if mirrored.precision > trial.precision - 0.02 else trial


def _coverage(trial: Trial, named: Bools) -> float:
    """Low for a companion, such as the rider of a horse, that some of the photos lack."""
    return float(np.minimum(trial.best[named], 1).mean())


def _is_whole_of(whole: Trial, part: Trial, named: Bools) -> bool:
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
