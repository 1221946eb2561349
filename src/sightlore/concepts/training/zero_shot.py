"""Finding each phrase's photos by their look, for collections whose text does not say.

A classifier can always recover a set of photos that a visual model picked, so pruning proves
nothing about these. The test is here instead: a phrase must beat made-up ones.
"""

from collections.abc import Sequence

import numpy as np

from sightlore.common.arrays import Bools, Floats, Ints, unit
from sightlore.common.boxes import area, containment
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.text.phrases import Phrase
from sightlore.concepts.text.words import Term

MADE_UP_WORDS = """brantic cloomy drevel flindy gorpal hesky jorral kelvous mardle nurvic
ostrel plimsy quentic rasple sorvy trembic ulder vorny welkish zarnal""".split()
BEYOND_MADE_UP = 0.985  # the quantile of the made-up phrases' scores that a photo must pass
PLACE_LOGIT = -2.2


def photos_by_look(
    term: Term, phrases: Sequence[Phrase], regions: Regions, best: Ints, encoder: Encoder
) -> Bools:
    """(photos, phrases). `best` is the concept's region in each photo."""
    chosen = np.arange(len(regions)), best
    is_place = np.array([phrase.key.relation not in ("is", "compound") for phrase in phrases])
    members = np.zeros((len(regions), len(phrases)), bool)
    places = [phrase.key.lemma for phrase, place in zip(phrases, is_place, strict=True) if place]
    others = [phrase.text for phrase, place in zip(phrases, is_place, strict=True) if not place]
    members[:, is_place] = _in_places(places, regions, regions.boxes[chosen], encoder)
    members[:, ~is_place] = _with_qualities(term, others, regions.features[chosen], encoder)
    return members


def _in_places(places: Sequence[str], regions: Regions, boxes: Floats, encoder: Encoder) -> Bools:
    """A dog is in the snow if its feet lie in a larger region that is snow before all else."""
    logits = regions.logits(encoder.queries(places, quick=True))  # (photos, regions, places)
    feet = boxes.copy()
    feet[:, 1] = boxes[:, 3] - (boxes[:, 3] - boxes[:, 1]) / 4
    around = containment(feet[:, None], regions.boxes)[:, 0] > 0.8
    around &= area(regions.boxes) > area(boxes)[:, None]
    leads = logits == logits.max(axis=2, keepdims=True)
    return np.asarray((leads & around[..., None] & (logits > PLACE_LOGIT)).any(axis=1))


def _with_qualities(term: Term, texts: Sequence[str], objects: Floats, encoder: Encoder) -> Bools:
    made_up = [f"{word} {term.noun}" for word in MADE_UP_WORDS]
    queries = encoder.queries([term.noun, *made_up, *texts], quick=True)[:-1]
    plain, modified = queries[:, :1], queries[:, 1:]
    # What the modifier adds, apart from how much the box looks like the concept at all.
    added = unit((modified - modified.mean(axis=1, keepdims=True)).T)
    lean = _without(unit(objects[:, :-1]) @ added[:, :-1].T, objects @ plain)
    luck, lean = lean[:, : len(made_up)], lean[:, len(made_up) :]
    fits_as_well = objects @ modified[:, len(made_up) :] >= objects @ plain
    lean = np.where(fits_as_well, lean, -np.inf)
    leads = lean == lean.max(axis=1, keepdims=True)
    return np.asarray(leads & (lean > np.quantile(luck, BEYOND_MADE_UP)))


def _without(values: Floats, trend: Floats) -> Floats:
    """Each column, less its straight-line fit to `trend`."""
    line = np.hstack([trend, np.ones_like(trend)])
    return np.asarray(values - line @ np.linalg.lstsq(line, values)[0])
